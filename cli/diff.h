#ifndef FEWOP_CLI_DIFF_H
#define FEWOP_CLI_DIFF_H

#include "cli/output.h"
#include "cli/source.h"

/* Writes what `patch -p0` needs to turn the source into `changed`, by way of diff(1). */
bool diff_write(Output *output, const Source *source, const fewop_text *changed);

#endif
