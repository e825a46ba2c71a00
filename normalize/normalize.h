/* Stage 1: pattern rules, canonical order and signs, exact folding. The rules of `safe`
 * (docs/numerics.md) are applied here and nowhere else: later stages obey them by keeping the atoms
 * and markers of the graphs that this stage makes. */
#ifndef FEWOP_NORMALIZE_NORMALIZE_H
#define FEWOP_NORMALIZE_NORMALIZE_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Whether a SUM of a normal-form graph is a product of sums. Stage 2 knows. */
typedef bool FactorTest(const Graph *normal, NodeId sum, const Settings *settings);

typedef struct Normalized {
    Graph *normal;
    /* Machine form in the written order, marked where products may not fuse. It has the bits of
     * `strict` until it is fused, needs no range guard, and is the candidate that every regrouping
     * has to beat. */
    Graph *in_order;
} Normalized;

/* Written form in, for `safe` or `fast`. Linear time. `factors_whole` may be NULL. */
Normalized normalize(const Graph *written, const Settings *settings, FactorTest *factors_whole);

#endif
