/* The commands and options. The argument parser, --help, the manual page and the shell completions
 * are all made from these tables. */
#ifndef FEWOP_CLI_USAGE_H
#define FEWOP_CLI_USAGE_H

#include <stdbool.h>
#include <stdio.h>

typedef enum CommandId {
    COMMAND_OPT,
    COMMAND_EVAL,
    COMMAND_BENCH,
    COMMAND_EXPLAIN,
    COMMAND_CHECK,
    COMMAND_REWRITE,
    COMMAND_COUNT /* also stands for "no command" */
} CommandId;

typedef struct Command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *const *examples; /* ended by NULL */
} Command;

typedef enum OptionId {
    OPTION_EXPRESSION,
    OPTION_OUTPUT,
    OPTION_FROM,
    OPTION_TO,
    OPTION_NAME,
    OPTION_MATH,
    OPTION_GOAL,
    OPTION_EFFORT,
    OPTION_TYPE,
    OPTION_ISA,
    OPTION_NO_FMA,
    OPTION_IN,
    OPTION_OUT,
    OPTION_PARAM,
    OPTION_JACOBIAN,
    OPTION_LINK,
    OPTION_CSV,
    OPTION_DECIMAL,
    OPTION_RANGE,
    OPTION_POINTS,
    OPTION_IN_PLACE,
    OPTION_DIFF,
    OPTION_THREADS,
    OPTION_STATS,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

typedef struct Option {
    const char *name;
    char letter;          /* 0 when there is no short form */
    unsigned commands;    /* a bit per CommandId that takes it */
    const char *argument; /* NULL for a switch; "FILE" completes as a path */
    const char *summary;
    const char *const *choices; /* NULL, or ended by NULL */
} Option;

extern const Command COMMANDS[COMMAND_COUNT];
extern const Option OPTIONS[OPTION_COUNT];

extern const char USAGE_TAGLINE[];
extern const char USAGE_STREAMS[];

static inline bool option_applies(const Option *option, CommandId command) {
    return command == COMMAND_COUNT || (option->commands >> command & 1) != 0;
}

void usage_print_choices(FILE *file, const Option *option, const char *separator);
void usage_print_help(FILE *file, CommandId command);

#endif
