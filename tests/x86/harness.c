#include "tests/x86/harness.h"

#include "runtime/code.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef struct Run {
    void (*body)(Trial *);
    Trial trial;
} Run;

static void run_trial(Job *job, void *context) {
    Run *run = context;
    run->trial.job = job;
    run->body(&run->trial);
}

void for_each_trial(void (*body)(Trial *trial), unsigned seeds) {
    for (fewop_isa isa = FEWOP_ISA_SSE2; isa <= FEWOP_ISA_AVX512; isa++) {
        for (unsigned i = 0; target_find(isa)->is_available() && i < 2 * seeds; i++) {
            Run run = {body, {NULL, target_find(isa), i % 2 ? FEWOP_TYPE_F32 : FEWOP_TYPE_F64, i}};
            fewop_error error;
            cr_assert_eq(job_run(run_trial, &run, &error), FEWOP_OK, "%s", error.message);
        }
    }
}

static void add_name(Arena *arena, Names *names) {
    char name[16];
    names_add(arena, names, name, snprintf(name, sizeof name, "v%u", names->list.count));
}

Graph *trial_graph(const Trial *trial, uint32_t input_count) {
    Graph *graph = graph_new(trial->job, arena_zeroed(trial->job->arena, Signature, 1));
    for (uint32_t slot = 0; slot < input_count; slot++) {
        add_name(graph->arena, &graph->signature->inputs);
        graph_input(graph, slot);
    }
    return graph;
}

void add_output(Graph *graph, NodeId node) {
    add_name(graph->arena, &graph->signature->outputs);
    array_push(graph->arena, &graph->outputs, node);
}

double random_value(Trial *trial) {
    static const double SPECIAL[] = {0,        1,
                                     0.5,      1.5,
                                     2.5,      3,
                                     INFINITY, NAN,
                                     0x1p52,   0x1p52 - .5,
                                     0x1p23,   0x1p23 - 0.5,
                                     DBL_MAX,  FLT_MAX,
                                     5e-324,   0x1.fffffffffffffp-2,
                                     1e-42,    0x1.fffffep-2};
    double value = random_below(&trial->random, 8)
                       ? 3 * random_fraction(&trial->random)
                       : SPECIAL[random_below(&trial->random, COUNT_OF(SPECIAL))];
    return round_to_type(random_below(&trial->random, 2) ? value : -value, trial->type);
}

void run_reference(const Trial *trial, const Graph *graph, const double *in, double *out,
                   size_t rows) {
    double *values = arena_array(trial->job->arena, double, graph->nodes.count);
    for (size_t row = 0; row < rows; row++, in += graph->signature->inputs.list.count) {
        for (NodeId id = 0; id < graph->nodes.count; id++) {
            Node node = graph_node(graph, id);
            double operands[3] = {0};
            for (uint32_t i = 0; i < node_arity(node); i++) {
                operands[i] = values[node.operand[i]];
            }
            if (operator_has(node.op, TRAIT_VALUE)) {
                values[id] =
                    operator_apply(node.op, trial->type, operands[0], operands[1], operands[2]);
            } else if (node.op == OP_CONSTANT) {
                values[id] = round_to_type(node_constant(node), trial->type);
            } else {
                values[id] = node.op == OP_INPUT ? in[node.operand[0]] : operands[0];
            }
        }
        for (uint32_t i = 0; i < graph->outputs.count; i++) {
            *out++ = values[graph->outputs.items[i]];
        }
    }
}

static void put(const Trial *trial, void *reals, size_t index, double value) {
    if (trial->type == FEWOP_TYPE_F32) {
        ((float *)reals)[index] = (float)value;
    } else {
        ((double *)reals)[index] = value;
    }
}

static double get(const Trial *trial, const void *reals, size_t index) {
    return trial->type == FEWOP_TYPE_F32 ? ((const float *)reals)[index]
                                         : ((const double *)reals)[index];
}

typedef struct ColdCalls {
    const void *in;
    void *out;
    size_t count;
} ColdCalls;

static void count_cold_call(const void *in, void *out, const void *context) {
    ColdCalls *calls = (ColdCalls *)context;
    cr_assert(in == calls->in && out == calls->out);
    calls->count++;
}

size_t run_scalar(const Trial *trial, const Program *program, const double *in, double *out,
                  size_t rows) {
    Arena *arena = trial->job->arena;
    uint32_t input_count = program->optimized->signature->inputs.list.count;
    uint32_t output_count = program->optimized->outputs.count;
    double *row_in = arena_array(arena, double, input_count + 1) + 1; /* out of alignment */
    ColdCalls calls = {row_in, arena_zeroed(arena, double, output_count), 0};
    ScalarRequest request = {count_cold_call, &calls};
    Code code = trial->target->emit_scalar(trial->target, arena, program, &request);
    PlacedCode placed = code_place(code.bytes.items, code.bytes.count);
    for (size_t row = 0; row < rows; row++) {
        for (uint32_t i = 0; i < input_count; i++) {
            put(trial, row_in, i, *in++);
        }
        ((void (*)(const void *, void *))placed.entry)(calls.in, calls.out);
        for (uint32_t i = 0; i < output_count; i++) {
            *out++ = get(trial, calls.out, i);
        }
    }
    code_release(placed);
    return calls.count;
}

static char *aligned_room(Arena *arena, size_t size) {
    char *room = arena_array(arena, char, size + 64);
    return room + (-(uintptr_t)room & 63);
}

void run_packed(const Trial *trial, const Graph *graph, const PackedRequest *request,
                const double *in, double *out, size_t rows) {
    Arena *arena = trial->job->arena;
    uint32_t input_count = graph->signature->inputs.list.count;
    uint32_t count = input_count + graph->outputs.count;
    void **columns = arena_array(arena, void *, count);
    for (uint32_t i = 0; i < count; i++) {
        columns[i] = aligned_room(arena, 8 * rows + 8) + (request->streaming ? 0 : 8);
        for (size_t row = 0; i < input_count && row < rows; row++) {
            bool is_unread = row && request->is_invariant && request->is_invariant[i];
            put(trial, columns[i], row, is_unread ? -77 : in[row * input_count + i]);
        }
    }
    Program program = {.type = trial->type, .optimized = graph};
    Code code = trial->target->emit_packed(trial->target, arena, &program, request);
    PlacedCode placed = code_place(code.bytes.items, code.bytes.count);
    void *scratch = aligned_room(arena, code.scratch_size);
    for (size_t row = 0; row < rows; row += 64) {
        ((PackedFunction *)placed.entry)((const void *const *)columns, columns + input_count, row,
                                         row + 64, scratch);
    }
    for (size_t row = 0; row < rows; row++) {
        for (uint32_t i = input_count; i < count; i++) {
            *out++ = get(trial, columns[i], row);
        }
    }
    code_release(placed);
}

bool is_same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}
