/* Text in, optimized text out. */
#include "./codegen/interp/interp.h"
#include "api/pipeline.h"
#include "codegen/text/print.h"
#include "runtime/host.h"

typedef struct OptimizeCall {
    const char *text;
    size_t length;
    const fewop_options *options;
    fewop_text *result;
    fewop_statistics *statistics;
} OptimizeCall;

static void optimize(Job *job, void *context) {
    const OptimizeCall *call = context;
    double started = pipeline_clock();
    if (!call->result) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the result is NULL");
    }
    fewop_options options = options_resolve(job, call->options);
    /* Text is the same on every machine unless a tier is asked for. */
    bool is_model = options.isa == FEWOP_ISA_DEFAULT;
    const Target *target = target_find(is_model ? FEWOP_ISA_AVX2 : options.isa);
    PrintRequest request = {.language = options.to, .name = options.name, .target = target};
    print_check_request(job, &request, options.type);

    const HostFunction *functions = host_functions(job, options.callbacks, options.callback_count);
    const Graph *written =
        formula_read(job, call->text, call->length, &options, functions, options.callback_count);
    Settings settings =
        options_settings(&options, is_model || (target ? target->has_fma : interp_has_fma()));
    Program program = pipeline_optimize(written, &settings).program;

    Buffer text = {.arena = job->arena};
    print_program(&text, &program, &request);
    if (call->statistics) {
        *call->statistics = pipeline_statistics(written, &program, started);
    }
    *call->result = buffer_export(&text);
}

fewop_status fewop_optimize(const char *text, size_t length, const fewop_options *options,
                            fewop_text *result, fewop_statistics *statistics, fewop_error *error) {
    if (result) {
        *result = (fewop_text){0};
    }
    return job_run(optimize, &(OptimizeCall){text, length, options, result, statistics}, error);
}
