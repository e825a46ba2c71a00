/* Where results go. A regular file is written beside its place and renamed into it at the end, so
 * that it is whole or untouched. A process has one Output at a time. */
#ifndef FEWOP_CLI_OUTPUT_H
#define FEWOP_CLI_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct Output {
    FILE *file;
    const char *name;
    char *target;     /* the file to replace, after its symbolic links; NULL for a stream */
    bool is_unwanted; /* committing then leaves the target as it is */
} Output;

/* NULL and "-" stand for standard output. */
bool output_open(Output *output, const char *path);
bool output_write(Output *output, const char *bytes, size_t length);

/* Makes the result final, and reports any write to output->file that failed. */
bool output_commit(Output *output);

/* Discards what was not committed. */
void output_close(Output *output);

/* A signal handler: removes the unfinished file, then dies of the signal. */
void output_die_of(int signal_number);

#endif
