/* Exact arithmetic on sums, for finding products and powers in them. */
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

/* The work of looking a term up and updating it. */
enum { STEP_WORK = 10 };

typedef struct Divider {
    Terms *terms;
    Arena *arena;
    Budget *budget;
    FactorArray factors;
} Divider;

/* Redefines `variable`, whose terms are `sum`, or returns false. */
typedef bool SumRewrite(Divider *divider, Variable variable, Sum sum, void *context);

/* Offers it each sum that is not linear, new ones too. False if none has changed. */
bool rewrite_sums(Terms *terms, Budget *budget, SumRewrite *rewrite, void *context);

Variable add_sum(Divider *divider, Sum sum);
Residue sum_residue(const Terms *terms, Sum sum);
void sort_by_weight(Arena *arena, Sum sum);

/* The place of the term of this weight, or NO_ID. */
uint32_t find_weight(Sum sum, uint64_t weight);

Monomial multiply_monomials(Divider *divider, Monomial a, Monomial b, Number coefficient);

/* With each exponent divided by k and rounded down, and a coefficient of one. */
Weighed root_of_monomial(Divider *divider, Monomial monomial, uint32_t k);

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
