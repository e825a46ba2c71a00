/* Removes the negations that no sum has taken, such as those of outputs.
 *
 * Input and output: machine form. Cost: linear. A negation counts as free, but is an instruction.
 * It sinks through values that nothing else reads until a difference, a multiply-add or a constant
 * takes it. Failing that, negated products with a common factor negate that factor once. Only the
 * sign of a zero changes, so what feeds a step, a divisor or the host is left alone. */
#include "fma/fma.h"

#include "fma/fused.h"

enum { NO_OPERAND = 3 };

typedef struct Sign {
    uint32_t negated_products; /* of which this is a factor */
    uint8_t taker;             /* the operand that takes this node's negation, or NO_OPERAND */
    bool is_pinned;
    bool can_flip;
    bool is_flipped;
} Sign;

static bool is_product(Operator op) {
    return op == OP_MULTIPLY || op == OP_DIVIDE;
}

/* How many of its first operands a node can hand its negation to. */
static uint32_t takers_of(Operator op) {
    if (op == OP_MULTIPLY || op == OP_ADD) {
        return 2;
    }
    return op == OP_DIVIDE || operator_has(op, TRAIT_MARKER);
}

static void pin_signs(const Graph *machine, const uint32_t *uses, Sign *signs) {
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        bool pins = signs[id].is_pinned || node.op == OP_ARGUMENT ||
                    (operator_has(node.op, TRAIT_DISCONTINUOUS) && node.op != OP_SELECT);
        for (uint32_t i = 0; uses[id] && i < node_arity(node); i++) {
            bool is_divisor = node.op == OP_DIVIDE && i == 1;
            signs[node.operand[i]].is_pinned |= pins || is_divisor;
        }
    }
}

static void find_takers(const Graph *machine, const uint32_t *uses, Sign *signs) {
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        Node node = graph_node(machine, id);
        Sign *sign = &signs[id];
        sign->taker = NO_OPERAND;
        for (uint32_t i = 0; i < takers_of(node.op); i++) {
            if (signs[node.operand[i]].can_flip ||
                graph_op(machine, node.operand[i]) == OP_CONSTANT) {
                sign->taker = (uint8_t)i;
            }
        }
        sign->can_flip =
            uses[id] == 1 && !sign->is_pinned &&
            (sign->taker != NO_OPERAND || node.op == OP_SUBTRACT || fused_is_extracted(node.op));
        if (node.op == OP_NEGATE && uses[id] && !signs[node.operand[0]].can_flip) {
            Node inner = graph_node(machine, node.operand[0]);
            for (uint32_t i = 0; is_product(inner.op) && i < takers_of(inner.op); i++) {
                signs[inner.operand[i]].negated_products += uses[node.operand[0]] == 1;
            }
        }
    }
}

static void flip_negated(Node negated, Sign *sign, const Sign *signs) {
    uint32_t most = 1;
    for (uint32_t i = 0; !sign->can_flip && is_product(negated.op) && i < takers_of(negated.op);
         i++) {
        if (signs[negated.operand[i]].negated_products > most) {
            most = signs[negated.operand[i]].negated_products;
            sign->taker = (uint8_t)i;
        }
    }
    sign->is_flipped = sign->can_flip || most > 1;
}

static void choose_flips(const Graph *machine, const uint32_t *uses, Sign *signs) {
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        if (node.op == OP_NEGATE && uses[id] && uses[node.operand[0]] == 1) {
            flip_negated(graph_node(machine, node.operand[0]), &signs[node.operand[0]], signs);
        } else if (signs[id].is_flipped && signs[id].taker != NO_OPERAND) {
            Sign *taker = &signs[node.operand[signs[id].taker]];
            taker->is_flipped = taker->can_flip;
        }
    }
}

static NodeId add_flipped(Graph *graph, Node old, NodeId id, const Sign *signs, const NodeId *map) {
    Node node = node_mapped(old, map);
    uint32_t taker = signs[id].taker;
    if (fused_is_extracted(node.op)) {
        node.op = fused_operator(!fused_negates_product(node.op), !fused_negates_addend(node.op));
        return graph_add(graph, node);
    }
    if (node.op == OP_SUBTRACT) {
        return graph_binary(graph, OP_SUBTRACT, node.operand[1], node.operand[0]);
    }
    if (!signs[old.operand[taker]].is_flipped) {
        Node operand = graph_node(graph, node.operand[taker]);
        node.operand[taker] = operand.op == OP_CONSTANT
                                  ? graph_constant(graph, -node_constant(operand))
                                  : graph_unary(graph, OP_NEGATE, node.operand[taker]);
    }
    if (node.op == OP_ADD) {
        return graph_binary(graph, OP_SUBTRACT, node.operand[taker], node.operand[1 - taker]);
    }
    return graph_add(graph, node);
}

static Graph *absorb(const Graph *machine, NodeId *map) {
    Arena *scratch = arena_new(machine->job);
    const uint32_t *uses = graph_count_uses(machine, scratch);
    Sign *signs = arena_zeroed(scratch, Sign, machine->nodes.count);
    pin_signs(machine, uses, signs);
    find_takers(machine, uses, signs);
    choose_flips(machine, uses, signs);
    Graph *graph = graph_new_like(machine);
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        Node node = graph_node(machine, id);
        if (!uses[id]) {
            map[id] = NO_NODE;
        } else if (node.op == OP_NEGATE && signs[node.operand[0]].is_flipped) {
            map[id] = map[node.operand[0]];
        } else if (signs[id].is_flipped) {
            map[id] = add_flipped(graph, node, id, signs, map);
        } else {
            map[id] = graph_add(graph, node_mapped(node, map));
        }
    }
    graph_copy_roots(graph, machine, map);
    arena_free(scratch);
    return graph;
}

const Graph *signs_absorb(const Graph *machine, NodeId *map) {
    bool has_negation = false;
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        map[id] = id;
        has_negation |= graph_op(machine, id) == OP_NEGATE;
    }
    return has_negation ? absorb(machine, map) : machine;
}
