/* The formula in its written order, with a marker on each product that its sum may not fuse.
 *
 * Input: written form. Output: machine form. Cost: linear. */
#include "normalize/in_order.h"

#include "ir/exact.h"

static bool is_product(const Graph *machine, NodeId id) {
    Node node = graph_node(machine, id);
    return (node.op == OP_NEGATE ? graph_op(machine, node.operand[0]) : node.op) == OP_MULTIPLY;
}

static bool is_group(const Graph *written, const NodeSurvey *survey, NodeId id) {
    Node node = graph_node(written, id);
    while (!survey[id].is_closed && (node.op == OP_NEGATE || operator_has(node.op, TRAIT_MARKER))) {
        id = node.operand[0];
        node = graph_node(written, id);
    }
    return survey[id].is_closed;
}

/* Here a difference of two products stays unfused also at the head of a longer sum. */
static Node keep_apart(Graph *machine, const Graph *written, const NodeSurvey *survey, NodeId id,
                       const NodeId *map) {
    Node sum = graph_node(written, id);
    Node mapped = node_mapped(sum, map);
    bool opposite = (survey[sum.operand[0]].scale < 0) != (survey[sum.operand[1]].scale < 0);
    bool is_difference_of_products = opposite != (sum.op == OP_SUBTRACT) &&
                                     is_product(machine, mapped.operand[0]) &&
                                     is_product(machine, mapped.operand[1]);
    for (uint32_t i = 0; i < 2; i++) {
        if (survey[id].is_exact || is_difference_of_products ||
            is_group(written, survey, sum.operand[i])) {
            mapped.operand[i] = exact_keep_unfused(machine, mapped.operand[i]);
        }
    }
    return mapped;
}

Graph *in_order_copy(const Graph *written, const NodeSurvey *survey, const Settings *settings,
                     Arena *scratch) {
    Graph *machine = graph_new_like(written);
    NodeId *map = arena_ids(scratch, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Operator op = graph_op(written, id);
        if (!survey[id].uses) {
            continue;
        }
        if (settings->math == FEWOP_MATH_SAFE && (op == OP_ADD || op == OP_SUBTRACT)) {
            map[id] =
                exact_add(machine, settings->type, keep_apart(machine, written, survey, id, map));
        } else {
            map[id] = exact_copy(machine, settings->type, written, id, map);
        }
    }
    graph_copy_roots(machine, written, map);
    return machine;
}
