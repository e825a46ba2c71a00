/* The graph: immutable, hash-consed nodes in one array, operands before their users. So a pass is
 * a loop, whatever the input's depth. It reads one graph and writes another, in one of four forms.
 *
 * Written form, from the parser. Fixed-arity operators, grouped and ordered as written: `a-b+c` is
 * ADD(SUBTRACT(a, b), c), and `x^3` is POW(x, 3). Markers keep what else the rules of `safe` need:
 *   PARENTHESES(x)  x stood in parentheses;
 *   ROUNDED(x)      x was given a name, and is read through it;
 *   PARTIAL(x)      x is a side of an accumulation, `s += t`: ADD(PARTIAL(s), PARTIAL(t)). It
 *                   joins the sum around it unless something else reads it.
 * Leaves need no marker. `a > b` is LESS(b, a).
 *
 * Normal form, from normalize. Polynomials over atoms, where an atom is any node but a SUM, a
 * PRODUCT or a NUMBER: the terms of a SUM are PRODUCTs, atoms or the NUMBER 1, and the factors of a
 * PRODUCT are atoms. The rules of `safe` are all in this structure: what must stay one rounded
 * value is an atom, ROUNDED(x), and what must be computed as written is fixed-arity arithmetic,
 * an atom too. UNFUSED(x) is ROUNDED(x) for a difference of two products. So each polynomial may be
 * regrouped in any way that adds no cancellation, as long as atoms stay closed.
 *
 * Factored form, from factorize. The same, with SUMs and PRODUCTs nested at will.
 *
 * Machine form. Fixed-arity operators, one per instruction, and two markers that cost nothing and
 * keep their operand from being fused into a user: ROUNDED around a value that the text computes
 * too, and UNFUSED around a product that it may not. Constants stay exact NUMBERs until graph_round
 * makes them all CONSTANTs.
 */
#ifndef FEWOP_IR_GRAPH_H
#define FEWOP_IR_GRAPH_H

#include "ir/number.h"
#include "ir/operator.h"
#include "ir/signature.h"

typedef uint32_t NodeId;
#define NO_NODE NO_ID

typedef struct Node {
    Operator op;
    /* Unused operands are NO_NODE. Leaves and n-ary nodes keep other data here: an INPUT its slot
     * and a FUNCTION its index, in operand[0]; for the rest, see the accessors. */
    NodeId operand[3];
} Node;

typedef struct Term {
    Number coefficient;
    NodeId node;
} Term;

typedef struct Factor {
    NodeId node;
    uint32_t exponent;
} Factor;

typedef struct Graph {
    Job *job;
    Arena *arena; /* the graph's own, which holds this struct too */
    Signature *signature;
    ARRAY(Node) nodes;
    ARRAY(Term) terms;
    ARRAY(Factor) factors;
    IdTable table;
    IdArray outputs;    /* a node per output of the signature */
    NodeId last_effect; /* the last impure call, live even if nothing reads it; or NO_NODE */
} Graph;

Graph *graph_new(Job *job, Signature *signature);

/* An empty graph of the same formula, with room for about as many nodes. */
Graph *graph_new_like(const Graph *graph);
void graph_free(Graph *graph);

/* ---- Making nodes. Each returns the existing node if there is one. ---- */

NodeId graph_add(Graph *graph, Node node); /* any but a SUM or a PRODUCT, unsimplified */
NodeId graph_input(Graph *graph, uint32_t slot);
NodeId graph_number(Graph *graph, Number number);
NodeId graph_constant(Graph *graph, double value);

static inline NodeId graph_unary(Graph *graph, Operator op, NodeId a) {
    return graph_add(graph, (Node){op, {a, NO_NODE, NO_NODE}});
}

static inline NodeId graph_binary(Graph *graph, Operator op, NodeId a, NodeId b) {
    return graph_add(graph, (Node){op, {a, b, NO_NODE}});
}

static inline NodeId graph_ternary(Graph *graph, Operator op, NodeId a, NodeId b, NodeId c) {
    return graph_add(graph, (Node){op, {a, b, c}});
}

/* The literal `digits[.digits][e[+-]digits]`. It is an exact NUMBER, unless it has a point and 16
 * or more significant digits, or lies outside the normal range: then it means its double. */
NodeId graph_decimal(Graph *graph, const char *text, size_t length);

/* These two sort their lists by node and collect like items, in place, and return a simpler node
 * where there is one: 1*x and x^1 are x, and constants gather on the NUMBER 1. The lists must not
 * lie in this graph, whose storage moves. */
NodeId graph_sum(Graph *graph, Term *terms, uint32_t count);
NodeId graph_product(Graph *graph, Factor *factors, uint32_t count);

/* ---- Reading nodes. Pointers into a graph last until a node is added to it. ---- */

static inline Node graph_node(const Graph *graph, NodeId id) {
    return graph->nodes.items[id];
}

static inline Operator graph_op(const Graph *graph, NodeId id) {
    return graph->nodes.items[id].op;
}

static inline Number node_number(Node node) {
    return (uint64_t)node.operand[1] << 32 | node.operand[0];
}

static inline double node_constant(Node node) {
    uint64_t bits = node_number(node);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline bool node_is_literal(Node node) {
    return node.op == OP_NUMBER || node.op == OP_CONSTANT;
}

static inline const Term *node_terms(const Graph *graph, Node sum) {
    return graph->terms.items + sum.operand[0];
}

static inline const Factor *node_factors(const Graph *graph, Node product) {
    return graph->factors.items + product.operand[0];
}

/* The number of terms, factors or operands. */
static inline uint32_t node_arity(Node node) {
    bool is_list = node.op == OP_SUM || node.op == OP_PRODUCT;
    return is_list ? node.operand[1] : OPERATOR_FACTS[node.op].arity;
}

static inline NodeId node_operand(const Graph *graph, Node node, uint32_t index) {
    if (node.op == OP_SUM) {
        return node_terms(graph, node)[index].node;
    }
    return node.op == OP_PRODUCT ? node_factors(graph, node)[index].node : node.operand[index];
}

/* What lies under a node's markers. */
static inline NodeId graph_unmarked(const Graph *graph, NodeId id) {
    while (operator_has(graph_op(graph, id), TRAIT_MARKER)) {
        id = graph_node(graph, id).operand[0];
    }
    return id;
}

/* A NUMBER or CONSTANT, rounded to `type`. */
double graph_literal_value(const Graph *graph, NodeId id, fewop_type type);

/* ---- Whole graphs ---- */

/* Per node, how often live nodes and the roots read it: 0 for a dead node. */
uint32_t *graph_count_uses(const Graph *graph, Arena *arena);

/* Per node, whether it depends on constants and parameters alone. */
bool *graph_find_invariants(const Graph *graph, Arena *arena);

/* A fixed-arity node with each operand n replaced by map[n]. */
static inline Node node_mapped(Node node, const NodeId *map) {
    for (uint32_t i = 0; i < OPERATOR_FACTS[node.op].arity; i++) {
        node.operand[i] = map[node.operand[i]];
    }
    return node;
}

/* Adds node `id` of `from`, of any kind, with each operand n replaced by map[n]. */
NodeId graph_copy_node(Graph *to, const Graph *from, NodeId id, const NodeId *map);

/* Gives `to` the outputs and last effect of `from`, through `map`. Every pass ends with this. */
void graph_copy_roots(Graph *to, const Graph *from, const NodeId *map);

#endif
