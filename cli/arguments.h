/* The command line, checked against the tables of cli/usage.h. */
#ifndef FEWOP_CLI_ARGUMENTS_H
#define FEWOP_CLI_ARGUMENTS_H

#include "cli/memory.h"
#include "cli/usage.h"
#include "fewop.h"

typedef LIST_OF(const char *) Words;

typedef struct Arguments {
    CommandId command;
    Words given[OPTION_COUNT]; /* each option's values in order; "" for a switch */
    Words operands;            /* what follows the command and is no option */
    char *joined[OPTION_COUNT];
    fewop_options options;
    size_t points;
} Arguments;

bool arguments_parse(Arguments *arguments, int count, char **words);
void arguments_free(Arguments *arguments);

/* The option's last value, or NULL. */
static inline const char *arguments_value(const Arguments *arguments, OptionId id) {
    const Words *given = &arguments->given[id];
    return given->count ? given->items[given->count - 1] : NULL;
}

#endif
