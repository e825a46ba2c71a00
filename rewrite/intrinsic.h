/* The functions of C's library and Fortran's intrinsics that `rewrite` knows to be pure. */
#ifndef FEWOP_REWRITE_INTRINSIC_H
#define FEWOP_REWRITE_INTRINSIC_H

#include "rewrite/file.h"

typedef struct Intrinsic {
    const char *spellings; /* between spaces */
    /* Its name in the formula language; or NULL, and then a call is kept as one value of `type`. */
    const char *name;
    BaseType type; /* BASE_UNKNOWN for that of its arguments */
} Intrinsic;

/* NULL for any other word, and for one that the file declares itself. */
const Intrinsic *intrinsic_find(const SourceFile *file, const char *word);

#endif
