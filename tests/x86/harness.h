/* Graphs made by hand, run as machine code and by operator_apply. */
#ifndef FEWOP_TESTS_X86_HARNESS_H
#define FEWOP_TESTS_X86_HARNESS_H

#include "codegen/target.h"

#include <criterion/criterion.h>

typedef struct Trial {
    Job *job;
    const Target *target;
    fewop_type type;
    uint64_t random;
} Trial;

/* Runs `body` in a job of its own for each seed, both types and each tier of this processor. */
void for_each_trial(void (*body)(Trial *trial), unsigned seeds);

/* Input k is node k. */
Graph *trial_graph(const Trial *trial, uint32_t input_count);
void add_output(Graph *graph, NodeId node);

/* Ordinary, round, equal and special values, rounded to the type. */
double random_value(Trial *trial);

/* Rows lie one after another, as doubles whatever the type. */
void run_reference(const Trial *trial, const Graph *graph, const double *in, double *out,
                   size_t rows);
/* Returns how many rows went cold. */
size_t run_scalar(const Trial *trial, const Program *program, const double *in, double *out,
                  size_t rows);
/* `rows` is a multiple of 64. Invariant inputs are read from the first row. */
void run_packed(const Trial *trial, const Graph *graph, const PackedRequest *request,
                const double *in, double *out, size_t rows);

/* The same bits, but that all NaNs are alike. */
bool is_same(double a, double b);

#endif
