/* The library functions that machine code calls. */
#ifndef FEWOP_RUNTIME_MATH_H
#define FEWOP_RUNTIME_MATH_H

#include "ir/operator.h"

typedef struct VectorFunction {
    fewop_any_fn address; /* NULL where there is none within 1 ULP */
    double limit;         /* it is wrong for a first argument beyond this size; 0 if never */
} VectorFunction;

/* On x86-64 only: 16, 32 or 64 bytes, for SSE2, AVX2 with FMA, and AVX-512 with DQ and VL. */
unsigned math_widest_vector(void);
VectorFunction math_vector_function(Operator op, fewop_type type, unsigned bytes);

/* A function of floats, where the C library has one within 1 ULP; else NULL. */
fewop_any_fn math_float_function(Operator op);

typedef union Lanes {
    double f64[8];
    float f32[16];
} Lanes;

/* A request has a bit for each lane to repair, then the operator, then whether it is in f32. */
enum { REPAIR_OPERATOR_SHIFT = 16, REPAIR_IS_FLOAT = 1 << 24 };

/* Computes some lanes of vectors[0] again, one by one, from the arguments in vectors[1] and [2]. */
void math_repair(Lanes *vectors, uint32_t request);

/* Applies a library function to arrays, with this processor's widest vectors. `count` is a multiple
 * of 16, and `out` may be `a` or `b`. False, with nothing done, where there is no such function. */
bool math_apply(Operator op, fewop_type type, const void *a, const void *b, void *out,
                size_t count);

#endif
