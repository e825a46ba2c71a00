#include "cli/run.h"

#include "cli/progress.h"

#include <unistd.h>

static bool takes_assignments(CommandId command) {
    return command == COMMAND_EVAL || command == COMMAND_BENCH || command == COMMAND_CHECK;
}

/* A file's name may hold an equals sign too. */
static bool is_assignment(const Run *run, const char *word, bool could_be_file) {
    return takes_assignments(run->arguments->command) && strchr(word, '=') &&
           !(could_be_file && access(word, F_OK) == 0);
}

static bool sort_operands(Run *run, const char *paths[MOST_INPUTS]) {
    const Arguments *arguments = run->arguments;
    const Command *command = &COMMANDS[arguments->command];
    size_t most = arguments->command == COMMAND_CHECK ? MOST_INPUTS : 1;
    size_t expressions = arguments->given[OPTION_EXPRESSION].count;
    size_t files = 0;
    if (expressions > most) {
        return report_usage("too many -e: put the statements in one, with ';' between them");
    }
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *word = arguments->operands.items[i];
        bool has_room = expressions + files < most;
        if (is_assignment(run, word, has_room)) {
            list_push(&run->assignments, word);
        } else if (has_room) {
            paths[files++] = word;
        } else {
            return report_usage("unexpected '%s': the usage is 'fewop %s %s'", word, command->name,
                                command->operands);
        }
    }
    run->input_count = expressions + files;
    return run->input_count ||
           report_usage("'%s' needs a file, - for standard input, or -e TEXT", command->name);
}

static bool is_standard_input(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static bool check_conflicts(const Run *run, const char *paths[MOST_INPUTS]) {
    int readers = is_standard_input(paths[0]) + is_standard_input(paths[1]) +
                  is_standard_input(run_option(run, OPTION_CSV));
    if (readers > 1) {
        return report_usage("standard input can be read only once");
    }
    if (!run_option(run, OPTION_IN_PLACE)) {
        return true;
    }
    if (run_option(run, OPTION_OUTPUT) || run_option(run, OPTION_DIFF)) {
        return report_usage("--in-place goes with neither -o nor --diff");
    }
    return (paths[0] && !readers) || report_usage("--in-place needs a file");
}

/* With two inputs, a second --from is the second input's. */
static bool choose_dialect(Run *run, size_t index) {
    Input *input = &run->inputs[index];
    const Words *given = &run->arguments->given[OPTION_FROM];
    if (run->input_count == 2 && given->count == 2) {
        input->options.from = given->items[index];
    }
    fewop_error error;
    return input->options.from || !input->source.path ||
           fewop_dialect_of_file(input->source.path, &input->options.from, &error) == FEWOP_OK ||
           report_in_file(input->source.name, 0, "%s", error.message);
}

static bool read_inputs(Run *run, const char *paths[MOST_INPUTS]) {
    const char *const *expression = run->arguments->given[OPTION_EXPRESSION].items;
    for (size_t i = 0; i < run->input_count && i < MOST_INPUTS; i++) {
        Input *input = &run->inputs[i];
        input->options = run->arguments->options;
        input->options.callbacks = run->links.callbacks.items;
        input->options.callback_count = run->links.callbacks.count;
        if (!paths[i]) {
            source_from_text(&input->source, *expression++);
        } else if (!source_read(&input->source, paths[i])) {
            return false;
        }
        if (!choose_dialect(run, i)) {
            return false;
        }
    }
    return true;
}

bool run_prepare(Run *run, const Arguments *arguments) {
    *run = (Run){.arguments = arguments};
    const char *paths[MOST_INPUTS] = {NULL, NULL};
    return sort_operands(run, paths) && check_conflicts(run, paths) &&
           links_load(&run->links, &arguments->given[OPTION_LINK]) && read_inputs(run, paths) &&
           output_open(&run->output, run_option(run, OPTION_IN_PLACE)
                                         ? paths[0]
                                         : run_option(run, OPTION_OUTPUT));
}

void run_free(Run *run) {
    fewop_free(run->kernel);
    output_close(&run->output);
    links_free(&run->links);
    free(run->assignments.items);
    source_free(&run->inputs[0].source);
    source_free(&run->inputs[1].source);
}

bool run_compile(Run *run) {
    Input *input = &run->inputs[0];
    fewop_error error;
    progress_begin(&input->options);
    fewop_status status = fewop_compile(input->source.text, input->source.length, &input->options,
                                        &run->kernel, &error);
    progress_end(&input->options);
    if (status != FEWOP_OK) {
        return report_library_error(&input->source, &error);
    }
    if (run_option(run, OPTION_STATS)) {
        report_statistics(fewop_kernel_statistics(run->kernel));
    }
    return true;
}

bool run_write(Run *run, fewop_text *text) {
    bool ok = output_write(&run->output, text->bytes, text->length);
    fewop_free_text(text);
    return ok;
}
