/* Where bench and check draw their inputs: --range, and NAME=VALUE as a range of one value. */
#ifndef FEWOP_CLI_RANGES_H
#define FEWOP_CLI_RANGES_H

#include "cli/inputs.h"

typedef LIST_OF(fewop_range) Ranges;

/* With `inputs`, names are checked, and spelled as the kernel spells them; without, they stay as
 * typed. Call ranges_free whatever it returns. */
bool ranges_read(Ranges *ranges, const Run *run, const Inputs *inputs);
void ranges_free(Ranges *ranges);

#endif
