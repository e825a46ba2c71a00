/* The partial derivatives of every operator.
 *
 * In: a written graph. Out: its linearized graph. Linear time.
 *
 * Each rule is the form that keeps its digits over the whole domain, which is not always the
 * textbook's. Where an operator has a kink or a flat branch, the edge carries a condition instead
 * of a factor of zero, because zero times an infinite partial further along would be NaN.
 */
#include "ir/derivative_graph.h"

#include <math.h>

/* The optimizer flattens unnamed products, so unbounded chains would take quadratic room. */
enum { LONGEST_PRODUCT = 24 };

static unsigned length_of(const Linearized *linear, NodeId node) {
    return node < linear->lengths.count && linear->lengths.items[node] ? linear->lengths.items[node]
                                                                       : 1;
}

NodeId derivative_product(Linearized *linear, Operator op, NodeId a, NodeId b) {
    Graph *graph = linear->graph;
    if (b == linear->one || (a == linear->one && op == OP_MULTIPLY)) {
        return b == linear->one ? a : b;
    }
    unsigned length = length_of(linear, a) + length_of(linear, b);
    a = derivative_closed(graph, a);
    NodeId product = graph_binary(graph, op, a, derivative_closed(graph, b));
    if (length > LONGEST_PRODUCT) {
        return graph_unary(graph, OP_ROUNDED, product);
    }
    while (linear->lengths.count <= product) {
        array_push(linear->arena, &linear->lengths, 0);
    }
    linear->lengths.items[product] = (uint8_t)length;
    return product;
}

/* ---- What rules are written with ---- */

/* The node under a rule: result = op(a, b, c). */
typedef struct Site {
    Linearized *linear;
    Operator op;
    NodeId result;
    NodeId a;
    NodeId b;
    NodeId c;
    Vertex user; /* where the next edges end */
} Site;

static NodeId integer(const Site *site, int32_t value) {
    return graph_number(site->linear->graph, NUMBER_SMALL(value));
}

static NodeId fraction(const Site *site, int64_t numerator, int64_t denominator) {
    Graph *graph = site->linear->graph;
    return graph_number(graph, number_fraction(graph->job, numerator, denominator));
}

static NodeId constant(const Site *site, double value) {
    return graph_constant(site->linear->graph, value);
}

static NodeId call(const Site *site, Operator op, NodeId a) {
    return graph_unary(site->linear->graph, op, a);
}

/* A sum among the operands stays one rounded value, as it was for the operator itself. */
static NodeId combine(const Site *site, Operator op, NodeId a, NodeId b) {
    Graph *graph = site->linear->graph;
    a = derivative_closed(graph, a);
    return graph_binary(graph, op, a, derivative_closed(graph, b));
}

static NodeId times(const Site *site, NodeId a, NodeId b) {
    return derivative_product(site->linear, OP_MULTIPLY, a, b);
}

static NodeId over(const Site *site, NodeId a, NodeId b) {
    return derivative_product(site->linear, OP_DIVIDE, a, b);
}

static NodeId square(const Site *site, NodeId a) {
    return combine(site, OP_POW, a, integer(site, 2));
}

static const Partial ONE = {.factor = NO_NODE, .condition = NO_NODE};

static Partial by(NodeId factor) {
    return (Partial){.factor = factor, .condition = NO_NODE};
}

static Partial by_inverse(NodeId divisor) {
    return (Partial){.factor = divisor, .condition = NO_NODE, .divides = true};
}

static Partial minus(Partial partial) {
    partial.negative = !partial.negative;
    return partial;
}

static Partial when(NodeId condition, Partial partial) {
    partial.condition = condition;
    return partial;
}

static Partial unless(NodeId condition, Partial partial) {
    partial.otherwise = true;
    return when(condition, partial);
}

static void link_vertices(Linearized *linear, Vertex operand, Vertex user, Partial partial) {
    if (linear->varies[operand]) {
        linear->varies[user] = true;
        array_push(linear->arena, &linear->edges, (Edge){operand, user, partial});
    }
}

static void edge(const Site *site, NodeId operand, Partial partial) {
    link_vertices(site->linear, vertex_of(operand), site->user, partial);
}

/* The partials by a and b, both times `shared`, which then costs one operation instead of two. */
static void two_edges(const Site *site, Partial by_a, Partial by_b, Partial shared) {
    Vertex numerator = site->user - 1;
    link_vertices(site->linear, vertex_of(site->a), numerator, by_a);
    link_vertices(site->linear, vertex_of(site->b), numerator, by_b);
    link_vertices(site->linear, numerator, site->user, shared);
}

/* A written product's value, named at intervals if it is long. Others are factors as they are. */
static NodeId factor_of(const Site *site, NodeId written) {
    NodeId factor = site->linear->as_factor[written];
    return factor == NO_NODE ? written : factor;
}

/* ---- Arithmetic ---- */

static void rule_flat(const Site *site) {
    (void)site;
}

static void rule_identity(const Site *site) {
    edge(site, site->a, ONE);
}

static void rule_negate(const Site *site) {
    edge(site, site->a, minus(ONE));
}

static void rule_sum(const Site *site) {
    edge(site, site->a, ONE);
    edge(site, site->b, site->op == OP_ADD ? ONE : minus(ONE));
}

static void rule_multiply(const Site *site) {
    edge(site, site->a, by(factor_of(site, site->b)));
    edge(site, site->b, by(factor_of(site, site->a)));
}

/* (da - q*db)/b, which squares nothing and so overflows no sooner than the quotient. */
static void rule_divide(const Site *site) {
    two_edges(site, ONE, minus(by(factor_of(site, site->result))),
              by_inverse(factor_of(site, site->b)));
}

static void rule_fused(const Site *site) {
    Partial by_a = by(site->b);
    Partial by_b = by(site->a);
    by_a.negative = by_b.negative = site->op == OP_FNMADD || site->op == OP_FNMSUB;
    edge(site, site->a, by_a);
    edge(site, site->b, by_b);
    edge(site, site->c, site->op == OP_FMSUB || site->op == OP_FNMSUB ? minus(ONE) : ONE);
}

/* ---- Branches and kinks ---- */

static void rule_select(const Site *site) {
    edge(site, site->b, when(site->a, ONE));
    edge(site, site->c, unless(site->a, ONE));
}

/* Comparing with the result follows a skipped NaN too. A tie goes to a literal, else to b. */
static void rule_extremum(const Site *site) {
    const Graph *graph = site->linear->graph;
    bool a_is_literal = node_is_literal(graph_node(graph, site->a));
    NodeId favoured = a_is_literal ? site->a : site->b;
    NodeId other_wins = combine(site, OP_NOT_EQUAL, site->result, favoured);
    edge(site, a_is_literal ? site->b : site->a, when(other_wins, ONE));
    edge(site, favoured, unless(other_wins, ONE));
}

static void rule_abs(const Site *site) {
    edge(site, site->a, when(site->a, by(call(site, OP_SIGN, site->a))));
}

static void rule_copysign(const Site *site) {
    NodeId new_sign = combine(site, OP_COPYSIGN, integer(site, 1), site->b);
    edge(site, site->a, when(site->a, by(times(site, call(site, OP_SIGN, site->a), new_sign))));
}

static void rule_fdim(const Site *site) {
    two_edges(site, ONE, minus(ONE), when(site->result, ONE));
}

/* r = a - n*b. Rounding a/b itself could land on the wrong side of a step. */
static void rule_remainder(const Site *site) {
    NodeId multiple = combine(site, OP_SUBTRACT, site->a, site->result);
    edge(site, site->a, ONE);
    edge(site, site->b, minus(by(call(site, OP_RINT, over(site, multiple, site->b)))));
}

static void rule_ldexp(const Site *site) {
    edge(site, site->a, by(combine(site, OP_LDEXP, integer(site, 1), site->b)));
}

/* ---- Powers ---- */

/* Reads n or -n, through markers. */
static bool read_signed(const Graph *graph, NodeId id, Number *number) {
    Node node = graph_node(graph, graph_unmarked(graph, id));
    bool negative = node.op == OP_NEGATE;
    if (negative) {
        node = graph_node(graph, graph_unmarked(graph, node.operand[0]));
    }
    if (node.op != OP_NUMBER) {
        return false;
    }
    *number = negative ? number_negate(graph->job, node_number(node)) : node_number(node);
    return true;
}

/* Reads those, or a quotient of two. */
static bool read_rational(const Graph *graph, NodeId id, Number *number) {
    Node node = graph_node(graph, graph_unmarked(graph, id));
    if (node.op != OP_DIVIDE) {
        return read_signed(graph, id, number);
    }
    Number divisor;
    if (!read_signed(graph, node.operand[0], number) ||
        !read_signed(graph, node.operand[1], &divisor) || divisor == NUMBER_ZERO) {
        return false;
    }
    *number = number_divide(graph->job, *number, divisor);
    return true;
}

/* b*a^(b-1), not b*result/a, which fails at a = 0. */
static void rule_pow(const Site *site) {
    Graph *graph = site->linear->graph;
    Number exponent;
    if (!read_rational(graph, site->b, &exponent)) {
        NodeId lowered = combine(site, OP_SUBTRACT, site->b, integer(site, 1));
        NodeId slope = times(site, site->b, combine(site, OP_POW, site->a, lowered));
        edge(site, site->a, when(site->b, by(slope)));
        NodeId growth = times(site, site->result, call(site, OP_LOG, site->a));
        edge(site, site->b, when(site->a, by(growth)));
    } else if (exponent == NUMBER_ONE) {
        edge(site, site->a, ONE);
    } else if (exponent != NUMBER_ZERO) {
        Number lowered = number_subtract(graph->job, exponent, NUMBER_ONE);
        NodeId power = lowered == NUMBER_ONE
                           ? site->a
                           : combine(site, OP_POW, site->a, graph_number(graph, lowered));
        edge(site, site->a, by(times(site, graph_number(graph, exponent), power)));
    }
}

/* Zero at the origin, like abs. */
static void rule_hypot(const Site *site) {
    edge(site, site->a, when(site->result, by(over(site, site->a, site->result))));
    edge(site, site->b, when(site->result, by(over(site, site->b, site->result))));
}

/* (b*da - a*db)/(a^2 + b^2), without the squares, which leave the range. */
static void rule_atan2(const Site *site) {
    NodeId radius = combine(site, OP_HYPOT, site->a, site->b);
    NodeId cosine = call(site, OP_ROUNDED, over(site, site->b, radius));
    NodeId sine = call(site, OP_ROUNDED, over(site, site->a, radius));
    two_edges(site, by(cosine), minus(by(sine)), by_inverse(radius));
}

/* ---- Library functions ---- */

/* (1 - x)*(1 + x) keeps the digits that 1 - x^2 loses near 1. */
static NodeId one_minus_square(const Site *site, NodeId x) {
    NodeId below = combine(site, OP_SUBTRACT, integer(site, 1), x);
    return times(site, below, combine(site, OP_ADD, integer(site, 1), x));
}

static NodeId bell(const Site *site, NodeId x) {
    NodeId gaussian = call(site, OP_EXP, call(site, OP_NEGATE, square(site, x)));
    return times(site, constant(site, M_2_SQRTPI), gaussian);
}

/* For x > 0: the recurrence up to x + 10, where the asymptotic series, with the coefficients
 * B(2k)/2k, is good to the last bit (Abramowitz and Stegun, 6.3.5 and 6.3.18). */
static NodeId positive_digamma(const Site *site, NodeId x) {
    enum { SHIFT = 10 };
    static const int32_t COEFFICIENTS[][2] = {{1, 12},  {-691, 32760}, {1, 132}, {-1, 240},
                                              {1, 252}, {-1, 120},     {1, 12}};
    NodeId one = integer(site, 1);
    NodeId shifted = combine(site, OP_ADD, x, integer(site, SHIFT));
    NodeId step = call(site, OP_ROUNDED, square(site, over(site, one, shifted)));
    NodeId series = NO_NODE;
    for (size_t i = 0; i < COUNT_OF(COEFFICIENTS); i++) {
        NodeId coefficient = fraction(site, COEFFICIENTS[i][0], COEFFICIENTS[i][1]);
        series = times(site, step, i ? combine(site, OP_ADD, coefficient, series) : coefficient);
    }
    NodeId rest = combine(site, OP_ADD, series, over(site, fraction(site, 1, 2), shifted));
    for (int32_t k = SHIFT - 1; k >= 0; k--) {
        NodeId term = over(site, one, k ? combine(site, OP_ADD, x, integer(site, k)) : x);
        rest = combine(site, OP_ADD, rest, term);
    }
    return combine(site, OP_SUBTRACT, call(site, OP_LOG, shifted), rest);
}

/* Below zero, by reflection: psi(x) = psi(1 - x) - pi/tan(pi*x). */
static NodeId digamma(const Site *site, NodeId x) {
    Graph *graph = site->linear->graph;
    NodeId reflects = combine(site, OP_LESS, x, integer(site, 0));
    NodeId mirrored = combine(site, OP_SUBTRACT, integer(site, 1), x);
    NodeId value = positive_digamma(site, graph_ternary(graph, OP_SELECT, reflects, mirrored, x));
    NodeId pi = constant(site, M_PI);
    NodeId angle = times(site, pi, combine(site, OP_SUBTRACT, x, call(site, OP_RINT, x)));
    NodeId pole = over(site, pi, call(site, OP_TAN, angle));
    return combine(site, OP_SUBTRACT, value,
                   graph_ternary(graph, OP_SELECT, reflects, pole, integer(site, 0)));
}

static NodeId acosh_divisor(const Site *site, NodeId x) {
    NodeId below = call(site, OP_SQRT, combine(site, OP_SUBTRACT, x, integer(site, 1)));
    return times(site, below, call(site, OP_SQRT, combine(site, OP_ADD, x, integer(site, 1))));
}

/* The rule of a smooth function y = f(x). */
#define SLOPE(name, partial)                                                                       \
    static void rule_##name(const Site *site) {                                                    \
        NodeId x = site->a;                                                                        \
        NodeId y = site->result;                                                                   \
        (void)y;                                                                                   \
        edge(site, x, partial);                                                                    \
    }

SLOPE(sqrt, by(over(site, fraction(site, 1, 2), y)))
SLOPE(cbrt, by(over(site, fraction(site, 1, 3), square(site, y))))
SLOPE(exp, by(y))
SLOPE(exp2, by(times(site, constant(site, M_LN2), y)))
SLOPE(expm1, by(call(site, OP_EXP, x)))
SLOPE(log, by_inverse(x))
SLOPE(log2, by(over(site, constant(site, M_LOG2E), x)))
SLOPE(log10, by(over(site, constant(site, M_LOG10E), x)))
SLOPE(log1p, by_inverse(combine(site, OP_ADD, integer(site, 1), x)))
SLOPE(sin, by(call(site, OP_COS, x)))
SLOPE(cos, minus(by(call(site, OP_SIN, x))))
SLOPE(tan, by(combine(site, OP_ADD, square(site, y), site->linear->one)))
SLOPE(asin, by_inverse(call(site, OP_SQRT, one_minus_square(site, x))))
SLOPE(acos, minus(by_inverse(call(site, OP_SQRT, one_minus_square(site, x)))))
SLOPE(atan, by_inverse(combine(site, OP_ADD, square(site, x), site->linear->one)))
SLOPE(sinh, by(call(site, OP_COSH, x)))
SLOPE(cosh, by(call(site, OP_SINH, x)))
SLOPE(tanh, by(square(site, over(site, site->linear->one, call(site, OP_COSH, x)))))
SLOPE(asinh, by_inverse(combine(site, OP_HYPOT, x, integer(site, 1))))
SLOPE(acosh, by_inverse(acosh_divisor(site, x)))
SLOPE(atanh, by_inverse(one_minus_square(site, x)))
SLOPE(erf, by(bell(site, x)))
SLOPE(erfc, minus(by(bell(site, x))))
SLOPE(tgamma, by(times(site, y, digamma(site, x))))
SLOPE(lgamma, by(digamma(site, x)))

/* (J(n-1) - J(n+1))/2, and Y likewise. The order is whole, so nothing varies with it. */
static void rule_bessel(const Site *site) {
    NodeId one = site->linear->one;
    NodeId below = combine(site, site->op, combine(site, OP_SUBTRACT, site->a, one), site->b);
    NodeId above = combine(site, site->op, combine(site, OP_ADD, site->a, one), site->b);
    NodeId difference = combine(site, OP_SUBTRACT, below, above);
    edge(site, site->b, by(times(site, fraction(site, 1, 2), difference)));
}

/* ---- Host functions ---- */

static void rule_host_call(const Site *site) {
    Partial partial = ONE;
    partial.unknown = true;
    edge(site, site->a, partial);
}

typedef void Rule(const Site *site);

/* The operators of the other forms have none. */
// clang-format off
static Rule *const RULES[OPERATOR_COUNT] = {
    [OP_INPUT] = rule_flat, [OP_NUMBER] = rule_flat, [OP_CONSTANT] = rule_flat,
    [OP_PARENTHESES] = rule_identity, [OP_PARTIAL] = rule_identity, [OP_ROUNDED] = rule_identity,
    [OP_UNFUSED] = rule_identity,
    [OP_FUNCTION] = rule_flat, [OP_ARGUMENT] = rule_sum, [OP_CALL] = rule_host_call,
    [OP_EFFECT] = rule_host_call,
    [OP_NEGATE] = rule_negate, [OP_ADD] = rule_sum, [OP_SUBTRACT] = rule_sum,
    [OP_MULTIPLY] = rule_multiply, [OP_DIVIDE] = rule_divide,
    [OP_FMA] = rule_fused, [OP_FMADD] = rule_fused, [OP_FMSUB] = rule_fused,
    [OP_FNMADD] = rule_fused, [OP_FNMSUB] = rule_fused,
    [OP_SQRT] = rule_sqrt, [OP_CBRT] = rule_cbrt, [OP_POW] = rule_pow, [OP_HYPOT] = rule_hypot,
    [OP_ABS] = rule_abs, [OP_MIN] = rule_extremum, [OP_MAX] = rule_extremum,
    [OP_COPYSIGN] = rule_copysign, [OP_SELECT] = rule_select, [OP_FDIM] = rule_fdim,
    [OP_SIGN] = rule_flat, [OP_FLOOR] = rule_flat, [OP_CEIL] = rule_flat, [OP_TRUNC] = rule_flat,
    [OP_RINT] = rule_flat, [OP_ROUND] = rule_flat, [OP_LOGB] = rule_flat,
    [OP_LESS] = rule_flat, [OP_LESS_EQUAL] = rule_flat, [OP_EQUAL] = rule_flat,
    [OP_NOT_EQUAL] = rule_flat, [OP_AND] = rule_flat, [OP_OR] = rule_flat, [OP_NOT] = rule_flat,
    [OP_EXP] = rule_exp, [OP_EXP2] = rule_exp2, [OP_EXPM1] = rule_expm1,
    [OP_LOG] = rule_log, [OP_LOG2] = rule_log2, [OP_LOG10] = rule_log10, [OP_LOG1P] = rule_log1p,
    [OP_SIN] = rule_sin, [OP_COS] = rule_cos, [OP_TAN] = rule_tan,
    [OP_ASIN] = rule_asin, [OP_ACOS] = rule_acos, [OP_ATAN] = rule_atan, [OP_ATAN2] = rule_atan2,
    [OP_SINH] = rule_sinh, [OP_COSH] = rule_cosh, [OP_TANH] = rule_tanh,
    [OP_ASINH] = rule_asinh, [OP_ACOSH] = rule_acosh, [OP_ATANH] = rule_atanh,
    [OP_ERF] = rule_erf, [OP_ERFC] = rule_erfc, [OP_TGAMMA] = rule_tgamma,
    [OP_LGAMMA] = rule_lgamma, [OP_JN] = rule_bessel, [OP_YN] = rule_bessel,
    [OP_FMOD] = rule_remainder, [OP_MOD] = rule_remainder, [OP_REMAINDER] = rule_remainder,
    [OP_LDEXP] = rule_ldexp, [OP_NEXTAFTER] = rule_identity,
    [OP_BIT_AND] = rule_flat, [OP_BIT_OR] = rule_flat, [OP_BIT_XOR] = rule_flat,
    [OP_SHIFT_LEFT] = rule_flat, [OP_SHIFT_RIGHT] = rule_flat,
};
// clang-format on

bool derivative_has_rule(Operator op) {
    return RULES[op] != NULL;
}

static bool reads_what_varies(const Linearized *linear, Node node) {
    for (uint32_t i = 0; i < node_arity(node); i++) {
        if (linear->varies[vertex_of(node.operand[i])]) {
            return true;
        }
    }
    return false;
}

static void linearize_node(Linearized *linear, NodeId id) {
    Node node = graph_node(linear->graph, id);
    Site site = {linear,          node.op,         id,           node.operand[0],
                 node.operand[1], node.operand[2], vertex_of(id)};
    if (node.op == OP_MULTIPLY || node.op == OP_DIVIDE) {
        linear->as_factor[id] =
            derivative_product(linear, node.op, factor_of(&site, site.a), factor_of(&site, site.b));
    }
    Rule *rule = RULES[node.op];
    if (!rule) {
        job_fail(linear->graph->job, FEWOP_INTERNAL_ERROR, "'%s' has no derivative",
                 OPERATOR_FACTS[node.op].name);
    }
    if (reads_what_varies(linear, node)) {
        rule(&site);
    }
}

Linearized derivative_linearize(Graph *written, Arena *arena, const uint32_t *slots,
                                uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        graph_input(written, slots[i]); /* one that nothing reads has no node yet */
    }
    uint32_t node_count = written->nodes.count;
    const uint32_t *uses = graph_count_uses(written, arena);
    Linearized linear = {.graph = written,
                         .arena = arena,
                         .one = graph_number(written, NUMBER_ONE),
                         .varies = arena_zeroed(arena, bool, 2 * (size_t)node_count),
                         .vertex_count = 2 * node_count,
                         .as_factor = arena_ids(arena, node_count)};
    for (uint32_t i = 0; i < count; i++) {
        linear.varies[vertex_of(graph_input(written, slots[i]))] = true;
    }
    for (NodeId id = 0; id < node_count; id++) {
        if (uses[id]) {
            linearize_node(&linear, id);
        }
    }
    return linear;
}
