/* Flattens sums and products.
 *
 * Input: written form. Output: normal form. Cost: linear, but for sorting each list. Source: the
 * normalization of EOLE (Zory and Coelho). */
#include "normalize/normalize.h"

#include "ir/exact.h"
#include "normalize/identities.h"
#include "normalize/in_order.h"
#include "normalize/rules.h"
#include "normalize/sum.h"
#include "normalize/survey.h"

#include <math.h>

/* A written node that waits to be taken apart: a term with its sign, or a factor with its power. */
typedef struct Pending {
    NodeId id;
    int32_t weight;
    bool is_absorbed;
} Pending;

typedef ARRAY(Pending) PendingStack;

typedef struct Flattener {
    const Graph *written;
    const NodeSurvey *survey;
    const Settings *settings;
    Graph *normal;
    Arena *scratch;
    NodeId *value; /* a polynomial per written node that needs one */
    Term *closed;  /* the same as one rounded value, once a user has asked */
    PendingStack terms;
    PendingStack factors;
    Monomial monomial;
    Sum sum;
} Flattener;

static void push_operand(Flattener *flattener, PendingStack *stack, NodeId user, uint32_t index,
                         int32_t weight) {
    Pending operand = {graph_node(flattener->written, user).operand[index], weight,
                       survey_absorbs(flattener->written, flattener->survey, user, index)};
    array_push(flattener->scratch, stack, operand);
}

/* A node that is taken whole. A literal is read afresh, since its value may be a rounded one. */
static Term closed_value(Flattener *flattener, NodeId id) {
    Graph *normal = flattener->normal;
    if (flattener->closed[id].node == NO_NODE) {
        Node node = graph_node(flattener->written, id);
        bool is_number = node.op == OP_NUMBER && number_is_normal(normal->job, node_number(node),
                                                                  flattener->settings->type);
        flattener->closed[id] =
            polynomial_close(normal, is_number ? graph_add(normal, node) : flattener->value[id]);
    }
    return flattener->closed[id];
}

static Term flatten_product(Flattener *flattener, Pending root) {
    Monomial *monomial = &flattener->monomial;
    PendingStack *stack = &flattener->factors;
    monomial_start(monomial, NUMBER_SMALL(root.weight));
    array_push(flattener->scratch, stack, (Pending){root.id, 1, root.is_absorbed});
    while (stack->count) {
        Pending factor = array_pop(stack);
        Node node = graph_node(flattener->written, factor.id);
        int32_t exponent = 1;
        if (!factor.is_absorbed) {
            monomial_multiply(monomial, closed_value(flattener, factor.id), factor.weight);
            continue;
        }
        if (node.op == OP_MULTIPLY || node.op == OP_DIVIDE) {
            int32_t weight = node.op == OP_DIVIDE ? -factor.weight : factor.weight;
            push_operand(flattener, stack, factor.id, 1, weight);
        } else if (node.op == OP_POW) {
            exact_is_small_exponent(flattener->written, node.operand[1], &exponent);
        } else if (node.op == OP_NEGATE) {
            monomial->coefficient = number_negate(flattener->normal->job, monomial->coefficient);
        }
        push_operand(flattener, stack, factor.id, 0, factor.weight * exponent);
    }
    return monomial_finish(monomial);
}

/* A term that is one name over one literal stays a division: x/10 is then 0.3 at x = 3. */
static NodeId name_over_literal(Flattener *flattener, NodeId id, int32_t *sign) {
    const Graph *written = flattener->written;
    Node node = graph_node(written, id);
    if (node.op != OP_DIVIDE || flattener->settings->math != FEWOP_MATH_SAFE ||
        !node_is_literal(graph_node(written, node.operand[1]))) {
        return NO_NODE;
    }
    NodeId name = node.operand[0];
    bool negated = graph_op(written, name) == OP_NEGATE && !flattener->survey[name].is_exact;
    name = negated ? graph_node(written, name).operand[0] : name;
    double divisor = graph_literal_value(written, node.operand[1], flattener->settings->type);
    int exponent;
    if ((graph_op(written, name) != OP_INPUT && graph_op(written, name) != OP_ROUNDED) ||
        fabs(frexp(divisor, &exponent)) == 0.5) {
        return NO_NODE;
    }
    Term above = closed_value(flattener, name);
    if (graph_op(flattener->normal, above.node) == OP_NUMBER) {
        return NO_NODE;
    }
    *sign = negated != (above.coefficient == NUMBER_MINUS_ONE) ? -*sign : *sign;
    return graph_binary(flattener->normal, OP_DIVIDE, above.node,
                        graph_constant(flattener->normal, divisor));
}

static Term flatten_term(Flattener *flattener, Pending term) {
    NodeId quotient =
        term.is_absorbed ? name_over_literal(flattener, term.id, &term.weight) : NO_NODE;
    if (quotient != NO_NODE) {
        return (Term){NUMBER_SMALL(term.weight), quotient};
    }
    return flatten_product(flattener, term);
}

static NodeId flatten_sum(Flattener *flattener, NodeId root) {
    PendingStack *stack = &flattener->terms;
    array_push(flattener->scratch, stack, (Pending){root, 1, true});
    while (stack->count) {
        Pending term = array_pop(stack);
        Operator op = graph_op(flattener->written, term.id);
        if (!term.is_absorbed || op == OP_MULTIPLY || op == OP_DIVIDE || op == OP_POW) {
            sum_add(&flattener->sum, flatten_term(flattener, term));
            continue;
        }
        if (op == OP_ADD || op == OP_SUBTRACT) {
            push_operand(flattener, stack, term.id, 1, op == OP_ADD ? term.weight : -term.weight);
        }
        push_operand(flattener, stack, term.id, 0, op == OP_NEGATE ? -term.weight : term.weight);
    }
    return sum_finish(&flattener->sum);
}

static NodeId normal_value(Flattener *flattener, NodeId id) {
    Graph *normal = flattener->normal;
    Node node = graph_node(flattener->written, id);
    if (flattener->survey[id].is_exact) {
        NodeId copy =
            exact_copy(normal, flattener->settings->type, flattener->written, id, flattener->value);
        return exact_keep_unfused(normal, copy);
    }
    if (flattener->survey[id].shape != SHAPE_ATOM) {
        return flatten_sum(flattener, id);
    }
    if (node_arity(node) == 0) {
        return graph_add(normal, node);
    }
    if (node.op == OP_DIVIDE) {
        /* It stays a division of two rounded values. */
        NodeId above = polynomial_of_term(normal, closed_value(flattener, node.operand[0]));
        NodeId below = polynomial_of_term(normal, closed_value(flattener, node.operand[1]));
        return graph_binary(normal, OP_DIVIDE, above, below);
    }
    return rules_apply(normal, flattener->settings, node_mapped(node, flattener->value));
}

static Graph *flatten(const Graph *written, const NodeSurvey *survey, const Settings *settings,
                      FactorTest *factors_whole, Arena *scratch) {
    Graph *normal = graph_new_like(written);
    Flattener flattener = {.written = written,
                           .survey = survey,
                           .settings = settings,
                           .normal = normal,
                           .scratch = scratch,
                           .value = arena_ids(scratch, written->nodes.count),
                           .closed =
                               arena_filled(scratch, written->nodes.count, sizeof(Term), 0xFF),
                           .monomial = {.graph = normal, .arena = scratch, .type = settings->type},
                           .sum = {.graph = normal,
                                   .arena = scratch,
                                   .settings = settings,
                                   .factors_whole = factors_whole}};
    for (NodeId id = 0; id < written->nodes.count; id++) {
        if (survey[id].needs_value) {
            flattener.value[id] = normal_value(&flattener, id);
        }
    }
    graph_copy_roots(normal, written, flattener.value);
    return normal;
}

Normalized normalize(const Graph *written, const Settings *settings, FactorTest *factors_whole) {
    Arena *scratch = arena_new(written->job);
    const NodeSurvey *survey = survey_graph(written, scratch, settings);
    Normalized result = {flatten(written, survey, settings, factors_whole, scratch),
                         in_order_copy(written, survey, settings, scratch)};
    arena_free(scratch);
    if (settings->math == FEWOP_MATH_FAST) {
        Graph *flat = result.normal;
        result.normal = identities_apply(flat, settings);
        graph_free(flat);
    }
    return result;
}
