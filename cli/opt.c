#include "cli/progress.h"
#include "cli/run.h"

bool command_opt(Run *run) {
    Input *input = &run->inputs[0];
    bool wants_statistics = run_option(run, OPTION_STATS) != NULL;
    fewop_text result;
    fewop_statistics statistics;
    fewop_error error;
    progress_begin(&input->options);
    fewop_status status = fewop_optimize(input->source.text, input->source.length, &input->options,
                                         &result, wants_statistics ? &statistics : NULL, &error);
    progress_end(&input->options);
    if (status != FEWOP_OK) {
        return report_library_error(&input->source, &error);
    }
    bool ok = run_write(run, &result);
    if (ok && wants_statistics) {
        report_statistics(statistics);
    }
    return ok;
}
