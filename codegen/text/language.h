/* What the printer knows of a language: a table of templates.
 *
 * In a template, $1 to $4 stand for operands. A letter before the digit says what the operand may
 * be without parentheses around it:
 *     $1  anything          $c1 a comparison     $s1 a sum
 *     $t1 a product         $p1 a product without a leading minus
 *     $l1 an atom           $a1 an atom without a leading minus
 *     $v1 a variable, never a literal, so that it may be read twice
 * Capitals stand for words: $F the function's name, $N the operator's, $T the type, $S the suffix
 * of the type's library functions, $R what makes a literal of the type from an integer, and $L and
 * $H the ends of the range guard's window. $O is TypeWords.own.
 */
#ifndef FEWOP_CODEGEN_TEXT_LANGUAGE_H
#define FEWOP_CODEGEN_TEXT_LANGUAGE_H

#include "ir/operator.h"

/* How loosely an expression binds. */
typedef enum Level { LEVEL_ATOM, LEVEL_PRODUCT, LEVEL_SUM, LEVEL_COMPARISON, LEVEL_ANY } Level;

typedef struct Spelling {
    const char *text;
    Level level;
    const char *helpers[2]; /* definitions that it needs, each printed once */
} Spelling;

// clang-format off
#define ATOM(template) {.text = (template)}
#define PRODUCT(template) {.text = (template), .level = LEVEL_PRODUCT}
#define SUM(template) {.text = (template), .level = LEVEL_SUM}
#define COMPARISON(template) {.text = (template), .level = LEVEL_COMPARISON}
#define LOOSE(template) {.text = (template), .level = LEVEL_ANY}
#define HELPED(template, ...) {.text = (template), .helpers = {__VA_ARGS__}}

#define INFIX_ARITHMETIC                                                                           \
    [OP_NEGATE] = PRODUCT("-$p1"),                                                                 \
    [OP_ADD] = SUM("$t1 + $p2"),                                                                   \
    [OP_SUBTRACT] = SUM("$t1 - $p2")

#define LOGIC_AS_IN_C                                                                              \
    [OP_LESS] = COMPARISON("$s1 < $s2"),                                                           \
    [OP_LESS_EQUAL] = COMPARISON("$s1 <= $s2"),                                                    \
    [OP_EQUAL] = COMPARISON("$s1 == $s2"),                                                         \
    [OP_NOT_EQUAL] = COMPARISON("$s1 != $s2"),                                                     \
    [OP_AND] = LOOSE("$c1 && $c2"),                                                                \
    [OP_OR] = LOOSE("$c1 || $c2"),                                                                 \
    [OP_NOT] = COMPARISON("!$a1")

/* Extracted multiply-adds, through a function or as plain arithmetic. */
#define FUSED_BY_CALL(name, helper)                                                                \
    [OP_FMADD] = HELPED(name "($1, $2, $3)", helper),                                              \
    [OP_FMSUB] = HELPED(name "($1, $2, -$p3)", helper),                                            \
    [OP_FNMADD] = HELPED(name "(-$p1, $2, $3)", helper),                                           \
    [OP_FNMSUB] = HELPED(name "(-$p1, $2, -$p3)", helper)
#define FUSED_BY_INFIX(times)                                                                      \
    [OP_FMADD] = SUM("$l1" times "$a2 + $p3"),                                                     \
    [OP_FMSUB] = SUM("$l1" times "$a2 - $p3"),                                                     \
    [OP_FNMADD] = SUM("$t3 - $a1" times "$a2"),                                                    \
    [OP_FNMSUB] = SUM("-$a1" times "$a2 - $p3")
// clang-format on

/* A language's spellings are indexed by Operator, then by these. Those marked ? may be missing. */
enum {
    SPELL_INFINITY = OPERATOR_COUNT,
    SPELL_NAN,
    SPELL_HOST_CALL,       /* of the name $1 with the arguments $2 */
    SPELL_MINUS_INFINITY,  /* ? where negating infinity is an error */
    SPELL_AS_NUMBER,       /* ? of a condition; missing where conditions are numbers */
    SPELL_AS_CONDITION,    /* ? of a number */
    SPELL_AS_INTEGER,      /* ? an argument of a host function */
    SPELL_AS_FLOAT,        /* ? likewise */
    SPELL_AS_DOUBLE,       /* ? likewise */
    SPELL_AS_REAL,         /* ? its result, in the formula's type */
    SPELL_ROUNDED_PRODUCT, /* ? a product that the compiler may not fuse into a sum */
    SPELL_ROUNDED_ADDEND,  /* ? the same, if only multiply-adds read it; or else the one above */
    SPELL_WHOLE_POWER,     /* ? pow itself, where a small literal exponent would mean products */
    SPELL_OUTSIDE,         /* ? whether a value lies outside the window */
    SPELLING_COUNT
};

typedef struct TypeWords {
    const char *name;
    const char *function_suffix;
    const char *whole_suffix;    /* after a literal's digits, when it has no point or exponent */
    const char *fraction_suffix; /* ... when it has only a point */
    const char *exponent_mark;   /* in place of its "e" */
    const char *literal;         /* a template around all that; NULL for none */
    const char *own; /* whatever else the language's templates need to know of the type */
} TypeWords;

/* Statements. A template may hold several lines. In those that name a value, $1 is the name. */
typedef struct Statements {
    const char *define;
    const char *define_condition; /* NULL for `define` */
    const char *define_output;    /* NULL for `define` */
    const char *assign;
    const char *declare; /* a variable that is zero until a branch assigns it */
    const char *declare_condition;
    const char *load;    /* an input: from the element $2, or in place; may be NULL */
    const char *discard; /* quiets the warning that nothing reads it; may be NULL */
    const char *branch_open;
    const char *branch_close; /* may be NULL */
    /* Declarations that come before all statements, of the list $1; NULL where there are none. */
    const char *variables;
    const char *condition_variables;
} Statements;

/* For languages in which the formula is F(in, out): routines that pass arrays. */
typedef struct Routines {
    const char *input_array; /* its name */
    const char *element;     /* $2 of the array $1 */
    uint32_t first_index;
    const char *open_public; /* named $1, with the parameters $2 */
    const char *open_private;
    const char *open_with_array; /* for either, if it has a local array; may be NULL */
    const char *close;
    const char *parameter[2];         /* one that is read, and one that is written */
    const char *declare_parameter[2]; /* likewise, in the routine; may be NULL */
    const char *unused_parameter;     /* $1; $2 is one that is written */
    const char *local_array;          /* $1, of $2 elements */
    const char *call;                 /* $1 with the arguments $2 */
    const char *copy;                 /* $3 elements to the array $1, from $2 at the offset $4 */
    const char *leave;
    const char *prepared_count;   /* tells callers that the prepared array has $1 elements */
    bool declares_helpers_inside; /* in each routine, and not once before all */
} Routines;

/* The cold path as a table and a loop that runs it: see table.h. */
typedef struct TableTemplates {
    const char *declare;   /* the array $1 of $2 items of the type $3 */
    const char *row;       /* the items $1 of the array $2, from index $3 to $4 */
    const char *end;       /* of the array; may be NULL */
    const char *integer;   /* the type of its codes */
    const char *counters;  /* declares the variable `at` */
    const char *loop_open; /* over $1 codes, and a choice by the code at `at` */
    const char *choice;    /* the code $1: assigns $3 to $2, and moves on by $4 */
    const char *loop_close;
} TableTemplates;

typedef enum NameStyle {
    NAMES_QUOTED,       /* any name, between backticks if need be */
    NAMES_C,            /* letters, digits and underscores; not what might be a macro */
    NAMES_PLAIN,        /* letters, digits and underscores */
    NAMES_ANY_CASE,     /* the same, and case tells no two apart */
    NAMES_SMALL_INITIAL /* letters and digits; capitals begin the system's names */
} NameStyle;

typedef struct Language {
    const char *name;
    const Spelling *spellings;
    TypeWords types[2]; /* by fewop_type */
    const Statements *statements;
    const Routines *routines;    /* NULL where the inputs are the function's arguments */
    const TableTemplates *table; /* NULL where the window is stated, but not tested */

    /* The unit. Each may be NULL. */
    const char *comment; /* a line of the header */
    const char *prologue;
    const char *epilogue;
    const char *forbid_fusing; /* before and after the code, where a product must stay rounded */
    const char *allow_fusing;
    const char *declare_host;   /* the function $1 of the parameters $2, which returns a $3 */
    const char *host_parameter; /* number $1, of the type $2 */
    const char *host_types[3];  /* double, float and int */
    const char *no_parameters;  /* stands for an empty list of them */
    /* Without `routines`: lists of the inputs $1, the outputs $2 and the local variables $3. */
    const char *open[2]; /* for one output, and for any other number */
    const char *close[2];
    const char *input_list; /* of the inputs $1, if there are any, before `open` */
    const char *argument;   /* an input in the list */

    NameStyle name_style;
    const char *keywords; /* between spaces; the words of the templates are reserved too */

    const char *margin; /* before every statement; NULL for none */
    uint32_t indent;    /* spaces per level */
    uint32_t line_width;
    const char *line_break; /* what ends a line that goes on, and begins the next */
    bool breaks_anywhere;   /* or only after a comma */

    bool helpers_come_last;
    bool selects_lazily;      /* SELECT computes only the operand that it takes */
    bool skips_branches;      /* `if` can stand around the work of an untaken SELECT */
    bool reuses_variables;    /* as their values may be large arrays */
    bool names_rounded_terms; /* only a name keeps a product or quotient from joining a sum */
} Language;

extern const Language LANGUAGE_FEWOP, LANGUAGE_C, LANGUAGE_CUDA, LANGUAGE_FORTRAN,
    LANGUAGE_FORTRAN77, LANGUAGE_PYTHON, LANGUAGE_JULIA, LANGUAGE_MATLAB, LANGUAGE_RUST,
    LANGUAGE_MATHEMATICA;

/* All of them, then NULL. */
extern const Language *const LANGUAGES[];

#endif
