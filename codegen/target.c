#include "codegen/target.h"

const Target *target_find(fewop_isa isa) {
    (void)isa;
    return NULL;
}
