/* A target: a description of a processor tier, and functions that emit code for it. */
#ifndef FEWOP_CODEGEN_TARGET_H
#define FEWOP_CODEGEN_TARGET_H

#include "codegen/tape.h"
#include "support/buffer.h"

/* Machine code with its constants. It runs at any address that is a multiple of 64. */
typedef struct Code {
    Buffer bytes; /* the entry point is the first */
    size_t scratch_size;
    uint32_t rows_per_step; /* packed code only: a power of two */
} Code;

/* Evaluates one row with care, where the scalar code cannot: a watched value is outside the
 * window, or `out` overlaps `in`. The scalar code has changed no input when it calls this. */
typedef void ColdFunction(const void *in, void *out, const void *context);

/* Scalar code is a fewop_fn, or a fewop_fn_f32. */
typedef struct ScalarRequest {
    ColdFunction *cold;
    const void *context;
} ScalarRequest;

/* Packed code evaluates rows first to end - 1, a nonzero multiple of rows_per_step, of contiguous
 * columns of any alignment. An invariant input's column is a single value. No output overlaps an
 * input, and the formula has no impure calls. The window is not
 * tested. `scratch` is scratch_size bytes, aligned to 64. */
typedef void PackedFunction(const void *const *in, void *const *out, size_t first, size_t end,
                            void *scratch);

typedef struct PackedRequest {
    const bool *is_invariant; /* as given to tape_schedule */
    bool streaming; /* stores bypass the cache; every output's row `first` is aligned to 64 */
} PackedRequest;

typedef struct Target Target;
struct Target {
    fewop_isa isa;
    const char *name;
    uint32_t vector_bytes;
    uint32_t registers;
    bool has_fma;
    bool (*is_available)(void);
    /* Both take a graph and schedule it themselves, since the best order depends on the lanes. */
    Code (*emit_scalar)(const Target *target, Arena *arena, const Program *program,
                        const ScalarRequest *request);
    Code (*emit_packed)(const Target *target, Arena *arena, const Program *program,
                        const PackedRequest *request);
    /* A function of `input_count` reals, which returns the one output of the scalar code. */
    Code (*emit_positional)(const Target *target, Arena *arena, fewop_type type,
                            uint32_t input_count, fewop_any_fn scalar);
    /* Appends the scalar code as assembly text, with the formula's names. */
    void (*print_listing)(const Target *target, const Program *program, Buffer *out);
};

/* The tier for an ISA, available or not, and the best available one for FEWOP_ISA_NATIVE and
 * FEWOP_ISA_DEFAULT. NULL stands for the interpreter. */
const Target *target_find(fewop_isa isa);

#endif
