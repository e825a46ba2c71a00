/* The pattern rules for functions.
 *
 * Input: one node over normal-form operands. Output: a polynomial. Rewriting ends because each node
 * is looked at once, after its operands. */
#include "normalize/rules.h"

#include "ir/exact.h"
#include "normalize/polynomial.h"

#include <math.h>

typedef struct Match {
    Graph *graph;
    const Settings *settings;
    Node node;
} Match;

/* NO_NODE where the operands do not match. */
typedef NodeId Rewrite(const Match *match);

typedef struct Rule {
    Rewrite *rewrite;
    fewop_math math; /* the strictest mode that allows it */
    Operator op;     /* the operator that it matches, */
    unsigned traits; /* or, if not 0, all with one of these traits */
} Rule;

static double literal_operand(const Match *match, uint32_t index) {
    NodeId operand = match->node.operand[index];
    bool is_literal = node_is_literal(graph_node(match->graph, operand));
    return is_literal ? graph_literal_value(match->graph, operand, FEWOP_TYPE_F64) : NAN;
}

static NodeId apply_to(const Match *match, Operator op, NodeId operand) {
    return exact_add(match->graph, match->settings->type, (Node){op, {operand, NO_NODE, NO_NODE}});
}

/* f(-x) = f(x) or -f(x) */
static NodeId symmetry(const Match *match) {
    Term term = polynomial_split_sign(match->graph, match->node.operand[0]);
    if (term.coefficient == NUMBER_ONE) {
        return NO_NODE;
    }
    term.node = apply_to(match, match->node.op, polynomial_open(match->graph, term.node));
    return operator_has(match->node.op, TRAIT_ODD) ? polynomial_of_term(match->graph, term)
                                                   : term.node;
}

/* abs(abs(x)) = abs(x), abs(sqrt(x)) = sqrt(x), abs(exp(x)) = exp(x) */
static NodeId abs_of_positive(const Match *match) {
    Operator inner = graph_op(match->graph, match->node.operand[0]);
    return inner == OP_ABS || inner == OP_SQRT || inner == OP_EXP ? match->node.operand[0]
                                                                  : NO_NODE;
}

/* x^(k + 1/2) = x^k * sqrt(x), and x^k for a k that is computed. The rounding error grows with k,
 * where that of pow does not, so `safe` takes small exponents only. */
static NodeId power_by_products(const Match *match) {
    enum { LARGEST_SAFE = 6, LARGEST_FAST = 1024 };
    Graph *graph = match->graph;
    double halves = 2 * literal_operand(match, 1);
    int largest = match->settings->math == FEWOP_MATH_FAST ? LARGEST_FAST : LARGEST_SAFE;
    NodeId base = match->node.operand[0];
    if (!(fabs(halves) <= 2 * largest) || halves != trunc(halves) ||
        node_is_literal(graph_node(graph, base))) {
        return NO_NODE;
    }
    int32_t exponent = (int32_t)halves;
    Monomial power = {graph, graph->arena, match->settings->type, NUMBER_ONE, {0}};
    monomial_multiply(&power, polynomial_close(graph, base), exponent / 2);
    if (exponent % 2) {
        monomial_multiply(&power, (Term){NUMBER_ONE, apply_to(match, OP_SQRT, base)}, exponent % 2);
    }
    return polynomial_of_term(graph, monomial_finish(&power));
}

/* 2^x = exp2(x) */
static NodeId power_of_two(const Match *match) {
    return literal_operand(match, 0) == 2 ? apply_to(match, OP_EXP2, match->node.operand[1])
                                          : NO_NODE;
}

/* c^x = exp(log(c) * x) */
static NodeId power_of_constant(const Match *match) {
    Graph *graph = match->graph;
    double base = literal_operand(match, 0);
    if (!(base > 0 && isfinite(base)) || !isnan(literal_operand(match, 1))) {
        return NO_NODE;
    }
    Term exponent = polynomial_close(graph, match->node.operand[1]);
    exponent.coefficient =
        number_multiply(graph->job, exponent.coefficient, number_of_double(graph->job, log(base)));
    return apply_to(match, OP_EXP, polynomial_open(graph, polynomial_of_term(graph, exponent)));
}

static NodeId undo(const Match *match, Operator inverse) {
    Node inner = graph_node(match->graph, match->node.operand[0]);
    return inner.op == inverse ? inner.operand[0] : NO_NODE;
}

/* log(exp(x)) = x */
static NodeId log_of_exp(const Match *match) {
    return undo(match, OP_EXP);
}

/* exp(log(x)) = x */
static NodeId exp_of_log(const Match *match) {
    return undo(match, OP_LOG);
}

/* sqrt(x^2) = abs(x) */
static NodeId root_of_square(const Match *match) {
    Node inner = graph_node(match->graph, match->node.operand[0]);
    if (inner.op != OP_PRODUCT || node_arity(inner) != 1) {
        return NO_NODE;
    }
    Factor factor = node_factors(match->graph, inner)[0];
    return factor.exponent == 2 ? apply_to(match, OP_ABS, factor.node) : NO_NODE;
}

static const Rule RULES[] = {
    {symmetry, FEWOP_MATH_SAFE, .traits = TRAIT_EVEN | TRAIT_ODD},
    {abs_of_positive, FEWOP_MATH_SAFE, .op = OP_ABS},
    {power_by_products, FEWOP_MATH_SAFE, .op = OP_POW},
    {power_of_two, FEWOP_MATH_SAFE, .op = OP_POW},
    {power_of_constant, FEWOP_MATH_FAST, .op = OP_POW},
    {log_of_exp, FEWOP_MATH_FAST, .op = OP_LOG},
    {exp_of_log, FEWOP_MATH_FAST, .op = OP_EXP},
    {root_of_square, FEWOP_MATH_FAST, .op = OP_SQRT},
};

NodeId rules_apply(Graph *normal, const Settings *settings, Node node) {
    for (uint32_t i = 0; i < node_arity(node); i++) {
        node.operand[i] = polynomial_open(normal, node.operand[i]);
    }
    Match match = {normal, settings, node};
    for (const Rule *rule = RULES; rule < RULES + COUNT_OF(RULES); rule++) {
        bool matches = rule->traits ? operator_has(node.op, rule->traits) : rule->op == node.op;
        if (matches && (rule->math == FEWOP_MATH_SAFE || settings->math == FEWOP_MATH_FAST)) {
            NodeId result = rule->rewrite(&match);
            if (result != NO_NODE) {
                return result;
            }
        }
    }
    return exact_add(normal, settings->type, node);
}
