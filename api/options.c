#include "api/pipeline.h"

enum { DEFAULT_EFFORT = 2, HIGHEST_EFFORT = 3 };

const char *fewop_version(void) {
    return FEWOP_VERSION;
}

fewop_options fewop_default_options(void) {
    return (fewop_options){.size = sizeof(fewop_options), .effort = DEFAULT_EFFORT};
}

static void check_range(Job *job, const char *field, unsigned value, unsigned highest) {
    if (value > highest) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "%s is %d, but must be from 0 to %u", field, (int)value,
                 highest);
    }
}

fewop_options options_resolve(Job *job, const fewop_options *given) {
    fewop_options options = given ? *given : fewop_default_options();
    if (options.size != sizeof options) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the options must start from FEWOP_OPTIONS_INIT");
    }
    check_range(job, "effort", (unsigned)options.effort, HIGHEST_EFFORT);
    check_range(job, "math", options.math, FEWOP_MATH_FAST);
    check_range(job, "goal", options.goal, FEWOP_GOAL_OPS);
    check_range(job, "type", options.type, FEWOP_TYPE_F32);
    check_range(job, "isa", options.isa, FEWOP_ISA_INTERP);
    if ((options.callback_count && !options.callbacks) ||
        (options.constant_count && !options.constants)) {
        job_fail(job, FEWOP_BAD_ARGUMENT,
                 "the options count callbacks or constants, but have none");
    }
    job->progress = options.progress;
    job->progress_data = options.progress_data;
    return options;
}

Settings options_settings(const fewop_options *options, bool has_fma) {
    return (Settings){.math = options->math,
                      .goal = options->goal,
                      .type = options->type,
                      .effort = options->effort,
                      .fma = has_fma && !options->no_fma && options->math != FEWOP_MATH_STRICT};
}
