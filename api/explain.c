/* fewop_explain: the cost after each stage, what the stage did, and a small formula's text. */
#include "api/explain_figure.h"
#include "api/pipeline.h"
#include "codegen/interp/interp.h"
#include "codegen/target.h"
#include "codegen/text/print.h"
#include "factorize/balance.h"
#include "ir/cost.h"
#include "ir/exact.h"
#include "runtime/host.h"

enum { MOST_SHOWN_OPERATIONS = 60, MOST_SHOWN_OUTPUTS = 20 };

typedef enum StageId { SHARE, NORMALIZE, FACTORIZE, FUSE, STAGE_COUNT } StageId;

static const char *const STAGE_NAMES[STAGE_COUNT] = {"share", "normalize", "factorize", "fma"};

typedef struct Request {
    fewop_formula formula;
    fewop_text *result;
} Request;

typedef struct Stage {
    const Graph *machine; /* the formula if the stages ended here */
    fewop_cost cost;
} Stage;

typedef struct Explanation {
    const Graph *written;
    Settings settings;
    fewop_cost written_cost;
    Optimization optimization;
    Stage stages[STAGE_COUNT];
    Buffer text;
} Explanation;

/* Of a graph's live nodes. */
typedef struct Census {
    size_t of[OPERATOR_COUNT];
    size_t terms;
    size_t calls;
    size_t shared;
} Census;

static Census take_census(const Graph *graph) {
    Arena *scratch = arena_new(graph->job);
    const uint32_t *uses = graph_count_uses(graph, scratch);
    Census census = {0};
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        if (uses[id]) {
            census.of[node.op]++;
            census.terms += node.op == OP_SUM ? node_arity(node) : 0;
            census.calls +=
                operator_has(node.op, TRAIT_LIBRARY) || node.op == OP_CALL || node.op == OP_EFFECT;
            census.shared += uses[id] > 1 && node_arity(node) > 0;
        }
    }
    arena_free(scratch);
    return census;
}

static void find_stages(Explanation *explanation) {
    const Optimization *optimization = &explanation->optimization;
    Stage *stages = explanation->stages;
    stages[SHARE].machine = optimization->as_written;
    stages[NORMALIZE].machine = optimization->normalized
                                    ? balance(optimization->normalized, &explanation->settings)
                                    : optimization->as_written;
    stages[FACTORIZE].machine = optimization->balanced;
    stages[FUSE].machine = optimization->program.optimized;
    for (StageId id = 0; id < STAGE_COUNT; id++) {
        stages[id].cost = cost_measure(stages[id].machine);
    }
}

static void print_cost(Buffer *text, const char *name, fewop_cost cost) {
    buffer_format(text, "%-11s %11zu %12zu %8zu %9s %7s %8s\n", name, cost.operations,
                  cost.instructions, cost.fmas, figure_rounded(cost.work, 0).text,
                  figure_rounded(cost.critical_path, 0).text,
                  figure_rounded(cost.weighted_depth, 1).text);
}

static void print_costs(Explanation *explanation) {
    Buffer *text = &explanation->text;
    buffer_format(text, "%-11s %11s %12s %8s %9s %7s %8s\n", "stage", "operations", "instructions",
                  "FMAs", "W", "C", "G");
    print_cost(text, "as written", explanation->written_cost);
    for (StageId id = 0; id < STAGE_COUNT; id++) {
        print_cost(text, STAGE_NAMES[id], explanation->stages[id].cost);
    }
    buffer_text(text, "\nIn cycles, W is all the work, C the critical path and G the weighted "
                      "depth.\n");
}

static void print_count(Buffer *text, const char *before, size_t count, const char *noun) {
    buffer_format(text, "%s%zu %s%s", before, count, noun, plural(count));
}

static void describe_sharing(Explanation *explanation) {
    Buffer *text = &explanation->text;
    size_t before = explanation->written_cost.operations;
    size_t after = explanation->stages[SHARE].cost.operations;
    if (after < before) {
        print_count(text, "saved ", before - after, "operation");
        buffer_text(text, " that repeat, or that fold without changing a bit");
    } else {
        buffer_text(text, "found nothing that repeats or folds");
    }
}

static bool describe_skipping(Explanation *explanation, const Graph *result) {
    if (!result) {
        buffer_text(&explanation->text, explanation->settings.math == FEWOP_MATH_STRICT
                                            ? "does not run under --math strict"
                                            : "found nothing cheaper than the written order");
    }
    return !result;
}

static void describe_normalizing(Explanation *explanation) {
    Buffer *text = &explanation->text;
    const Graph *normalized = explanation->optimization.normalized;
    if (describe_skipping(explanation, normalized)) {
        return;
    }
    Census census = take_census(normalized);
    print_count(text, "collected like terms and powers, leaving ", census.terms, "term");
    print_count(text, " in ", census.of[OP_SUM], "sum");
    size_t whole = census.of[OP_ROUNDED] + census.of[OP_UNFUSED];
    if (whole) {
        print_count(text, "; keeps ", whole, "rounded value");
        buffer_text(text, " whole");
    }
}

static void describe_factorizing(Explanation *explanation) {
    Buffer *text = &explanation->text;
    if (describe_skipping(explanation, explanation->optimization.factorized)) {
        return;
    }
    Census census = take_census(explanation->optimization.balanced);
    print_count(text, "regrouped into ", census.of[OP_ADD] + census.of[OP_SUBTRACT], "addition");
    print_count(text, ", ", census.of[OP_MULTIPLY], "multiplication");
    if (census.of[OP_DIVIDE]) {
        print_count(text, ", ", census.of[OP_DIVIDE], "division");
    }
    if (census.calls) {
        print_count(text, ", ", census.calls, "call");
    }
    print_count(text, "; shares ", census.shared, "value");
}

static void describe_fusing(Explanation *explanation) {
    Buffer *text = &explanation->text;
    size_t before = explanation->stages[FACTORIZE].cost.fmas;
    size_t after = explanation->stages[FUSE].cost.fmas;
    if (!explanation->settings.fma) {
        buffer_text(text, "does not run under these options");
    } else if (after <= before) {
        buffer_text(text, "found no product to fuse");
    } else {
        print_count(text, "fused ", after - before, "product");
        buffer_text(text, after - before == 1 ? " with an addition" : " with additions");
    }
}

static bool starts_with(const char *line, const char *word) {
    return strncmp(line, word, strlen(word)) == 0;
}

/* The printed formula, indented, without its comments and its lists of slots. */
static const char *statements_of(const Explanation *explanation, const Graph *machine) {
    Arena *arena = explanation->text.arena;
    fewop_type type = explanation->settings.type;
    Buffer printed = {.arena = arena};
    Buffer statements = {.arena = arena};
    print_program(&printed, &(Program){.type = type, .optimized = graph_round(machine, type)},
                  &(PrintRequest){0});
    bool is_in_list = false;
    for (const char *line = buffer_string(&printed); *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        is_in_list |= starts_with(line, "input ") || starts_with(line, "input;") ||
                      starts_with(line, "output ") || starts_with(line, "output;");
        if (length && !is_in_list && *line != '#') {
            buffer_format(&statements, "    %.*s\n", (int)length, line);
        }
        is_in_list &= !length || line[length - 1] != ';';
        line += length;
    }
    return buffer_string(&statements);
}

static void print_stages(Explanation *explanation) {
    static void (*const DESCRIBE[STAGE_COUNT])(Explanation *) = {
        describe_sharing, describe_normalizing, describe_factorizing, describe_fusing};
    Buffer *text = &explanation->text;
    bool is_small = explanation->stages[SHARE].cost.operations <= MOST_SHOWN_OPERATIONS &&
                    explanation->written->outputs.count <= MOST_SHOWN_OUTPUTS;
    const char *shown = "";
    buffer_byte(text, '\n');
    for (StageId id = 0; id < STAGE_COUNT; id++) {
        buffer_format(text, "%s: ", STAGE_NAMES[id]);
        DESCRIBE[id](explanation);
        buffer_text(text, ".\n");
        const char *statements =
            is_small ? statements_of(explanation, explanation->stages[id].machine) : "";
        if (strcmp(statements, shown) != 0) {
            buffer_text(text, statements);
            shown = statements;
        }
    }
}

static void print_guard(Explanation *explanation) {
    const Program *program = &explanation->optimization.program;
    Buffer *text = &explanation->text;
    if (!program->fallback) {
        return;
    }
    buffer_text(text, "guard: a kernel redoes a row as written if it overflows or underflows");
    int exponent = program->window.exponent;
    if (exponent > 0) {
        print_count(text, ",\n    which cannot happen with ", program->window.count,
                    "watched value");
        buffer_format(text, " between 2^-%d and 2^%d in size", exponent, exponent);
    }
    buffer_text(text, ".\n");
}

static void print_saving(Buffer *text, const char *what, double now, double fast) {
    buffer_format(text, "    %-13s %9s -> %s\n", what, figure_rounded(now, 0).text,
                  figure_rounded(fast, 0).text);
}

static void print_fast_saving(Explanation *explanation, fewop_options options, bool has_fma) {
    Buffer *text = &explanation->text;
    options.math = FEWOP_MATH_FAST;
    Settings settings = options_settings(&options, has_fma);
    Program program = pipeline_optimize(explanation->written, &settings).program;
    fewop_cost now = explanation->stages[FUSE].cost;
    fewop_cost fast = cost_measure(program.optimized);
    if (fast.operations >= now.operations && fast.instructions >= now.instructions &&
        fast.work >= now.work && fast.critical_path >= now.critical_path) {
        buffer_format(text, "\n--math fast would save nothing%s.\n",
                      explanation->optimization.program.fallback ? " but the guard" : "");
        return;
    }
    buffer_text(text, "\n--math fast would save this, at some risk to accuracy:\n");
    print_saving(text, "operations", (double)now.operations, (double)fast.operations);
    print_saving(text, "instructions", (double)now.instructions, (double)fast.instructions);
    print_saving(text, "W", now.work, fast.work);
    print_saving(text, "C", now.critical_path, fast.critical_path);
}

static void explain(Job *job, void *context) {
    const Request *request = context;
    if (!request->result) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the result is NULL");
    }
    fewop_options options = options_resolve(job, request->formula.options);
    const Target *target = target_find(options.isa);
    bool has_fma =
        options.isa == FEWOP_ISA_DEFAULT || (target ? target->has_fma : interp_has_fma());
    Explanation explanation = {.settings = options_settings(&options, has_fma),
                               .text = {.arena = job->arena}};
    explanation.written = formula_read(
        job, request->formula.text, request->formula.length, &options,
        host_functions(job, options.callbacks, options.callback_count), options.callback_count);
    explanation.written_cost = cost_measure_written(explanation.written);
    explanation.optimization = pipeline_optimize(explanation.written, &explanation.settings);
    find_stages(&explanation);
    print_costs(&explanation);
    print_stages(&explanation);
    print_guard(&explanation);
    if (options.math != FEWOP_MATH_FAST) {
        print_fast_saving(&explanation, options, has_fma);
    }
    *request->result = buffer_export(&explanation.text);
}

fewop_status fewop_explain(const char *text, size_t length, const fewop_options *options,
                           fewop_text *result, fewop_error *error) {
    if (result) {
        *result = (fewop_text){0};
    }
    return job_run(explain, &(Request){{text, length, options}, result}, error);
}
