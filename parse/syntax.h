/* The syntax tree of any dialect, in postfix order: a node follows its children, and its subtree is
 * the run from `first` to itself. So the last child of node n is n - 1, and the sibling before a
 * child is just before that child's `first`. */
#ifndef FEWOP_PARSE_SYNTAX_H
#define FEWOP_PARSE_SYNTAX_H

#include "parse/source.h"
#include "support/id_table.h"

typedef struct Dialect Dialect;
typedef uint32_t SyntaxId;
typedef uint32_t SymbolId;

typedef enum SyntaxKind {
    /* A subtree of these alone is FLAG_PLAIN: one pass from left to right evaluates it. */
    SYNTAX_NUMBER,   /* `value` is the number if FLAG_SMALL, else where `literals` holds its text */
    SYNTAX_NAME,     /* `value` is the symbol, as for every kind with a name */
    SYNTAX_OPERATOR, /* `op` of one or two children */
    SYNTAX_GROUP,    /* (child) */
    SYNTAX_LOGICAL,  /* OP_AND or OP_OR, which may not reach the second child */
    SYNTAX_CAST,     /* to a real, or with FLAG_INTEGER to an integer */

    SYNTAX_NOTHING, /* whose children are not evaluated */
    SYNTAX_STRING,
    SYNTAX_NULL,     /* a null pointer */
    SYNTAX_ALL,      /* the subscript `:` */
    SYNTAX_CALL,     /* name(children), which may turn out to be an element */
    SYNTAX_INDEX,    /* child[children]; `op` is the Brackets */
    SYNTAX_MEMBER,   /* child.name */
    SYNTAX_LIST,     /* also a tuple */
    SYNTAX_ROW,      /* children side by side */
    SYNTAX_MATRIX,   /* rows, one above the other */
    SYNTAX_RANGE,    /* from, to and perhaps a step */
    SYNTAX_ASSIGN,   /* target and value; with an `op`, as in `+=` */
    SYNTAX_DECLARE,  /* a name, perhaps indexed by its sizes, and perhaps a value; `value` is the
                        node of Fortran's dimension attribute, or NO_ID */
    SYNTAX_BLOCK,    /* statements; the last gives the value */
    SYNTAX_IF,       /* condition, value, condition, value..., and perhaps a last value */
    SYNTAX_FOR,      /* name, values, body */
    SYNTAX_WHILE,    /* condition, perhaps a step, body */
    SYNTAX_FUNCTION, /* perhaps results, parameters, body; `value` is NO_ID if it has no name */
    SYNTAX_RETURN,   /* perhaps a value */
    SYNTAX_INPUTS,   /* names */
    SYNTAX_OUTPUTS,  /* names */
    SYNTAX_SYMBOLS   /* names that are global variables from here on */
} SyntaxKind;

typedef enum Brackets {
    BRACKETS_ROUND,
    BRACKETS_SQUARE,
    BRACKETS_CURLY,
    BRACKETS_DOUBLE, /* m[[1,2]] */
    BRACKETS_EACH    /* m[1][2] */
} Brackets;

enum SyntaxFlag {
    FLAG_PLAIN = 1 << 0,
    FLAG_SMALL = 1 << 1,
    FLAG_INTEGER = 1 << 2,   /* a number, cast, declaration or function of that type */
    FLAG_IMAGINARY = 1 << 3, /* of a number token */
    FLAG_QUOTED = 1 << 4,    /* a name that is never a keyword, constant or built-in function */
    /* The first two children are written the other way round: `a > b`, `a if c else b`. For a
     * range, the step is in the middle. */
    FLAG_SWAPPED = 1 << 5,
    FLAG_COMPARISON = 1 << 6,
    FLAG_MATRIX = 1 << 7,    /* an operator that does not work element by element */
    FLAG_EQUATION = 1 << 8,  /* a comparison that assigns when it is a whole statement */
    FLAG_NESTED = 1 << 9,    /* an assignment or declaration inside parentheses */
    FLAG_SCOPED = 1 << 10,   /* a block or loop whose declarations end with it */
    FLAG_LOCAL = 1 << 11,    /* a declared name that is never an output; a static function */
    FLAG_POINTER = 1 << 12,  /* a declared pointer, reference or array parameter */
    FLAG_INTERNAL = 1 << 13, /* a function inside another, or inside a block */
    FLAG_UNTYPED = 1 << 14   /* a declaration that leaves the type as it is */
};

/* OP_INPUT is no operator of an expression. */
enum { NO_OPERATOR = 0 };

typedef struct Syntax {
    uint8_t kind;
    uint8_t op;
    uint16_t flags;
    uint32_t value;
    SyntaxId first;
    uint32_t offset; /* in the source's text */
} Syntax;

typedef struct Symbol {
    const char *text; /* with no zero after it */
    uint32_t length;
    uint8_t word; /* a TokenKind */
} Symbol;

/* For "%.*s". */
#define SYMBOL_TEXT(symbol) (int)((symbol).length < 80 ? (symbol).length : 80), (symbol).text

typedef struct Tree {
    Arena *arena;
    const Dialect *dialect;
    Source source;
    ARRAY(Syntax) nodes; /* the last is the block of the whole text */
    IdArray functions;   /* the SYNTAX_FUNCTIONs that have a name */
    ARRAY(Symbol) symbols;
    IdTable symbol_table;
    Buffer literals; /* `digits[.digits][e[+-]digits]` or C's `0x...`, each ended by a zero */
} Tree;

void tree_parse(Tree *tree, Arena *arena, const Dialect *dialect, const char *text, size_t length);

/* The symbol of a text, which is copied if it is new and lies outside the source. */
SymbolId tree_intern(Tree *tree, const char *text, size_t length);

static inline bool symbol_is(Symbol symbol, const char *text) {
    return symbol.length && *symbol.text == *text && strlen(text) == symbol.length &&
           memcmp(symbol.text, text, symbol.length) == 0;
}

/* The sibling before `child`, or NO_ID if it is the first child of `parent`. */
static inline SyntaxId tree_previous(const Tree *tree, SyntaxId parent, SyntaxId child) {
    SyntaxId first = tree->nodes.items[child].first;
    return first > tree->nodes.items[parent].first ? first - 1 : NO_ID;
}

static inline SyntaxId tree_last_child(const Tree *tree, SyntaxId parent) {
    return tree->nodes.items[parent].first < parent ? parent - 1 : NO_ID;
}

#define FOR_CHILDREN_BACKWARDS(child, tree, parent)                                                \
    for (SyntaxId child = tree_last_child(tree, parent); (child) != NO_ID;                         \
         (child) = tree_previous(tree, parent, child))

static inline uint32_t tree_child_count(const Tree *tree, SyntaxId parent) {
    uint32_t count = 0;
    FOR_CHILDREN_BACKWARDS(child, tree, parent) {
        count++;
    }
    return count;
}

/* Child `index`, or NO_ID if there is none. Takes time for each child. */
static inline SyntaxId tree_child(const Tree *tree, SyntaxId parent, uint32_t index) {
    uint32_t position = tree_child_count(tree, parent);
    FOR_CHILDREN_BACKWARDS(child, tree, parent) {
        if (--position == index) {
            return child;
        }
    }
    return NO_ID;
}

#endif
