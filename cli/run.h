/* One run of a command: what every command starts from, and what main releases afterwards. */
#ifndef FEWOP_CLI_RUN_H
#define FEWOP_CLI_RUN_H

#include "cli/link.h"
#include "cli/output.h"
#include "cli/report.h"

enum { MOST_INPUTS = 2 };

typedef struct Input {
    Source source;
    fewop_options options; /* with this input's dialect */
} Input;

typedef struct Run {
    const Arguments *arguments;
    Input inputs[MOST_INPUTS];
    size_t input_count;
    Words assignments; /* NAME=VALUE */
    Links links;
    Output output;
    fewop_kernel *kernel;
    bool has_check_failed; /* the exit status is 1, but the report is kept */
} Run;

/* Reads the inputs and opens the output, so that neither can fail after a long search. */
bool run_prepare(Run *run, const Arguments *arguments);
void run_free(Run *run);

static inline const char *run_option(const Run *run, OptionId id) {
    return arguments_value(run->arguments, id);
}

/* Sets run->kernel, with progress and statistics. */
bool run_compile(Run *run);

/* Writes the text to the output, and frees it. */
bool run_write(Run *run, fewop_text *text);

bool command_opt(Run *run);
bool command_eval(Run *run);
bool command_bench(Run *run);
bool command_explain(Run *run);
bool command_check(Run *run);
bool command_rewrite(Run *run);

#endif
