/* The exact value of a written graph at a point, from MPFR at as many bits as that point needs.
 *
 * Each value carries two error radii, propagated as in a running error analysis (Higham, Accuracy
 * and Stability of Numerical Algorithms, chapter 3). One is the evaluation's own, and decides
 * whether to try again with more bits. The other is what a coarser arithmetic could suffer. Linear
 * time per point.
 */
#ifndef FEWOP_API_CHECK_REFERENCE_H
#define FEWOP_API_CHECK_REFERENCE_H

#include "ir/graph.h"

#include <mpfr.h>

/* What the coarser arithmetic rounds to the type. */
typedef enum Coarseness {
    COARSE_OPERATIONS, /* constants and every operation, as the formula as written does */
    COARSE_CONSTANTS   /* long constants only, as printing them with 15 digits does */
} Coarseness;

enum { RADIUS_OWN, RADIUS_COARSE, RADIUS_COUNT };

/* Radii are estimates, not proofs: a function's comes from its values at the operands' ends. */
typedef struct Ball {
    mpfr_t center;
    long double size; /* of the center */
    long double radius[RADIUS_COUNT];
    bool is_past_pole; /* it is infinite, or computed from what is */
} Ball;

typedef struct Reference Reference;

Reference *reference_new(const Graph *written, fewop_type type, Coarseness coarseness);

/* Returns the work that it took, in units of about one short multiplication. */
uint64_t reference_evaluate(Reference *reference, const double *inputs);

/* Valid until the next evaluation. NULL where no precision settles the value: at the very edge of
 * a domain or a step, or far outside the range of doubles. NULL too for a NaN that comes of a pole,
 * since a/0 + b/0 can be one where (a + b)/0 is not. */
const Ball *reference_output(const Reference *reference, uint32_t slot);

/* The spacing of `type` at a value of this size. */
long double unit_in_last_place(long double size, fewop_type type);

/* |a - b|: 0 for equal infinities and for two NaNs, and infinite for one NaN. */
long double precise_distance(mpfr_srcptr a, mpfr_srcptr b);

#endif
