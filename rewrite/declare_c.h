/* C's declarations. One that is not understood still hides the outer meaning of its names. */
#ifndef FEWOP_REWRITE_DECLARE_C_H
#define FEWOP_REWRITE_DECLARE_C_H

#include "rewrite/effect.h"

typedef struct Specifiers {
    Span span; /* empty if the statement is no declaration */
    BaseType type;
    uint32_t members;
    uint32_t rank; /* of a typedef */
    bool is_typedef;
    bool is_static;
    bool is_parameter;
} Specifiers;

/* Gives each name its symbol, in the current scope. */
void c_resolve(SourceFile *file, Span span);

Specifiers c_read_specifiers(SourceFile *file, Span statement);

/* Declares a list of declarators in the current scope, and records their initializers' effects.
 * `exposed` has the names whose address the file takes. Returns the last name's lexeme, or NO_ID.
 */
uint32_t c_declare(SourceFile *file, const Specifiers *specifiers, Span list, const Names *exposed);

#endif
