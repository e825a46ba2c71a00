/* A source file in, the same with its marked regions optimized out. */
#include "rewrite/rewrite.h"
#include "api/pipeline.h"

typedef struct RewriteCall {
    const char *source;
    size_t length;
    const fewop_options *options;
    fewop_text *result;
    fewop_text *notes;
} RewriteCall;

static Program optimize_group(const Graph *written, fewop_type type, const void *options,
                              bool *is_regrouped) {
    Settings settings = options_settings(options, true);
    settings.type = type;
    Optimization optimization = pipeline_optimize(written, &settings);
    *is_regrouped = optimization.normalized != NULL;
    return optimization.program;
}

static void rewrite(Job *job, void *context) {
    const RewriteCall *call = context;
    if (!call->result || (!call->source && call->length)) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the source or the result is NULL");
    }
    fewop_options options = options_resolve(job, call->options);
    RewriteRequest request = {call->source, call->length, options.from, optimize_group, &options};
    Buffer result = {.arena = job->arena};
    Buffer notes = {.arena = job->arena};
    rewrite_source(job, &request, &result, &notes);
    *call->result = buffer_export(&result);
    *call->notes = buffer_export(&notes);
}

fewop_status fewop_rewrite(const char *source, size_t length, const fewop_options *options,
                           fewop_text *result, fewop_text *notes, fewop_error *error) {
    fewop_text own_notes = {0};
    if (result) {
        *result = (fewop_text){0};
    }
    fewop_status status =
        job_run(rewrite, &(RewriteCall){source, length, options, result, &own_notes}, error);
    if (status != FEWOP_OK) {
        fewop_free_text(result);
    }
    if (notes) {
        *notes = own_notes;
    } else {
        fewop_free_text(&own_notes);
    }
    return status;
}
