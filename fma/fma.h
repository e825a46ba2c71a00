/* Stage 3: multiply-add extraction. */
#ifndef FEWOP_FMA_FMA_H
#define FEWOP_FMA_FMA_H

#include "ir/graph.h"
#include "ir/settings.h"

/* Machine form in and out. `map`, unless NULL, gets the new node for each old one that is still
 * computed on its own; every node that a Window can watch is. */
Graph *fma_extract(const Graph *machine, const Settings *settings, NodeId *map);

/* The reverse, for a tier without the instruction: a written fma stays. `map` as above. */
Graph *fma_split(const Graph *machine, NodeId *map);

/* Machine form with CONSTANTs in; out, the same with fewer negations, which may be the same graph.
 * A node may map to its own negative. */
const Graph *signs_absorb(const Graph *machine, NodeId *map);

#endif
