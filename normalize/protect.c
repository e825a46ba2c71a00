/* Finds the values that must be computed exactly as written.
 *
 * Input: written form. Output: is_exact and is_bounded of each NodeSurvey. Cost: linear. */
#include "normalize/survey.h"

#include "ir/exact.h"

#include <math.h>
#include <stdlib.h>

/* ---- Values that capture a rounding error ---- */

/* A fingerprint as a fraction, which spares the inverses. */
typedef struct Fraction {
    Residue above;
    Residue below;
    bool has_group; /* it was written through a name, parentheses or an fma */
} Fraction;

static Fraction multiply(Fraction a, Fraction b) {
    return (Fraction){residue_multiply(a.above, b.above), residue_multiply(a.below, b.below),
                      a.has_group || b.has_group};
}

static Fraction add(Fraction a, Fraction b) {
    Fraction sum = multiply(a, b);
    sum.above = residue_add(residue_multiply(a.above, b.below), residue_multiply(b.above, a.below));
    return sum;
}

static Fraction negate(Fraction a) {
    return (Fraction){residue_negate(a.above), a.below, a.has_group};
}

static Fraction invert(Fraction a) {
    return (Fraction){a.below, a.above, a.has_group};
}

static Fraction fraction_of(const Graph *written, NodeId id, const Fraction *known) {
    Node node = graph_node(written, id);
    const NodeId *operand = node.operand;
    Fraction value = {0, RESIDUE_ONE, false};
    int32_t exponent;
    switch (node.op) {
    case OP_NUMBER:
        number_residues(written->job, node_number(node), &value.above, &value.below);
        return value;
    case OP_CONSTANT:
        value.above = residue_of_double(node_constant(node));
        return value;
    case OP_NEGATE:
        return negate(known[operand[0]]);
    case OP_ADD:
        return add(known[operand[0]], known[operand[1]]);
    case OP_SUBTRACT:
        return add(known[operand[0]], negate(known[operand[1]]));
    case OP_MULTIPLY:
        return multiply(known[operand[0]], known[operand[1]]);
    case OP_DIVIDE:
        return multiply(known[operand[0]], invert(known[operand[1]]));
    case OP_FMA:
        return add(multiply(known[operand[0]], known[operand[1]]), known[operand[2]]);
    default:
        break;
    }
    if (node.op == OP_POW && exact_is_small_exponent(written, operand[1], &exponent)) {
        value = known[operand[0]];
        value.above = residue_power(value.above, (uint64_t)abs(exponent));
        value.below = residue_power(value.below, (uint64_t)abs(exponent));
        return exponent < 0 ? invert(value) : value;
    }
    if (operator_has(node.op, TRAIT_MARKER)) {
        return known[operand[0]];
    }
    value.above = residue_random(id);
    return value;
}

static bool has_groups(const Graph *written, const NodeSurvey *survey) {
    for (NodeId id = 0; id < written->nodes.count; id++) {
        if (survey[id].is_closed || graph_op(written, id) == OP_FMA) {
            return true;
        }
    }
    return false;
}

/* A sum that is zero in exact arithmetic, yet was written through groups, as (t - s) - y is with
 * t = s + y, is there to capture the rounding of what lies below it. */
static void protect_error_terms(const Graph *written, Arena *arena, NodeSurvey *survey) {
    if (!has_groups(written, survey)) {
        return;
    }
    Fraction *known = arena_array(arena, Fraction, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        if (!survey[id].uses) {
            continue;
        }
        known[id] = fraction_of(written, id, known);
        known[id].has_group = known[id].has_group || survey[id].is_closed || node.op == OP_FMA;
        bool is_sum = node.op == OP_ADD || node.op == OP_SUBTRACT || node.op == OP_FMA;
        if (is_sum && known[id].above == 0 && known[id].has_group) {
            survey[id].is_exact = true;
        }
    }
    arena_release(arena, known, written->nodes.count, sizeof *known);
}

/* ---- Constants that are there for their size ---- */

/* The size of a sum's constant operand, or 0. *other is the operand beside it. */
static double added_constant(Node node, const NodeSurvey *survey, NodeId *other) {
    for (uint32_t i = 0; i < 2 && (node.op == OP_ADD || node.op == OP_SUBTRACT); i++) {
        if (survey[node.operand[i]].is_constant) {
            *other = node.operand[1 - i];
            return fabs(survey[node.operand[i]].scale);
        }
    }
    return 0;
}

/* (x + M) - M, for a large M, rounds x to a grid. */
static bool rounds_by_constant(const Graph *written, const NodeSurvey *survey, NodeId id) {
    NodeId inner = NO_NODE;
    double size = added_constant(graph_node(written, id), survey, &inner);
    if (size < SURVEY_ROUNDING_CONSTANT) {
        return false;
    }
    Node before = graph_node(written, graph_unmarked(written, inner));
    return added_constant(before, survey, &inner) == size;
}

/* Constants of more than half the exponent range scale other values into range, and may not even
 * fit when folded together. Infinities and NaN obey no algebra. */
static bool has_extreme_scale(const Graph *written, const NodeSurvey *survey, NodeId id,
                              fewop_type type) {
    double largest = type == FEWOP_TYPE_F32 ? 0x1p64 : 0x1p512;
    Node node = graph_node(written, id);
    double size = fabs(survey[id].scale);
    if (size == 0 && (node.op == OP_MULTIPLY || node.op == OP_DIVIDE || node.op == OP_POW)) {
        return survey[node.operand[0]].scale != 0 && survey[node.operand[1]].scale != 0;
    }
    return size != 0 && !(size <= largest && size >= 1 / largest);
}

/* ---- Arguments at an edge or a pole ---- */

typedef struct Argument {
    uint8_t size;     /* operations and leaves, up to a limit */
    bool is_positive; /* or zero, or NaN, however it is regrouped */
    bool keeps_sign;  /* no regrouping changes its sign */
    bool has_pole;    /* it divides by a sum that may cancel to zero */
} Argument;

enum { SMALL_ARGUMENT = 24 };

static Argument argument_of(const Graph *written, const NodeSurvey *survey, NodeId id,
                            const Argument *known) {
    Node node = graph_node(written, id);
    unsigned size = !operator_has(node.op, TRAIT_MARKER);
    bool all_positive = true;
    bool all_keep_sign = true;
    bool has_pole = node.op == OP_DIVIDE && !known[node.operand[1]].keeps_sign;
    for (uint32_t i = 0; i < node_arity(node); i++) {
        size += known[node.operand[i]].size;
        all_positive = all_positive && known[node.operand[i]].is_positive;
        all_keep_sign = all_keep_sign && known[node.operand[i]].keeps_sign;
        has_pole = has_pole || known[node.operand[i]].has_pole;
    }
    bool is_sum = node.op == OP_ADD || node.op == OP_SUBTRACT || node.op == OP_FMA;
    bool is_product = node.op == OP_MULTIPLY || node.op == OP_DIVIDE;
    int32_t exponent;
    bool positive = node.op == OP_ABS || node.op == OP_SQRT || node.op == OP_EXP ||
                    (node.op == OP_MULTIPLY && node.operand[0] == node.operand[1]);
    if (survey[id].is_constant) {
        positive = survey[id].scale >= 0;
    } else if (node.op == OP_POW && exact_is_small_exponent(written, node.operand[1], &exponent)) {
        positive = exponent % 2 == 0;
        has_pole = has_pole || (exponent < 0 && !positive && !known[node.operand[0]].keeps_sign);
    } else if (is_product || node.op == OP_ADD || operator_has(node.op, TRAIT_MARKER)) {
        positive = positive || all_positive;
    }
    return (Argument){(uint8_t)(size > SMALL_ARGUMENT ? SMALL_ARGUMENT + 1 : size), positive,
                      positive || survey[id].is_constant || (!is_sum && all_keep_sign), has_pole};
}

static bool has_domain_edge(Node node, const NodeSurvey *survey) {
    if (node.op == OP_POW && survey[node.operand[1]].is_constant) {
        return survey[node.operand[1]].scale != trunc(survey[node.operand[1]].scale);
    }
    return operator_has(node.op, TRAIT_BOUNDED_DOMAIN);
}

static bool may_cross_edge(Operator op, Argument argument) {
    if (op == OP_SQRT || op == OP_POW || op == OP_LOG || op == OP_LOG2 || op == OP_LOG10) {
        return !argument.keeps_sign;
    }
    return op != OP_LOG1P || !argument.is_positive;
}

/* Whether an infinite argument may give a finite value, which then depends on its sign. */
static bool saturates(Operator op) {
    return op == OP_ATAN || op == OP_TANH || op == OP_ERF || op == OP_ERFC || op == OP_EXP ||
           op == OP_EXP2 || op == OP_EXPM1 || op == OP_MIN || op == OP_MAX;
}

/* sqrt(1 - v^2/c^2) is 0 at v = c as written, and NaN if the last bit moves. atan(y/(b - a)) at
 * a = b hangs on the sign of a zero. A small argument with such a risk has too little to gain, and
 * is computed as written. */
static void protect_arguments(const Graph *written, Arena *arena, NodeSurvey *survey) {
    Argument *known = NULL;
    NodeId surveyed = 0;
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        bool has_edge = has_domain_edge(node, survey);
        if (!survey[id].uses || !(has_edge || saturates(node.op))) {
            continue;
        }
        known = known ? known : arena_zeroed(arena, Argument, written->nodes.count);
        for (; surveyed < id; surveyed++) {
            known[surveyed] = argument_of(written, survey, surveyed, known);
        }
        for (uint32_t i = 0; i < (has_edge ? 1 : node_arity(node)); i++) {
            Argument argument = known[node.operand[i]];
            NodeSurvey *operand = &survey[node.operand[i]];
            bool is_at_risk = has_edge ? may_cross_edge(node.op, argument) : argument.has_pole;
            operand->is_bounded = operand->is_bounded || has_edge;
            operand->is_exact =
                operand->is_exact || (is_at_risk && argument.size <= SMALL_ARGUMENT);
        }
    }
}

/* ---- All together ---- */

static void protect_operands(const Graph *written, NodeSurvey *survey, NodeId id, bool is_safe) {
    Node node = graph_node(written, id);
    bool decides = is_safe && (operator_has(node.op, TRAIT_DISCONTINUOUS) || node.op == OP_EFFECT);
    bool passes_bound = survey[id].is_bounded && node.op != OP_DIVIDE &&
                        (!operator_has(node.op, TRAIT_LIBRARY) || node.op == OP_POW);
    for (uint32_t i = 0; i < node_arity(node); i++) {
        NodeSurvey *operand = &survey[node.operand[i]];
        bool is_condition = node.op == OP_SELECT ? i == 0 : node.op != OP_EFFECT || i == 1;
        operand->is_exact = operand->is_exact || survey[id].is_exact || (decides && is_condition);
        operand->is_bounded = operand->is_bounded || passes_bound;
    }
}

/* A host function that takes an int truncates it. */
static bool truncates_arguments(const Graph *written, Node call) {
    Node link = call;
    while (link.op != OP_FUNCTION) {
        link = graph_node(written, link.operand[0]);
    }
    const HostFunction *function = &written->signature->functions.items[link.operand[0]];
    return function->types && memchr(function->types, 'i', function->arity);
}

void survey_protect(const Graph *written, Arena *arena, const Settings *settings,
                    NodeSurvey *survey) {
    bool is_safe = settings->math == FEWOP_MATH_SAFE;
    if (is_safe) {
        protect_error_terms(written, arena, survey);
        protect_arguments(written, arena, survey);
    }
    for (NodeId id = written->nodes.count; id-- > 0;) {
        Node node = graph_node(written, id);
        if (!survey[id].uses) {
            continue;
        }
        bool is_arithmetic = node.op >= OP_NEGATE && node.op <= OP_DIVIDE;
        bool extreme = has_extreme_scale(written, survey, id, settings->type);
        for (uint32_t i = 0; is_arithmetic && i < node_arity(node); i++) {
            extreme =
                extreme || has_extreme_scale(written, survey, node.operand[i], settings->type);
        }
        if (extreme || (is_safe && rounds_by_constant(written, survey, id))) {
            survey[id].is_exact = true;
        }
        if ((node.op == OP_CALL || node.op == OP_EFFECT) && truncates_arguments(written, node)) {
            survey[node.operand[0]].is_exact = true;
        }
        protect_operands(written, survey, id, is_safe);
    }
}
