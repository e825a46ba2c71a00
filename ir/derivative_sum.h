/* Sums of derivatives that each count only under a guard.
 *
 * Multiplying by 0 or 1 cannot switch a branch off, since the branch not taken may be NaN. So a
 * derivative travels with its guard, and may hold anything where that fails. A SELECT applies the
 * guard only where derivatives with different guards meet.
 */
#ifndef FEWOP_IR_DERIVATIVE_SUM_H
#define FEWOP_IR_DERIVATIVE_SUM_H

#include "ir/derivative_graph.h"

/* Guards form a tree. Fork f splits its parent into guard 2f, where its condition holds, and guard
 * 2f + 1, where it fails. */
typedef uint32_t Guard;
enum { GUARD_ALWAYS = 0 };

typedef struct Derivative {
    NodeId value; /* NO_NODE for a structural zero */
    Guard guard;
    bool negative; /* kept out of the nodes until a sum takes it in */
} Derivative;

#define DERIVATIVE_ZERO ((Derivative){.value = NO_NODE})

typedef struct Fork {
    Guard parent;
    NodeId condition;
    NodeId holds[2];       /* per side, the whole guard as a condition */
    Derivative pending[2]; /* per side, its share of the sum being made */
} Fork;

typedef struct Summation {
    Graph *graph;
    Arena *arena;
    ARRAY(Fork) forks;
    IdTable table;
    IdArray pending; /* guards that have had a share of the sum being made */
} Summation;

Summation summation_new(Graph *graph, Arena *arena);

/* `parent` and the condition, or `parent` and its opposite. */
Guard summation_guard(Summation *sum, Guard parent, NodeId condition, bool opposite);

void summation_add(Summation *sum, Derivative term);

/* The sum of the terms added since the last call. */
Derivative summation_take(Summation *sum);

/* The derivative as a plain node: zero where its guard fails. */
NodeId summation_settle(Summation *sum, Derivative derivative);

#endif
