/* Stage 2: factoring and sharing, then rebalancing. */
#ifndef FEWOP_FACTORIZE_FACTORIZE_H
#define FEWOP_FACTORIZE_FACTORIZE_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Normal form in, factored form out: the cheapest that the searches find at settings->effort. */
Graph *factorize(const Graph *normal, const Settings *settings);

#endif
