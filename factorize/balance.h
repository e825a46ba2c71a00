#ifndef FEWOP_FACTORIZE_BALANCE_H
#define FEWOP_FACTORIZE_BALANCE_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Factored or normal form in, machine form out, without fused multiply-adds. Near-linear time.
 *
 * Powers of one base share one chain. A reciprocal becomes a division where that is cheaper than
 * sharing it. Signs are free. Each sum and product becomes a tree, earliest operands first. */
Graph *balance(const Graph *factored, const Settings *settings);

#endif
