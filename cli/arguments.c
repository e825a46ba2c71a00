#include "cli/arguments.h"

#include "cli/report.h"

#include <getopt.h>
#include <limits.h>

/* What getopt_long returns: an operand, or FIRST_OPTION plus an OptionId for a long option. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

static int find_choice(const Option *option, const char *value) {
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(option->choices[i], value) == 0) {
            return i;
        }
    }
    return -1;
}

static bool report_bad_choice(const Option *option, const char *value) {
    char choices[256] = "";
    FILE *list = memory_checked(fmemopen(choices, sizeof choices, "w"));
    usage_print_choices(list, option, ", ");
    fclose(list);
    return report_usage("--%s cannot be '%s': choose from %s", option->name, value, choices);
}

static OptionId find_option(int code) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (code == FIRST_OPTION + (int)id || (code && code == OPTIONS[id].letter)) {
            return id;
        }
    }
    return OPTION_COUNT;
}

static bool report_bad_option(int code, const char *word) {
    OptionId id = find_option(optopt);
    if (id != OPTION_COUNT) {
        return report_usage("--%s %s", OPTIONS[id].name,
                            code == ':' ? "needs a value" : "takes no value");
    }
    return optopt ? report_usage("unknown option '-%c'", optopt)
                  : report_usage("unknown option '%s'", word);
}

static bool collect(Arguments *arguments, int count, char **words) {
    struct option long_options[OPTION_COUNT + 1] = {0};
    char letters[2 * OPTION_COUNT + 3] = "-:"; /* operands in place, and no messages */
    char *letter = letters + 2;
    for (int id = 0; id < OPTION_COUNT; id++) {
        bool has_argument = OPTIONS[id].argument != NULL;
        long_options[id] = (struct option){OPTIONS[id].name, has_argument, NULL, FIRST_OPTION + id};
        if (OPTIONS[id].letter) {
            letter += sprintf(letter, has_argument ? "%c:" : "%c", OPTIONS[id].letter);
        }
    }
    for (int code; (code = getopt_long(count, words, letters, long_options, NULL)) != -1;) {
        OptionId id = find_option(code);
        if (code == OPERAND) {
            list_push(&arguments->operands, optarg);
        } else if (id == OPTION_COUNT) {
            return report_bad_option(code, words[optind - 1]);
        } else if (OPTIONS[id].choices && find_choice(&OPTIONS[id], optarg) < 0) {
            return report_bad_choice(&OPTIONS[id], optarg);
        } else {
            list_push(&arguments->given[id], optarg ? optarg : "");
        }
    }
    for (int i = optind; i < count; i++) {
        list_push(&arguments->operands, words[i]);
    }
    return true;
}

static const char *take_operand(Words *operands) {
    const char *first = operands->items[0];
    memmove(operands->items, operands->items + 1, --operands->count * sizeof *operands->items);
    return first;
}

static bool find_command(Arguments *arguments) {
    Words *operands = &arguments->operands;
    if (operands->count && strcmp(operands->items[0], "help") == 0) {
        list_push(&arguments->given[OPTION_HELP], take_operand(operands));
    }
    if (!operands->count) {
        return true;
    }
    const char *name = take_operand(operands);
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (strcmp(name, COMMANDS[id].name) == 0) {
            arguments->command = id;
            return true;
        }
    }
    return report_usage("unknown command '%s'", name);
}

static bool check_options_apply(const Arguments *arguments) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (arguments->given[id].count && !option_applies(&OPTIONS[id], arguments->command)) {
            return report_usage("'%s' does not take --%s", COMMANDS[arguments->command].name,
                                OPTIONS[id].name);
        }
    }
    return true;
}

static int chosen(const Arguments *arguments, OptionId id, int otherwise) {
    const char *value = arguments_value(arguments, id);
    return value ? find_choice(&OPTIONS[id], value) : otherwise;
}

/* A list of names may come in parts: --in a,b --in c. */
static const char *joined(Arguments *arguments, OptionId id) {
    const Words *parts = &arguments->given[id];
    Bytes list = {0};
    for (size_t i = 0; i < parts->count; i++) {
        bytes_append(&list, parts->items[i], strlen(parts->items[i]));
        list_push(&list, i + 1 < parts->count ? ',' : '\0');
    }
    return arguments->joined[id] = list.items;
}

static bool read_count(const Arguments *arguments, OptionId id, long least, size_t *count) {
    const char *text = arguments_value(arguments, id);
    if (!text) {
        return true;
    }
    char *end;
    long value = strtol(text, &end, 10);
    *count = (size_t)value;
    return (end != text && !*end && value >= least && value <= INT_MAX) ||
           report_usage("--%s needs a whole number from %ld to %d, not '%s'", OPTIONS[id].name,
                        least, INT_MAX, text);
}

static bool fill_options(Arguments *arguments) {
    fewop_options *options = &arguments->options;
    options->effort = chosen(arguments, OPTION_EFFORT, options->effort);
    options->math = chosen(arguments, OPTION_MATH, options->math);
    options->goal = chosen(arguments, OPTION_GOAL, options->goal);
    options->type = chosen(arguments, OPTION_TYPE, options->type);
    if (arguments_value(arguments, OPTION_ISA)) {
        options->isa = FEWOP_ISA_NATIVE + chosen(arguments, OPTION_ISA, 0);
    }
    options->no_fma = arguments_value(arguments, OPTION_NO_FMA) != NULL;
    options->from = arguments_value(arguments, OPTION_FROM);
    options->to = arguments_value(arguments, OPTION_TO);
    options->name = arguments_value(arguments, OPTION_NAME);
    options->inputs = joined(arguments, OPTION_IN);
    options->outputs = joined(arguments, OPTION_OUT);
    options->parameters = joined(arguments, OPTION_PARAM);
    options->jacobian = joined(arguments, OPTION_JACOBIAN);
    size_t threads = 0;
    bool ok = read_count(arguments, OPTION_THREADS, 0, &threads) &&
              read_count(arguments, OPTION_POINTS, 1, &arguments->points);
    options->threads = (unsigned)threads;
    return ok;
}

bool arguments_parse(Arguments *arguments, int count, char **words) {
    *arguments = (Arguments){.command = COMMAND_COUNT, .options = FEWOP_OPTIONS_INIT};
    return collect(arguments, count, words) && find_command(arguments) &&
           check_options_apply(arguments) && fill_options(arguments);
}

void arguments_free(Arguments *arguments) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        free(arguments->given[id].items);
        free(arguments->joined[id]);
    }
    free(arguments->operands.items);
}
