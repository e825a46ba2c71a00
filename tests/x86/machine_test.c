/* Machine code against operator_apply, bit for bit. */
#include "tests/x86/harness.h"

#include "runtime/code.h"
#include "runtime/math.h"

#include <math.h>
#include <pthread.h>

enum { ROWS = 64 };

static void expect_same(const Trial *trial, const char *path, const double *got,
                        const double *wanted, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_same(got[i], wanted[i])) {
            cr_assert_fail("%s %s, type %d, value %zu of %zu: %a, not %a", trial->target->name,
                           path, trial->type, i, count, got[i], wanted[i]);
        }
    }
}

static void check_graph(Trial *trial, const Graph *graph, size_t rows) {
    Arena *arena = trial->job->arena;
    uint32_t input_count = graph->signature->inputs.list.count;
    bool *is_invariant = arena_array(arena, bool, input_count);
    bool has_invariants = rows == ROWS && random_below(&trial->random, 2);
    double *in = arena_array(arena, double, rows *input_count);
    for (size_t i = 0; i < rows * input_count; i++) {
        if (i < input_count) {
            is_invariant[i] = has_invariants && random_below(&trial->random, 3) == 0;
        }
        bool is_repeated = i >= input_count && is_invariant[i % input_count];
        in[i] = is_repeated ? in[i % input_count] : random_value(trial);
    }
    size_t count = rows * graph->outputs.count;
    double *wanted = arena_array(arena, double, count);
    double *got = arena_array(arena, double, count);
    run_reference(trial, graph, in, wanted, rows);
    Program program = {.type = trial->type, .optimized = graph};
    cr_assert_eq(run_scalar(trial, &program, in, got, rows), 0);
    expect_same(trial, "scalar", got, wanted, count);
    PackedRequest request = {is_invariant, random_below(&trial->random, 2)};
    run_packed(trial, graph, &request, in, got, rows);
    expect_same(trial, "packed", got, wanted, count);
}

static bool is_exact(Operator op) {
    return operator_has(op, TRAIT_VALUE) && !math_vector_function(op, FEWOP_TYPE_F64, 16).address;
}

static void check_each_operator(Trial *trial) {
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        if (is_exact(op)) {
            Graph *graph = trial_graph(trial, 3);
            uint32_t arity = OPERATOR_FACTS[op].arity;
            add_output(graph, graph_ternary(graph, op, 0, arity > 1 ? 1 : NO_NODE,
                                            arity > 2 ? 2 : NO_NODE));
            check_graph(trial, graph, 32 * ROWS);
        }
    }
}

Test(machine, each_exact_operator) {
    for_each_trial(check_each_operator, 1);
}

/* COPYSIGN is left out: it would show the sign of a NaN, which nothing promises. */
static Operator random_operator(Trial *trial, uint32_t variety) {
    static const Operator CHOICES[] = {
        OP_ADD,    OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_FMADD,     OP_FNMADD,     OP_FMSUB,
        OP_FNMSUB, OP_NEGATE,   OP_ROUNDED,  OP_MIN,    OP_MAX,       OP_SELECT,     OP_LESS,
        OP_SELECT, OP_ABS,      OP_SQRT,     OP_FLOOR,  OP_NOT_EQUAL, OP_LESS_EQUAL, OP_AND,
        OP_OR,     OP_NOT,      OP_SIGN,     OP_ROUND,  OP_FDIM,      OP_BIT_XOR};
    return CHOICES[random_below(&trial->random,
                                variety < COUNT_OF(CHOICES) ? variety : COUNT_OF(CHOICES))];
}

/* Mostly a forest, whose subtrees make long sides for selects, with some sharing. */
static void check_random_graph(Trial *trial) {
    uint64_t *random = &trial->random;
    uint32_t size = 2U << random_below(random, 10);
    uint32_t variety = 3 + random_below(random, 32);
    uint32_t sharing = 1 + random_below(random, 8);
    uint32_t input_count = 1 + random_below(random, size < 100 ? size : 300);
    Graph *graph = trial_graph(trial, input_count);
    IdArray unused = {0};
    for (uint32_t i = 0; i < size; i++) {
        Node node = {random_operator(trial, variety), {NO_NODE, NO_NODE, NO_NODE}};
        for (uint32_t k = 0; k < OPERATOR_FACTS[node.op].arity; k++) {
            uint32_t choice = random_below(random, 16);
            if (choice < 7 && unused.count) {
                node.operand[k] = array_pop(&unused);
            } else if (choice == 7) {
                node.operand[k] = graph_constant(graph, random_value(trial));
            } else {
                node.operand[k] =
                    random_below(random, choice < 7 + sharing ? graph->nodes.count : input_count);
            }
        }
        array_push(graph->arena, &unused, graph_add(graph, node));
    }
    while (unused.count) {
        add_output(graph, array_pop(&unused));
    }
    add_output(graph, random_below(random, graph->nodes.count));
    check_graph(trial, graph, ROWS);
}

Test(machine, random_graphs) {
    for_each_trial(check_random_graph, 300);
}

/* Past some thousands, calls take a shorter form. */
static void check_many_calls(Trial *trial) {
    Graph *graph = trial_graph(trial, 2);
    for (uint32_t i = 0; i < 1500; i++) {
        NodeId argument = graph_binary(graph, OP_ADD, 0, graph_constant(graph, i));
        add_output(graph, i % 2 ? graph_binary(graph, OP_FDIM, argument, 1)
                                : graph_unary(graph, OP_LOGB, argument));
    }
    check_graph(trial, graph, ROWS);
}

Test(machine, many_calls) {
    for_each_trial(check_many_calls, 1);
}

/* Each link of a chain is needed again at the end, in reverse: all are alive at once. */
static void check_many_live_values(Trial *trial) {
    enum { LINKS = 30000 };
    Graph *graph = trial_graph(trial, 2);
    for (NodeId id = 1; id < LINKS; id++) {
        graph_binary(graph, OP_ADD, id, 0);
    }
    NodeId sum = LINKS;
    for (NodeId id = LINKS - 1; id > 0; id--) {
        sum = graph_binary(graph, OP_SUBTRACT, id, sum);
    }
    add_output(graph, sum);
    check_graph(trial, graph, ROWS);
}

static void *check_in_thread(void *unused) {
    for_each_trial(check_many_live_values, 1);
    return unused;
}

Test(machine, large_frame_on_a_small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    cr_assert_eq(pthread_create(&thread, &attributes, check_in_thread, NULL), 0);
    pthread_join(thread, NULL);
}

/* ---- The window ---- */

static void check_window(Trial *trial) {
    enum { EXPONENT = 20 };
    static const double INSIDE[] = {0, NAN, 1, 0x1p20, 0x1p-20, 0x1.fffffep19};
    static const double OUTSIDE[] = {INFINITY, 0x1.000002p20, 0x1.ffffp-21, 1e-44, 1e30, 5e-324};
    uint32_t count = 2 + random_below(&trial->random, trial->random % 3 ? 12 : 40);
    bool is_inner = random_below(&trial->random, 2);
    Graph *graph = trial_graph(trial, count);
    uint32_t unwatched = random_below(&trial->random, count);
    IdArray watched = {0};
    for (uint32_t slot = 0; slot < count; slot++) {
        NodeId quotient = graph_binary(graph, OP_DIVIDE, slot, graph_constant(graph, -1));
        add_output(graph, quotient);
        if (slot != unwatched) {
            array_push(graph->arena, &watched, is_inner ? quotient : slot);
        }
    }
    Program program = {trial->type,
                       graph,
                       graph,
                       {.watched = watched.items, .count = watched.count, .exponent = EXPONENT}};
    size_t kinds = COUNT_OF(OUTSIDE) - (trial->type == FEWOP_TYPE_F32);
    size_t rows = count * kinds;
    double *in = arena_array(graph->arena, double, rows *count);
    double *out = arena_array(graph->arena, double, rows *count);
    for (size_t i = 0; i < rows * count; i++) {
        in[i] = i % count == unwatched ? OUTSIDE[i / count % kinds]
                                       : INSIDE[random_below(&trial->random, COUNT_OF(INSIDE))];
        in[i] *= random_below(&trial->random, 2) ? 1 : -1;
    }
    cr_assert_eq(run_scalar(trial, &program, in, out, rows), 0);
    for (size_t row = 0; row < rows; row++) {
        in[row * count + row / kinds] = OUTSIDE[row % kinds] * (row % 3 ? 1 : -1);
    }
    cr_assert_eq(run_scalar(trial, &program, in, out, rows), rows - kinds);
}

Test(machine, window_passes_zero_and_nan_and_stops_the_rest) {
    for_each_trial(check_window, 30);
}

static void check_late_window(Trial *trial) {
    uint32_t count = 5 + random_below(&trial->random, 30);
    Graph *graph = trial_graph(trial, count);
    NodeId *watched = arena_array(graph->arena, NodeId, count);
    NodeId sum = graph_constant(graph, 0);
    for (uint32_t slot = 0; slot < count; slot++) {
        watched[slot] = slot;
        sum = graph_binary(graph, OP_ADD, sum, slot);
    }
    add_output(graph, graph_constant(graph, 7));
    add_output(graph, 0);
    add_output(graph, sum);
    Program program = {trial->type, graph, graph, {watched, count, 20, true}};
    double *in = arena_zeroed(graph->arena, double, count);
    double out[3];
    in[0] = 0x1p30;
    cr_assert(run_scalar(trial, &program, in, out, 1) == 0 && out[2] == 0x1p30);
    in[count - 1] = NAN;
    cr_assert_eq(run_scalar(trial, &program, in, out, 1), 1);
    in[0] = 2;
    cr_assert_eq(run_scalar(trial, &program, in, out, 1), 0);
    cr_assert(out[0] == 7 && out[1] == 2 && isnan(out[2]));
    program.window.shows_in_outputs = false;
    cr_assert_eq(run_scalar(trial, &program, in, out, 1), 0);
    in[count - 1] = 0;
    for (uint32_t i = 0; i < 2 * count; i++) {
        in[i / 2] = i % 2 ? -0x1p-21 : INFINITY;
        cr_assert_eq(run_scalar(trial, &program, in, out, 1), 1);
        in[i / 2] = 0;
    }
}

Test(machine, finite_outputs_can_vouch_for_the_inputs) {
    for_each_trial(check_late_window, 10);
}

static void count_call(const void *in, void *out, const void *count) {
    (void)in, (void)out;
    ++*(int *)count;
}

/* The outputs are the inputs in reverse, so any early store would show. */
static void check_overlap(Trial *trial) {
    for (int count = 1; trial->type == FEWOP_TYPE_F64 && count < 20; count++) {
        Graph *graph = trial_graph(trial, count);
        for (int i = count; i-- > 0;) {
            add_output(graph, i);
        }
        int cold_calls;
        Code code = trial->target->emit_scalar(trial->target, graph->arena,
                                               &(Program){.type = trial->type, .optimized = graph},
                                               &(ScalarRequest){count_call, &cold_calls});
        PlacedCode placed = code_place(code.bytes.items, code.bytes.count);
        for (int shift = -count; shift <= count; shift++) {
            double row[64];
            for (int i = 0; i < 64; i++) {
                row[i] = i - 20;
            }
            cold_calls = 0;
            ((fewop_fn)placed.entry)(row + 20, row + 20 + shift);
            cr_assert(!cold_calls || (count > 8 && abs(shift) < count));
            for (int i = 0; i < count; i++) {
                cr_assert_eq(row[20 + shift + i], cold_calls ? shift + i : count - 1 - i);
            }
        }
        code_release(placed);
    }
}

Test(machine, outputs_may_overlap_inputs) {
    for_each_trial(check_overlap, 1);
}

/* ---- Host functions ---- */

static int host_calls;

static double subtract_on_host(const HostBinding *binding, const double *arguments) {
    (void)binding;
    host_calls++;
    return arguments[0] - arguments[1];
}

static void check_skipped_side(Trial *trial) {
    Graph *graph = trial_graph(trial, 2);
    array_push(graph->arena, &graph->signature->functions,
               (HostFunction){.name = "f", .arity = 2, .pure = true, .invoke = subtract_on_host});
    NodeId first = graph_binary(graph, OP_ARGUMENT, graph_unary(graph, OP_FUNCTION, 0), 0);
    NodeId call = graph_unary(graph, OP_CALL, graph_binary(graph, OP_ARGUMENT, first, 1));
    add_output(graph, graph_ternary(graph, OP_SELECT, graph_binary(graph, OP_LESS, 0, 1), 1, call));
    double in[2 * ROWS];
    double out[ROWS];
    for (int row = 0; row < ROWS; row++) {
        in[2 * row] = row;
        in[2 * row + 1] = ROWS - 3;
    }
    for (int is_packed = 0; is_packed < 2; is_packed++) {
        host_calls = 0;
        if (is_packed) {
            run_packed(trial, graph, &(PackedRequest){0}, in, out, ROWS);
        } else {
            run_scalar(trial, &(Program){.type = trial->type, .optimized = graph}, in, out, ROWS);
        }
        cr_assert(is_packed ? host_calls <= 16 : host_calls == 3);
        for (int row = 0; row < ROWS; row++) {
            cr_assert_eq(out[row], row < ROWS - 3 ? ROWS - 3 : row - (ROWS - 3));
        }
    }
}

Test(machine, a_costly_side_runs_only_where_it_is_needed) {
    for_each_trial(check_skipped_side, 1);
}
