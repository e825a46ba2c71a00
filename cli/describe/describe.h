/* The manual page and the shell completions, written at build time from cli/usage.h. */
#ifndef FEWOP_CLI_DESCRIBE_DESCRIBE_H
#define FEWOP_CLI_DESCRIBE_DESCRIBE_H

#include "cli/usage.h"

void describe_for_man(FILE *file);
void describe_for_bash(FILE *file);
void describe_for_zsh(FILE *file);
void describe_for_fish(FILE *file);

#endif
