#include "api/pipeline.h"

#include "ir/cost.h"
#include "ir/exact.h"

#include <time.h>

Optimization pipeline_optimize(const Graph *written, const Settings *settings) {
    const Graph *as_written = exact_as_written(written, settings->type);
    return (Optimization){.as_written = as_written,
                          .balanced = as_written,
                          .program = {.type = settings->type, .optimized = as_written}};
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
