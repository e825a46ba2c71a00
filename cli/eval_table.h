#ifndef FEWOP_CLI_EVAL_TABLE_H
#define FEWOP_CLI_EVAL_TABLE_H

#include "cli/inputs.h"

/* eval --csv: writes the table again as plain CSV, with a column added for each output. */
bool evaluate_table(Run *run, const Inputs *inputs);

#endif
