/* Checks on graphs, for use between passes and in tests. */
#ifndef FEWOP_IR_VERIFY_H
#define FEWOP_IR_VERIFY_H

#include "ir/graph.h"

typedef enum Form { FORM_WRITTEN, FORM_NORMAL, FORM_FACTORED, FORM_MACHINE } Form;

/* Fails the job unless the live nodes are in `form`, as ir/graph.h defines it. */
void graph_verify(const Graph *graph, Form form);

/* Per node of a graph in any form, its value modulo a prime at the random point `seed`. Arithmetic
 * is exact and markers are transparent; any other function is an unknown function of its operands.
 * With `absolute`, every sign counts as a plus: a rewrite that keeps this value too has added no
 * cancellation. */
Residue *graph_fingerprints(const Graph *graph, Arena *arena, uint64_t seed, bool absolute);

#endif
