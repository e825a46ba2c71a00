/* The bytes of api/saved.h in, a kernel for this processor out, in linear time.
 *
 * The checksum catches damage. Beyond that, everything that a back end relies on is checked, since
 * the bytes may come from anywhere.
 */
#include "api/kernel.h"
#include "api/pipeline.h"
#include "api/saved.h"
#include "fma/fma.h"
#include "ir/window.h"
#include "runtime/host.h"

typedef struct Reader {
    Job *job;
    const char *at;
    const char *end;
    fewop_type type;
    Signature *signature;
    const Operator *operators;
    uint32_t operator_count;
} Reader;

/* ---- Items ---- */

static void require(const Reader *reader, bool holds, const char *fault) {
    if (!holds) {
        job_fail(reader->job, FEWOP_BAD_INPUT, "the saved kernel is damaged: %s", fault);
    }
}

static const char *read_bytes(Reader *reader, size_t length) {
    require(reader, length <= (size_t)(reader->end - reader->at), "it ends too soon");
    reader->at += length;
    return reader->at - length;
}

static uint64_t read_count(Reader *reader) {
    uint64_t count = 0;
    for (int shift = 0;; shift += 7) {
        require(reader, shift < 64, "a number is too long");
        unsigned char byte = *read_bytes(reader, 1);
        count |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            return count;
        }
    }
}

static uint32_t read_below(Reader *reader, size_t bound) {
    uint64_t count = read_count(reader);
    require(reader, count < bound && count < NO_ID, "a number is out of range");
    return (uint32_t)count;
}

static bool read_flag(Reader *reader) {
    return read_below(reader, 2);
}

/* Every item takes a byte, so a length cannot ask for more memory than the bytes justify. */
static uint32_t read_length(Reader *reader) {
    return read_below(reader, reader->end - reader->at);
}

static uint64_t word_at(const char *bytes) {
    uint64_t word = 0;
    for (int i = 0; i < SAVED_WORD; i++) {
        word |= (uint64_t)(unsigned char)bytes[i] << 8 * i;
    }
    return word;
}

static double read_real(Reader *reader) {
    uint64_t bits = word_at(read_bytes(reader, SAVED_WORD));
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static const char *read_string(Reader *reader) {
    uint32_t length = read_length(reader);
    const char *text = read_bytes(reader, length);
    require(reader, length && !memchr(text, 0, length), "a name is malformed");
    return arena_string(reader->job->arena, text, length);
}

/* ---- What comes before the graphs ---- */

static void read_envelope(Reader *reader) {
    const char *start = reader->at;
    size_t magic_length = strlen(SAVED_MAGIC);
    if ((size_t)(reader->end - start) < magic_length ||
        memcmp(read_bytes(reader, magic_length), SAVED_MAGIC, magic_length) != 0) {
        job_fail(reader->job, FEWOP_BAD_INPUT, "these bytes are not a saved kernel");
    }
    uint64_t version = read_count(reader);
    if (version != SAVED_VERSION) {
        job_fail(reader->job, FEWOP_UNSUPPORTED,
                 "the kernel was saved in format %llu, and fewop %s reads format %d",
                 (unsigned long long)version, FEWOP_VERSION, SAVED_VERSION);
    }
    require(reader, reader->end - reader->at >= SAVED_WORD, "it ends too soon");
    reader->end -= SAVED_WORD;
    require(reader, word_at(reader->end) == saved_checksum(start, reader->end - start),
            "its checksum is wrong");
}

/* Returns whether the saved form has been through the fma stage. */
static bool read_settings(Reader *reader, fewop_options *options) {
    enum { EFFORTS = 4 };
    options->type = reader->type = read_below(reader, FEWOP_TYPE_F32 + 1);
    options->math = read_below(reader, FEWOP_MATH_FAST + 1);
    options->goal = read_below(reader, FEWOP_GOAL_OPS + 1);
    options->effort = (int)read_below(reader, EFFORTS);
    options->no_fma = !read_flag(reader);
    return read_flag(reader);
}

static fewop_cost read_cost(Reader *reader) {
    fewop_cost cost;
    cost.operations = read_count(reader);
    cost.instructions = read_count(reader);
    cost.fmas = read_count(reader);
    cost.work = read_real(reader);
    cost.critical_path = read_real(reader);
    cost.weighted_depth = read_real(reader);
    return cost;
}

static void read_name(Reader *reader, Names *names) {
    const char *name = read_string(reader);
    uint32_t expected = names->list.count;
    require(reader, names_add(reader->job->arena, names, name, strlen(name)) == expected,
            "a name occurs twice");
}

static bool has_types(const HostFunction *function, const char *types) {
    bool matches = strlen(types) == function->arity + 1;
    for (uint32_t i = 0; matches && types[i]; i++) {
        matches = types[i] == saved_type_letter(function, i);
    }
    return matches;
}

static HostFunction read_function(Reader *reader, const HostFunction *offered, size_t count) {
    const char *name = read_string(reader);
    bool pure = read_flag(reader);
    const char *types = read_string(reader);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(offered[i].name, name) != 0 || !offered[i].binding) {
            continue;
        }
        if (offered[i].pure != pure || !has_types(&offered[i], types)) {
            job_fail(reader->job, FEWOP_BAD_ARGUMENT,
                     "the callback '%s' had another signature or purity when the kernel was saved",
                     name);
        }
        return offered[i];
    }
    job_fail(reader->job, FEWOP_BAD_ARGUMENT,
             "the saved kernel calls '%s', which is not among the options' callbacks", name);
}

static void read_signature(Reader *reader, const fewop_options *options) {
    Arena *arena = reader->job->arena;
    Signature *signature = reader->signature = arena_zeroed(arena, Signature, 1);
    uint32_t input_count = read_length(reader);
    bool *is_parameter = arena_array(arena, bool, input_count);
    for (uint32_t i = 0; i < input_count; i++) {
        read_name(reader, &signature->inputs);
        is_parameter[i] = read_flag(reader);
        if (is_parameter[i]) {
            signature->is_parameter = is_parameter;
        }
    }
    for (uint32_t count = read_length(reader); count > 0; count--) {
        read_name(reader, &signature->outputs);
    }
    const HostFunction *offered =
        host_functions(reader->job, options->callbacks, options->callback_count);
    for (uint32_t count = read_length(reader); count > 0; count--) {
        array_push(arena, &signature->functions,
                   read_function(reader, offered, options->callback_count));
    }
}

static bool is_in_programs(Operator op) {
    return operator_has(op, TRAIT_VALUE) || op == OP_INPUT || op == OP_CONSTANT ||
           op == OP_ROUNDED || op == OP_UNFUSED || op == OP_FUNCTION || op == OP_ARGUMENT ||
           op == OP_CALL || op == OP_EFFECT;
}

static void read_operators(Reader *reader) {
    reader->operator_count = read_length(reader);
    Operator *operators = arena_array(reader->job->arena, Operator, reader->operator_count);
    for (uint32_t i = 0; i < reader->operator_count; i++) {
        const char *name = read_string(reader);
        Operator op = 0;
        while (op < OPERATOR_COUNT && strcmp(OPERATOR_FACTS[op].name, name) != 0) {
            op++;
        }
        if (op == OPERATOR_COUNT) {
            job_fail(reader->job, FEWOP_UNSUPPORTED,
                     "the saved kernel uses '%s', which fewop %s lacks", name, FEWOP_VERSION);
        }
        require(reader, is_in_programs(op), "an operator is out of place");
        operators[i] = op;
    }
    reader->operators = operators;
}

/* ---- Graphs ---- */

/* What a saved node has become. */
typedef struct Loaded {
    NodeId id;
    const HostFunction *function; /* NULL unless it is a list of arguments, */
    uint32_t argument_count;      /* and then of so many */
} Loaded;

typedef struct LoadedGraph {
    Graph *graph;
    Loaded *nodes;
    uint32_t count;
} LoadedGraph;

static NodeId value_of(const Reader *reader, Loaded loaded) {
    require(reader, !loaded.function, "a list of arguments is used as a value");
    return loaded.id;
}

static Loaded read_leaf(Reader *reader, Graph *graph, Operator op) {
    const Signature *signature = reader->signature;
    if (op == OP_CONSTANT) {
        return (Loaded){.id =
                            graph_constant(graph, round_to_type(read_real(reader), reader->type))};
    }
    if (op == OP_INPUT) {
        return (Loaded){.id = graph_input(graph, read_below(reader, signature->inputs.list.count))};
    }
    uint32_t index = read_below(reader, signature->functions.count);
    return (Loaded){graph_unary(graph, OP_FUNCTION, index), &signature->functions.items[index], 0};
}

static Loaded read_node(Reader *reader, const LoadedGraph *so_far) {
    Operator op = reader->operators[read_below(reader, reader->operator_count)];
    if (OPERATOR_FACTS[op].arity == 0) {
        return read_leaf(reader, so_far->graph, op);
    }
    bool takes_list = op == OP_ARGUMENT || op == OP_CALL || op == OP_EFFECT;
    Node node = {op, {NO_NODE, NO_NODE, NO_NODE}};
    Loaded list = {0};
    for (uint32_t i = 0; i < OPERATOR_FACTS[op].arity; i++) {
        uint32_t distance = read_below(reader, so_far->count + (size_t)1);
        require(reader, distance > 0, "a node is its own operand");
        Loaded operand = so_far->nodes[so_far->count - distance];
        list = takes_list && i == 0 ? operand : list;
        node.operand[i] = takes_list && i == 0 ? operand.id : value_of(reader, operand);
    }
    if (takes_list) {
        require(reader, list.function, "a call has no function");
        bool is_whole = list.argument_count == list.function->arity;
        require(reader,
                op == OP_ARGUMENT ? !is_whole : is_whole && list.function->pure == (op == OP_CALL),
                "a call does not fit its function");
    }
    return (Loaded){graph_add(so_far->graph, node), op == OP_ARGUMENT ? list.function : NULL,
                    list.argument_count + 1};
}

static NodeId read_value(Reader *reader, const LoadedGraph *loaded) {
    return value_of(reader, loaded->nodes[read_below(reader, loaded->count)]);
}

static LoadedGraph read_graph(Reader *reader) {
    Graph *graph = graph_new(reader->job, reader->signature);
    uint32_t count = read_length(reader);
    LoadedGraph loaded = {graph, arena_array(graph->arena, Loaded, count), 0};
    bool has_effects = false;
    for (; loaded.count < count; loaded.count++) {
        loaded.nodes[loaded.count] = read_node(reader, &loaded);
        has_effects |= graph_op(graph, loaded.nodes[loaded.count].id) == OP_EFFECT;
    }
    for (uint32_t i = 0; i < reader->signature->outputs.list.count; i++) {
        array_push(graph->arena, &graph->outputs, read_value(reader, &loaded));
    }
    uint32_t effect = read_below(reader, count + (size_t)1);
    graph->last_effect = effect ? value_of(reader, loaded.nodes[effect - 1]) : NO_NODE;
    require(reader, effect || !has_effects, "an impure call is out of order");
    return loaded;
}

static Program read_program(Reader *reader) {
    enum { EXPONENTS = 1 << 16 };
    read_operators(reader);
    LoadedGraph optimized = read_graph(reader);
    Program program = {.type = reader->type, .optimized = optimized.graph};
    if (read_flag(reader)) {
        program.window.exponent = (int)read_below(reader, EXPONENTS);
        program.window.shows_in_outputs = read_flag(reader);
        program.window.count = read_length(reader);
        NodeId *watched = arena_array(reader->job->arena, NodeId, program.window.count);
        for (uint32_t i = 0; i < program.window.count; i++) {
            watched[i] = read_value(reader, &optimized);
        }
        program.window.watched = watched;
        program.fallback = read_graph(reader).graph;
        require(reader,
                optimized.graph->last_effect == NO_NODE && program.fallback->last_effect == NO_NODE,
                "a formula with impure calls has a guard");
    }
    require(reader, reader->at == reader->end, "bytes are left over");
    return program;
}

/* ---- The whole ---- */

static void fit_to_processor(Job *job, Program *program, const Settings *settings) {
    const Graph *saved = program->optimized;
    NodeId *map = arena_ids(job->arena, saved->nodes.count);
    program->optimized = settings->fma ? fma_extract(saved, settings, map) : fma_split(saved, map);
    program->window = window_carry(job->arena, program->window, map);
}

typedef struct Loading {
    const char *saved;
    size_t length;
    const fewop_options *options;
    fewop_kernel **kernel;
} Loading;

static void load(Job *job, void *context) {
    const Loading *call = context;
    double started = pipeline_clock();
    if (!call->saved) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the saved bytes are NULL");
    }
    fewop_options options = options_resolve(job, call->options);
    Reader reader = {.job = job, .at = call->saved, .end = call->saved + call->length};
    read_envelope(&reader);
    bool is_fused = read_settings(&reader, &options);
    fewop_cost before = read_cost(&reader);
    read_signature(&reader, &options);
    Program program = read_program(&reader);
    Settings settings = kernel_settings(job, &options);
    if (settings.fma != is_fused) {
        fit_to_processor(job, &program, &settings);
    }
    kernel_create(job, &program, &options, call->kernel);
    kernel_measure(*call->kernel, before, &program, started);
}

fewop_status fewop_load(const char *saved, size_t length, const fewop_options *options,
                        fewop_kernel **kernel, fewop_error *error) {
    return kernel_run(load, &(Loading){saved, length, options, kernel}, kernel, error);
}
