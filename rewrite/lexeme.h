/* Cutting source text into lexemes. Unlike the formula lexer, this takes any bytes at all. */
#ifndef FEWOP_REWRITE_LEXEME_H
#define FEWOP_REWRITE_LEXEME_H

#include "rewrite/file.h"

/* Appends the lexemes of a text and a LEXEME_END, which the span leaves out. `offsets` gives each
 * byte's place in the file; NULL for a part of the file itself, which is read as C. */
Span lexemes_read(SourceFile *file, const char *text, uint32_t length, const uint32_t *offsets);

static inline Lexeme lexeme_at(const SourceFile *file, uint32_t index) {
    return file->lexemes.items[index];
}

static inline bool lexeme_is(const SourceFile *file, uint32_t index, const char *word) {
    return strcmp(file->lexemes.items[index].word, word) == 0;
}

static inline bool lexeme_is_name(const SourceFile *file, uint32_t index) {
    return file->lexemes.items[index].kind == LEXEME_NAME;
}

/* The lexeme after this one and all that it encloses. */
static inline uint32_t lexeme_skip(const SourceFile *file, uint32_t index) {
    return file->lexemes.items[index].partner + 1;
}

/* What an opening bracket encloses. */
static inline Span lexeme_inside(const SourceFile *file, uint32_t index) {
    uint32_t partner = file->lexemes.items[index].partner;
    return (Span){partner > index ? index + 1 : index, partner};
}

/* Whether the word is in a list that has a space before and after each of its words. */
bool word_is_among(const char *word, const char *list);

static inline bool lexeme_is_among(const SourceFile *file, uint32_t index, const char *list) {
    return word_is_among(file->lexemes.items[index].word, list);
}

/* The first of the listed words outside brackets, or span.end. */
uint32_t lexemes_find(const SourceFile *file, Span span, const char *list);

/* Takes the next item off a list separated by commas. False after the last. */
bool lexemes_next_item(const SourceFile *file, Span *list, Span *item);

/* The lexemes on one line, with `replacement` for each that is the symbol `replaced`. */
const char *lexemes_text(const SourceFile *file, Span span, uint32_t replaced,
                         const char *replacement);

#endif
