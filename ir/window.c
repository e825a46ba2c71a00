/* Works out the range guard's window by interval arithmetic on exponents.
 *
 * Input: machine form. Output: a Window. Cost: a bounded number of linear passes.
 *
 * A value that the text computes too (an input, a call, a ROUNDED group, an output) overflows only
 * where the text's does. The risk lies in the steps between such values: arithmetic that more
 * arithmetic reads. Each of those must stay in the normal range whenever it is not zero. An inner
 * sum may cancel to less than its bound, but is then smaller than the rounding error of its terms,
 * and may underflow without harm.
 *
 * Inputs and unbounded calls have to be watched. A group's range follows from its terms, but such
 * bounds loosen with depth, so a group is watched too where the window would be narrow without. */
#include "ir/window.h"

#include "support/sort.h"

#include <float.h>
#include <math.h>

/* Unless it is zero, the value is between 2^-below and 2^above in size. */
typedef struct Range {
    float above;
    float below;
} Range;

typedef struct Value {
    Range range;
    NodeId loosest; /* the unwatched group that adds most to the range, or NO_NODE */
    bool is_step;
    bool is_positive;
    bool may_cancel; /* its `below` holds for its terms only */
    bool is_chosen;  /* to be watched, whatever its range */
    bool is_watched; /* if any step needs it */
    bool is_beyond;  /* it, or a step that it rests on, leaves the normal range */
} Value;

typedef struct Analysis {
    const Graph *machine;
    Value *values;
    float limit; /* the exponent of the normal range */
    float digits;
    float exponent; /* of the window on trial */
    float widest;   /* a group with a wider range than this is watched */
} Analysis;

/* No double is nearer than 2^-62 to a multiple of pi/2. A logarithm is under 2^10. */
enum { NEAREST_TO_A_ROOT = 62, LARGEST_LOGARITHM = 10 };

static bool is_arithmetic(Operator op) {
    return op >= OP_ADD && op <= OP_DIVIDE;
}

static bool is_transparent(Operator op) {
    return op == OP_NEGATE || op == OP_UNFUSED;
}

/* Whether an operator's range follows from those of its operands. */
static bool passes_range(Operator op) {
    return is_arithmetic(op) || is_transparent(op) || op == OP_ROUNDED || op == OP_ABS ||
           op == OP_SQRT || op == OP_SIN;
}

static float larger(float a, float b) {
    return a > b ? a : b;
}

static float width_of(Range range) {
    return larger(range.above, range.below);
}

/* A sum of squares, say, which cannot cancel. */
static bool is_positive(const Value *values, Node node) {
    switch (node.op) {
    case OP_ABS:
    case OP_SQRT:
    case OP_EXP:
        return true;
    case OP_ROUNDED:
    case OP_UNFUSED:
        return values[node.operand[0]].is_positive;
    case OP_ADD:
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return (values[node.operand[0]].is_positive && values[node.operand[1]].is_positive) ||
               (node.op == OP_MULTIPLY && node.operand[0] == node.operand[1]);
    default:
        return false;
    }
}

/* Fills in what does not depend on the window. */
static Value *describe_values(const Graph *machine, Arena *arena) {
    const uint32_t *uses = graph_count_uses(machine, arena);
    Value *values = arena_zeroed(arena, Value, machine->nodes.count);
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        bool reads_steps = is_transparent(node.op) ? values[id].is_step : is_arithmetic(node.op);
        for (uint32_t i = 0; uses[id] && reads_steps && i < node_arity(node); i++) {
            Operator op = graph_op(machine, node.operand[i]);
            values[node.operand[i]].is_step = is_arithmetic(op) || is_transparent(op);
        }
        values[id].is_step = values[id].is_step && !is_transparent(node.op);
    }
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        Node node = graph_node(machine, id);
        Value *value = &values[id];
        value->loosest = NO_NODE;
        value->is_positive = is_positive(values, node);
        if (node_is_literal(node)) {
            double literal = graph_literal_value(machine, id, FEWOP_TYPE_F64);
            float exponent = isfinite(literal) && literal != 0 ? (float)ilogb(literal) : 0;
            value->range = (Range){exponent + 1, -exponent};
            value->is_positive = literal >= 0;
        } else if (is_arithmetic(node.op) || is_transparent(node.op)) {
            value->may_cancel = node.op == OP_SUBTRACT ||
                                (node.op == OP_ADD && !value->is_positive) ||
                                values[node.operand[0]].may_cancel ||
                                values[node.operand[node_arity(node) - 1]].may_cancel;
        }
    }
    return values;
}

static Range range_of_sum(Range a, Range b) {
    /* log2(1 + 2^-gap) is under 1, and under 2^(1 - gap): a long chain adds few bits. */
    float gap = fabsf(a.above - b.above);
    float carry = gap < 2 ? 1 : 2 / (float)(1 << (gap < 30 ? (int)gap : 30));
    return (Range){larger(a.above, b.above) + carry, larger(a.below, b.below)};
}

/* Infinite where the operands' ranges do not bound the value. */
static Range derive_range(const Analysis *analysis, Node node) {
    if (!passes_range(node.op)) {
        return node.op == OP_COS                      ? (Range){0, NEAREST_TO_A_ROOT}
               : node.op == OP_LOG                    ? (Range){LARGEST_LOGARITHM, analysis->digits}
               : operator_has(node.op, TRAIT_BOOLEAN) ? (Range){0, 0}
                                                      : (Range){INFINITY, INFINITY};
    }
    Range a = analysis->values[node.operand[0]].range;
    Range b = analysis->values[node.operand[node_arity(node) - 1]].range;
    /* A written value keeps its meaning when it cancels, down to the last digit of its terms. */
    float written_below =
        a.below + (analysis->values[node.operand[0]].may_cancel ? analysis->digits : 0);
    switch (node.op) {
    case OP_ADD:
    case OP_SUBTRACT:
        return range_of_sum(a, b);
    case OP_MULTIPLY:
        return (Range){a.above + b.above, a.below + b.below};
    case OP_DIVIDE:
        return (Range){a.above + b.below, a.below + b.above};
    case OP_ROUNDED:
    case OP_ABS:
        return (Range){a.above, written_below};
    case OP_SQRT:
        return (Range){a.above / 2, written_below / 2};
    case OP_SIN:
        return (Range){0, larger(written_below + 1, NEAREST_TO_A_ROOT)};
    default:
        return a;
    }
}

static void bound_value(const Analysis *analysis, NodeId id) {
    Node node = graph_node(analysis->machine, id);
    Value *values = analysis->values;
    Value *value = &values[id];
    value->range = derive_range(analysis, node);
    bool is_written = !is_arithmetic(node.op) && !is_transparent(node.op);
    value->is_watched =
        is_written && (value->is_chosen || width_of(value->range) > analysis->widest);
    value->loosest = NO_NODE;
    value->is_beyond = false;
    if (value->is_watched) {
        value->range = (Range){analysis->exponent, analysis->exponent};
        return;
    }
    for (uint32_t i = 0; passes_range(node.op) && i < node_arity(node); i++) {
        NodeId loosest = values[node.operand[i]].loosest;
        value->is_beyond = value->is_beyond || values[node.operand[i]].is_beyond;
        if (loosest != NO_NODE &&
            (value->loosest == NO_NODE ||
             width_of(values[loosest].range) > width_of(values[value->loosest].range))) {
            value->loosest = loosest;
        }
    }
    if (is_written) {
        value->loosest = width_of(value->range) > analysis->exponent ? id : NO_NODE;
    }
}

/* The widest exponent that any step reaches under the window on trial. Given has_chosen, the first
 * steps to leave the normal range each choose a group to watch, and set it. */
static float widest_step(const Analysis *analysis, bool *has_chosen) {
    float widest = 0;
    for (NodeId id = 0; id < analysis->machine->nodes.count; id++) {
        Value *value = &analysis->values[id];
        if (node_is_literal(graph_node(analysis->machine, id))) {
            continue;
        }
        bound_value(analysis, id);
        float width = value->is_step ? width_of(value->range) : 0;
        widest = larger(widest, width);
        if (has_chosen && width > analysis->limit && !value->is_beyond &&
            value->loosest != NO_NODE) {
            analysis->values[value->loosest].is_chosen = *has_chosen = true;
        }
        value->is_beyond = value->is_beyond || width > analysis->limit;
    }
    return widest;
}

/* Narrows the window until every step fits, or it is under `narrowest`. */
static bool fit_window(Analysis *analysis, float narrowest) {
    analysis->exponent = floorf(analysis->limit / 4);
    while (true) {
        float widest = widest_step(analysis, NULL);
        if (widest <= analysis->limit || analysis->exponent <= narrowest) {
            return widest <= analysis->limit;
        }
        float scale = fminf(larger(analysis->limit / widest, 0.25F), 0.97F);
        analysis->exponent = larger(floorf(analysis->exponent * scale), narrowest);
    }
}

/* Watches more groups, a few per pass, until the window on trial fits. */
static void choose_groups(Analysis *analysis) {
    enum { MOST_PASSES = 24 };
    bool has_chosen = true;
    for (int pass = 0; has_chosen && pass < MOST_PASSES; pass++) {
        has_chosen = false;
        widest_step(analysis, &has_chosen);
    }
}

/* The watched values that some step's range rests on. */
static Window list_watched(const Analysis *analysis, Arena *scratch) {
    const Graph *machine = analysis->machine;
    bool *is_needed = arena_zeroed(scratch, bool, machine->nodes.count);
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        const Value *value = &analysis->values[id];
        bool needs_operands =
            (is_needed[id] || value->is_step) && !value->is_watched && passes_range(node.op);
        for (uint32_t i = 0; needs_operands && i < node_arity(node); i++) {
            is_needed[node.operand[i]] = true;
        }
    }
    IdArray watched = {0};
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        if (is_needed[id] && analysis->values[id].is_watched) {
            array_push(machine->arena, &watched, id);
        }
    }
    return (Window){watched.items, watched.count, (int)analysis->exponent, false};
}

/* A product with an integer is as exact below the normal range as within it. */
static bool may_underflow(const Graph *machine, Node node) {
    for (uint32_t i = 0; node.op == OP_MULTIPLY && i < 2; i++) {
        if (node_is_literal(graph_node(machine, node.operand[i]))) {
            double factor = graph_literal_value(machine, node.operand[i], FEWOP_TYPE_F64);
            return factor != trunc(factor);
        }
    }
    return node.op == OP_MULTIPLY || node.op == OP_DIVIDE;
}

/* A step that underflows does harm only if a later step scales it up. */
static bool shows_in_outputs(const Graph *machine, const Value *values, Arena *scratch) {
    bool *shows = arena_zeroed(scratch, bool, machine->nodes.count);
    bool *is_scaled = arena_zeroed(scratch, bool, machine->nodes.count);
    for (uint32_t i = 0; i < machine->outputs.count; i++) {
        shows[machine->outputs.items[i]] = true;
    }
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        if (values[id].is_step && (!shows[id] || (is_scaled[id] && may_underflow(machine, node)))) {
            return false;
        }
        bool scales = node.op == OP_MULTIPLY || node.op == OP_DIVIDE ||
                      (is_scaled[id] && (is_arithmetic(node.op) || is_transparent(node.op)));
        for (uint32_t i = 0; passes_range(node.op) && i < node_arity(node); i++) {
            is_scaled[node.operand[i]] |= scales;
            shows[node.operand[i]] |= shows[id] && !(node.op == OP_DIVIDE && i == 1);
        }
    }
    return true;
}

Window window_find(const Graph *machine, fewop_type type) {
    Arena *scratch = arena_new(machine->job);
    bool is_single = type == FEWOP_TYPE_F32;
    Analysis analysis = {.machine = machine,
                         .values = describe_values(machine, scratch),
                         .limit = is_single ? -FLT_MIN_EXP - 1 : -DBL_MIN_EXP - 1,
                         .digits = is_single ? FLT_MANT_DIG : DBL_MANT_DIG};
    /* A watched group costs instructions on every call. A narrow window only sends more rows
     * through the slower check of the flags, and is fair if it holds everyday sizes. */
    float fair = is_single ? 10 : 32;
    analysis.widest = analysis.limit;
    bool fits = fit_window(&analysis, fair);
    if (!fits) {
        choose_groups(&analysis);
        fits = fit_window(&analysis, fair);
    }
    while (!fits && analysis.widest > 0) {
        analysis.widest = analysis.widest > 2 * fair ? analysis.widest / 3 : 0;
        fits = fit_window(&analysis, analysis.widest > 0 ? fair : 1);
    }
    analysis.exponent = fits ? analysis.exponent : 0;
    Window window = list_watched(&analysis, scratch);
    window.shows_in_outputs =
        fits && window.count && shows_in_outputs(machine, analysis.values, scratch);
    arena_free(scratch);
    return window;
}

DEFINE_SORT(sort_ids, NodeId, *a < *b)

Window window_carry(Arena *arena, Window window, const NodeId *map) {
    NodeId *watched = arena_array(arena, NodeId, window.count);
    for (uint32_t i = 0; i < window.count; i++) {
        watched[i] = map[window.watched[i]];
    }
    sort_ids(arena, watched, window.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < window.count && watched[i] != NO_NODE; i++) {
        if (i == 0 || watched[i] != watched[i - 1]) {
            watched[count++] = watched[i];
        }
    }
    return (Window){watched, count, window.exponent, window.shows_in_outputs};
}
