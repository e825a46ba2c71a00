/* What statements read and store, and so whether a value is still the same some steps later. */
#ifndef FEWOP_REWRITE_EFFECT_H
#define FEWOP_REWRITE_EFFECT_H

#include "rewrite/symbol.h"

/* A variable with its subscripts and members. */
typedef struct Reference {
    uint32_t end;
    uint32_t symbol; /* the variable, or NO_ID */
    BaseType type;
    bool is_scalar; /* one value, and not an array or a pointer */
} Reference;

/* The lexeme at `first` is a name, or C's unary *. */
Reference reference_read(const SourceFile *file, uint32_t first);

typedef enum Purity {
    PURE,
    PURE_BUT_UNKNOWN, /* changes nothing, but what it reads is not known */
    IMPURE
} Purity;

Purity effect_purity(const SourceFile *file, Span expression);

/* These record that the current step stores. */
void effect_store(SourceFile *file, uint32_t symbol, BaseType type);
void effect_store_anywhere(SourceFile *file);

/* Records what a list of expressions, assignments and increments may store. */
void effect_record(SourceFile *file, Span list);

/* Whether any of the steps may change what the expression reads, besides the symbol `ignored`. */
bool effect_changes(const SourceFile *file, Span expression, Span steps, uint32_t ignored);

#define ASSIGNING " = += -= *= /= %= &= |= ^= <<= >>= "

#endif
