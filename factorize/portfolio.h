/* The search proper: several starts, annealed in a race. */
#ifndef FEWOP_FACTORIZE_PORTFOLIO_H
#define FEWOP_FACTORIZE_PORTFOLIO_H

#include "factorize/budget.h"
#include "factorize/terms.h"

/* How a start gets its sums, before its multiplications are shared. */
typedef enum Recipe {
    RECIPE_AS_IS,
    RECIPE_ADDITIONS,
    RECIPE_HORNER,
    RECIPE_SIFTED_HORNER,
    /* For a short critical path: these take no factor out of a sum. */
    RECIPE_FLAT,
    RECIPE_ESTRIN
} Recipe;

/* split_products, with its budget. */
bool find_products(Terms *terms, Budget *budget);

/* Each frees the table of a normal form, and returns a cheaper one. */
Terms *search_once(Terms *plain, Budget *budget, Recipe recipe);
Terms *search_portfolio(Terms *plain, Budget *budget);

#endif
