/* Chooses how much searching a formula deserves. A small one must cost microseconds, so it gets
 * one greedy pass, or none, and the portfolio only if that pass shows that there is more to find.
 * A huge one gets one pass too. docs/method.md describes the methods. */
#include "factorize/factorize.h"

#include "factorize/methods.h"
#include "factorize/portfolio.h"

/* In nodes of the graph, and in monomials plus factors. */
enum { TINY = 256, SMALL = 256, HUGE = 1 << 20 };

/* The sums and the products of a tiny graph so far, each as the set of its operands. */
typedef struct Glance {
    uint64_t sets[2][TINY];
    uint32_t counts[2];
    uint64_t factors[TINY]; /* per node, the factors that it has as a term */
    uint8_t bit[TINY];
} Glance;

/* Whether a set has two members in common with an earlier one of its kind. */
static bool overlaps(Glance *glance, bool is_sum, uint64_t set) {
    bool found = false;
    for (uint32_t i = 0; i < glance->counts[is_sum]; i++) {
        uint64_t common = glance->sets[is_sum][i] & set;
        found |= (common & (common - 1)) != 0;
    }
    glance->sets[is_sum][glance->counts[is_sum]++] = set;
    return found;
}

/* How many terms of a sum multiply by a factor or a coefficient that an earlier one has too. */
static uint32_t count_common_factors(const Glance *glance, const Graph *graph, Node sum) {
    const Term *terms = node_terms(graph, sum);
    uint64_t seen = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < node_arity(sum); i++) {
        bool is_scaled = !number_is_unit(terms[i].coefficient);
        Operator op = graph_op(graph, terms[i].node);
        if (op == OP_NUMBER || (op != OP_PRODUCT && !is_scaled)) {
            continue;
        }
        bool has_common = seen & glance->factors[terms[i].node];
        seen |= glance->factors[terms[i].node];
        Number negated = number_negate(graph->job, terms[i].coefficient);
        for (uint32_t j = 0; j < i && is_scaled; j++) {
            has_common |=
                terms[j].coefficient == terms[i].coefficient || terms[j].coefficient == negated;
        }
        count += has_common;
    }
    return count;
}

/* In a product of sums, each factor of a term occurs in another term too. */
static bool may_be_product(const Glance *glance, const Graph *graph, Node sum) {
    uint64_t once = 0;
    uint64_t twice = 0;
    for (uint32_t i = 0; i < node_arity(sum); i++) {
        NodeId term = node_terms(graph, sum)[i].node;
        uint64_t factors = graph_op(graph, term) == OP_NUMBER ? 0 : glance->factors[term];
        twice |= once & factors;
        once |= factors;
    }
    return node_arity(sum) > 2 && once == twice;
}

/* Whether greedy steps could save a share of a tiny graph that is worth their time. */
static bool may_gain(const Graph *graph) {
    enum { NODES_PER_STEP = 24 };
    const uint32_t *uses = graph_count_uses(graph, graph->job->arena);
    Glance glance;
    glance.counts[0] = glance.counts[1] = 0;
    uint32_t live = 0;
    uint32_t steps = 0;
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        glance.bit[id] = live % 64;
        glance.factors[id] = UINT64_C(1) << glance.bit[id];
        live += uses[id] > 0;
        if (!uses[id] || (node.op != OP_SUM && node.op != OP_PRODUCT)) {
            continue;
        }
        uint64_t operands = 0;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            NodeId operand = node_operand(graph, node, i);
            operands |= (uint64_t)(graph_op(graph, operand) != OP_NUMBER) << glance.bit[operand];
        }
        steps += overlaps(&glance, node.op == OP_SUM, operands);
        if (node.op == OP_SUM && may_be_product(&glance, graph, node)) {
            return true;
        }
        if (node.op == OP_SUM) {
            steps += count_common_factors(&glance, graph, node);
        } else {
            glance.factors[id] = operands;
        }
    }
    return steps * NODES_PER_STEP >= live;
}

static Terms *search_briefly(Terms *plain, Budget *budget) {
    enum { PROMISING_GAIN = 16, PROMISING_OPERATIONS = 40 };
    if (order_by_occurrence(plain, plain->arena).count == 1) {
        return search_once(plain, budget, RECIPE_HORNER);
    }
    uint64_t before = terms_operations(plain);
    if (plain->settings->effort < 2 || before < PROMISING_GAIN + PROMISING_OPERATIONS) {
        return search_once(plain, budget, RECIPE_ADDITIONS);
    }
    Terms *greedy = search_once(terms_copy(plain), budget, RECIPE_ADDITIONS);
    uint64_t after = terms_operations(greedy);
    bool is_promising = after >= PROMISING_OPERATIONS && after + PROMISING_GAIN <= before;
    terms_free(is_promising ? greedy : plain);
    return is_promising ? search_portfolio(plain, budget) : greedy;
}

const Graph *factorize(const Graph *normal, const Settings *settings) {
    bool is_hurried =
        settings->effort < 2 || (settings->effort == 2 && settings->goal == FEWOP_GOAL_SPEED &&
                                 !normal->signature->is_parameter);
    if (is_hurried && normal->nodes.count <= TINY && !may_gain(normal)) {
        return normal;
    }
    Budget budget = {.job = normal->job, .next_report = BUDGET_REPORT_INTERVAL};
    Terms *terms = terms_of_graph(normal, settings);
    /* Normalizing relies on this, through factorize_is_product, so it is no mere candidate. */
    if (settings->effort > 0 && find_products(terms, &budget)) {
        terms = flatten(terms, FLATTEN_UNSHARED);
    }
    if (settings->effort == 0 || terms_size(terms) > HUGE) {
        terms = search_once(terms, &budget, settings->effort ? RECIPE_HORNER : RECIPE_AS_IS);
    } else if (is_hurried && terms_size(terms) < SMALL && settings->goal != FEWOP_GOAL_LATENCY) {
        terms = search_briefly(terms, &budget);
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
