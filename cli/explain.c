#include "cli/progress.h"
#include "cli/run.h"

bool command_explain(Run *run) {
    Input *input = &run->inputs[0];
    if (input->options.to && strcmp(input->options.to, "fewop") != 0) {
        return strcmp(input->options.to, "dot") == 0
                   ? command_opt(run)
                   : report_usage("'explain' prints text or --to dot; 'opt' prints the languages");
    }
    fewop_text result;
    fewop_error error;
    progress_begin(&input->options);
    fewop_status status =
        fewop_explain(input->source.text, input->source.length, &input->options, &result, &error);
    progress_end(&input->options);
    return status == FEWOP_OK ? run_write(run, &result)
                              : report_library_error(&input->source, &error);
}
