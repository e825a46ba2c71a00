/* The three stages, from text to a Program. Every entry point of fewop.h goes through here. */
#ifndef FEWOP_API_PIPELINE_H
#define FEWOP_API_PIPELINE_H

#include "ir/program.h"
#include "ir/settings.h"

/* The caller's options, checked, or the defaults for NULL. Gives the job their progress callback.
 */
fewop_options options_resolve(Job *job, const fewop_options *given);

/* `has_fma` is the target's; the options may still turn extraction off. */
Settings options_settings(const fewop_options *options, bool has_fma);

/* A written graph, with the slots and derivatives that the options ask for. */
Graph *formula_read(Job *job, const char *text, size_t length, const fewop_options *options,
                    const HostFunction *functions, size_t function_count);

/* All graphs live until the job ends. */
typedef struct Optimization {
    const Graph *as_written; /* machine form */
    /* NULL where the stage did not run, or lost to the formula in its written order. */
    const Graph *normalized;
    const Graph *factorized;
    const Graph *balanced; /* machine form, before the fma stage; never NULL */
    Program program;
} Optimization;

Optimization pipeline_optimize(const Graph *written, const Settings *settings);

/* `started` is what pipeline_clock read when the work began. */
double pipeline_clock(void);
fewop_statistics pipeline_statistics(const Graph *written, const Program *program, double started);

#endif
