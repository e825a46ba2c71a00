#ifndef FEWOP_NORMALIZE_IDENTITIES_H
#define FEWOP_NORMALIZE_IDENTITIES_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Normal form in and out, rewritten by the identities of real numbers that only `fast` allows. */
Graph *identities_apply(const Graph *normal, const Settings *settings);

#endif
