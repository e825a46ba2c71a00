/* The code of a printed unit: everything below its header comment but the helpers. */
#ifndef FEWOP_CODEGEN_TEXT_UNIT_H
#define FEWOP_CODEGEN_TEXT_UNIT_H

#include "codegen/text/plan.h"

/* What the header and the frame around the code need to know. */
typedef struct Unit {
    uint32_t prepared_count; /* 0 when there is no routine that prepares */
    bool has_rounded_product;
} Unit;

/* One function whose arguments are the inputs. */
Unit unit_write_function(Naming *naming, const Graph *machine);

/* F(in, out), with the routines that it calls. Tests the window if the program has a fallback. */
Unit unit_write_routines(Naming *naming, const Program *program);

#endif
