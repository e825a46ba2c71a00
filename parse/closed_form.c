/* The sum of a polynomial over the n integers from one bound to another, without a loop.
 *
 * Faulhaber's F(b) - F(a - 1) cancels when the bounds are close, and so does expanding (i - x)^2 in
 * powers of i. So the term is expanded about the range's middle m, as written, in u = i - m. Odd
 * powers of u sum to zero, and each even one to a positive polynomial in n: the sum of i^d has
 * terms of one sign. Those polynomials have integer coefficients over one divisor, so that small
 * sums of integers are exact. Cost: quadratic in the degree for each node of the term.
 */
#include "parse/lowering.h"

enum { MOST_DEGREE = 20, NOT_POLYNOMIAL = -1, TOO_HIGH = -2 };

typedef struct Polynomial {
    int degree;
    NodeId coefficients[MOST_DEGREE + 1]; /* NO_NODE is zero */
} Polynomial;

/* Each step is one rounded value, so that the optimizer keeps this order. */
static NodeId compute(Lowering *lowering, Operator op, NodeId a, NodeId b) {
    lowering_charge(lowering, 1);
    if (a == NO_NODE || b == NO_NODE) {
        if (op == OP_SUBTRACT && b != NO_NODE) {
            return graph_unary(lowering->graph, OP_NEGATE, b);
        }
        return op != OP_ADD && op != OP_SUBTRACT ? NO_NODE : a == NO_NODE ? b : a;
    }
    NodeId one = scalar_integer(lowering, 1);
    if ((op == OP_MULTIPLY || op == OP_DIVIDE) && b == one) {
        return a;
    }
    if (op == OP_MULTIPLY && a == one) {
        return b;
    }
    return graph_unary(lowering->graph, OP_ROUNDED, graph_binary(lowering->graph, op, a, b));
}

static NodeId or_zero(Lowering *lowering, NodeId node) {
    return node == NO_NODE ? scalar_integer(lowering, 0) : node;
}

static NodeId coefficient_of(const Polynomial *polynomial, int power) {
    return power <= polynomial->degree ? polynomial->coefficients[power] : NO_NODE;
}

static Polynomial multiply(Lowering *lowering, const Polynomial *a, const Polynomial *b) {
    Polynomial product = {.degree = a->degree + b->degree};
    if (a->degree < 0 || product.degree > MOST_DEGREE) {
        return (Polynomial){.degree = TOO_HIGH};
    }
    memset(product.coefficients, 0xFF, sizeof product.coefficients);
    for (int i = 0; i <= a->degree; i++) {
        for (int j = 0; j <= b->degree; j++) {
            NodeId term = compute(lowering, OP_MULTIPLY, a->coefficients[i], b->coefficients[j]);
            product.coefficients[i + j] =
                compute(lowering, OP_ADD, product.coefficients[i + j], term);
        }
    }
    return product;
}

static Polynomial raise_to(Lowering *lowering, const Polynomial *base, NodeId exponent) {
    int64_t power;
    if (!scalar_known_integer(lowering, real_value(exponent), &power) || power < 0) {
        return (Polynomial){.degree = NOT_POLYNOMIAL};
    }
    Polynomial result = {0, {scalar_integer(lowering, 1)}};
    for (; power > 0 && result.degree >= 0; power--) {
        result = multiply(lowering, &result, base);
    }
    return result;
}

/* At least one operand has a positive degree. */
static Polynomial expand(Lowering *lowering, Node node, const Polynomial *operands) {
    bool is_sum = node.op == OP_ADD || node.op == OP_SUBTRACT;
    if (operator_has(node.op, TRAIT_MARKER)) {
        return operands[0];
    }
    if (node.op == OP_MULTIPLY || node.op == OP_FMA) {
        Polynomial product = multiply(lowering, &operands[0], &operands[1]);
        for (int k = 0; node.op == OP_FMA && product.degree >= 0 && k <= operands[2].degree; k++) {
            product.coefficients[k] =
                compute(lowering, OP_ADD, product.coefficients[k], operands[2].coefficients[k]);
            product.degree = k > product.degree ? k : product.degree;
        }
        return product;
    }
    if (node.op == OP_POW && operands[1].degree == 0) {
        return raise_to(lowering, &operands[0], or_zero(lowering, operands[1].coefficients[0]));
    }
    if (!is_sum && node.op != OP_NEGATE && !(node.op == OP_DIVIDE && operands[1].degree == 0) &&
        !(node.op == OP_SELECT && operands[0].degree == 0)) {
        return (Polynomial){.degree = NOT_POLYNOMIAL};
    }
    Polynomial result = {0};
    for (uint32_t i = 0; i < node_arity(node); i++) {
        result.degree = operands[i].degree > result.degree ? operands[i].degree : result.degree;
    }
    for (int k = 0; k <= result.degree; k++) {
        NodeId first = coefficient_of(&operands[0], node.op == OP_SELECT ? 0 : k);
        NodeId second = coefficient_of(&operands[1], node.op == OP_DIVIDE ? 0 : k);
        result.coefficients[k] =
            node.op == OP_NEGATE ? compute(lowering, OP_SUBTRACT, NO_NODE, first)
            : node.op == OP_SELECT
                ? graph_ternary(lowering->graph, OP_SELECT, first, or_zero(lowering, second),
                                or_zero(lowering, coefficient_of(&operands[2], k)))
                : compute(lowering, node.op, first, second);
    }
    return result;
}

/* All that depends on the index comes after it in the graph. */
static Polynomial expand_term(Lowering *lowering, NodeId symbol, NodeId middle, NodeId term) {
    if (term < symbol) {
        return (Polynomial){0, {term}};
    }
    uint32_t count = term - symbol + 1;
    lowering_charge(lowering, (int64_t)count * 4);
    Polynomial *all = arena_array(lowering->arena, Polynomial, count);
    all[0] = (Polynomial){1, {middle, scalar_integer(lowering, 1)}};
    for (uint32_t i = 1; i < count; i++) {
        Node node = graph_node(lowering->graph, symbol + i);
        Polynomial operands[3] = {0};
        int lowest = 0;
        bool depends = false;
        for (uint32_t k = 0; k < node_arity(node); k++) {
            NodeId operand = node.operand[k];
            operands[k] = operand < symbol ? (Polynomial){0, {operand}} : all[operand - symbol];
            lowest = operands[k].degree < lowest ? operands[k].degree : lowest;
            depends |= operands[k].degree > 0 || operands[k].coefficients[0] != operand;
        }
        all[i] = lowest < 0 ? (Polynomial){.degree = lowest}
                 : depends  ? expand(lowering, node, operands)
                            : (Polynomial){0, {symbol + i}};
    }
    Polynomial polynomial = all[count - 1];
    arena_release(lowering->arena, all, count, sizeof *all);
    return polynomial;
}

static int64_t binomial(int n, int k) {
    int64_t value = 1;
    for (int i = 1; i <= k; i++) {
        value = value * (n - k + i) / i;
    }
    return value;
}

/* The coefficients of n, n^3, n^5... in the sum of u^(2k). They follow from the telescoping sum of
 * (u + 1/2)^(2k+1) - (u - 1/2)^(2k+1), which is 2 (n/2)^(2k+1). */
typedef Number Moment[MOST_DEGREE / 2 + 1];

static void find_moment(Job *job, Moment *moments, int k) {
    for (int j = 0; j <= k; j++) {
        Number rest = j == k ? number_fraction(job, 1, INT64_C(1) << 2 * k) : NUMBER_ZERO;
        for (int i = j; i < k; i++) {
            Number weight =
                number_fraction(job, binomial(2 * k + 1, 2 * i), INT64_C(1) << 2 * (k - i));
            rest = number_subtract(job, rest, number_multiply(job, weight, moments[i][j]));
        }
        moments[k][j] = number_divide(job, rest, NUMBER_SMALL(2 * k + 1));
    }
}

static NodeId evaluate_moment(Lowering *lowering, const Moment moment, int k, NodeId count) {
    Job *job = lowering->job;
    Number unit = NUMBER_ONE;
    for (int j = 0; j <= k; j++) {
        unit = number_gcd(job, unit, moment[j]);
    }
    NodeId value = NO_NODE;
    for (int j = k; j >= 0; j--) {
        value = compute(lowering, OP_MULTIPLY, value, compute(lowering, OP_MULTIPLY, count, count));
        value = compute(lowering, OP_ADD, value,
                        graph_number(lowering->graph, number_divide(job, moment[j], unit)));
    }
    value = compute(lowering, OP_MULTIPLY, value, count);
    return compute(lowering, OP_DIVIDE, value,
                   graph_number(lowering->graph, number_divide(job, NUMBER_ONE, unit)));
}

/* ---- Bounds ---- */

/* The enclosing closed sum whose index, plus a whole `offset`, is the bound; or NULL. */
static const Loop *find_outer_index(Lowering *lowering, NodeId bound, int64_t *offset) {
    Node node = graph_node(lowering->graph, bound);
    *offset = 0;
    if ((node.op == OP_ADD || node.op == OP_SUBTRACT) &&
        scalar_known_integer(lowering, real_value(node.operand[1]), offset)) {
        *offset = node.op == OP_ADD ? *offset : -*offset;
        node = graph_node(lowering->graph, node.operand[0]);
    }
    lowering_charge(lowering, lowering->loops.count);
    for (uint32_t i = 0; i < lowering->loops.count && node.op == OP_ROUNDED; i++) {
        if (lowering->loops.items[i].symbol == node.operand[0]) {
            return &lowering->loops.items[i];
        }
    }
    return NULL;
}

static NodeId round_bound(Lowering *lowering, Operator op, NodeId bound) {
    int64_t integer;
    if (find_outer_index(lowering, bound, &integer)) {
        return bound;
    }
    NodeId rounded = graph_unary(lowering->graph, op, bound);
    return scalar_known_integer(lowering, real_value(rounded), &integer)
               ? scalar_integer(lowering, integer)
               : rounded;
}

/* In a triangular sum the inner count is never negative, so the sum is a polynomial too. */
static bool is_never_negative(Lowering *lowering, const Loop *loop) {
    int64_t offset;
    int64_t lower;
    int64_t least;
    const Loop *outer = find_outer_index(lowering, loop->upper, &offset);
    if (outer) {
        return scalar_known_integer(lowering, real_value(loop->lower), &lower) &&
               scalar_known_integer(lowering, real_value(outer->lower), &least) &&
               least + offset + 1 >= lower;
    }
    outer = find_outer_index(lowering, loop->lower, &offset);
    return outer && outer->upper == loop->upper && offset <= 1;
}

void closed_form_start(Lowering *lowering, Loop *loop, NodeId from, NodeId to) {
    loop->lower = round_bound(lowering, OP_CEIL, from);
    loop->upper = round_bound(lowering, OP_FLOOR, to);
    /* Nothing else marks a literal, and no other has this value. The node ends up dead. */
    loop->symbol = graph_unary(lowering->graph, OP_PARTIAL,
                               graph_constant(lowering->graph, lowering->graph->nodes.count));
}

NodeId closed_form_sum(Lowering *lowering, const Loop *loop, NodeId term) {
    Graph *graph = lowering->graph;
    NodeId one = scalar_integer(lowering, 1);
    NodeId count = loop->lower == one
                       ? loop->upper
                       : compute(lowering, OP_ADD,
                                 compute(lowering, OP_SUBTRACT, loop->upper, loop->lower), one);
    NodeId middle =
        compute(lowering, OP_DIVIDE, compute(lowering, OP_ADD, loop->lower, loop->upper),
                scalar_integer(lowering, 2));
    Polynomial polynomial = expand_term(lowering, loop->symbol, middle, term);
    if (polynomial.degree == TOO_HIGH) {
        lowering_refuse(lowering, "a sum in closed form is limited to degree %d", MOST_DEGREE);
    }
    if (polynomial.degree < 0 && scalar_known(lowering, count).is_known) {
        lowering_refuse(lowering, "this sum is no polynomial, and past the limit of %d terms",
                        MOST_ITERATIONS);
    }
    if (polynomial.degree < 0) {
        lowering_fail(lowering,
                      "a sum with variable bounds needs a term that is a polynomial in '%.*s'",
                      NAME_OF(lowering, syntax_at(lowering, loop->index).value));
    }
    Moment moments[MOST_DEGREE / 2 + 1];
    NodeId sum = NO_NODE;
    for (int k = 0; 2 * k <= polynomial.degree; k++) {
        find_moment(lowering->job, moments, k);
        NodeId moment = evaluate_moment(lowering, moments[k], k, count);
        sum = compute(lowering, OP_ADD, sum,
                      compute(lowering, OP_MULTIPLY, polynomial.coefficients[2 * k], moment));
    }
    NodeId zero = scalar_integer(lowering, 0);
    sum = or_zero(lowering, sum);
    return is_never_negative(lowering, loop)
               ? sum
               : graph_ternary(graph, OP_SELECT, graph_binary(graph, OP_LESS_EQUAL, count, zero),
                               zero, sum);
}
