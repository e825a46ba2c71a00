/* The operators in MPFR: operator_apply at any precision. */
#ifndef FEWOP_API_CHECK_OPERATOR_H
#define FEWOP_API_CHECK_OPERATOR_H

#include "ir/operator.h"

#include <mpfr.h>

/* False where MPFR's time would grow without bound, as for the sine of 2^(10^9). */
bool precise_is_feasible(Operator op, const mpfr_srcptr *operands);

/* Takes any operator with TRAIT_VALUE that the parser makes. `result` is none of the operands.
 * Returns nonzero if it was rounded. Only OP_NEXTAFTER depends on `type`. */
int precise_apply(Operator op, fewop_type type, mpfr_ptr result, const mpfr_srcptr *operands);

#endif
