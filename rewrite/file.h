/* A source file as `rewrite` understands it. A scanner per language fills this in: the lexemes,
 * what each name stands for, and, inside the marked regions, the assignments, the loops and what
 * each statement may store to. Whatever a scanner cannot prove is unknown, never a guess. */
#ifndef FEWOP_REWRITE_FILE_H
#define FEWOP_REWRITE_FILE_H

#include "support/buffer.h"
#include "support/names.h"

typedef enum SourceForm { FORM_C, FORM_FREE_FORTRAN, FORM_FIXED_FORTRAN } SourceForm;

/* Arithmetic on two of the first three has the later type. */
typedef enum BaseType { BASE_INTEGER, BASE_F32, BASE_F64, BASE_RECORD, BASE_UNKNOWN } BaseType;

typedef enum LexemeKind {
    LEXEME_END,
    LEXEME_NAME,
    LEXEME_NUMBER,
    LEXEME_STRING,
    LEXEME_PUNCTUATION,
    LEXEME_DIRECTIVE /* a whole line of the preprocessor */
} LexemeKind;

typedef struct Lexeme {
    LexemeKind kind;
    const char *text; /* as written, with no zero after it */
    uint32_t length;
    const char *word; /* in lower case, in Fortran */
    uint32_t name;    /* the word's number */
    uint32_t offset;  /* in the file */
    uint32_t partner; /* of an opening bracket, the closing one; of all else, itself */
    uint32_t symbol;  /* NO_ID for a name that is unknown */
} Lexeme;

typedef struct Span {
    uint32_t first;
    uint32_t end;
} Span;

typedef enum Role {
    ROLE_VARIABLE,
    ROLE_TYPE,
    ROLE_NUMBER_MACRO,
    ROLE_PURE_MACRO, /* changes nothing, but may read anything */
    ROLE_OTHER
} Role;

/* Under which other names a variable's storage may change. */
typedef enum Reach {
    REACH_PRIVATE,
    REACH_EXPOSED, /* a pointer may lead to it */
    REACH_POINTER, /* it may lead to anything that is not private */
} Reach;

typedef struct Symbol {
    uint32_t name;
    uint32_t scope;
    uint32_t condition; /* the preprocessor's branch that declares it */
    Role role;
    BaseType type;
    int8_t visibility; /* Fortran: 1 for PUBLIC, -1 for PRIVATE */
    bool awaits_type;  /* Fortran: an argument, which IMPLICIT comes after */
    bool is_typed;     /* Fortran: or else implicitly */
    Reach reach;
    uint32_t rank;         /* how many subscript lists lead to a value */
    uint32_t members;      /* of a record: their scope */
    const char *type_name; /* C: as declared */
    BaseType kind;         /* Fortran: the real type that its value selects as a kind */
    IdArray stores;        /* the steps that store to it */
} Symbol;

typedef struct Binding {
    uint32_t scope;
    uint32_t name;
    uint32_t symbol;
} Binding;

typedef struct Scope {
    uint32_t parent;
    bool is_doubtful; /* it may hold names that the file does not show */
    bool has_include; /* ... or give them types */
    bool is_private;  /* a module that shows only the names that it makes public */
    IdArray modules;  /* scopes whose names it uses */
} Scope;

/* A statement, or a loop's end, in a region. Steps are numbered in the order of the text. */
typedef struct Assignment {
    uint32_t step;
    uint32_t loop; /* that runs it on every pass, or NO_ID */
    Span target;
    Span value;
    uint32_t offset; /* of the statement, after any label */
    uint32_t value_end;
    uint32_t end;
    const char *comments; /* whole lines: those that stood inside the value; or NULL */
    bool accumulates;     /* += and the like */
    bool needs_braces;    /* C: it cannot be preceded by declarations */
    bool is_declaration;
    uint32_t declarations; /* Fortran: where to declare temporaries, or NO_ID for a BLOCK */
} Assignment;

typedef struct Loop {
    uint32_t parent; /* that runs it on every pass, or NO_ID */
    Span steps;
    uint32_t offset;
    uint32_t end;
    const char *entry_test; /* whether it runs at all; NULL if nothing may go before it */
    Span header;            /* these two are what the test reads, but for the variable */
    Span condition;
    uint32_t variable;
    bool needs_braces;
} Loop;

typedef struct Edit {
    uint32_t offset;
    uint32_t end;
    uint32_t order;
    const char *text;
} Edit;

typedef ARRAY(Edit) EditArray;

typedef struct SourceFile {
    Job *job;
    Arena *arena;
    SourceForm form;
    const char *text; /* followed by zeros */
    uint32_t length;

    ARRAY(Lexeme) lexemes;
    Names words;
    Names declared; /* the names that any scope declares */
    ARRAY(Symbol) symbols;
    ARRAY(Scope) scopes;
    ARRAY(Binding) bindings;
    IdTable binding_table;
    uint32_t scope;
    IdArray open_conditions;
    ARRAY(bool) is_condition_open;

    ARRAY(Span) regions; /* of bytes; an open one ends at NO_ID */
    uint32_t step;
    ARRAY(Assignment) assignments;
    ARRAY(Loop) loops;
    /* Steps that store: anywhere; through a pointer; to what is not private. The last two by type.
     */
    IdArray wild_stores;
    IdArray pointer_stores[BASE_RECORD];
    IdArray exposed_stores[BASE_RECORD];

    EditArray edits;
    EditArray notes;
} SourceFile;

void scan_c(SourceFile *file);
void scan_fortran(SourceFile *file);

/* Opens or closes a region if the comment, without its opening mark, says so. */
void file_read_comment(SourceFile *file, const char *comment, const char *end);

/* The number of the region that holds a byte, or NO_ID. */
uint32_t file_region_at(const SourceFile *file, uint32_t offset);

/* Edits at one offset apply in the order in which they were made. */
void file_edit(SourceFile *file, uint32_t offset, uint32_t end, const char *text);
void file_note(SourceFile *file, uint32_t offset, const char *format, const char *detail);

void file_apply_edits(SourceFile *file, Buffer *result);
void file_list_notes(SourceFile *file, Buffer *notes);

uint32_t file_line_start(const SourceFile *file, uint32_t offset);
uint32_t file_next_line(const SourceFile *file, uint32_t offset);

static inline bool file_is_c(const SourceFile *file) {
    return file->form == FORM_C;
}

#endif
