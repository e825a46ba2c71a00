/* A C or Fortran file in; out, the same with its marked assignments optimized.
 *
 * A scanner (file.h) finds the assignments, their types and what may change between them. Runs of
 * them become formulas (group.h), which the caller's optimizer improves, and which go back into
 * the file as edits. Near-linear time, besides the optimizer's. After EOLE, by Zory and Coelho.
 */
#ifndef FEWOP_REWRITE_REWRITE_H
#define FEWOP_REWRITE_REWRITE_H

#include "ir/program.h"
#include "support/buffer.h"

typedef struct RewriteRequest {
    const char *source;
    size_t length;
    const char *dialect;
    /* *is_regrouped says whether the program has left the written order. */
    Program (*optimize)(const Graph *written, fewop_type type, const void *context,
                        bool *is_regrouped);
    const void *context;
} RewriteRequest;

void rewrite_source(Job *job, const RewriteRequest *request, Buffer *result, Buffer *notes);

#endif
