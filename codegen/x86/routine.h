/* The x86-64 targets, for the System V calling convention. See codegen/target.h.
 *
 *     graph -> lower (lanes, functions, guard) -> steps -> order -> emit (registers) -> encode
 */
#ifndef FEWOP_CODEGEN_X86_ROUTINE_H
#define FEWOP_CODEGEN_X86_ROUTINE_H

#include "codegen/target.h"

Code x86_emit_scalar(const Target *target, Arena *arena, const Program *program,
                     const ScalarRequest *request);
Code x86_emit_packed(const Target *target, Arena *arena, const Program *program,
                     const PackedRequest *request);
Code x86_emit_positional(const Target *target, Arena *arena, fewop_type type, uint32_t input_count,
                         fewop_any_fn scalar);
void x86_print_listing(const Target *target, const Program *program, Buffer *out);

/* Says what the instruction at `offset` reads, writes or calls. */
typedef struct Note {
    uint32_t offset;
    const char *name; /* NULL for a constant */
    uint64_t bits;
} Note;

typedef struct Notes {
    ARRAY(Note) list;   /* by offset */
    uint32_t code_size; /* the constants follow */
} Notes;

Code x86_emit_noted(const Target *target, Arena *arena, const Program *program,
                    const ScalarRequest *request, Notes *notes);

#endif
