/* The range guard. A row is evaluated as written if it lies outside the window and, on its own,
 * overflows or underflows in the optimized form. Scalar code tests the window first, and
 * api/map_settle.c the flags first, since each is the cheaper test there. */
#include "api/kernel.h"

#include "runtime/flags.h"
#include "runtime/real.h"
#include "runtime/scratch.h"

/* False when memory runs out. */
static bool run_apart(const fewop_kernel *kernel, const void *in, void *out) {
    if (!kernel->program.fallback) {
        kernel_run_row(kernel, in, out);
        return true;
    }
    const Routine *routine = routine_get(kernel, ROLE_ROW_UNGUARDED, NULL, NULL);
    if (!routine) {
        return false;
    }
    unsigned callers_flags = range_flags_take();
    routine_run_row(routine, in, out);
    bool left_range = guard_take_flags(kernel);
    if (left_range) {
        routine = routine_get(kernel, ROLE_ROW_FALLBACK, NULL, NULL);
        if (routine) {
            routine_run_row(routine, in, out);
        }
    }
    if (left_range || callers_flags) {
        range_flags_restore(callers_flags);
    }
    return routine;
}

void guard_run_row(const void *in, void *out, const void *context) {
    const fewop_kernel *kernel = context;
    fewop_type type = kernel->program.type;
    size_t in_size = kernel_inputs(kernel) * real_size(type);
    size_t out_size = kernel_outputs(kernel) * real_size(type);
    bool overlaps =
        (uintptr_t)in < (uintptr_t)out + out_size && (uintptr_t)out < (uintptr_t)in + in_size;
    Scratch scratch;
    char *copy = scratch_open(&scratch, overlaps ? in_size : 0);
    if (!copy || !run_apart(kernel, overlaps ? memcpy(copy, in, in_size) : in, out)) {
        real_fill_with_nan(out, kernel_outputs(kernel), type);
    }
    scratch_close(&scratch);
}

/* Nonzero where a watched value lies outside the window. */
static NodeId add_window_test(Graph *graph, const Program *program, const NodeId *map) {
    const Window *window = &program->window;
    NodeId least = graph_constant(graph, round_to_type(ldexp(1, -window->exponent), program->type));
    NodeId most = graph_constant(graph, round_to_type(ldexp(1, window->exponent), program->type));
    NodeId zero = graph_constant(graph, 0);
    NodeId any = zero;
    for (uint32_t i = 0; i < window->count; i++) {
        NodeId size = graph_unary(graph, OP_ABS, map[window->watched[i]]);
        /* `size` if it is too small, and so not if it is zero. */
        NodeId tiny =
            graph_ternary(graph, OP_SELECT, graph_binary(graph, OP_LESS, size, least), size, zero);
        NodeId outside = graph_binary(graph, OP_OR, graph_binary(graph, OP_LESS, most, size), tiny);
        any = i ? graph_binary(graph, OP_OR, any, outside) : outside;
    }
    return window->exponent > 0 ? any : graph_constant(graph, 1);
}

const Graph *guard_probe(Job *job, const Program *program) {
    const Graph *optimized = program->optimized;
    Signature *signature = arena_copy(job->arena, optimized->signature, 1);
    signature->outputs.list.items =
        arena_copy(job->arena, signature->outputs.list.items, signature->outputs.list.count);
    array_push(job->arena, &signature->outputs.list, "outside");
    Graph *probe = graph_new(job, signature);
    NodeId *map = arena_ids(job->arena, optimized->nodes.count);
    for (NodeId id = 0; id < optimized->nodes.count; id++) {
        map[id] = graph_copy_node(probe, optimized, id, map);
    }
    graph_copy_roots(probe, optimized, map);
    array_push(probe->arena, &probe->outputs, add_window_test(probe, program, map));
    return probe;
}
