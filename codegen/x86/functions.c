#include "codegen/x86/lower.h"
bool function_is_expanded(Operator op, fewop_type type) {
    (void)op, (void)type;
    return false;
}
Value function_expand(Builder *builder, Operator op, const Value *operands) {
    (void)op, (void)builder;
    return operands[0];
}
