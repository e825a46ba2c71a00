#ifndef FEWOP_NORMALIZE_RULES_H
#define FEWOP_NORMALIZE_RULES_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Adds a fixed-arity node over normal-form operands, rewritten by the first rule that matches.
 * The result is a polynomial. */
NodeId rules_apply(Graph *normal, const Settings *settings, Node node);

#endif
