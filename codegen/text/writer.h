/* Fills a language's templates in, and lays the results out as lines. */
#ifndef FEWOP_CODEGEN_TEXT_WRITER_H
#define FEWOP_CODEGEN_TEXT_WRITER_H

#include "codegen/text/language.h"
#include "support/buffer.h"
#include "support/names.h"

/* An expression or a name, as text that ends in a zero byte. */
typedef struct Piece {
    const char *text;
    uint32_t length;
    uint8_t level;
    bool is_literal;
    bool is_condition; /* and not a number, in a language that tells them apart */
} Piece;

typedef struct Writer {
    Arena *arena;
    const Language *language;
    fewop_type type;
    Buffer *text; /* where statements go */
    uint32_t depth;
    const char *words['Z' - 'A' + 1]; /* what the templates' capitals stand for */
    Names helpers;                    /* the definitions that spellings have asked for */
    bool has_helpers[SPELLING_COUNT];
    Buffer scratch;
} Writer;

#define PIECES(...) ((const Piece[]){__VA_ARGS__})

static inline Piece piece_of(const char *atom) {
    return (Piece){.text = atom, .length = (uint32_t)strlen(atom)};
}

Writer *writer_new(Arena *arena, const Language *language, fewop_type type, const char *function);

/* Gives $L and $H their values. */
void writer_set_window(Writer *writer, int exponent);

Piece writer_integer(Writer *writer, uint64_t value);
Piece writer_literal(Writer *writer, double value);
Piece writer_fill(Writer *writer, const char *template, const Piece *operands);

/* The pieces with a separator between them. */
Piece writer_join(Writer *writer, const Piece *items, uint32_t count, const char *separator);

/* An operator, or one of the SPELL_ constants. One that the language lacks gives operands[0]. */
Piece writer_spell(Writer *writer, unsigned spelling, const Piece *operands);

Piece writer_as_number(Writer *writer, Piece piece);
Piece writer_as_condition(Writer *writer, Piece piece);

/* Appends the template's lines to writer->text, indented and wrapped. NULL appends nothing. */
void writer_lines(Writer *writer, const char *template, const Piece *operands);

/* A line of comment. The text must have come through naming_for_comment. */
void writer_comment(Writer *writer, const char *text);

/* Appends the helpers asked for so far, and forgets them. */
void writer_flush_helpers(Writer *writer);

#endif
