/* A program as source text. */
#ifndef FEWOP_CODEGEN_TEXT_PRINT_H
#define FEWOP_CODEGEN_TEXT_PRINT_H

#include "codegen/target.h"

typedef struct PrintRequest {
    const char *language; /* NULL for "fewop" */
    const char *name;     /* of the function; NULL for "formula" */
    const Target *target; /* for "asm" only */
} PrintRequest;

/* Fails the job for an unknown language or an unusable name, before any work is spent. */
void print_check_request(Job *job, const PrintRequest *request, fewop_type type);

void print_program(Buffer *text, const Program *program, const PrintRequest *request);

#endif
