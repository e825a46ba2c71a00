/* Each stage keeps the value, modulo a prime, and under `safe` adds no cancellation. */
#include "api/pipeline.h"
#include "factorize/balance.h"
#include "factorize/factorize.h"
#include "fma/fma.h"
#include "ir/cost.h"
#include "ir/exact.h"
#include "ir/verify.h"
#include "normalize/normalize.h"
#include "tests/support/files.h"
#include "tests/support/random_formula.h"

#include <criterion/criterion.h>
#include <stdlib.h>

typedef struct Trial {
    const char *text;
    Settings settings;
    bool may_cancel; /* a resultant's minors do */
} Trial;

static void expect_same_value(const Trial *trial, const Graph *before, const Graph *after,
                              bool absolute, const char *stage) {
    Arena *arena = before->job->arena;
    const Residue *expected = graph_fingerprints(before, arena, 1, absolute);
    const Residue *found = graph_fingerprints(after, arena, 1, absolute);
    for (uint32_t i = 0; i < before->outputs.count; i++) {
        cr_assert_eq(found[after->outputs.items[i]], expected[before->outputs.items[i]],
                     "%s changes output %u of\n%.2000s", stage, i, trial->text);
    }
}

static const Graph *read_trial(Job *job, const Trial *trial) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    const Graph *written = formula_read(job, trial->text, strlen(trial->text), &options, NULL, 0);
    graph_verify(written, FORM_WRITTEN);
    return written;
}

static void check_stages(Job *job, void *context) {
    const Trial *trial = context;
    const Settings *settings = &trial->settings;
    const Graph *written = read_trial(job, trial);

    const Graph *normal = normalize(written, settings, NULL).normal;
    graph_verify(normal, FORM_NORMAL);
    expect_same_value(trial, written, normal, false, "normalize");

    const Graph *factored = factorize(normal, settings);
    graph_verify(factored, FORM_FACTORED);
    expect_same_value(trial, normal, factored, false, "factorize");

    const Graph *balanced = balance(factored, settings);
    graph_verify(balanced, FORM_MACHINE);
    expect_same_value(trial, factored, balanced, false, "balance");

    const Graph *fused = fma_extract(balanced, settings, NULL);
    graph_verify(fused, FORM_MACHINE);
    expect_same_value(trial, balanced, fused, false, "fma");
    expect_same_value(trial, fused, fma_split(fused, NULL), false, "splitting fma");
    cr_assert_leq(cost_measure(fused).operations, cost_measure(balanced).operations);
    NodeId *map = arena_array(job->arena, NodeId, fused->nodes.count);
    const Graph *rounded = graph_round(fused, settings->type);
    expect_same_value(trial, rounded, signs_absorb(rounded, map), false, "absorbing signs");
    if (!trial->may_cancel) {
        expect_same_value(trial, normal, fused, true, "cancellation in the later stages");
    }
}

static void run(JobBody *check, Trial trial) {
    fewop_error error;
    cr_assert_eq(job_run(check, &trial, &error), FEWOP_OK, "%s\n%.2000s", error.message,
                 trial.text);
}

static Settings settings_of_seed(unsigned seed, fewop_math math) {
    int effort = seed % 7 == 0 ? 2 : (int)(seed % 2);
    return (Settings){math, (fewop_goal)(seed % 3), FEWOP_TYPE_F64, effort, seed % 5 != 0};
}

static void check_random_formulas(JobBody *check, fewop_math math, FormulaKind kind) {
    for (unsigned seed = 0; seed < 400; seed++) {
        char *text = random_formula(seed, kind, 4 + seed % 60);
        run(check, (Trial){text, settings_of_seed(seed, math), math == FEWOP_MATH_FAST});
        free(text);
    }
}

Test(stages, keep_the_value_of_polynomials) {
    check_random_formulas(check_stages, FEWOP_MATH_SAFE, FORMULA_POLYNOMIAL);
}

Test(stages, keep_the_value_of_rational_functions) {
    check_random_formulas(check_stages, FEWOP_MATH_SAFE, FORMULA_RATIONAL);
}

Test(stages, keep_the_value_under_fast) {
    check_random_formulas(check_stages, FEWOP_MATH_FAST, FORMULA_RATIONAL);
}

Test(stages, keep_the_value_of_the_corpus) {
    for (size_t i = 0; i < CORPUS_SIZE - 2; i++) {
        char *text = read_corpus(CORPUS[i]);
        run(check_stages,
            (Trial){text, {.effort = 1, .fma = true}, strncmp(CORPUS[i], "res", 3) == 0});
        free(text);
    }
}

static void check_costs(Job *job, void *context) {
    const Trial *trial = context;
    const Graph *written = read_trial(job, trial);
    Settings safe = trial->settings;
    Settings fast = trial->settings;
    safe.goal = fast.goal = FEWOP_GOAL_OPS;
    fast.math = FEWOP_MATH_FAST;
    Optimization result = pipeline_optimize(written, &safe);
    graph_verify(result.program.optimized, FORM_MACHINE);
    size_t operations = cost_measure(result.program.optimized).operations;
    cr_assert_leq(operations, cost_measure(result.as_written).operations, "%s", trial->text);
    const Graph *freed = pipeline_optimize(written, &fast).program.optimized;
    cr_assert_leq(cost_measure(freed).operations, operations, "%s", trial->text);
}

Test(stages, never_raise_the_cost) {
    check_random_formulas(check_costs, FEWOP_MATH_SAFE, FORMULA_LIBRARY);
}
