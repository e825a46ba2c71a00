#include "cli/run.h"

#include <signal.h>

static bool (*const COMMAND_FUNCTIONS[COMMAND_COUNT])(Run *) = {
    [COMMAND_OPT] = command_opt,     [COMMAND_EVAL] = command_eval,
    [COMMAND_BENCH] = command_bench, [COMMAND_EXPLAIN] = command_explain,
    [COMMAND_CHECK] = command_check, [COMMAND_REWRITE] = command_rewrite,
};

static bool print_about(const Arguments *arguments) {
    Output output;
    bool ok = output_open(&output, NULL);
    if (ok && arguments_value(arguments, OPTION_HELP)) {
        usage_print_help(output.file, arguments->command);
    } else if (ok) {
        fprintf(output.file, "fewop %s\n", fewop_version());
    }
    ok = ok && output_commit(&output);
    output_close(&output);
    return ok;
}

static bool perform(const Arguments *arguments) {
    if (arguments_value(arguments, OPTION_HELP) || arguments_value(arguments, OPTION_VERSION)) {
        return print_about(arguments);
    }
    if (arguments->command == COMMAND_COUNT) {
        return report_usage("name a command, as in: fewop opt -e 'a*x^2 + b*x + c'");
    }
    Run run;
    bool ok = run_prepare(&run, arguments) && COMMAND_FUNCTIONS[arguments->command](&run) &&
              output_commit(&run.output) && !run.has_check_failed;
    run_free(&run);
    return ok;
}

int main(int count, char **words) {
    /* A closed pipe and a file past its limit are write errors like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stderr, NULL, _IOLBF, 0);
    Arguments arguments;
    bool ok = arguments_parse(&arguments, count, words) && perform(&arguments);
    arguments_free(&arguments);
    return ok ? EXIT_SUCCESS : report_failure_status();
}
