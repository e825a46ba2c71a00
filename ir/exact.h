/* Making machine-form nodes with only those simplifications that keep every bit of the result. */
#ifndef FEWOP_IR_EXACT_H
#define FEWOP_IR_EXACT_H

#include "ir/graph.h"

/* The largest literal exponent that means square-and-multiply. */
enum { LARGEST_EXPANDED_POWER = 64 };

/* Whether node `id` of a written graph is an integer literal that POW expands. */
bool exact_is_small_exponent(const Graph *written, NodeId id, int32_t *exponent);

/* Adds a fixed-arity node, whose operands are in `graph`. Constants fold in the arithmetic of
 * `type`, signs move into sums, and commutative operands are sorted so that they are shared. */
NodeId exact_add(Graph *graph, fewop_type type, Node node);

/* The same value, marked if it is a product, so that the fma stage leaves it alone. */
NodeId exact_keep_unfused(Graph *graph, NodeId id);

/* Adds node `id` of a written graph as it is written, with each operand n replaced by map[n].
 * Markers go. */
NodeId exact_copy(Graph *graph, fewop_type type, const Graph *written, NodeId id,
                  const NodeId *map);

/* Written form in, machine form out: the formula's meaning under `strict`. Linear time. */
Graph *exact_as_written(const Graph *written, fewop_type type);

/* Machine form in; out, its live nodes with each constant rounded to a CONSTANT of `type`. */
Graph *graph_round(const Graph *machine, fewop_type type);

#endif
