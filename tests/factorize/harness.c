#include "harness.h"

#include "factorize/balance.h"
#include "factorize/factorize.h"
#include "ir/cost.h"
#include "ir/verify.h"
#include "normalize/normalize.h"
#include "parse/parse.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct Run {
    Trial trial;
    Outcome outcome;
} Run;

Settings settings_for(fewop_goal goal, int effort) {
    return (Settings){FEWOP_MATH_SAFE, goal, FEWOP_TYPE_F64, effort, true};
}

static void mark_parameters(Job *job, Signature *signature, const char *letters) {
    bool *is_parameter = arena_array(job->arena, bool, signature->inputs.list.count);
    for (uint32_t i = 0; i < signature->inputs.list.count; i++) {
        is_parameter[i] = strchr(letters, signature->inputs.list.items[i][0]);
    }
    signature->is_parameter = is_parameter;
}

static void expect_same(const Graph *a, const Graph *b, bool absolute, const char *text) {
    const Residue *left = graph_fingerprints(a, a->job->arena, 7, absolute);
    const Residue *right = graph_fingerprints(b, a->job->arena, 7, absolute);
    for (uint32_t i = 0; i < a->outputs.count; i++) {
        if (left[a->outputs.items[i]] != right[b->outputs.items[i]]) {
            cr_assert_fail("output %u %s: %.2000s", i, absolute ? "cancels" : "differs", text);
        }
    }
}

/* A value and the sum of its terms' sizes. */
typedef struct Sample {
    long double value, size;
} Sample;

/* Each atom gets a value near one, drawn from its fingerprint. */
static Sample *sample_nodes(const Graph *graph) {
    const Residue *fingerprints = graph_fingerprints(graph, graph->job->arena, 7, false);
    Sample *samples = arena_array(graph->job->arena, Sample, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        uint64_t seed = fingerprints[id];
        double value = node.op == OP_NUMBER    ? graph_literal_value(graph, id, FEWOP_TYPE_F64)
                       : node.op == OP_SUM     ? 0
                       : node.op == OP_PRODUCT ? 1
                                               : 0.9 + random_fraction(&seed) / 5;
        Sample sample = {value, fabs(value)};
        for (uint32_t i = 0; node.op == OP_SUM && i < node_arity(node); i++) {
            Term term = node_terms(graph, node)[i];
            double coefficient = number_round(graph->job, term.coefficient, FEWOP_TYPE_F64);
            sample.value += coefficient * samples[term.node].value;
            sample.size += fabs(coefficient) * samples[term.node].size;
        }
        for (uint32_t i = 0; node.op == OP_PRODUCT && i < node_arity(node); i++) {
            Factor factor = node_factors(graph, node)[i];
            sample.value *= powl(samples[factor.node].value, factor.exponent);
            sample.size *= powl(samples[factor.node].size, factor.exponent);
        }
        samples[id] = sample;
    }
    return samples;
}

/* The search works modulo the fingerprints' own prime, so they could miss a wrong constant. */
static void expect_close(const Graph *a, const Graph *b, const char *text) {
    const Sample *left = sample_nodes(a);
    const Sample *right = sample_nodes(b);
    for (uint32_t i = 0; i < a->outputs.count; i++) {
        Sample before = left[a->outputs.items[i]];
        Sample after = right[b->outputs.items[i]];
        if (fabsl(before.value - after.value) > 1e-13 * after.size) {
            cr_assert_fail("output %u is off: %.2000s", i, text);
        }
    }
}

static Outcome outcome_of(const Graph *machine) {
    Outcome outcome = {.cost = cost_measure(machine)};
    const uint32_t *uses = graph_count_uses(machine, machine->arena);
    const bool *invariant = graph_find_invariants(machine, machine->arena);
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        outcome.varying_operations +=
            uses[id] && !invariant[id] && OPERATOR_FACTS[graph_op(machine, id)].latency;
    }
    outcome.digest =
        hash_bytes((const char *)machine->nodes.items, machine->nodes.count * sizeof(Node));
    return outcome;
}

static void run_body(Job *job, void *context) {
    Run *run = context;
    const Trial *trial = &run->trial;
    job->progress = trial->progress;
    job->progress_data = trial->progress_data;
    Graph *written = parse_formula(job, trial->text, strlen(trial->text), &(ParseOptions){0});
    if (trial->parameters) {
        mark_parameters(job, written->signature, trial->parameters);
    }
    const Graph *normal = normalize(written, &trial->settings, factorize_is_product).normal;
    const Graph *factored = factorize(normal, &trial->settings);
    graph_verify(factored, FORM_FACTORED);
    expect_same(normal, factored, false, trial->text);
    expect_close(normal, factored, trial->text);
    if (trial->settings.math != FEWOP_MATH_FAST && !trial->may_cancel) {
        expect_same(normal, factored, true, trial->text);
    }
    if (trial->inspect) {
        trial->inspect(normal, factored);
    }
    run->outcome = outcome_of(balance(factored, &trial->settings));
}

Outcome run_trial(Trial trial) {
    Run run = {.trial = trial};
    fewop_error error;
    cr_assert_eq(job_run(run_body, &run, &error), FEWOP_OK, "%s", error.message);
    return run.outcome;
}

size_t operations_of(const char *text) {
    return run_trial((Trial){.text = text, .settings = settings_for(FEWOP_GOAL_OPS, 2)})
        .cost.operations;
}
