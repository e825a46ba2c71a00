/* Finds the extent of each flat sum and product.
 *
 * Input: written form. Output: a NodeSurvey per node. Cost: linear. */
#include "normalize/survey.h"

#include "ir/exact.h"

/* A shared sum or product is copied into each user only up to this many operands, which keeps the
 * normal form linear in the size of the graph. */
enum { MOST_SHARED_TERMS = 256, MOST_SHARED_FACTORS = 32 };

static double scale_of(const Graph *written, NodeId id, const NodeSurvey *survey) {
    Node node = graph_node(written, id);
    if (node_is_literal(node)) {
        return graph_literal_value(written, id, FEWOP_TYPE_F64);
    }
    double operand[3] = {1, 1, 1};
    for (uint32_t i = 0; i < node_arity(node); i++) {
        operand[i] = survey[node.operand[i]].scale;
    }
    if (operator_has(node.op, TRAIT_MARKER)) {
        return survey[id].is_constant || !survey[id].is_closed ? operand[0] : 1;
    }
    bool is_product = node.op == OP_MULTIPLY || node.op == OP_DIVIDE || node.op == OP_NEGATE;
    if (survey[id].is_constant || is_product) {
        return operator_apply(node.op, FEWOP_TYPE_F64, operand[0], operand[1], operand[2]);
    }
    return 1;
}

/* A partial value of an accumulation stays one value if anything else reads it by name. */
static void close_named_values(const Graph *written, Arena *arena, NodeSurvey *survey) {
    bool *is_read = arena_zeroed(arena, bool, written->nodes.count);
    for (uint32_t i = 0; i < written->outputs.count; i++) {
        is_read[written->outputs.items[i]] = true;
    }
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        if (survey[id].uses && node.op == OP_ROUNDED) {
            is_read[node.operand[0]] = survey[id].is_closed = true;
        }
    }
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        if (node.op == OP_PARTIAL) {
            survey[id].is_closed = is_read[node.operand[0]];
        }
    }
}

static bool is_sum_under_signs(const Graph *written, NodeId id) {
    Node node = graph_node(written, id);
    while (node.op == OP_NEGATE || node.op == OP_PARTIAL) {
        node = graph_node(written, node.operand[0]);
    }
    return node.op == OP_ADD || node.op == OP_SUBTRACT;
}

static void find_constants_and_groups(const Graph *written, NodeSurvey *survey) {
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        if (!survey[id].uses) {
            continue;
        }
        bool constant = node_is_literal(node) || operator_has(node.op, TRAIT_VALUE | TRAIT_MARKER);
        for (uint32_t i = 0; i < node_arity(node); i++) {
            constant = constant && survey[node.operand[i]].is_constant;
        }
        survey[id].is_constant = constant;
        if (node.op == OP_PARENTHESES) {
            survey[id].is_closed = is_sum_under_signs(written, node.operand[0]);
        }
        survey[id].scale = scale_of(written, id, survey);
    }
}

/* A quotient that is not part of a longer product stays a division on its way into a bounded
 * domain: x/r is 1 at x = r, and x*(1/r) may be more. */
static bool stays_division(const Graph *written, const NodeSurvey *survey, NodeId id) {
    Operator above = graph_op(written, graph_node(written, id).operand[0]);
    return survey[id].is_bounded && !survey[id].is_constant && above != OP_MULTIPLY &&
           above != OP_DIVIDE;
}

static Shape shape_as_operand(const NodeSurvey *survey, NodeId id) {
    return survey[id].is_closed ? SHAPE_ATOM : (Shape)survey[id].shape;
}

static Shape shape_of(const Graph *written, const NodeSurvey *survey, NodeId id,
                      const bool *divides) {
    Node node = graph_node(written, id);
    int32_t exponent;
    if (survey[id].is_exact) {
        return SHAPE_ATOM;
    }
    switch (node.op) {
    case OP_ADD:
    case OP_SUBTRACT:
        return SHAPE_SUM;
    case OP_MULTIPLY:
        return SHAPE_PRODUCT;
    case OP_DIVIDE:
        return stays_division(written, survey, id) ? SHAPE_ATOM : SHAPE_PRODUCT;
    case OP_POW:
        return exact_is_small_exponent(written, node.operand[1], &exponent) ? SHAPE_PRODUCT
                                                                            : SHAPE_ATOM;
    case OP_NEGATE:
    case OP_PARENTHESES:
    case OP_PARTIAL:
    case OP_ROUNDED: {
        Shape inner = shape_as_operand(survey, node.operand[0]);
        if (inner == SHAPE_PRODUCT && node.op == OP_PARENTHESES && divides[node.operand[0]]) {
            return SHAPE_QUOTIENT;
        }
        return inner == SHAPE_ATOM ? SHAPE_PRODUCT : inner;
    }
    default:
        return SHAPE_ATOM;
    }
}

bool survey_absorbs(const Graph *written, const NodeSurvey *survey, NodeId user, uint32_t index) {
    Node node = graph_node(written, user);
    Shape shape = shape_as_operand(survey, node.operand[index]);
    if (node.op == OP_MULTIPLY || node.op == OP_DIVIDE) {
        return shape == SHAPE_PRODUCT;
    }
    /* The base of a power keeps the writer's scaling, as in (h/p)^10. */
    return shape != SHAPE_ATOM && node.op != OP_POW;
}

static void find_shapes(const Graph *written, Arena *arena, NodeSurvey *survey) {
    bool *divides = arena_zeroed(arena, bool, written->nodes.count);
    uint32_t *width = arena_zeroed(arena, uint32_t, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        Shape shape = survey[id].uses ? shape_of(written, survey, id, divides) : SHAPE_ATOM;
        survey[id].shape = (uint8_t)shape;
        if (shape == SHAPE_ATOM) {
            continue;
        }
        divides[id] = node.op == OP_DIVIDE && !survey[node.operand[1]].is_constant;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            NodeId operand = node.operand[i];
            bool absorbed = survey_absorbs(written, survey, id, i);
            bool alike = (shape == SHAPE_SUM) == (survey[operand].shape == SHAPE_SUM);
            divides[id] = divides[id] || (absorbed && divides[operand]);
            width[id] += absorbed && alike ? width[operand] : 1;
        }
        uint32_t most = shape == SHAPE_SUM ? MOST_SHARED_TERMS : MOST_SHARED_FACTORS;
        if (survey[id].uses > 1 && width[id] > most) {
            survey[id].is_closed = true;
        }
    }
}

static void find_needed_values(const Graph *written, NodeSurvey *survey) {
    for (uint32_t i = 0; i < written->outputs.count; i++) {
        survey[written->outputs.items[i]].needs_value = true;
    }
    if (written->last_effect != NO_NODE) {
        survey[written->last_effect].needs_value = true;
    }
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        uint32_t arity = survey[id].uses ? node_arity(node) : 0;
        for (uint32_t i = 0; i < arity; i++) {
            if (survey[id].shape == SHAPE_ATOM || !survey_absorbs(written, survey, id, i)) {
                survey[node.operand[i]].needs_value = true;
            }
        }
    }
}

NodeSurvey *survey_graph(const Graph *written, Arena *arena, const Settings *settings) {
    NodeSurvey *survey = arena_zeroed(arena, NodeSurvey, written->nodes.count);
    const uint32_t *uses = graph_count_uses(written, arena);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        survey[id].uses = uses[id];
    }
    close_named_values(written, arena, survey);
    find_constants_and_groups(written, survey);
    survey_protect(written, arena, settings, survey);
    find_shapes(written, arena, survey);
    find_needed_values(written, survey);
    return survey;
}
