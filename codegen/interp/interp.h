/* The portable interpreter. It keeps the contracts of scalar and packed code in codegen/target.h,
 * with its bytecode as a last argument. */
#ifndef FEWOP_CODEGEN_INTERP_INTERP_H
#define FEWOP_CODEGEN_INTERP_INTERP_H

#include "codegen/target.h"
#include "runtime/closure.h"
#include "runtime/store.h"

typedef void BlockFunction(const void *const *in, void *const *out, size_t first, size_t end,
                           void *scratch, const void *bytecode);

typedef struct Interpreted {
    const void *bytecode;
    RowFunction *run_row;     /* from interp_scalar */
    BlockFunction *run_block; /* from interp_packed, like the two below */
    size_t scratch_size;
    uint32_t rows_per_step;
} Interpreted;

/* Whether this processor multiplies and adds in one instruction. */
bool interp_has_fma(void);

/* The bytecode goes into `store`, and refers to the program's signature. */
Interpreted interp_scalar(Arena *arena, Store *store, const Program *program,
                          const ScalarRequest *request);
Interpreted interp_packed(Arena *arena, Store *store, const Program *program,
                          const PackedRequest *request);

#endif
