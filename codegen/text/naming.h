/* Identifiers for a formula's names: valid in the language, and all different. */
#ifndef FEWOP_CODEGEN_TEXT_NAMING_H
#define FEWOP_CODEGEN_TEXT_NAMING_H

#include "codegen/text/writer.h"
#include "ir/signature.h"

/* Short enough for Fortran and MATLAB, with a suffix. */
enum { LONGEST_IDENTIFIER = 48 };

typedef struct Naming {
    Writer *writer;
    Names taken;      /* in lower case, where case tells no names apart */
    const char *stem; /* of the temporaries' names */
    uint32_t temporary_count;
    uint32_t collision_count;
    Piece *inputs;
    Piece *outputs;
    Piece *functions;
    Buffer scratch;
} Naming;

/* Reserves the language's own words. */
Naming *naming_new(Writer *writer);

void naming_reserve(Naming *naming, const char *name, size_t length);

/* Whether the name is an identifier that nothing has taken. */
bool naming_is_free(Naming *naming, const char *name);

/* Fills in inputs, outputs and functions. Names that are fine as they are stay. */
void naming_assign(Naming *naming, const Signature *signature);

Piece naming_temporary(Naming *naming);

/* The name with every byte escaped that might end a comment or a string, cut to fit a line. */
const char *naming_for_comment(Arena *arena, const char *name);

#endif
