#include "ir/exact.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

bool exact_is_small_exponent(const Graph *written, NodeId id, int32_t *exponent) {
    int32_t sign = 1;
    Node node = graph_node(written, graph_unmarked(written, id));
    if (node.op == OP_NEGATE) {
        sign = -1;
        node = graph_node(written, graph_unmarked(written, node.operand[0]));
    }
    if (!node_is_literal(node)) {
        return false;
    }
    double value = node.op == OP_CONSTANT ? node_constant(node) : NAN;
    if (node.op == OP_NUMBER && number_to_int(node_number(node), exponent)) {
        value = *exponent;
    }
    if (!(fabs(value) <= LARGEST_EXPANDED_POWER) || value != trunc(value)) {
        return false;
    }
    *exponent = sign * (int32_t)value;
    return true;
}

static bool is_literal(const Graph *graph, NodeId id) {
    return node_is_literal(graph_node(graph, id));
}

/* NaN, which equals nothing, for any other node. */
static double literal_or_nan(const Graph *graph, fewop_type type, NodeId id) {
    return is_literal(graph, id) ? graph_literal_value(graph, id, type) : NAN;
}

static NodeId fold_operator(Graph *graph, fewop_type type, Node node) {
    double values[3] = {0};
    uint32_t arity = node_arity(node);
    for (uint32_t i = 0; i < arity; i++) {
        if (!is_literal(graph, node.operand[i])) {
            return NO_NODE;
        }
    }
    for (uint32_t i = 0; i < arity; i++) {
        values[i] = graph_literal_value(graph, node.operand[i], type);
    }
    return graph_constant(graph, operator_apply(node.op, type, values[0], values[1], values[2]));
}

static NodeId fold_call(Graph *graph, fewop_type type, Node call) {
    Node link = graph_node(graph, call.operand[0]);
    for (; link.op == OP_ARGUMENT; link = graph_node(graph, link.operand[0])) {
        if (!is_literal(graph, link.operand[1])) {
            return NO_NODE;
        }
    }
    const HostFunction *function = &graph->signature->functions.items[link.operand[0]];
    if (!function->invoke) {
        return NO_NODE;
    }
    double *arguments = arena_array(graph->arena, double, function->arity);
    link = graph_node(graph, call.operand[0]);
    for (uint32_t i = function->arity; i-- > 0; link = graph_node(graph, link.operand[0])) {
        arguments[i] = graph_literal_value(graph, link.operand[1], type);
    }
    double value = function->invoke(function->binding, arguments);
    return graph_constant(graph, round_to_type(value, type));
}

/* Removes a negation from *id, and says whether there was one. */
static bool take_sign(const Graph *graph, NodeId *id) {
    Node node = graph_node(graph, *id);
    if (node.op == OP_NEGATE) {
        *id = node.operand[0];
    }
    return node.op == OP_NEGATE;
}

static NodeId negate(Graph *graph, NodeId id) {
    return take_sign(graph, &id) ? id : graph_unary(graph, OP_NEGATE, id);
}

static NodeId add_sorted(Graph *graph, Operator op, NodeId a, NodeId b) {
    bool swap = a > b && operator_has(op, TRAIT_COMMUTATIVE);
    return graph_binary(graph, op, swap ? b : a, swap ? a : b);
}

/* -a - b is not -(a + b) when both are zeros, so that sign stays. */
static NodeId simplify_sum(Graph *graph, Operator op, NodeId a, NodeId b) {
    bool subtracts = take_sign(graph, &b) != (op == OP_SUBTRACT);
    if (!subtracts && take_sign(graph, &a)) {
        return graph_binary(graph, OP_SUBTRACT, b, a);
    }
    return add_sorted(graph, subtracts ? OP_SUBTRACT : OP_ADD, a, b);
}

static bool has_exact_reciprocal(double value, fewop_type type) {
    double smallest = type == FEWOP_TYPE_F32 ? FLT_MIN : DBL_MIN;
    int exponent;
    return fabs(value) >= smallest && fabs(value) <= 1 / smallest &&
           fabs(frexp(value, &exponent)) == 0.5;
}

static NodeId simplify_product(Graph *graph, fewop_type type, Operator op, NodeId a, NodeId b) {
    bool negative = take_sign(graph, &a) != take_sign(graph, &b);
    if (op == OP_MULTIPLY && is_literal(graph, a)) {
        NodeId literal = a;
        a = b;
        b = literal;
    }
    double scale = literal_or_nan(graph, type, b);
    if (op == OP_DIVIDE && has_exact_reciprocal(scale, type)) {
        op = OP_MULTIPLY;
        scale = 1 / scale;
        b = graph_constant(graph, scale);
    }
    if (fabs(scale) == 1) {
        return negative != (scale < 0) ? negate(graph, a) : a;
    }
    if (negative && is_literal(graph, b)) {
        return add_sorted(graph, op, a, graph_constant(graph, -scale));
    }
    if (negative && is_literal(graph, a)) {
        return add_sorted(graph, op, graph_constant(graph, -literal_or_nan(graph, type, a)), b);
    }
    NodeId product = add_sorted(graph, op, a, b);
    return negative ? negate(graph, product) : product;
}

static NodeId simplify_select(Graph *graph, fewop_type type, Node node) {
    if (is_literal(graph, node.operand[0])) {
        return node.operand[graph_literal_value(graph, node.operand[0], type) != 0 ? 1 : 2];
    }
    return node.operand[1] == node.operand[2] ? node.operand[1] : graph_add(graph, node);
}

NodeId exact_add(Graph *graph, fewop_type type, Node node) {
    NodeId folded = NO_NODE;
    if (operator_has(node.op, TRAIT_VALUE)) {
        folded = fold_operator(graph, type, node);
    } else if (node.op == OP_CALL) {
        folded = fold_call(graph, type, node);
    }
    if (folded != NO_NODE) {
        return folded;
    }
    switch (node.op) {
    case OP_NEGATE:
        return negate(graph, node.operand[0]);
    case OP_ADD:
    case OP_SUBTRACT:
        return simplify_sum(graph, node.op, node.operand[0], node.operand[1]);
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return simplify_product(graph, type, node.op, node.operand[0], node.operand[1]);
    case OP_SELECT:
        return simplify_select(graph, type, node);
    default:
        if (operator_has(node.op, TRAIT_EVEN)) {
            take_sign(graph, &node.operand[0]);
        }
        return graph_add(graph, node);
    }
}

static NodeId exact_binary(Graph *graph, fewop_type type, Operator op, NodeId a, NodeId b) {
    return exact_add(graph, type, (Node){op, {a, b, NO_NODE}});
}

static NodeId expand_power(Graph *graph, fewop_type type, NodeId base, int32_t exponent) {
    if (exponent == 0) {
        return graph_constant(graph, 1);
    }
    unsigned size = (unsigned)abs(exponent);
    NodeId power = base;
    for (int bit = 30 - __builtin_clz(size); bit >= 0; bit--) {
        power = exact_binary(graph, type, OP_MULTIPLY, power, power);
        if (size >> bit & 1) {
            power = exact_binary(graph, type, OP_MULTIPLY, power, base);
        }
    }
    if (exponent < 0) {
        return exact_binary(graph, type, OP_DIVIDE, graph_constant(graph, 1), power);
    }
    return power;
}

NodeId exact_keep_unfused(Graph *graph, NodeId id) {
    NodeId product = id;
    bool negative = take_sign(graph, &product);
    if (graph_op(graph, product) != OP_MULTIPLY) {
        return id;
    }
    product = graph_unary(graph, OP_ROUNDED, product);
    return negative ? negate(graph, product) : product;
}

NodeId exact_copy(Graph *graph, fewop_type type, const Graph *written, NodeId id,
                  const NodeId *map) {
    Node node = graph_node(written, id);
    int32_t exponent;
    if (node_is_literal(node)) {
        return graph_constant(graph, graph_literal_value(written, id, type));
    }
    if (operator_has(node.op, TRAIT_MARKER)) {
        return map[node.operand[0]];
    }
    if (node.op == OP_POW && exact_is_small_exponent(written, node.operand[1], &exponent)) {
        return expand_power(graph, type, map[node.operand[0]], exponent);
    }
    return exact_add(graph, type, node_mapped(node, map));
}

Graph *exact_as_written(const Graph *written, fewop_type type) {
    Graph *machine = graph_new_like(written);
    Arena *scratch = arena_new(written->job);
    const uint32_t *uses = graph_count_uses(written, scratch);
    NodeId *map = arena_array(scratch, NodeId, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        map[id] = uses[id] ? exact_copy(machine, type, written, id, map) : NO_NODE;
    }
    graph_copy_roots(machine, written, map);
    arena_free(scratch);
    return machine;
}

Graph *graph_round(const Graph *machine, fewop_type type) {
    Graph *rounded = graph_new_like(machine);
    Arena *scratch = arena_new(machine->job);
    const uint32_t *uses = graph_count_uses(machine, scratch);
    NodeId *map = arena_array(scratch, NodeId, machine->nodes.count);
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        if (!uses[id]) {
            map[id] = NO_NODE;
        } else if (is_literal(machine, id)) {
            map[id] = graph_constant(rounded, graph_literal_value(machine, id, type));
        } else {
            map[id] = graph_copy_node(rounded, machine, id, map);
        }
    }
    graph_copy_roots(rounded, machine, map);
    arena_free(scratch);
    return rounded;
}
