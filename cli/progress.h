/* A long search shows its progress on a terminal, and Ctrl-C ends it with the best result so far.
 * Put each call that may search between progress_begin and progress_end. */
#ifndef FEWOP_CLI_PROGRESS_H
#define FEWOP_CLI_PROGRESS_H

#include "fewop.h"

void progress_begin(fewop_options *options);
void progress_end(fewop_options *options);

/* Seconds since some fixed time. */
double clock_seconds(void);

#endif
