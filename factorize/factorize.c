/* Chooses how much searching a formula deserves. A small one must cost microseconds, so it gets
 * one greedy pass, or none, and the portfolio only if that pass shows that there is more to find.
 * A huge one gets one pass too. docs/method.md describes the methods. */
#include "factorize/factorize.h"

#include "factorize/methods.h"
#include "factorize/portfolio.h"

/* In nodes of the graph, and in monomials plus factors. */
enum { TINY = 256, SMALL = 256, HUGE = 1 << 20 };

static bool has_two_bits(uint64_t bits) {
    return bits & (bits - 1);
}

/* Whether a set has two members in common with one of a list, which it then joins. */
static bool overlaps(uint64_t *list, uint32_t *count, uint64_t set) {
    bool found = false;
    for (uint32_t i = 0; i < *count; i++) {
        found |= has_two_bits(list[i] & set);
    }
    list[(*count)++] = set;
    return found;
}

/* Whether two terms of a sum have a factor or a coefficient in common. */
static bool has_common_factor(const Graph *graph, Node sum, const uint64_t *atoms) {
    const Term *terms = node_terms(graph, sum);
    uint64_t seen = 0;
    for (uint32_t i = 0; i < node_arity(sum); i++) {
        if (seen & atoms[terms[i].node]) {
            return true;
        }
        seen |= atoms[terms[i].node];
        for (uint32_t j = 0; j < i && !number_is_unit(terms[i].coefficient); j++) {
            if (terms[j].coefficient == terms[i].coefficient ||
                terms[j].coefficient == number_negate(graph->job, terms[i].coefficient)) {
                return true;
            }
        }
    }
    return false;
}

/* A glance at a tiny graph, with sets of atoms as bits. False if no greedy step applies. */
static bool may_gain(const Graph *graph) {
    uint64_t atoms[TINY];
    uint64_t sets[2][TINY];
    uint32_t counts[2] = {0};
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        bool is_sum = node.op == OP_SUM;
        atoms[id] = node.op == OP_NUMBER ? 0 : UINT64_C(1) << id % 64;
        if (!is_sum && node.op != OP_PRODUCT) {
            continue;
        }
        uint64_t operands = 0;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            NodeId operand = node_operand(graph, node, i);
            operands |= atoms[operand] ? UINT64_C(1) << operand % 64 : 0;
        }
        atoms[id] = is_sum ? atoms[id] : operands;
        if (overlaps(sets[is_sum], &counts[is_sum], operands) ||
            (is_sum && has_common_factor(graph, node, atoms))) {
            return true;
        }
    }
    return false;
}

static Graph *copy_of(const Graph *graph) {
    Graph *copy = graph_new_like(graph);
    NodeId *map = arena_array(copy->arena, NodeId, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        map[id] = graph_copy_node(copy, graph, id, map);
    }
    graph_copy_roots(copy, graph, map);
    return copy;
}

Graph *factorize(const Graph *normal, const Settings *settings) {
    enum { PROMISING_GAIN = 16 };
    bool is_hurried =
        settings->effort < 2 || (settings->effort == 2 && settings->goal == FEWOP_GOAL_SPEED &&
                                 !normal->signature->is_parameter);
    if (is_hurried && normal->nodes.count <= TINY && !may_gain(normal)) {
        return copy_of(normal);
    }
    Budget budget = {.job = normal->job, .next_report = BUDGET_REPORT_INTERVAL};
    Terms *terms = terms_of_graph(normal, settings);
    if (settings->effort == 0 || terms_size(terms) > HUGE) {
        terms = search_once(terms, &budget, settings->effort ? RECIPE_HORNER : RECIPE_AS_IS);
    } else if (is_hurried && terms_size(terms) < SMALL && settings->goal != FEWOP_GOAL_LATENCY) {
        uint64_t before = terms_operations(terms);
        terms = search_once(terms, &budget, RECIPE_ADDITIONS);
        if (terms_operations(terms) + PROMISING_GAIN <= before && settings->effort == 2) {
            terms_free(terms);
            terms = search_portfolio(terms_of_graph(normal, settings), &budget);
        }
    } else {
        terms = search_portfolio(terms, &budget);
    }
    Graph *factored = terms_to_graph(terms);
    terms_free(terms);
    return factored;
}

/* A graph of one sum, with an input for each atom. */
static Graph *isolate(const Graph *normal, NodeId sum) {
    Graph *alone = graph_new(normal->job, normal->signature);
    Node node = graph_node(normal, sum);
    Term *terms = arena_copy(alone->arena, node_terms(normal, node), node_arity(node));
    for (uint32_t i = 0; i < node_arity(node); i++) {
        Factor only;
        uint32_t count;
        const Factor *own = term_factors(normal, terms[i], &only, &count);
        Factor *factors = arena_copy(alone->arena, own, count);
        for (uint32_t j = 0; j < count; j++) {
            factors[j].node = graph_input(alone, factors[j].node);
        }
        terms[i].node = graph_product(alone, factors, count);
    }
    array_push(alone->arena, &alone->outputs, graph_sum(alone, terms, node_arity(node)));
    return alone;
}

bool factorize_is_product(const Graph *normal, NodeId sum, const Settings *settings) {
    if (settings->effort == 0 || node_arity(graph_node(normal, sum)) < 3) {
        return false;
    }
    Graph *alone = isolate(normal, sum);
    Terms *terms = terms_of_graph(alone, settings);
    Budget budget = {.job = normal->job, .next_report = UINT64_MAX};
    bool splits = find_products(terms, &budget);
    terms_free(terms);
    graph_free(alone);
    return splits;
}
