#include "normalize/polynomial.h"

#include <math.h>
#include <stdlib.h>

Term polynomial_as_term(Graph *graph, NodeId polynomial) {
    Node node = graph_node(graph, polynomial);
    if (node.op == OP_SUM && node_arity(node) == 1) {
        return node_terms(graph, node)[0];
    }
    if (node.op == OP_NUMBER) {
        return (Term){node_number(node), graph_number(graph, NUMBER_ONE)};
    }
    if (node.op == OP_CONSTANT && (isnormal(node_constant(node)) || node_constant(node) == 0)) {
        Number value = number_of_double(graph->job, node_constant(node));
        return (Term){value, graph_number(graph, NUMBER_ONE)};
    }
    if (node.op == OP_NEGATE) {
        return (Term){NUMBER_MINUS_ONE, node.operand[0]};
    }
    return (Term){NUMBER_ONE, polynomial};
}

Term polynomial_split_sign(Graph *graph, NodeId polynomial) {
    Node node = graph_node(graph, polynomial);
    if (node.op != OP_SUM || number_sign(graph->job, node_terms(graph, node)->coefficient) > 0) {
        return (Term){NUMBER_ONE, polynomial};
    }
    uint32_t count = node_arity(node);
    Term *terms = arena_copy(graph->arena, node_terms(graph, node), count);
    for (uint32_t i = 0; i < count; i++) {
        terms[i].coefficient = number_negate(graph->job, terms[i].coefficient);
    }
    NodeId negated = graph_sum(graph, terms, count);
    arena_release(graph->arena, terms, count, sizeof *terms);
    return (Term){NUMBER_MINUS_ONE, negated};
}

static bool is_list(const Graph *graph, NodeId id) {
    return graph_op(graph, id) == OP_SUM || graph_op(graph, id) == OP_PRODUCT;
}

Term polynomial_close(Graph *graph, NodeId polynomial) {
    if (!is_list(graph, polynomial)) {
        return polynomial_as_term(graph, polynomial);
    }
    Term term = polynomial_split_sign(graph, polynomial);
    if (is_list(graph, term.node)) {
        term.node = graph_unary(graph, OP_ROUNDED, term.node);
    }
    return term;
}

NodeId polynomial_open(Graph *graph, NodeId polynomial) {
    Node node = graph_node(graph, polynomial);
    return node.op == OP_ROUNDED && is_list(graph, node.operand[0]) ? node.operand[0] : polynomial;
}

Number number_kept_short(Job *job, Number number) {
    int32_t integer;
    if (number_to_int(number, &integer) || number_bits(job, number) <= NUMBER_MOST_BITS ||
        !number_is_normal(job, number, FEWOP_TYPE_F64)) {
        return number;
    }
    return number_of_double(job, number_round(job, number, FEWOP_TYPE_F64));
}

void monomial_start(Monomial *monomial, Number coefficient) {
    monomial->coefficient = coefficient;
    monomial->factors.count = 0;
}

static void multiply_by_atom(Monomial *monomial, NodeId atom, int64_t exponent) {
    Graph *graph = monomial->graph;
    if (exponent == 0) {
        return;
    }
    if (exponent < 0) {
        Node node = graph_node(graph, atom);
        atom = node.op == OP_RECIPROCAL ? node.operand[0] : graph_unary(graph, OP_RECIPROCAL, atom);
    }
    if (llabs(exponent) > INT32_MAX) {
        job_fail(graph->job, FEWOP_TOO_LARGE, "a power's exponent is too large");
    }
    array_push(monomial->arena, &monomial->factors, (Factor){atom, (uint32_t)llabs(exponent)});
}

/* False where the result is not finite, or leaves the normal range. */
static bool fold_coefficient(Monomial *monomial, Number base, int32_t exponent) {
    Job *job = monomial->graph->job;
    Number folded = base;
    if (exponent == -1 && base != NUMBER_ZERO) {
        folded = number_divide(job, monomial->coefficient, base);
    } else if (exponent == 1 || number_power(job, base, exponent, &folded)) {
        folded = number_multiply(job, monomial->coefficient, folded);
    } else {
        return false;
    }
    if (!number_is_normal(job, folded, monomial->type)) {
        return false;
    }
    monomial->coefficient = number_kept_short(job, folded);
    return true;
}

void monomial_multiply(Monomial *monomial, Term term, int32_t exponent) {
    Graph *graph = monomial->graph;
    if (term.coefficient != NUMBER_ONE && !fold_coefficient(monomial, term.coefficient, exponent)) {
        double base = number_round(graph->job, term.coefficient, monomial->type);
        double power = round_to_type(pow(base, exponent), monomial->type);
        multiply_by_atom(monomial, graph_constant(graph, power), 1);
    }
    Node node = graph_node(graph, term.node);
    if (node.op == OP_PRODUCT) {
        for (uint32_t i = 0; i < node_arity(node); i++) {
            Factor factor = node_factors(graph, node)[i];
            multiply_by_atom(monomial, factor.node, (int64_t)factor.exponent * exponent);
        }
    } else if (node.op != OP_NUMBER) {
        multiply_by_atom(monomial, term.node, exponent);
    }
}

Term monomial_finish(Monomial *monomial) {
    NodeId node = graph_product(monomial->graph, monomial->factors.items, monomial->factors.count);
    return (Term){monomial->coefficient, node};
}
