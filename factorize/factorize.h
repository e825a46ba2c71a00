/* Stage 2: factoring and sharing, then rebalancing. */
#ifndef FEWOP_FACTORIZE_FACTORIZE_H
#define FEWOP_FACTORIZE_FACTORIZE_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Normal form in, factored form out: the cheapest that the searches find at settings->effort.
 * That may be `normal` itself. */
const Graph *factorize(const Graph *normal, const Settings *settings);

/* Whether a SUM of a normal form is found to be a product or a power of sums. Its time depends on
 * that sum alone. */
bool factorize_is_product(const Graph *normal, NodeId sum, const Settings *settings);

#endif
