/* The signs of the four extracted multiply-adds. */
#ifndef FEWOP_FMA_FUSED_H
#define FEWOP_FMA_FUSED_H

#include "ir/operator.h"

static inline bool fused_is_extracted(Operator op) {
    return op != OP_FMA && operator_has(op, TRAIT_FUSED);
}

static inline bool fused_negates_product(Operator op) {
    return op == OP_FNMADD || op == OP_FNMSUB;
}

static inline bool fused_negates_addend(Operator op) {
    return op == OP_FMSUB || op == OP_FNMSUB;
}

static inline Operator fused_operator(bool negates_product, bool negates_addend) {
    if (negates_product) {
        return negates_addend ? OP_FNMSUB : OP_FNMADD;
    }
    return negates_addend ? OP_FMSUB : OP_FMADD;
}

#endif
