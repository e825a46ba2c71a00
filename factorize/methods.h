/* The methods that rewrite a term table, one to a file. Only resultants cancel. */
#ifndef FEWOP_FACTORIZE_METHODS_H
#define FEWOP_FACTORIZE_METHODS_H

#include "factorize/budget.h"
#include "factorize/terms.h"

typedef enum Flattening { FLATTEN_UNSHARED, FLATTEN_SHARED_PRODUCTS_TOO } Flattening;

/* Frees `terms`, and returns a table without its dead variables and needless nesting. */
Terms *flatten(Terms *terms, Flattening how);

/* What taking a factor out of a sum is worth, where sharing a product is worth SHARING_WORTH. */
enum { FACTORING_NEVER = 0, SHARING_WORTH = 4 };

/* Greedily shares products and takes common factors out of sums. `seed` breaks ties. */
void share_multiplications(Terms *terms, Budget *budget, uint32_t factoring_worth, uint64_t seed);

/* Greedily names the two-term divisors that recur. `seed` breaks ties. */
void share_additions(Terms *terms, Budget *budget, uint64_t seed);

/* The variables that occur in sums, the most frequent first. */
IdArray order_by_occurrence(const Terms *terms, Arena *arena);

/* The next two leave the rest of a longer order as it is. */
enum { MOST_ORDERED = 96 };

/* Rearranges an order so that each variable in turn leaves the fewest cofactors. */
void order_by_cofactors(const Terms *terms, Budget *budget, IdArray order);

/* Improves an order for Horner's rule, in place. `seed` picks the variables' turns. */
void sift_order(const Terms *terms, Budget *budget, IdArray order, uint64_t seed);

/* Nests each sum by Horner's rule, with the first variable of `order` outermost. */
void apply_horner(Terms *terms, IdArray order);

/* Scales the sums that methods have made so that few coefficients need a multiplication. */
void choose_scales(Terms *terms);

/* Rewrites the sums that are products or perfect powers. False if there are none. */
bool split_products(Terms *terms, Budget *budget);

/* Rewrites the sums that are mostly powers of other sums. False if there are none. */
bool peel_powers(Terms *terms, Budget *budget);

typedef enum Layout {
    LAYOUT_COLUMNS,
    LAYOUT_COLUMNS_FROM_BOTH_ENDS,
    LAYOUT_PAIRS_OF_ROWS,
    LAYOUT_ROWS,
    LAYOUT_COUNT
} Layout;

/* A copy with the sums that are resultants computed from minors, or NULL if there are none. */
Terms *expand_resultants(const Terms *terms, Layout layout);

/* Collects the terms of each sum that differ only in parameters. */
void separate_parameters(Terms *terms);

/* Nests each sum by Estrin's scheme. */
void apply_estrin(Terms *terms);

#endif
