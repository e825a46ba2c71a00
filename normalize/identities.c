/* The identities of `fast`: opening groups, cancelling, merging exp and log, sin^2 + cos^2.
 *
 * Input and output: normal form. Cost: linear, since a polynomial is expanded only up to a few
 * times its size. Polynomials are rewritten after their operands, once each. An identity is used
 * only where it lowers a plain count of operations, or removes a call that nothing else reads. */
#include "normalize/identities.h"

#include "normalize/polynomial.h"
#include "normalize/rules.h"

typedef struct Rewriter {
    Graph *graph;
    Arena *arena;
    const Settings *settings;
    IdArray readers; /* per new atom, how many polynomials and monomials read it */
    Monomial monomial;
    TermArray arguments; /* of the exp or log that is being merged */
} Rewriter;

static uint32_t *readers_of(Rewriter *rewriter, NodeId atom) {
    while (rewriter->readers.count <= atom) {
        array_push(rewriter->arena, &rewriter->readers, 0);
    }
    return &rewriter->readers.items[atom];
}

static bool is_lone(Rewriter *rewriter, NodeId atom, Operator op) {
    return graph_op(rewriter->graph, atom) == op && *readers_of(rewriter, atom) <= 1;
}

static uint32_t factor_count(const Graph *graph, NodeId monomial) {
    Node node = graph_node(graph, monomial);
    return node.op == OP_PRODUCT ? node_arity(node) : node.op != OP_NUMBER;
}

static Factor factor_at(const Graph *graph, NodeId monomial, uint32_t index) {
    Node node = graph_node(graph, monomial);
    return node.op == OP_PRODUCT ? node_factors(graph, node)[index] : (Factor){monomial, 1};
}

static uint32_t term_count(const Graph *graph, NodeId polynomial) {
    Node node = graph_node(graph, polynomial);
    return node.op == OP_SUM ? node_arity(node) : 1;
}

static Term term_at(Graph *graph, NodeId polynomial, uint32_t index) {
    Node node = graph_node(graph, polynomial);
    return node.op == OP_SUM ? node_terms(graph, node)[index]
                             : polynomial_as_term(graph, polynomial);
}

static void append_scaled(Rewriter *rewriter, TermArray *terms, NodeId polynomial, Number scale) {
    for (uint32_t i = 0; i < term_count(rewriter->graph, polynomial); i++) {
        Term term = term_at(rewriter->graph, polynomial, i);
        term.coefficient = number_multiply(rewriter->graph->job, term.coefficient, scale);
        array_push(rewriter->arena, terms, term);
    }
}

/* ---- Monomials ---- */

/* x * 1/x = 1 and sqrt(x)^2 = x */
static Term cancel_factors(Rewriter *rewriter, Term term) {
    enum { MOST_FACTORS = 256 };
    Graph *graph = rewriter->graph;
    Monomial *monomial = &rewriter->monomial;
    uint32_t count = factor_count(graph, term.node);
    if (count > MOST_FACTORS) {
        return term;
    }
    monomial_start(monomial, term.coefficient);
    for (uint32_t i = 0; i < count; i++) {
        Factor factor = factor_at(graph, term.node, i);
        Node node = graph_node(graph, factor.node);
        if (node.op == OP_SQRT && factor.exponent > 1) {
            monomial_multiply(monomial, polynomial_close(graph, node.operand[0]),
                              (int32_t)(factor.exponent / 2));
            factor.exponent %= 2;
        }
        monomial_multiply(monomial, (Term){NUMBER_ONE, factor.node}, (int32_t)factor.exponent);
    }
    for (uint32_t i = 0; i < monomial->factors.count; i++) {
        Factor *below = &monomial->factors.items[i];
        Node node = graph_node(graph, below->node);
        for (uint32_t k = 0; node.op == OP_RECIPROCAL && k < monomial->factors.count; k++) {
            Factor *above = &monomial->factors.items[k];
            if (above->node == node.operand[0]) {
                uint32_t common =
                    above->exponent < below->exponent ? above->exponent : below->exponent;
                above->exponent -= common;
                below->exponent -= common;
            }
        }
    }
    return monomial_finish(monomial);
}

/* The exp of a factor exp(x) or 1/exp(x) that nothing else reads, or NO_NODE. */
static NodeId lone_exponential(Rewriter *rewriter, NodeId atom) {
    if (is_lone(rewriter, atom, OP_RECIPROCAL)) {
        atom = graph_node(rewriter->graph, atom).operand[0];
    }
    return is_lone(rewriter, atom, OP_EXP) ? atom : NO_NODE;
}

/* exp(a)^m * exp(b)^n = exp(m*a + n*b) */
static Term merge_exponentials(Rewriter *rewriter, Term term) {
    Graph *graph = rewriter->graph;
    uint32_t merged = 0;
    rewriter->arguments.count = 0;
    monomial_start(&rewriter->monomial, term.coefficient);
    for (uint32_t i = 0; i < factor_count(graph, term.node); i++) {
        Factor factor = factor_at(graph, term.node, i);
        NodeId exponential = lone_exponential(rewriter, factor.node);
        int32_t exponent = (int32_t)factor.exponent;
        if (exponential == NO_NODE) {
            monomial_multiply(&rewriter->monomial, (Term){NUMBER_ONE, factor.node}, exponent);
            continue;
        }
        merged += exponential == factor.node ? 1 : 2;
        append_scaled(rewriter, &rewriter->arguments, graph_node(graph, exponential).operand[0],
                      NUMBER_SMALL(exponential == factor.node ? exponent : -exponent));
    }
    if (merged < 2) {
        return term;
    }
    NodeId argument = graph_sum(graph, rewriter->arguments.items, rewriter->arguments.count);
    NodeId value =
        rules_apply(graph, rewriter->settings, (Node){OP_EXP, {argument, NO_NODE, NO_NODE}});
    monomial_multiply(&rewriter->monomial, polynomial_close(graph, value), 1);
    return monomial_finish(&rewriter->monomial);
}

/* ---- Opening groups ---- */

/* Roughly the operations of a polynomial as it stands. */
static size_t weight_of(Graph *graph, NodeId polynomial) {
    size_t weight = 0;
    for (uint32_t i = 0; i < term_count(graph, polynomial); i++) {
        Term term = term_at(graph, polynomial, i);
        uint32_t count = factor_count(graph, term.node);
        weight += count == 0 || !number_is_unit(term.coefficient);
        for (uint32_t k = 0; k < count; k++) {
            weight += factor_at(graph, term.node, k).exponent > 1 ? 2 : 1;
        }
    }
    return weight - 1;
}

/* Multiplies each term from `first` on by a polynomial. */
static void distribute(Rewriter *rewriter, TermArray *terms, uint32_t first, NodeId polynomial) {
    Graph *graph = rewriter->graph;
    uint32_t end = terms->count;
    for (uint32_t i = first; i < end; i++) {
        for (uint32_t k = 0; k < term_count(graph, polynomial); k++) {
            monomial_start(&rewriter->monomial, NUMBER_ONE);
            monomial_multiply(&rewriter->monomial, terms->items[i], 1);
            monomial_multiply(&rewriter->monomial, term_at(graph, polynomial, k), 1);
            Term product = cancel_factors(rewriter, monomial_finish(&rewriter->monomial));
            array_push(rewriter->arena, terms, product);
        }
    }
    memmove(terms->items + first, terms->items + end, (terms->count - end) * sizeof(Term));
    terms->count -= end - first;
}

typedef enum Opening { OPEN_WHAT_IS_FREE, OPEN_ALL } Opening;

/* A group that nothing else reads opens for free if no factor has to be repeated. */
static bool opens(Rewriter *rewriter, Term term, Factor factor, Opening opening) {
    enum { MOST_TERMS = 64, MOST_FACTORS = 32, HIGHEST_POWER = 4 };
    Graph *graph = rewriter->graph;
    NodeId inner = polynomial_open(graph, factor.node);
    uint32_t count = term_count(graph, inner);
    if (inner == factor.node || count > MOST_TERMS || factor.exponent > HIGHEST_POWER ||
        factor_count(graph, term.node) + factor_count(graph, term_at(graph, inner, 0).node) >
            MOST_FACTORS) {
        return false;
    }
    bool is_bare = term.node == factor.node && number_is_unit(term.coefficient);
    return opening == OPEN_ALL || (is_lone(rewriter, factor.node, OP_ROUNDED) &&
                                   factor.exponent == 1 && (count == 1 || is_bare));
}

/* NO_NODE if the result is too large. *freed gets the weight of the groups that go for good. */
static NodeId open_groups(Rewriter *rewriter, NodeId polynomial, Opening opening, size_t *freed) {
    Graph *graph = rewriter->graph;
    size_t most_terms = opening == OPEN_ALL ? 64 + 4 * term_count(graph, polynomial) : SIZE_MAX;
    TermArray terms = {0};
    for (uint32_t i = 0; i < term_count(graph, polynomial); i++) {
        Term term = term_at(graph, polynomial, i);
        uint32_t first = terms.count;
        uint32_t count = factor_count(graph, term.node);
        monomial_start(&rewriter->monomial, term.coefficient);
        for (uint32_t k = 0; k < count; k++) {
            Factor factor = factor_at(graph, term.node, k);
            int32_t exponent =
                opens(rewriter, term, factor, opening) ? 0 : (int32_t)factor.exponent;
            monomial_multiply(&rewriter->monomial, (Term){NUMBER_ONE, factor.node}, exponent);
        }
        array_push(rewriter->arena, &terms, monomial_finish(&rewriter->monomial));
        for (uint32_t k = 0; k < count; k++) {
            Factor factor = factor_at(graph, term.node, k);
            if (!opens(rewriter, term, factor, opening)) {
                continue;
            }
            NodeId inner = polynomial_open(graph, factor.node);
            *freed += is_lone(rewriter, factor.node, OP_ROUNDED) ? weight_of(graph, inner) : 0;
            for (uint32_t power = 0; power < factor.exponent; power++) {
                if (first + (size_t)(terms.count - first) * term_count(graph, inner) > most_terms) {
                    return NO_NODE;
                }
                distribute(rewriter, &terms, first, inner);
            }
        }
    }
    return graph_sum(graph, terms.items, terms.count);
}

/* ---- Sums ---- */

/* The monomial with factor `index` lowered by two, times other^2, unless `other` is NO_NODE. */
static NodeId replace_square(Rewriter *rewriter, NodeId monomial, uint32_t index, NodeId other) {
    monomial_start(&rewriter->monomial, NUMBER_ONE);
    for (uint32_t i = 0; i < factor_count(rewriter->graph, monomial); i++) {
        Factor factor = factor_at(rewriter->graph, monomial, i);
        monomial_multiply(&rewriter->monomial, (Term){NUMBER_ONE, factor.node},
                          (int32_t)factor.exponent - (i == index ? 2 : 0));
    }
    if (other != NO_NODE) {
        monomial_multiply(&rewriter->monomial, (Term){NUMBER_ONE, other}, 2);
    }
    return monomial_finish(&rewriter->monomial).node;
}

static uint32_t find_term(const Graph *graph, Node sum, NodeId monomial) {
    const Term *terms = node_terms(graph, sum);
    uint32_t low = 0;
    for (uint32_t high = node_arity(sum); low < high;) {
        uint32_t middle = (low + high) / 2;
        low = terms[middle].node < monomial ? middle + 1 : low;
        high = terms[middle].node < monomial ? high : middle;
    }
    return low < node_arity(sum) && terms[low].node == monomial ? low : NO_ID;
}

/* m*sin(x)^2 + m*cos(x)^2 = m, and m*cosh(x)^2 - m*sinh(x)^2 = m, for term `index` of a copy
 * of the sum. The partner may have more than is taken from it. */
static void merge_squares(Rewriter *rewriter, Node sum, Term *terms, uint32_t index) {
    Graph *graph = rewriter->graph;
    Term term = terms[index];
    for (uint32_t i = 0; term.coefficient != NUMBER_ZERO && i < factor_count(graph, term.node);
         i++) {
        Factor factor = factor_at(graph, term.node, i);
        Node node = graph_node(graph, factor.node);
        if (factor.exponent < 2 || (node.op != OP_COS && node.op != OP_COSH)) {
            continue;
        }
        NodeId other = graph_unary(graph, node.op == OP_COS ? OP_SIN : OP_SINH, node.operand[0]);
        NodeId monomial = replace_square(rewriter, term.node, i, other);
        uint32_t partner = find_term(graph, sum, monomial);
        if (partner == NO_ID || terms[partner].node != monomial) {
            continue;
        }
        Number taken =
            node.op == OP_COS ? term.coefficient : number_negate(graph->job, term.coefficient);
        if (number_compare(graph->job, number_divide(graph->job, terms[partner].coefficient, taken),
                           NUMBER_ONE) >= 0) {
            terms[partner].coefficient =
                number_subtract(graph->job, terms[partner].coefficient, taken);
            terms[index].node = replace_square(rewriter, term.node, i, NO_NODE);
            return;
        }
    }
}

static NodeId merge_all_squares(Rewriter *rewriter, NodeId polynomial) {
    enum { MOST_ROUNDS = 8 };
    Graph *graph = rewriter->graph;
    NodeId before = NO_NODE;
    for (int round = 0; round < MOST_ROUNDS && polynomial != before; round++) {
        Node sum = graph_node(graph, polynomial);
        if (sum.op != OP_SUM) {
            break;
        }
        Term *terms = arena_copy(rewriter->arena, node_terms(graph, sum), node_arity(sum));
        for (uint32_t i = 0; i < node_arity(sum); i++) {
            merge_squares(rewriter, sum, terms, i);
        }
        before = polynomial;
        polynomial = graph_sum(graph, terms, node_arity(sum));
    }
    return polynomial;
}

/* c*log(a) + c*log(b) - c*log(d) = c*log(a*b/d), a few at a time, so that the product stays in
 * range. */
static NodeId merge_logarithms(Rewriter *rewriter, NodeId polynomial) {
    enum { MOST_MERGED = 4 };
    Graph *graph = rewriter->graph;
    Term *terms = arena_array(rewriter->arena, Term, term_count(graph, polynomial));
    uint32_t count = 0;
    uint32_t open = NO_ID; /* the term that takes in further logarithms */
    uint32_t merged = 0;
    for (uint32_t i = 0; i < term_count(graph, polynomial); i++) {
        Term term = term_at(graph, polynomial, i);
        bool is_logarithm = is_lone(rewriter, term.node, OP_LOG);
        Number ratio = is_logarithm && open != NO_ID
                           ? number_divide(graph->job, term.coefficient, terms[open].coefficient)
                           : NUMBER_ZERO;
        if (!number_is_unit(ratio) || merged == MOST_MERGED) {
            open = is_logarithm ? count : open;
            merged = is_logarithm ? 1 : merged;
            terms[count++] = term;
            continue;
        }
        NodeId pair[] = {terms[open].node, term.node};
        monomial_start(&rewriter->monomial, NUMBER_ONE);
        for (int k = 0; k < 2; k++) {
            NodeId argument = graph_node(graph, pair[k]).operand[0];
            Term factor = term_count(graph, argument) == 1 ? polynomial_as_term(graph, argument)
                                                           : polynomial_close(graph, argument);
            monomial_multiply(&rewriter->monomial, factor, k == 0 || ratio == NUMBER_ONE ? 1 : -1);
        }
        Term product = cancel_factors(rewriter, monomial_finish(&rewriter->monomial));
        terms[open].node = graph_unary(graph, OP_LOG, polynomial_of_term(graph, product));
        merged++;
    }
    return graph_sum(graph, terms, count);
}

static NodeId simplify_sum(Rewriter *rewriter, NodeId polynomial) {
    Graph *graph = rewriter->graph;
    uint32_t count = term_count(graph, polynomial);
    Term *terms = arena_array(rewriter->arena, Term, count);
    for (uint32_t i = 0; i < count; i++) {
        terms[i] =
            merge_exponentials(rewriter, cancel_factors(rewriter, term_at(graph, polynomial, i)));
    }
    polynomial = merge_all_squares(rewriter, graph_sum(graph, terms, count));
    return merge_logarithms(rewriter, polynomial);
}

static NodeId rewrite_polynomial(Rewriter *rewriter, NodeId polynomial) {
    size_t freed = 0;
    polynomial =
        simplify_sum(rewriter, open_groups(rewriter, polynomial, OPEN_WHAT_IS_FREE, &freed));
    freed = 0;
    NodeId expanded = open_groups(rewriter, polynomial, OPEN_ALL, &freed);
    if (expanded == NO_NODE || expanded == polynomial) {
        return polynomial;
    }
    expanded = simplify_sum(rewriter, expanded);
    Graph *graph = rewriter->graph;
    return weight_of(graph, expanded) < weight_of(graph, polynomial) + freed ? expanded
                                                                             : polynomial;
}

/* ---- The graph ---- */

/* A SUM or PRODUCT of the old graph over the new atoms, which may have become anything. */
static NodeId copy_polynomial(Rewriter *rewriter, const Graph *old, NodeId id, const NodeId *map) {
    Graph *graph = rewriter->graph;
    Node node = graph_node(old, id);
    uint32_t count = term_count(old, id);
    Term *terms = arena_array(rewriter->arena, Term, count);
    for (uint32_t i = 0; i < count; i++) {
        Term term = node.op == OP_SUM ? node_terms(old, node)[i] : (Term){NUMBER_ONE, id};
        monomial_start(&rewriter->monomial, term.coefficient);
        for (uint32_t k = 0; k < factor_count(old, term.node); k++) {
            Factor factor = factor_at(old, term.node, k);
            monomial_multiply(&rewriter->monomial, polynomial_close(graph, map[factor.node]),
                              (int32_t)factor.exponent);
        }
        terms[i] = monomial_finish(&rewriter->monomial);
    }
    return graph_sum(graph, terms, count);
}

static NodeId copy_atom(Rewriter *rewriter, Node node) {
    Graph *graph = rewriter->graph;
    if (node.op == OP_RECIPROCAL) {
        monomial_start(&rewriter->monomial, NUMBER_ONE);
        monomial_multiply(&rewriter->monomial, polynomial_close(graph, node.operand[0]), -1);
        return polynomial_of_term(graph, monomial_finish(&rewriter->monomial));
    }
    if (node.op == OP_ROUNDED && graph_op(graph, node.operand[0]) != OP_MULTIPLY) {
        return node.operand[0];
    }
    return node_arity(node) ? rules_apply(graph, rewriter->settings, node) : graph_add(graph, node);
}

static bool *find_polynomials(const Graph *normal, Arena *arena, const uint32_t *uses) {
    bool *is_whole = arena_zeroed(arena, bool, normal->nodes.count);
    for (uint32_t i = 0; i < normal->outputs.count; i++) {
        is_whole[normal->outputs.items[i]] = true;
    }
    for (NodeId id = 0; id < normal->nodes.count; id++) {
        Node node = graph_node(normal, id);
        for (uint32_t i = 0; uses[id] && i < OPERATOR_FACTS[node.op].arity; i++) {
            is_whole[node.operand[i]] = true;
        }
    }
    return is_whole;
}

Graph *identities_apply(const Graph *normal, const Settings *settings) {
    Graph *graph = graph_new_like(normal);
    Arena *scratch = arena_new(normal->job);
    Rewriter rewriter = {.graph = graph,
                         .arena = scratch,
                         .settings = settings,
                         .monomial = {.graph = graph, .arena = scratch, .type = settings->type}};
    const uint32_t *uses = graph_count_uses(normal, scratch);
    const bool *is_whole = find_polynomials(normal, scratch, uses);
    NodeId *map = arena_ids(scratch, normal->nodes.count);
    for (NodeId id = 0; id < normal->nodes.count; id++) {
        Node node = graph_node(normal, id);
        if (uses[id] && node.op != OP_SUM && node.op != OP_PRODUCT) {
            map[id] = copy_atom(&rewriter, node_mapped(node, map));
            *readers_of(&rewriter, polynomial_close(graph, map[id]).node) += uses[id];
        } else if (is_whole[id]) {
            map[id] = rewrite_polynomial(&rewriter, copy_polynomial(&rewriter, normal, id, map));
        }
    }
    graph_copy_roots(graph, normal, map);
    arena_free(scratch);
    return graph;
}
