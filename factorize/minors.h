/* Determinants by shared minors. */
#ifndef FEWOP_FACTORIZE_MINORS_H
#define FEWOP_FACTORIZE_MINORS_H

#include "factorize/terms.h"

/* The determinant of some rows, in the columns of a set. */
typedef struct Minor {
    uint32_t columns;
    Variable variable; /* NO_ID for the constant one */
    bool negative;
    Residue value; /* as terms_residue gives it */
} Minor;

/* Those of some rows that are not zero. The minors of one row are its entries. */
typedef ARRAY(Minor) Minors;

enum { MOST_COLUMNS = 18 };

/* Start from (Expansion){.terms = terms, .arena = scratch}. */
typedef struct Expansion {
    Terms *terms;
    Arena *arena;
    Minors known; /* one for each value that has a variable */
    IdTable table;
} Expansion;

/* The minors of the rows of `upper` followed by those of `lower`. */
Minors minors_join(Expansion *expansion, Minors upper, Minors lower);

#endif
