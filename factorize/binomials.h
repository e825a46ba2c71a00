/* Joining two monomials into one: 6*x*y + 4*x*z becomes 2*x*v, where the variable v is 3*y + 2*z.
 * Binomials that are equal but for a coefficient and a common monomial get the same variable. */
#ifndef FEWOP_FACTORIZE_BINOMIALS_H
#define FEWOP_FACTORIZE_BINOMIALS_H

#include "factorize/terms.h"

/* Start from (Binomials){.terms = terms, .arena = scratch}. */
typedef struct Binomials {
    Terms *terms;
    Arena *arena;
    /* Whether long coefficients are worth dividing by each other, which is slow. */
    bool expects_matches;
    IdTable known;
    FactorArray common, rest[2];
} Binomials;

Monomial binomials_join(Binomials *binomials, Monomial a, Monomial b);

#endif
