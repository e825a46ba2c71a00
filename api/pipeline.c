#include "api/pipeline.h"

#include "factorize/balance.h"
#include "factorize/factorize.h"
#include "fma/fma.h"
#include "ir/cost.h"
#include "ir/exact.h"
#include "ir/window.h"
#include "normalize/normalize.h"

#include <math.h>
#include <time.h>

typedef struct Candidate {
    const Graph *as_written;
    const Graph *normalized;
    const Graph *factorized;
    const Graph *machine;
    Window window;
    double score;
} Candidate;

/* What the guard adds to a call, in the cycles of cost_score. Many inputs are tested a vector at a
 * time. */
static double guard_cycles(const Graph *machine, Window window) {
    const double one_test = 0.375;
    double inputs = 0;
    for (uint32_t i = 0; i < window.count; i++) {
        inputs += graph_op(machine, window.watched[i]) == OP_INPUT;
    }
    double tests = window.count - inputs + fmin(inputs, 6 + inputs / 2);
    return one_test * (window.shows_in_outputs ? fmin(tests, machine->outputs.count) : tests);
}

/* Stages 1 and 2. The written order stays a candidate, so the cost never rises. */
static Candidate search(const Graph *written, const Settings *settings, bool is_guarded) {
    Normalized normalized = normalize(written, settings, factorize_is_product);
    Candidate in_order = {.as_written = normalized.in_order, .machine = normalized.in_order};
    in_order.score = cost_score(in_order.machine, settings);

    Candidate regrouped = {.as_written = normalized.in_order, .normalized = normalized.normal};
    regrouped.factorized = factorize(regrouped.normalized, settings);
    Graph *exact = balance(regrouped.factorized, settings);
    regrouped.machine = graph_round(exact, settings->type);
    graph_free(exact);
    regrouped.score = cost_score(regrouped.machine, settings);

    if (is_guarded && regrouped.score < in_order.score) {
        regrouped.window = window_find(regrouped.machine, settings->type);
        if (regrouped.window.count && written->last_effect != NO_NODE) {
            return in_order; /* redoing a row would repeat its impure calls */
        }
        /* Parameters speak of many rows, for which the guard is all but free. */
        if (settings->goal == FEWOP_GOAL_SPEED && !written->signature->is_parameter) {
            regrouped.score += guard_cycles(regrouped.machine, regrouped.window);
        }
    }
    return regrouped.score < in_order.score ? regrouped : in_order;
}

static Candidate choose(const Graph *written, const Settings *settings) {
    Settings safe = *settings;
    safe.math = FEWOP_MATH_SAFE;
    if (settings->math == FEWOP_MATH_SAFE) {
        return search(written, &safe, true);
    }
    Candidate careful = search(written, &safe, false);
    Candidate free = search(written, settings, false);
    return free.score <= careful.score ? free : careful;
}

Optimization pipeline_optimize(const Graph *written, const Settings *settings) {
    if (settings->math == FEWOP_MATH_STRICT) {
        const Graph *machine = exact_as_written(written, settings->type);
        return (Optimization){
            machine, NULL, NULL, machine, {.type = settings->type, .optimized = machine}};
    }
    Candidate best = choose(written, settings);

    const Graph *machine = best.machine;
    Window window = best.window;
    NodeId *map = arena_array(written->job->arena, NodeId, machine->nodes.count);
    if (settings->fma) {
        machine = fma_extract(machine, settings, map);
        window = window_carry(machine->arena, window, map);
    }
    machine = signs_absorb(machine, map);
    window = window_carry(machine->arena, window, map);
    Program program = {settings->type, machine, window.count ? best.as_written : NULL, window};
    return (Optimization){best.as_written, best.normalized, best.factorized, best.machine, program};
}

double pipeline_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

fewop_statistics pipeline_statistics(const Graph *written, const Program *program, double started) {
    return (fewop_statistics){.before = cost_measure_written(written),
                              .after = cost_measure(program->optimized),
                              .seconds = pipeline_clock() - started};
}
