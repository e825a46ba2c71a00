/* Making a kernel, asking about it, and freeing it. */
#include "api/kernel.h"

#include "api/pipeline.h"
#include "ir/cost.h"
#include "ir/window.h"
#include "parse/parse.h"
#include "runtime/host.h"

/* ---- The kernel's own copy of a Program ---- */

static Names keep_names(Job *job, Store *store, const Names *names) {
    uint32_t count = names->list.count;
    size_t size = count * sizeof(char *);
    for (uint32_t i = 0; i < count; i++) {
        size += strlen(names->list.items[i]) + 1;
    }
    const char **list = store_allocate(job, store, size);
    char *text = (char *)(list + count);
    for (uint32_t i = 0; i < count; i++) {
        list[i] = text;
        text = stpcpy(text, names->list.items[i]) + 1;
    }
    return (Names){.list = {list, count, count}};
}

static const char *keep_string(Job *job, Store *store, const char *text) {
    return text ? store_copy(job, store, text, strlen(text) + 1) : NULL;
}

static void keep_function(Job *job, Store *store, HostFunction *function) {
    void *room = store_allocate(job, store, host_binding_size(function->binding));
    function->binding = host_binding_copy(function->binding, room);
    function->name = keep_string(job, store, function->name);
    function->types = keep_string(job, store, function->types);
}

static void keep_signature(Job *job, fewop_kernel *kernel, const Signature *signature) {
    Store *store = &kernel->store;
    Signature *kept = &kernel->signature;
    kept->inputs = keep_names(job, store, &signature->inputs);
    kept->outputs = keep_names(job, store, &signature->outputs);
    if (signature->is_parameter) {
        kept->is_parameter = store_copy(job, store, signature->is_parameter, kernel_inputs(kernel));
    }
    kept->functions.count = signature->functions.count;
    kept->functions.items =
        store_copy(job, store, signature->functions.items, signature->functions.count);
    for (uint32_t i = 0; i < kept->functions.count; i++) {
        keep_function(job, store, &kept->functions.items[i]);
    }
}

/* The live nodes, in one block. *new_ids gets each node's id there, or NO_NODE. */
static const Graph *keep_graph(Job *job, fewop_kernel *kernel, const Graph *graph,
                               const NodeId **new_ids) {
    NodeId *map = graph_count_uses(graph, job->arena);
    uint32_t live = 0;
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        map[id] = map[id] ? live++ : NO_NODE;
    }
    uint32_t output_count = graph->outputs.count;
    Graph *kept = store_allocate(
        job, &kernel->store, sizeof *kept + live * sizeof(Node) + output_count * sizeof(NodeId));
    Node *nodes = (Node *)(kept + 1);
    NodeId *outputs = (NodeId *)(nodes + live);
    NodeId last_effect = graph->last_effect;
    *kept = (Graph){.signature = &kernel->signature,
                    .nodes = {nodes, live, live},
                    .outputs = {outputs, output_count, output_count},
                    .last_effect = last_effect == NO_NODE ? NO_NODE : map[last_effect]};
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        if (map[id] != NO_NODE) {
            nodes[map[id]] = node_mapped(graph_node(graph, id), map);
        }
    }
    for (uint32_t i = 0; i < output_count; i++) {
        outputs[i] = map[graph->outputs.items[i]];
    }
    *new_ids = map;
    return kept;
}

/* A watched value that has become a constant needs no test. */
static Window keep_window(Job *job, fewop_kernel *kernel, Window window, const NodeId *new_ids) {
    window = window_carry(job->arena, window, new_ids);
    NodeId *watched = store_allocate(job, &kernel->store, window.count * sizeof *watched);
    uint32_t count = 0;
    for (uint32_t i = 0; i < window.count; i++) {
        if (graph_op(kernel->program.optimized, window.watched[i]) != OP_CONSTANT) {
            watched[count++] = window.watched[i];
        }
    }
    return (Window){watched, count, window.exponent, window.shows_in_outputs};
}

static void keep_program(Job *job, fewop_kernel *kernel, const Program *program) {
    const NodeId *new_ids;
    keep_signature(job, kernel, program->optimized->signature);
    kernel->program.type = program->type;
    kernel->program.optimized = keep_graph(job, kernel, program->optimized, &new_ids);
    if (program->fallback) {
        kernel->program.window = keep_window(job, kernel, program->window, new_ids);
        kernel->program.fallback = keep_graph(job, kernel, program->fallback, &new_ids);
    }
}

/* ---- Making ---- */

static const Target *find_target(Job *job, fewop_isa isa) {
    static const char *const NAMES[] = {
        [FEWOP_ISA_SSE2] = "sse2", [FEWOP_ISA_AVX2] = "avx2", [FEWOP_ISA_AVX512] = "avx512"};
    const Target *target = target_find(isa);
    if (isa < COUNT_OF(NAMES) && NAMES[isa] && !(target && target->is_available())) {
        job_fail(job, FEWOP_UNSUPPORTED, "this processor cannot run %s code", NAMES[isa]);
    }
    return target;
}

Settings kernel_settings(Job *job, const fewop_options *options) {
    const Target *target = find_target(job, options->isa);
    return options_settings(options, target ? target->has_fma : interp_has_fma());
}

static size_t estimate_row_cost(const Graph *graph) {
    enum { LONGEST_PIPELINED = 7 };
    size_t cost = 0;
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        size_t latency = OPERATOR_FACTS[graph_op(graph, id)].latency;
        cost += latency <= LONGEST_PIPELINED ? latency > 0 : latency;
    }
    return cost;
}

void kernel_create(Job *job, const Program *program, const fewop_options *options,
                   fewop_kernel **kernel) {
    const Target *target = find_target(job, options->isa);
    Settings settings = kernel_settings(job, options);
    Store store = {0};
    fewop_kernel *made = store_allocate(job, &store, sizeof *made);
    *made = (fewop_kernel){.target = target,
                           .settings = settings,
                           .may_fuse = options_settings(options, true).fma,
                           .has_effects = program->optimized->last_effect != NO_NODE,
                           .threads = options->threads,
                           .store = store};
    *kernel = made;
    keep_program(job, made, program);
    made->row_cost = estimate_row_cost(made->program.optimized);
    if (!routine_make(job, made, ROLE_ROW, NULL)->entry) {
        made->target = NULL;
        routine_make(job, made, ROLE_POINTER, NULL);
    }
}

void kernel_measure(fewop_kernel *kernel, fewop_cost before, const Program *program,
                    double started) {
    fewop_cost after = cost_measure(program->optimized);
    kernel->statistics = (fewop_statistics){before, after, pipeline_clock() - started};
}

fewop_status kernel_run(JobBody *body, void *context, fewop_kernel **kernel, fewop_error *error) {
    if (!kernel) {
        return argument_error(error, "there is nowhere to put the kernel");
    }
    *kernel = NULL;
    fewop_status status = job_run(body, context, error);
    if (status != FEWOP_OK) {
        fewop_free(*kernel);
        *kernel = NULL;
    }
    return status;
}

static void fail_with_message(Job *job, void *message) {
    job_fail(job, FEWOP_BAD_ARGUMENT, "%s", (const char *)message);
}

fewop_status argument_error(fewop_error *error, const char *message) {
    return job_run(fail_with_message, (void *)message, error);
}

/* Before the search, so that a misspelled name costs no wait. */
static void require_bindings(Job *job, const Signature *signature, const char *dialect) {
    for (uint32_t i = 0; i < signature->functions.count; i++) {
        const HostFunction *function = &signature->functions.items[i];
        if (function->binding) {
            continue;
        }
        const char *likely = parse_likely_function(job, dialect, function->name);
        if (likely) {
            job_fail_at(job, FEWOP_BAD_INPUT, function->offset,
                        "unknown function '%s': did you mean '%s'?", function->name, likely);
        }
        job_fail_at(job, FEWOP_BAD_INPUT, function->offset,
                    "unknown function '%s': it can be printed, but compiling it needs a callback",
                    function->name);
    }
}

typedef struct Compilation {
    const char *text;
    size_t length;
    const fewop_options *options;
    fewop_kernel **kernel;
} Compilation;

static void compile(Job *job, void *context) {
    const Compilation *call = context;
    double started = pipeline_clock();
    fewop_options options = options_resolve(job, call->options);
    Settings settings = kernel_settings(job, &options);
    const HostFunction *functions = host_functions(job, options.callbacks, options.callback_count);
    const Graph *written =
        formula_read(job, call->text, call->length, &options, functions, options.callback_count);
    require_bindings(job, written->signature, options.from);
    Program program = pipeline_optimize(written, &settings).program;
    kernel_create(job, &program, &options, call->kernel);
    (*call->kernel)->statistics = pipeline_statistics(written, &program, started);
}

fewop_status fewop_compile(const char *text, size_t length, const fewop_options *options,
                           fewop_kernel **kernel, fewop_error *error) {
    return kernel_run(compile, &(Compilation){text, length, options, kernel}, kernel, error);
}

void fewop_free(fewop_kernel *kernel) {
    if (!kernel) {
        return;
    }
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        for (Routine *routine = kernel->routines[role], *next; routine; routine = next) {
            next = routine->next;
            routine_free(routine);
        }
    }
    store_free(kernel->store);
}

/* ---- Asking ---- */

size_t fewop_input_count(const fewop_kernel *kernel) {
    return kernel ? kernel_inputs(kernel) : 0;
}

const char *fewop_input_name(const fewop_kernel *kernel, size_t index) {
    return index < fewop_input_count(kernel) ? kernel->signature.inputs.list.items[index] : NULL;
}

size_t fewop_output_count(const fewop_kernel *kernel) {
    return kernel ? kernel_outputs(kernel) : 0;
}

const char *fewop_output_name(const fewop_kernel *kernel, size_t index) {
    return index < fewop_output_count(kernel) ? kernel->signature.outputs.list.items[index] : NULL;
}

fewop_type fewop_kernel_type(const fewop_kernel *kernel) {
    return kernel ? kernel->program.type : FEWOP_TYPE_F64;
}

fewop_isa fewop_kernel_isa(const fewop_kernel *kernel) {
    if (!kernel) {
        return FEWOP_ISA_DEFAULT;
    }
    return kernel->target ? kernel->target->isa : FEWOP_ISA_INTERP;
}

fewop_statistics fewop_kernel_statistics(const fewop_kernel *kernel) {
    return kernel ? kernel->statistics : (fewop_statistics){0};
}

/* ---- Function pointers ---- */

static fewop_any_fn row_function(const fewop_kernel *kernel, fewop_type type) {
    if (!kernel || kernel->program.type != type) {
        return NULL;
    }
    return routine_find(kernel, kernel->target ? ROLE_ROW : ROLE_POINTER, NULL)->entry;
}

fewop_fn fewop_function(const fewop_kernel *kernel) {
    return (fewop_fn)row_function(kernel, FEWOP_TYPE_F64);
}

fewop_fn_f32 fewop_function_f32(const fewop_kernel *kernel) {
    return (fewop_fn_f32)row_function(kernel, FEWOP_TYPE_F32);
}

fewop_status fewop_positional_function(const fewop_kernel *kernel, fewop_any_fn *function,
                                       fewop_error *error) {
    if (function) {
        *function = NULL;
    }
    if (!kernel || !function) {
        return argument_error(error, "the kernel, or the place for the function, is NULL");
    }
    if (kernel_outputs(kernel) != 1 || kernel_inputs(kernel) > MOST_POSITIONAL_INPUTS) {
        return argument_error(error,
                              "a positional function needs one output and at most 127 inputs");
    }
    fewop_error outcome = {0};
    const Routine *routine = routine_get(kernel, ROLE_POSITIONAL, NULL, &outcome);
    *function = routine ? routine->entry : NULL;
    if (error) {
        *error = outcome;
    }
    return outcome.status;
}
