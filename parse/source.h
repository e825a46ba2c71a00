/* The text that the lexer reads: a copy of the user's, with continued lines joined and what is
 * not formula left out. It remembers where each piece came from, for errors. */
#ifndef FEWOP_PARSE_SOURCE_H
#define FEWOP_PARSE_SOURCE_H

#include "support/buffer.h"

typedef struct SourcePiece {
    uint32_t offset;
    uint32_t original_offset;
} SourcePiece;

typedef struct Source {
    Job *job;
    const char *original; /* of `original_length` bytes, with no zero after them */
    uint32_t original_length;
    Buffer text; /* followed by zeros, so that the lexer can look ahead unchecked */
    ARRAY(SourcePiece) pieces;
} Source;

/* Fills source->text, by source_copy and source_insert. */
typedef void SourcePreparer(Source *source);

SourcePreparer source_prepare_c, source_prepare_form, source_prepare_mathematica;
SourcePreparer source_prepare_free_fortran, source_prepare_fixed_fortran;
SourcePreparer source_join_split_numbers;

/* `prepare` may be NULL. */
void source_open(Source *source, Arena *arena, const char *text, size_t length,
                 SourcePreparer *prepare);

void source_copy(Source *source, const char *start, const char *end);
void source_insert(Source *source, const char *text, const char *in_place_of);

/* As source_copy, but joins numbers that a backslash splits over two lines. */
void source_copy_joined(Source *source, const char *start, const char *end);

size_t source_original_offset(const Source *source, uint32_t offset);

/* Fail at an offset of source->text. */
#define source_fail(source, offset, ...)                                                           \
    job_fail_at((source)->job, FEWOP_BAD_INPUT, source_original_offset(source, offset), __VA_ARGS__)
#define source_refuse(source, offset, ...)                                                         \
    job_fail_at((source)->job, FEWOP_TOO_LARGE, source_original_offset(source, offset), __VA_ARGS__)

/* ---- Lines of the original, which end in LF, CR or both ---- */

typedef struct Line {
    const char *start;
    const char *first; /* byte that is not blank */
    const char *end;
    const char *next;
} Line;

/* Moves to the next line, or from {0} to the first. False after the last. */
bool source_next_line(const Source *source, Line *line);

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline char lower_case(char byte) {
    return byte >= 'A' && byte <= 'Z' ? (char)(byte - 'A' + 'a') : byte;
}

static inline bool is_letter(char byte) {
    return lower_case(byte) >= 'a' && lower_case(byte) <= 'z';
}

static inline bool is_alphanumeric(char byte) {
    return is_letter(byte) || is_digit(byte) || byte == '_';
}

static inline bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline bool is_one_of(char byte, const char *bytes) {
    return byte && bytes && strchr(bytes, byte);
}

static inline const char *skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

static inline bool starts_with(const char *at, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0;
}

#endif
