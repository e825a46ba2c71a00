/* Fortran's statements, freed from either source form. */
#ifndef FEWOP_REWRITE_FORTRAN_LINE_H
#define FEWOP_REWRITE_FORTRAN_LINE_H

#include "rewrite/lexeme.h"

enum { LABEL_COUNT = 100000 };

/* Blanks mean nothing in fixed form, so they go, and keywords are read off the front. */
typedef struct FortranStatement {
    const char *text;
    const char *folded;      /* the same, in lower case */
    const uint32_t *offsets; /* of each byte */
    uint32_t length;
    uint32_t at; /* how much has been read */
    uint32_t label;
    uint32_t end;         /* in the file, with any card's number after it */
    const char *comments; /* lines: those between its first and last byte; or NULL */
    bool shares_line;
    bool is_doubtful;  /* another compiler's setting, or the preprocessor, may change it */
    bool is_directive; /* a line of the preprocessor, which `text` holds as it stands */
} FortranStatement;

typedef struct FortranText {
    ARRAY(FortranStatement) statements;
    bool is_parallel;   /* it has OpenMP or OpenACC directives */
    IdArray directives; /* the offsets of comments that instruct the compiler */
} FortranText;

FortranText fortran_read_lines(SourceFile *file);

/* Reads past a keyword, if the statement goes on with it. */
bool fortran_accept(FortranStatement *statement, const char *keyword);

/* The lexemes of what has not been read. */
Span fortran_rest(SourceFile *file, const FortranStatement *statement);

/* The columns before a byte of the file. */
uint32_t fortran_column(const SourceFile *file, uint32_t offset);

#endif
