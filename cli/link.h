/* --link LIB:SYMBOL:SIGNATURE: functions of shared libraries, as callbacks. */
#ifndef FEWOP_CLI_LINK_H
#define FEWOP_CLI_LINK_H

#include "cli/arguments.h"

typedef struct Links {
    LIST_OF(fewop_callback) callbacks;
    LIST_OF(char *) strings;
} Links;

/* Libraries stay loaded until the process ends. */
bool links_load(Links *links, const Words *specifications);
void links_free(Links *links);

#endif
