#include "harness.h"

#include "api/pipeline.h"
#include "ir/cost.h"
#include "parse/parse.h"
#include "tests/support/files.h"
#include "tests/support/random_formula.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static Outcome run_corpus(const char *name, Trial trial) {
    char *text = read_corpus(name);
    trial.text = text;
    Outcome outcome = run_trial(trial);
    free(text);
    return outcome;
}

static size_t corpus_operations(const char *name, Settings settings) {
    return run_corpus(name, (Trial){.settings = settings}).cost.operations;
}

static void check_simplified(Job *job, void *context) {
    const Table *table = context;
    Settings settings = settings_for(FEWOP_GOAL_OPS, 2);
    Graph *written = parse_formula(job, table->cell[1], strlen(table->cell[1]), &(ParseOptions){0});
    fewop_cost cost = cost_measure(pipeline_optimize(written, &settings).program.optimized);
    cr_expect_leq(cost.instructions, strtoul(table->cell[2], NULL, 10), "%s: %zu", table->cell[0],
                  cost.instructions);
}

Test(search, simplifies_small_formulas) {
    for (Table table = table_open("tests/cases/simplify.tsv"); table_next(&table);) {
        cr_assert_eq(job_run(check_simplified, &table, NULL), FEWOP_OK);
    }
}

/* The bounds are a little above what the default effort reaches, and below FORM's best but for the
 * determinant, where both find Laplace's expansion. */
Test(search, finds_few_operations) {
    const struct {
        const char *name;
        size_t most;
    } cases[] = {{"arm6", 150},     {"det6", 315},       {"fem_tet10", 255},
                 {"inverse4", 145}, {"harmonics8", 375}, {"pendulum4", 150},
                 {"disc7", 1570},   {"kinetics", 860},   {"post_newtonian", 660}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t operations = corpus_operations(cases[i].name, settings_for(FEWOP_GOAL_OPS, 2));
        cr_expect_leq(operations, cases[i].most, "%s: %zu", cases[i].name, operations);
    }
}

Test(search, more_effort_finds_more) {
    size_t before = SIZE_MAX;
    for (int effort = 0; effort <= 2; effort++) {
        size_t operations = corpus_operations("harmonics8", settings_for(FEWOP_GOAL_OPS, effort));
        cr_expect_lt(operations, before);
        before = operations;
    }
}

Test(search, the_long_search_is_never_worse) {
    const char *text = "f = a*x^2 + 2*a*x*y + b*y^2 + b*x*z + 3*c*y*z + c*x^2*z + a*b*z;"
                       "g = 2*a*x + 2*a*y + b*z + 2*c*x*z";
    Trial trial = {.text = text, .settings = settings_for(FEWOP_GOAL_OPS, 3)};
    cr_expect_leq(run_trial(trial).cost.operations, operations_of(text));
}

Test(search, cancels_only_under_fast) {
    Settings settings = settings_for(FEWOP_GOAL_OPS, 2);
    size_t safe = corpus_operations("harmonics8", settings);
    settings.math = FEWOP_MATH_FAST;
    cr_expect_lt(corpus_operations("harmonics8", settings), safe * 4 / 5);
}

Test(search, gives_the_same_graph_every_time) {
    Trial trial = {.settings = settings_for(FEWOP_GOAL_SPEED, 2)};
    cr_expect_eq(run_corpus("pendulum4", trial).digest, run_corpus("pendulum4", trial).digest);
}

static void check_horner(Job *job, void *context) {
    const char *text = "1 + x + x^2/2 + x^3/6 + x^4/24 + x^5/120";
    Graph *written = parse_formula(job, text, strlen(text), &(ParseOptions){0});
    cr_expect_eq(cost_measure(pipeline_optimize(written, context).program.optimized).instructions,
                 5);
}

Test(search, fuses_each_step_of_a_series) {
    Settings settings[] = {settings_for(FEWOP_GOAL_OPS, 2), settings_for(FEWOP_GOAL_SPEED, 2)};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        cr_assert_eq(job_run(check_horner, &settings[i], NULL), FEWOP_OK);
    }
}

Test(search, shortens_the_path_for_latency) {
    const char *text = "2 + 3*x + 5*x^2 + 7*x^3 + 11*x^4 + 13*x^5 + 17*x^6 + 19*x^7 + 23*x^8 + "
                       "29*x^9 + 31*x^10 + 37*x^11 + 41*x^12 + 43*x^13 + 47*x^14 + 53*x^15";
    Outcome horner = run_trial((Trial){.text = text, .settings = settings_for(FEWOP_GOAL_OPS, 2)});
    Outcome estrin =
        run_trial((Trial){.text = text, .settings = settings_for(FEWOP_GOAL_LATENCY, 2)});
    cr_expect_leq(horner.cost.operations, 30);
    cr_expect_leq(estrin.cost.critical_path, 22);
    cr_expect_leq(estrin.cost.operations, 36);
}

Test(search, sets_parameters_apart) {
    Trial trial = {.text = "p*q*x + p^2*x + 3*r*x + p*x*y + q*r*x*y + p*q*r + sin(p)*x",
                   .parameters = "pqr"};
    for (int effort = 0; effort <= 2; effort++) {
        trial.settings = settings_for(FEWOP_GOAL_SPEED, effort);
        cr_expect_eq(run_trial(trial).varying_operations, 4); /* x*(A + B*y) + C */
    }
    Trial pendulum = {.settings = settings_for(FEWOP_GOAL_OPS, 2)};
    size_t all = run_corpus("pendulum4", pendulum).varying_operations;
    pendulum.parameters = "mlg";
    cr_expect_lt(run_corpus("pendulum4", pendulum).varying_operations, all);
}

typedef struct Listener {
    unsigned reports;
    unsigned patience;
    size_t best_operations;
} Listener;

static bool listen(const fewop_progress *progress, void *data) {
    Listener *listener = data;
    cr_assert(progress->method && progress->fraction >= 0 && progress->fraction <= 1);
    listener->best_operations = progress->best_operations;
    return ++listener->reports < listener->patience;
}

Test(search, stops_when_asked_with_the_best_so_far) {
    for (unsigned patience = 1; patience <= 27; patience *= 3) {
        Listener listener = {.patience = patience};
        Outcome outcome = run_corpus("disc7", (Trial){.settings = settings_for(FEWOP_GOAL_OPS, 3),
                                                      .progress = listen,
                                                      .progress_data = &listener});
        cr_expect_eq(listener.reports, patience);
        cr_expect_lt(outcome.cost.operations, 6000);
        cr_expect(!listener.best_operations || outcome.cost.operations <= listener.best_operations);
    }
}

/* ---- Random formulas ---- */

static Settings random_settings(uint64_t *random) {
    return (Settings){random_below(random, 3) ? FEWOP_MATH_SAFE : FEWOP_MATH_FAST,
                      (fewop_goal)random_below(random, 3),
                      random_below(random, 4) ? FEWOP_TYPE_F64 : FEWOP_TYPE_F32,
                      (int)random_below(random, 3), random_below(random, 4) > 0};
}

Test(search, keeps_the_value_of_random_formulas) {
    for (uint64_t seed = 0; seed < 120; seed++) {
        uint64_t random = seed;
        char *text = random_formula(seed, (FormulaKind)(seed % 4), 10 + 2 * seed);
        run_trial((Trial){.text = text, .settings = random_settings(&random)});
        free(text);
    }
}

/* Expanded sums over few variables, so that much can be shared. */
static void write_polynomials(FILE *file, uint64_t *random, const char *const *numbers,
                              uint32_t number_count) {
    const char *const atoms[] = {"x", "y", "p", "q", "sin(x*y + p)", "(x + 2*q)", "(1/y)"};
    for (uint32_t output = 1 + random_below(random, 4); output > 0; output--) {
        fprintf(file, "f%u = 0", output);
        for (uint32_t term = 2 + random_below(random, 25); term > 0; term--) {
            fprintf(file, " %c %s", "+-"[random_below(random, 2)],
                    numbers[random_below(random, number_count)]);
            for (uint32_t factor = 1 + random_below(random, 4); factor > 0; factor--) {
                fprintf(file, "*%s", atoms[random_below(random, COUNT_OF(atoms))]);
            }
        }
        fprintf(file, ";\n");
    }
}

static void run_polynomials(uint64_t seed, const char *const *numbers, uint32_t number_count,
                            Trial trial) {
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    write_polynomials(file, &seed, numbers, number_count);
    fclose(file);
    trial.text = text;
    run_trial(trial);
    free(text);
}

Test(search, keeps_the_value_of_random_polynomials) {
    const char *const numbers[] = {"1", "1",   "1",   "2",   "3",
                                   "6", "0.5", "0.1", "7/3", "1234567891/7654321"};
    for (uint64_t seed = 0; seed < 150; seed++) {
        uint64_t random = seed;
        Trial trial = {.settings = random_settings(&random), .parameters = seed % 3 ? NULL : "pq"};
        run_polynomials(seed, numbers, COUNT_OF(numbers), trial);
    }
}

static void expect_floats(const Graph *normal, const Graph *factored) {
    (void)normal;
    for (uint32_t i = 0; i < factored->terms.count; i++) {
        cr_assert(
            number_is_normal(factored->job, factored->terms.items[i].coefficient, FEWOP_TYPE_F32));
    }
}

Test(search, makes_no_coefficient_out_of_range) {
    const char *const numbers[] = {"1", "3e30", "6e30", "7e-30", "1e-12", "1e12"};
    Trial trial = {.settings = settings_for(FEWOP_GOAL_OPS, 2), .inspect = expect_floats};
    trial.settings.type = FEWOP_TYPE_F32;
    for (uint64_t seed = 0; seed < 30; seed++) {
        run_polynomials(seed, numbers, COUNT_OF(numbers), trial);
    }
}
