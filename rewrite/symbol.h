/* Scopes, the symbols in them, and the preprocessor's part in both. */
#ifndef FEWOP_REWRITE_SYMBOL_H
#define FEWOP_REWRITE_SYMBOL_H

#include "rewrite/lexeme.h"

/* Macros, the tags of C's records and the names of Fortran's modules have scopes of their own. */
enum { SCOPE_MACROS, SCOPE_TAGS, SCOPE_FILE };

/* Lookups walk outward, so scopes nested deeper than this see nothing outside. */
enum { DEEPEST_SCOPE = 256 };

void scopes_start(SourceFile *file);
uint32_t scope_open(SourceFile *file);
void scope_close(SourceFile *file);

static inline Symbol *symbol_at(const SourceFile *file, uint32_t symbol) {
    return &file->symbols.items[symbol];
}

/* The symbol of that name in that very scope, or NO_ID. */
uint32_t symbol_in(const SourceFile *file, uint32_t scope, uint32_t name);

/* The same, but made, as a variable of unknown type, if there is none. */
uint32_t symbol_declare(SourceFile *file, uint32_t scope, uint32_t name);

/* Gives a symbol one more name. */
void symbol_bind(SourceFile *file, uint32_t scope, uint32_t name, uint32_t symbol);

/* What the name means in the current scope, or NO_ID. *is_doubtful says whether that is because the
 * file does not tell, as opposed to the name being undeclared. */
uint32_t symbol_find(const SourceFile *file, uint32_t name, bool *is_doubtful);

/* Follows #if, #define and the like. Returns the lexemes after the #. */
Span preprocessor_read(SourceFile *file, const char *line, uint32_t length);

/* The type of a literal. */
BaseType number_type(const SourceFile *file, Lexeme number);

#endif
