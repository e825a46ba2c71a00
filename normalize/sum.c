/* Collects like terms, and closes those parts of a sum whose order the writer may rely on.
 *
 * Input: terms in written order. Output: a polynomial in normal form. Cost: n log n. */
#include "normalize/sum.h"

#include "ir/exact.h"
#include "normalize/survey.h"

#include <math.h>

static bool is_safe(const Sum *sum) {
    return sum->settings->math == FEWOP_MATH_SAFE;
}

static bool is_negative(const Sum *sum, Term term) {
    return number_sign(sum->graph->job, term.coefficient) < 0;
}

/* A name, a call, a parenthesised sum or a literal: a term that brings no rounding of its own. */
static bool is_bare(const Sum *sum, Term term) {
    Operator op = graph_op(sum->graph, term.node);
    return op == OP_NUMBER || (op != OP_PRODUCT && number_is_unit(term.coefficient));
}

/* Whether a node is finite wherever the inputs are, overflow aside. */
static bool is_polynomial(Sum *sum, NodeId id) {
    const Graph *graph = sum->graph;
    while (sum->is_polynomial.count <= id) {
        Node node = graph_node(graph, sum->is_polynomial.count);
        bool result = node.op == OP_INPUT || node.op == OP_NUMBER || node.op == OP_SUM ||
                      node.op == OP_PRODUCT || operator_has(node.op, TRAIT_MARKER | TRAIT_FUSED) ||
                      (node.op >= OP_NEGATE && node.op <= OP_MULTIPLY) ||
                      (node.op == OP_CONSTANT && isfinite(node_constant(node)));
        if (node.op == OP_DIVIDE && graph_op(graph, node.operand[1]) == OP_CONSTANT) {
            result = node_constant(graph_node(graph, node.operand[1])) != 0;
        }
        for (uint32_t i = 0; result && i < node_arity(node); i++) {
            result = sum->is_polynomial.items[node_operand(graph, node, i)];
        }
        array_push(sum->arena, &sum->is_polynomial, result);
    }
    return sum->is_polynomial.items[id];
}

/* A cancelled term that may be NaN, as log(x) may, stays as 0 times itself. */
static void take_collected_terms(Sum *sum) {
    Graph *graph = sum->graph;
    sum->terms.count = 0;
    for (uint32_t i = 0; i < sum->collected.count; i++) {
        Term term = sum->collected.items[i].total;
        sum->place.items[term.node] = NO_ID;
        if (term.coefficient == NUMBER_ZERO) {
            if (!is_safe(sum) || is_polynomial(sum, term.node)) {
                continue;
            }
            NodeId kept = graph_binary(graph, OP_MULTIPLY, graph_constant(graph, 0), term.node);
            term = (Term){NUMBER_ONE, kept};
        }
        array_push(sum->arena, &sum->terms, term);
    }
    sum->collected.count = 0;
}

/* How many leading terms keep their order. A leading run of bare terms does, through its last
 * change of sign, as in t1 - t0 + dt: the differences may be exact. So does a first pair of
 * opposite signs with one bare term, as in x - k*c1 - k*c2. */
static uint32_t ordered_head(const Sum *sum) {
    const Term *terms = sum->terms.items;
    bool opposite = is_negative(sum, terms[0]) != is_negative(sum, terms[1]);
    uint32_t head = opposite && (is_bare(sum, terms[0]) || is_bare(sum, terms[1])) ? 2 : 0;
    for (uint32_t i = 0; i < sum->terms.count && is_bare(sum, terms[i]); i++) {
        if (i > 0 && is_negative(sum, terms[i]) != is_negative(sum, terms[i - 1])) {
            head = i + 1;
        }
    }
    return head;
}

static bool has_factor(const Graph *graph, NodeId monomial, NodeId atom) {
    Node node = graph_node(graph, monomial);
    for (uint32_t i = 0; node.op == OP_PRODUCT && i < node_arity(node); i++) {
        if (node_factors(graph, node)[i].node == atom) {
            return true;
        }
    }
    return monomial == atom;
}

static bool all_terms_have(const Sum *sum, NodeId atom) {
    for (uint32_t i = 0; i < sum->terms.count; i++) {
        if (!has_factor(sum->graph, sum->terms.items[i].node, atom)) {
            return false;
        }
    }
    return true;
}

/* In a product of sums, a bare name is also a factor of another term, and three terms need a
 * square. */
static bool may_be_product(const Sum *sum) {
    const Term *terms = sum->terms.items;
    NodeId bare = terms[is_bare(sum, terms[0]) ? 0 : 1].node;
    bool has_bare = graph_op(sum->graph, bare) == OP_NUMBER;
    bool has_room = false;
    for (uint32_t i = 0; i < sum->terms.count; i++) {
        Node node = graph_node(sum->graph, terms[i].node);
        for (uint32_t k = 0; node.op == OP_PRODUCT && k < node_arity(node); k++) {
            Factor factor = node_factors(sum->graph, node)[k];
            has_bare = has_bare || factor.node == bare;
            has_room = has_room || sum->terms.count > 3 || factor.exponent > 1;
        }
    }
    return has_bare && has_room;
}

/* Such a sum has no difference for its order to protect: x - x^3/6 + x^5/120, or 1 - 2*x + x^2. */
static bool factors_as_a_whole(Sum *sum) {
    const Term *terms = sum->terms.items;
    uint32_t count = sum->terms.count;
    if (all_terms_have(sum, terms[is_bare(sum, terms[0]) ? 0 : 1].node)) {
        return true;
    }
    if (!sum->factors_whole || !may_be_product(sum)) {
        return false;
    }
    sum->spare.count = 0;
    array_reserve(sum->arena, &sum->spare, count);
    memcpy(sum->spare.items, terms, count * sizeof *terms);
    NodeId whole = graph_sum(sum->graph, sum->spare.items, count);
    return sum->factors_whole(sum->graph, whole, sum->settings);
}

/* x*x - y*y is 0 at x = y only if both products are rounded. */
static bool is_difference_of_products(const Sum *sum) {
    const Term *terms = sum->terms.items;
    return sum->terms.count == 2 && !is_bare(sum, terms[0]) && !is_bare(sum, terms[1]) &&
           is_negative(sum, terms[0]) != is_negative(sum, terms[1]);
}

NodeId sum_finish(Sum *sum) {
    Graph *graph = sum->graph;
    take_collected_terms(sum);
    Term *terms = sum->terms.items;
    uint32_t count = sum->terms.count;
    if (is_safe(sum) && is_difference_of_products(sum)) {
        Term difference = polynomial_split_sign(graph, graph_sum(graph, terms, count));
        difference.node = graph_unary(graph, OP_UNFUSED, difference.node);
        return polynomial_of_term(graph, difference);
    }
    uint32_t head = is_safe(sum) && count > 2 ? ordered_head(sum) : 0;
    if (head > 0 && !factors_as_a_whole(sum)) {
        for (; head > 1 && count > 2; head--, count--, terms++) {
            terms[1] = polynomial_close(graph, graph_sum(graph, terms, 2));
        }
    }
    return graph_sum(graph, terms, count);
}

static uint32_t *place_of(Sum *sum, NodeId monomial) {
    while (sum->place.count <= monomial) {
        array_push(sum->arena, &sum->place, NO_ID);
    }
    return &sum->place.items[monomial];
}

static LikeTerms like_terms_of(const Sum *sum, Term term) {
    double size = fabs(number_round(sum->graph->job, term.coefficient, FEWOP_TYPE_F64));
    return (LikeTerms){term, size, size, size < SURVEY_ROUNDING_CONSTANT && size == (int32_t)size};
}

/* Coefficients stay apart when they are the high and low parts of one constant, or when large ones
 * cancel in order to round. */
static bool merge_like_terms(const Sum *sum, LikeTerms *like, LikeTerms next) {
    const double high_to_low = 1024;
    Job *job = sum->graph->job;
    if (next.total.coefficient == NUMBER_ZERO) {
        return true;
    }
    LikeTerms merged = {
        {number_add(job, like->total.coefficient, next.total.coefficient), like->total.node},
        like->smallest > 0 ? fmin(like->smallest, next.smallest) : next.smallest,
        fmax(like->largest, next.largest),
        like->all_small_integers && next.all_small_integers};
    bool cancels = is_negative(sum, like->total) != is_negative(sum, next.total);
    bool stays_apart = (merged.largest > high_to_low * merged.smallest ||
                        (cancels && merged.largest >= SURVEY_ROUNDING_CONSTANT)) &&
                       !merged.all_small_integers;
    if ((is_safe(sum) && stays_apart) ||
        !number_is_normal(job, merged.total.coefficient, sum->settings->type)) {
        return false;
    }
    merged.total.coefficient = number_kept_short(job, merged.total.coefficient);
    *like = merged;
    return true;
}

static void append(Sum *sum, LikeTerms like) {
    *place_of(sum, like.total.node) = sum->collected.count;
    array_push(sum->arena, &sum->collected, like);
}

/* Makes all terms so far one rounded value, and adds `term` to that. */
static void add_apart(Sum *sum, Term term) {
    Graph *graph = sum->graph;
    NodeId so_far = sum_finish(sum);
    Term head = polynomial_close(graph, so_far);
    if (head.node == term.node && graph_op(graph, term.node) == OP_NUMBER) {
        Node as_written = {OP_ADD, {so_far, polynomial_of_term(graph, term), NO_NODE}};
        term = polynomial_as_term(graph, exact_add(graph, sum->settings->type, as_written));
    } else {
        if (head.node == term.node) {
            head.node = graph_unary(graph, OP_ROUNDED, head.node);
        }
        append(sum, like_terms_of(sum, head));
    }
    append(sum, like_terms_of(sum, term));
}

void sum_add(Sum *sum, Term term) {
    uint32_t place = *place_of(sum, term.node);
    LikeTerms like = like_terms_of(sum, term);
    if (place == NO_ID) {
        append(sum, like);
    } else if (!merge_like_terms(sum, &sum->collected.items[place], like)) {
        add_apart(sum, term);
    }
}
