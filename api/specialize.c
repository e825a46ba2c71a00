/* A kernel and values for some of its inputs in; out, a kernel of the other inputs, in which all
 * work on those values alone is done. It takes no search, only linear time. */
#include "api/kernel.h"
#include "api/pipeline.h"
#include "ir/exact.h"
#include "ir/window.h"
#include "runtime/flags.h"

#include <math.h>

typedef struct Specializing {
    const fewop_kernel *general;
    const fewop_constant *values;
    size_t count;
    fewop_kernel **kernel;

    Signature *signature;
    const double **fixed; /* per input of the general kernel, its value or NULL */
    uint32_t *slots;      /* ... and its slot in the new one */
} Specializing;

static void find_fixed_inputs(Job *job, Specializing *call) {
    Names inputs = {0};
    for (uint32_t i = 0; i < kernel_inputs(call->general); i++) {
        const char *name = fewop_input_name(call->general, i);
        names_add(job->arena, &inputs, name, strlen(name));
    }
    call->fixed = arena_zeroed(job->arena, const double *, inputs.list.count);
    for (size_t i = 0; i < call->count; i++) {
        const char *name = call->values[i].name ? call->values[i].name : "";
        uint32_t slot = names_find(&inputs, name, strlen(name));
        if (slot == NO_ID || call->fixed[slot]) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "'%s' %s", name,
                     slot == NO_ID ? "is not an input of the kernel" : "is given two values");
        }
        call->fixed[slot] = &call->values[i].value;
    }
}

static void make_signature(Job *job, Specializing *call) {
    const Signature *general = &call->general->signature;
    uint32_t count = general->inputs.list.count;
    bool *is_parameter = arena_array(job->arena, bool, count);
    Signature *signature = call->signature = arena_copy(job->arena, general, 1);
    signature->inputs = (Names){0};
    signature->is_parameter = NULL;
    call->slots = arena_ids(job->arena, count);
    for (uint32_t i = 0; i < count; i++) {
        if (call->fixed[i]) {
            continue;
        }
        uint32_t slot = call->slots[i] = signature->inputs.list.count;
        array_push(job->arena, &signature->inputs.list, general->inputs.list.items[i]);
        is_parameter[slot] = signature_is_parameter(general, i);
        if (is_parameter[slot]) {
            signature->is_parameter = is_parameter;
        }
    }
}

static NodeId substitute_node(const Specializing *call, Graph *graph, Node node) {
    fewop_type type = call->general->program.type;
    if (node.op == OP_INPUT) {
        const double *value = call->fixed[node.operand[0]];
        return value ? graph_constant(graph, round_to_type(*value, type))
                     : graph_input(graph, call->slots[node.operand[0]]);
    }
    if (operator_has(node.op, TRAIT_MARKER) && graph_op(graph, node.operand[0]) == OP_CONSTANT) {
        return node.operand[0];
    }
    return exact_add(graph, type, node);
}

static Graph *substitute(Job *job, const Specializing *call, const Graph *general, NodeId *map) {
    Graph *graph = graph_new(job, call->signature);
    for (NodeId id = 0; id < general->nodes.count; id++) {
        map[id] = substitute_node(call, graph, node_mapped(graph_node(general, id), map));
    }
    graph_copy_roots(graph, general, map);
    return graph;
}

/* A watched value may have become a negation, which its users then absorb. */
static void watch_sizes(const Graph *graph, const Window *general, NodeId *map) {
    for (uint32_t i = 0; i < general->count; i++) {
        NodeId *watched = &map[general->watched[i]];
        if (graph_op(graph, *watched) == OP_NEGATE) {
            *watched = graph_node(graph, *watched).operand[0];
        }
    }
}

/* Watched values that have become constants are tested here, once. */
static bool are_constants_inside(const Graph *graph, const Window *window) {
    bool inside = window->exponent > 0;
    for (uint32_t i = 0; i < window->count; i++) {
        Node node = graph_node(graph, window->watched[i]);
        double size = node.op == OP_CONSTANT ? fabs(node_constant(node)) : 0;
        inside &= !(size > ldexp(1, window->exponent)) &&
                  !(size > 0 && size < ldexp(1, -window->exponent));
    }
    return inside;
}

static Program specialize_program(Job *job, const Specializing *call) {
    const Program *general = &call->general->program;
    NodeId *map = arena_ids(job->arena, general->optimized->nodes.count);
    unsigned callers_flags = range_flags_take();
    Program program = {.type = general->type,
                       .optimized = substitute(job, call, general->optimized, map)};
    bool has_left_range = range_flags_take();
    range_flags_restore(callers_flags);
    if (!general->fallback) {
        return program;
    }
    watch_sizes(program.optimized, &general->window, map);
    program.window = window_carry(job->arena, general->window, map);
    program.fallback = substitute(job, call, general->fallback,
                                  arena_ids(job->arena, general->fallback->nodes.count));
    if (!are_constants_inside(program.optimized, &program.window)) {
        program.window.exponent = 0;
        program.window.shows_in_outputs = false;
    }
    if (has_left_range && program.window.exponent == 0) {
        return (Program){.type = general->type, .optimized = program.fallback};
    }
    return program;
}

static void specialize(Job *job, void *context) {
    Specializing *call = context;
    const fewop_kernel *general = call->general;
    double started = pipeline_clock();
    if (!general || (call->count && !call->values)) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the kernel, or the list of values, is NULL");
    }
    find_fixed_inputs(job, call);
    make_signature(job, call);
    Program program = specialize_program(job, call);
    fewop_options options = {.effort = general->settings.effort,
                             .math = general->settings.math,
                             .goal = general->settings.goal,
                             .type = general->settings.type,
                             .isa = fewop_kernel_isa(general),
                             .no_fma = !general->may_fuse,
                             .threads = general->threads};
    kernel_create(job, &program, &options, call->kernel);
    kernel_measure(*call->kernel, general->statistics.before, &program, started);
}

fewop_status fewop_specialize(const fewop_kernel *general, const fewop_constant *values,
                              size_t count, fewop_kernel **kernel, fewop_error *error) {
    Specializing call = {.general = general, .values = values, .count = count, .kernel = kernel};
    return kernel_run(specialize, &call, kernel, error);
}
