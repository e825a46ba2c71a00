/* Plain C function pointers for functions that need a context. */
#ifndef FEWOP_RUNTIME_CLOSURE_H
#define FEWOP_RUNTIME_CLOSURE_H

#include "fewop.h"

#include <stdint.h>

typedef void RowFunction(const void *in, void *out, const void *context);

enum { MOST_POSITIONAL_INPUTS = 127 }; /* as many parameters as C promises */

/* {0} is no closure. */
typedef struct Closure {
    fewop_any_fn function; /* NULL if the system refuses */
    struct BuiltIn *built_in;
    struct Allocated *allocated;
} Closure;

/* A fewop_fn, or a fewop_fn_f32, that calls row(in, out, context). */
Closure closure_of_row(RowFunction *row, const void *context);

/* A function of `input_count` values of `type`, which returns the row's only output. */
Closure closure_of_positional(RowFunction *row, const void *context, fewop_type type,
                              uint32_t input_count);

void closure_free(Closure closure);

#endif
