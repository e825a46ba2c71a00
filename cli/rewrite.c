#include "cli/diff.h"
#include "cli/progress.h"
#include "cli/run.h"

static bool write_result(Run *run, const fewop_text *result) {
    const Source *source = &run->inputs[0].source;
    if (run_option(run, OPTION_DIFF)) {
        return diff_write(&run->output, source, result);
    }
    /* An unchanged file keeps its date, so that nothing is built again. */
    if (run_option(run, OPTION_IN_PLACE) && result->length == source->length &&
        memcmp(result->bytes, source->text, source->length) == 0) {
        run->output.is_unwanted = true;
        return true;
    }
    return output_write(&run->output, result->bytes, result->length);
}

bool command_rewrite(Run *run) {
    Input *input = &run->inputs[0];
    fewop_text result;
    fewop_text notes;
    fewop_error error;
    progress_begin(&input->options);
    fewop_status status = fewop_rewrite(input->source.text, input->source.length, &input->options,
                                        &result, &notes, &error);
    progress_end(&input->options);
    if (status != FEWOP_OK) {
        return report_library_error(&input->source, &error);
    }
    report_library_notes(&input->source, &notes);
    bool ok = write_result(run, &result);
    fewop_free_text(&notes);
    fewop_free_text(&result);
    return ok;
}
