/* Text in, a graph in written form out (see ir/graph.h), with a new signature. */
#ifndef FEWOP_PARSE_PARSE_H
#define FEWOP_PARSE_PARSE_H

#include "ir/graph.h"

typedef struct ParseOptions {
    const char *dialect; /* NULL for "fewop" */
    const char *outputs; /* names, of locals too, that replace the text's outputs; or NULL */
    const HostFunction *functions; /* those that are called enter the signature */
    size_t function_count;
    const fewop_constant *constants;
    size_t constant_count;
} ParseOptions;

/* Sets job->text, so that later errors can be located too. */
Graph *parse_formula(Job *job, const char *text, size_t length, const ParseOptions *options);

/* Appends the names of an option's list, such as "x, m[1,2]", spelled as the parser spells them.
 * `option` names the list in errors. */
void parse_name_list(Job *job, const char *dialect, const char *option, const char *list,
                     Names *names);

/* A function of the dialect that `name` may be a slip for, such as "sin" for "Sine"; or NULL. */
const char *parse_likely_function(Job *job, const char *dialect, const char *name);

#endif
