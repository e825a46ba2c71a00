/* What derivative.c and derivative_rules.c share: the linearized graph, whose edges carry partial
 * derivatives. The derivative of an output by an input is the sum, over the paths between them
 * whose conditions all hold, of the product of the partials along the path. */
#ifndef FEWOP_IR_DERIVATIVE_GRAPH_H
#define FEWOP_IR_DERIVATIVE_GRAPH_H

#include "ir/graph.h"

/* Node n is vertex 2n + 1. Vertex 2n is its numerator, where its partials share a divisor. */
typedef uint32_t Vertex;

static inline Vertex vertex_of(NodeId node) {
    return 2 * node + 1;
}

typedef struct Partial {
    NodeId factor;    /* NO_NODE for 1 */
    NodeId condition; /* the edge exists only where this holds; NO_NODE for everywhere */
    bool divides;     /* the partial is 1/factor */
    bool negative;
    bool otherwise; /* the edge exists only where the condition fails */
    bool unknown;   /* of a host function */
} Partial;

typedef struct Edge {
    Vertex operand;
    Vertex user;
    Partial partial;
} Edge;

typedef struct Linearized {
    Graph *graph;
    Arena *arena;
    NodeId one;
    uint32_t vertex_count;
    ARRAY(Edge) edges;      /* in the order of their users */
    bool *varies;           /* per vertex: whether a path leads to it from a chosen input */
    ARRAY(uint8_t) lengths; /* per node: the factors that it would add to a flat product, or 0 */
    NodeId *as_factor;      /* per written node: its value, fit to be a factor; or NO_NODE */
} Linearized;

/* Adds the partials' nodes to `written`. The rest lives in `arena`. */
Linearized derivative_linearize(Graph *written, Arena *arena, const uint32_t *slots,
                                uint32_t count);

/* A MULTIPLY or DIVIDE in written form: a sum gets parentheses, and a long product a name. */
NodeId derivative_product(Linearized *linear, Operator op, NodeId a, NodeId b);

static inline bool derivative_is_sum(const Graph *graph, NodeId node) {
    return graph_op(graph, node) == OP_ADD || graph_op(graph, node) == OP_SUBTRACT;
}

/* `node`, in parentheses if it is a sum. */
static inline NodeId derivative_closed(Graph *graph, NodeId node) {
    return derivative_is_sum(graph, node) ? graph_unary(graph, OP_PARENTHESES, node) : node;
}

bool derivative_has_rule(Operator op);

#endif
