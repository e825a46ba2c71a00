/* Works out the range guard's window by interval arithmetic on exponents.
 *
 * Input: machine form. Output: a Window. Cost: a few linear passes.
 *
 * A value that the text computes too (an input, a call, a ROUNDED group, an output) overflows only
 * where the text's does. The risk lies in the steps between such values: arithmetic that more
 * arithmetic reads. Each of those must stay in the normal range whenever it is not zero. An inner
 * sum may cancel to less than its bound, but is then smaller than the rounding error of its terms,
 * and may underflow without harm. */
#include "ir/window.h"

#include <float.h>
#include <math.h>

/* Unless it is zero, the value is between 2^-below and 2^above in size. */
typedef struct Range {
    double above;
    double below;
} Range;

typedef struct Analysis {
    const Graph *machine;
    const bool *is_step;
    Range *range;
    bool *is_watched; /* if it is needed at all */
    double limit;     /* the exponent of the normal range */
    double digits;
    double exponent; /* of the window on trial */
    double widest;   /* a group with a wider range than this is watched itself */
} Analysis;

/* No double is nearer than 2^-62 to a multiple of pi/2. A logarithm is under 2^10. */
enum { NEAREST_TO_A_ROOT = 62, LARGEST_LOGARITHM = 10 };

static bool is_arithmetic(Operator op) {
    return op >= OP_ADD && op <= OP_DIVIDE;
}

static bool is_transparent(Operator op) {
    return op == OP_NEGATE || op == OP_UNFUSED;
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

static bool *find_steps(const Graph *machine, Arena *arena) {
    const uint32_t *uses = graph_count_uses(machine, arena);
    bool *is_step = arena_zeroed(arena, bool, machine->nodes.count);
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        bool reads_steps =
            uses[id] && (is_transparent(node.op) ? is_step[id] : is_arithmetic(node.op));
        for (uint32_t i = 0; reads_steps && i < node_arity(node); i++) {
            Operator op = graph_op(machine, node.operand[i]);
            is_step[node.operand[i]] = is_arithmetic(op) || is_transparent(op);
        }
        is_step[id] = is_step[id] && !is_transparent(node.op);
    }
    return is_step;
}

static Range range_of_literal(const Graph *machine, NodeId id) {
    double value = graph_literal_value(machine, id, FEWOP_TYPE_F64);
    int exponent = isfinite(value) && value != 0 ? ilogb(value) : 0;
    return (Range){exponent + 1, -exponent};
}

static Range range_of_sum(Range a, Range b) {
    /* log2(1 + 2^-gap) is under 1, and under 2^(1 - gap): a long chain adds few bits. */
    double gap = fabs(a.above - b.above);
    double carry = gap < 2 ? 1 : 2 / (double)((uint64_t)1 << (gap < 60 ? (int)gap : 60));
    return (Range){larger(a.above, b.above) + carry, larger(a.below, b.below)};
}

/* A written value keeps its meaning when it cancels, down to the last digit of its terms. */
static Range range_as_written(const Analysis *analysis, NodeId id) {
    Range range = analysis->range[id];
    Operator op = graph_op(analysis->machine, id);
    range.below += is_arithmetic(op) || is_transparent(op) ? analysis->digits : 0;
    return range;
}

/* Infinite where the operands' ranges do not bound the value. */
static Range derive_range(const Analysis *analysis, NodeId id) {
    Node node = graph_node(analysis->machine, id);
    const Range *range = analysis->range;
    const NodeId *operand = node.operand;
    Range inner;
    switch (node.op) {
    case OP_NUMBER:
    case OP_CONSTANT:
        return range_of_literal(analysis->machine, id);
    case OP_NEGATE:
    case OP_UNFUSED:
        return range[operand[0]];
    case OP_ADD:
    case OP_SUBTRACT:
        return range_of_sum(range[operand[0]], range[operand[1]]);
    case OP_MULTIPLY:
        return (Range){range[operand[0]].above + range[operand[1]].above,
                       range[operand[0]].below + range[operand[1]].below};
    case OP_DIVIDE:
        return (Range){range[operand[0]].above + range[operand[1]].below,
                       range[operand[0]].below + range[operand[1]].above};
    case OP_ROUNDED:
    case OP_ABS:
        return range_as_written(analysis, operand[0]);
    case OP_SQRT:
        inner = range_as_written(analysis, operand[0]);
        return (Range){inner.above / 2, inner.below / 2};
    case OP_SIN:
        inner = range_as_written(analysis, operand[0]);
        return (Range){0, larger(inner.below + 1, NEAREST_TO_A_ROOT)};
    case OP_COS:
        return (Range){0, NEAREST_TO_A_ROOT};
    case OP_LOG:
        return (Range){LARGEST_LOGARITHM, analysis->digits};
    default:
        return operator_has(node.op, TRAIT_BOOLEAN) ? (Range){0, 0} : (Range){INFINITY, INFINITY};
    }
}

/* The widest exponent that any step reaches under the window on trial. */
static double widest_step(const Analysis *analysis) {
    double widest = 0;
    for (NodeId id = 0; id < analysis->machine->nodes.count; id++) {
        Operator op = graph_op(analysis->machine, id);
        Range range = derive_range(analysis, id);
        double width = larger(range.above, range.below);
        analysis->is_watched[id] = width > analysis->widest && !is_arithmetic(op) &&
                                   !is_transparent(op) && op != OP_NUMBER && op != OP_CONSTANT;
        analysis->range[id] =
            analysis->is_watched[id] ? (Range){analysis->exponent, analysis->exponent} : range;
        widest = analysis->is_step[id] ? larger(widest, width) : widest;
    }
    return widest;
}

/* Narrows the window until every step fits, or it is under `narrowest`. */
static bool fit_window(Analysis *analysis, double narrowest) {
    analysis->exponent = floor(analysis->limit / 4);
    while (analysis->exponent >= narrowest) {
        double widest = widest_step(analysis);
        if (widest <= analysis->limit) {
            return true;
        }
        double scaled = analysis->exponent * larger(analysis->limit / widest, 0.25);
        analysis->exponent = floor(fmin(scaled, analysis->exponent * 0.97));
    }
    return false;
}

/* The watched values that some step's range rests on. */
static Window list_watched(const Analysis *analysis, Arena *scratch) {
    const Graph *machine = analysis->machine;
    bool *is_needed = arena_copy(scratch, analysis->is_step, machine->nodes.count);
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        bool is_derived = is_needed[id] && !analysis->is_watched[id] && node.op != OP_COS &&
                          node.op != OP_LOG && !operator_has(node.op, TRAIT_BOOLEAN);
        for (uint32_t i = 0; is_derived && i < node_arity(node); i++) {
            is_needed[node.operand[i]] = true;
        }
    }
    IdArray watched = {0};
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        if (is_needed[id] && analysis->is_watched[id]) {
            array_push(machine->arena, &watched, id);
        }
    }
    return (Window){watched.items, watched.count, (int)analysis->exponent};
}

Window window_find(const Graph *machine, fewop_type type) {
    /* Each watched group costs instructions on every call, and a narrow window only sends more
     * rows through the slower check. So groups are watched only as far as a fair window needs. */
    static const double widest_groups[] = {1, 0.5, 0.25, 0.125};
    Arena *scratch = arena_new(machine->job);
    bool is_single = type == FEWOP_TYPE_F32;
    Analysis analysis = {.machine = machine,
                         .is_step = find_steps(machine, scratch),
                         .range = arena_array(scratch, Range, machine->nodes.count),
                         .is_watched = arena_array(scratch, bool, machine->nodes.count),
                         .limit = -(is_single ? FLT_MIN_EXP : DBL_MIN_EXP) - 1,
                         .digits = is_single ? FLT_MANT_DIG : DBL_MANT_DIG};
    double fair = is_single ? 10 : 32;
    bool fits = false;
    for (size_t i = 0; !fits && i < COUNT_OF(widest_groups); i++) {
        analysis.widest = widest_groups[i] * analysis.limit;
        fits = fit_window(&analysis, fair);
    }
    if (!fits) {
        analysis.widest = 0;
        analysis.exponent = fit_window(&analysis, 1) ? analysis.exponent : 0;
    }
    Window window = list_watched(&analysis, scratch);
    arena_free(scratch);
    return window;
}
