/* Running stage 2 on a text, with the checks that every result must pass. */
#ifndef FEWOP_TESTS_FACTORIZE_HARNESS_H
#define FEWOP_TESTS_FACTORIZE_HARNESS_H

#include "ir/graph.h"
#include "ir/settings.h"

typedef struct Trial {
    const char *text;
    Settings settings;
    const char *parameters; /* the first letters of their names */
    bool may_cancel;        /* under `safe` too */
    fewop_progress_fn progress;
    void *progress_data;
    /* Further checks, while the graphs live. */
    void (*inspect)(const Graph *normal, const Graph *factored);
} Trial;

typedef struct Outcome {
    fewop_cost cost;           /* of the balanced graph */
    size_t varying_operations; /* those that do not depend on parameters alone */
    uint64_t digest;           /* of the balanced graph, node by node */
} Outcome;

Settings settings_for(fewop_goal goal, int effort);

/* Fails the test unless the result is in factored form, has the same value and, under `safe`, adds
 * no cancellation. */
Outcome run_trial(Trial trial);

/* At the default effort, for the fewest operations. */
size_t operations_of(const char *text);

#endif
