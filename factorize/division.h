/* Exact division of sums, for finding those that are products. */
#ifndef FEWOP_FACTORIZE_DIVISION_H
#define FEWOP_FACTORIZE_DIVISION_H

#include "factorize/budget.h"
#include "factorize/terms.h"

/* A term, and the weight by which terms are ordered and known. Weights add as exponents do. */
typedef struct Weighed {
    Monomial monomial;
    uint64_t weight;
} Weighed;

typedef ARRAY(Weighed) Sum; /* the heaviest first */

/* Below these, weights do not overflow. */
enum { HIGHEST_EXPONENT = 1 << 10, MOST_FACTORS = 1 << 10 };

/* The work of looking a term up and updating it. */
enum { STEP_WORK = 10 };

typedef struct Divider {
    Terms *terms;
    Arena *arena;
    Budget *budget;
    FactorArray factors;
} Divider;

Weighed weigh(const Terms *terms, Monomial monomial);
void sort_by_weight(Arena *arena, Sum sum);

/* The place of the term of this weight, or NO_ID. */
uint32_t find_weight(Sum sum, uint64_t weight);

Monomial multiply_monomials(Divider *divider, Monomial a, Monomial b, Number coefficient);

/* coefficient * a / b^times, if that is a monomial. `quotient` may be NULL. */
bool divide_monomial(Divider *divider, Monomial a, Monomial b, uint32_t times, Number coefficient,
                     Weighed *quotient);

/* Divides a sum by the greatest monomial that divides all terms, and returns that. The
 * coefficients become short integers if they can, and else the first becomes one. */
Monomial make_primitive(Divider *divider, Sum sum);

/* Unless the mode allows cancellation, every product of two terms must occur in the dividend with
 * its sign. So a wrong divisor fails within a few steps. */
bool divide_sum(Divider *divider, Sum dividend, Sum divisor, Sum *quotient);

/* A factor of a primitive sum, found by trial and error; or no terms. */
Sum guess_by_lifting(Divider *divider, Sum sum);

#endif
