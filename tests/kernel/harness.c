#include "tests/kernel/harness.h"

#include "api/pipeline.h"
#include "codegen/target.h"
#include "ir/exact.h"
#include "runtime/real.h"
#include "support/hash.h"

bool next_tier(fewop_options *options) {
    options->isa = options->isa == FEWOP_ISA_DEFAULT ? FEWOP_ISA_SSE2 : options->isa + 1;
    for (; options->isa < FEWOP_ISA_INTERP; options->isa++) {
        const Target *target = target_find(options->isa);
        if (target && target->is_available()) {
            break;
        }
    }
    return options->isa <= FEWOP_ISA_INTERP;
}

bool next_tier_and_type(fewop_options *options) {
    bool is_float_next = options->isa != FEWOP_ISA_DEFAULT && options->type == FEWOP_TYPE_F64;
    options->type = is_float_next ? FEWOP_TYPE_F32 : FEWOP_TYPE_F64;
    return is_float_next || next_tier(options);
}

fewop_kernel *compile(const char *text, const fewop_options *options) {
    fewop_kernel *kernel;
    fewop_error error;
    cr_assert_eq(fewop_compile(text, strlen(text), options, &kernel, &error), FEWOP_OK,
                 "%.300s: %s", text, error.message);
    return kernel;
}

void call(const fewop_kernel *kernel, const double *in, double *out) {
    if (fewop_kernel_type(kernel) == FEWOP_TYPE_F64) {
        fewop_function(kernel)(in, out);
        return;
    }
    size_t inputs = fewop_input_count(kernel);
    size_t outputs = fewop_output_count(kernel);
    float *values = calloc(inputs + outputs + 1, sizeof *values);
    for (size_t i = 0; i < inputs; i++) {
        values[i] = (float)in[i];
    }
    fewop_function_f32(kernel)(values, values + inputs);
    for (size_t i = 0; i < outputs; i++) {
        out[i] = values[inputs + i];
    }
    free(values);
}

void map_table(const fewop_kernel *kernel, size_t rows, const double *in, double *out) {
    fewop_type type = fewop_kernel_type(kernel);
    size_t inputs = fewop_input_count(kernel);
    size_t outputs = fewop_output_count(kernel);
    void **columns = calloc(inputs + outputs + 1, sizeof *columns);
    for (size_t i = 0; i < inputs + outputs; i++) {
        columns[i] = calloc(rows ? rows : 1, real_size(type));
        for (size_t row = 0; i < inputs && row < rows; row++) {
            real_write(columns[i], row, type, in[row * inputs + i]);
        }
    }
    cr_assert_eq(type == FEWOP_TYPE_F64
                     ? fewop_map(kernel, rows, (void *)columns, (void *)(columns + inputs))
                     : fewop_map_f32(kernel, rows, (void *)columns, (void *)(columns + inputs)),
                 FEWOP_OK);
    for (size_t i = 0; i < inputs + outputs; i++) {
        for (size_t row = 0; i >= inputs && row < rows; row++) {
            out[row * outputs + i - inputs] = real_read(columns[i], row, type);
        }
        free(columns[i]);
    }
    free(columns);
}

typedef struct Evaluation {
    const char *text;
    const fewop_options *options;
    const double *in;
    double *out;
} Evaluation;

static double square_and_multiply(double base, int32_t exponent, fewop_type type) {
    double power = 1;
    for (int bit = 7; bit >= 0; bit--) {
        power = round_to_type(power * power, type);
        power = abs(exponent) >> bit & 1 ? round_to_type(power * base, type) : power;
    }
    return exponent < 0 ? round_to_type(1 / power, type) : power;
}

static void evaluate_written_graph(Job *job, void *context) {
    const Evaluation *at = context;
    fewop_type type = at->options->type;
    const Graph *graph = formula_read(job, at->text, strlen(at->text), at->options, NULL, 0);
    double *values = arena_array(job->arena, double, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        double x[3] = {0};
        int32_t exponent;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            x[i] = values[node.operand[i]];
        }
        if (node.op == OP_INPUT) {
            values[id] = round_to_type(at->in[node.operand[0]], type);
        } else if (node_is_literal(node)) {
            values[id] = graph_literal_value(graph, id, type);
        } else if (operator_has(node.op, TRAIT_MARKER)) {
            values[id] = x[0];
        } else if (node.op == OP_POW &&
                   exact_is_small_exponent(graph, node.operand[1], &exponent)) {
            values[id] = square_and_multiply(x[0], exponent, type);
        } else {
            values[id] = operator_apply(node.op, type, x[0], x[1], x[2]);
        }
    }
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        at->out[i] = values[graph->outputs.items[i]];
    }
}

void evaluate_as_written(const char *text, const fewop_options *options, const double *in,
                         double *out) {
    fewop_error error;
    cr_assert_eq(job_run(evaluate_written_graph, &(Evaluation){text, options, in, out}, &error),
                 FEWOP_OK, "%s", error.message);
}

double *random_values(uint64_t seed, size_t count, double low, double high) {
    enum { STEPS = 1 << 24 };
    double *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)(low + (high - low) * random_below(&seed, STEPS) / STEPS);
    }
    return values;
}

bool same_bits(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

void assert_same_bits(const double *got, const double *expected, size_t count,
                      const char *context) {
    for (size_t i = 0; i < count; i++) {
        if (!same_bits(got[i], expected[i])) {
            cr_assert_fail("value %zu is %.17g, not %.17g: %.900s", i, got[i], expected[i],
                           context);
        }
    }
}

void assert_map_matches_calls(const fewop_kernel *kernel, size_t rows, const double *in,
                              const char *context) {
    size_t outputs = fewop_output_count(kernel);
    double *mapped = calloc(2 * rows * outputs + 1, sizeof *mapped);
    double *called = mapped + rows * outputs;
    map_table(kernel, rows, in, mapped);
    for (size_t row = 0; row < rows; row++) {
        call(kernel, in + row * fewop_input_count(kernel), called + row * outputs);
    }
    assert_same_bits(mapped, called, rows * outputs, context);
    free(mapped);
}
