/* The tokens of all dialects. A dialect's tables say which of them it has and what they mean. */
#ifndef FEWOP_PARSE_TOKEN_H
#define FEWOP_PARSE_TOKEN_H

#include <stdbool.h>
#include <stdint.h>

// clang-format off
typedef enum TokenKind {
    TOKEN_NONE, TOKEN_END, TOKEN_NUMBER, TOKEN_NAME, TOKEN_STRING, TOKEN_OTHER,

    /* Punctuation is named by its looks. */
    TOKEN_OPEN_PAREN, TOKEN_CLOSE_PAREN, TOKEN_OPEN_BRACKET, TOKEN_CLOSE_BRACKET,
    TOKEN_OPEN_BRACE, TOKEN_CLOSE_BRACE, TOKEN_COMMA, TOKEN_SEMICOLON,
    TOKEN_PLUS, TOKEN_PLUS_PLUS, TOKEN_PLUS_EQUAL,
    TOKEN_MINUS, TOKEN_MINUS_MINUS, TOKEN_MINUS_EQUAL, TOKEN_ARROW,
    TOKEN_STAR, TOKEN_STAR_STAR, TOKEN_STAR_EQUAL,
    TOKEN_SLASH, TOKEN_SLASH_SLASH, TOKEN_SLASH_EQUAL, TOKEN_SLASH_DOT, TOKEN_SLASH_SEMICOLON,
    TOKEN_CARET, TOKEN_PERCENT, TOKEN_DIVISION_SIGN,
    TOKEN_DOT, TOKEN_DOT_DOT, TOKEN_DOT_STAR, TOKEN_DOT_SLASH, TOKEN_DOT_CARET, TOKEN_DOT_QUOTE,
    TOKEN_LESS, TOKEN_LESS_EQUAL, TOKEN_LESS_LESS, TOKEN_LESS_GREATER,
    TOKEN_GREATER, TOKEN_GREATER_EQUAL, TOKEN_GREATER_GREATER,
    TOKEN_EQUAL, TOKEN_EQUAL_EQUAL, TOKEN_BANG, TOKEN_BANG_EQUAL, TOKEN_TILDE, TOKEN_TILDE_EQUAL,
    TOKEN_AMPERSAND, TOKEN_AMPERSANDS, TOKEN_BAR, TOKEN_BARS,
    TOKEN_QUESTION, TOKEN_COLON, TOKEN_COLON_COLON, TOKEN_COLON_EQUAL,
    TOKEN_QUOTE, TOKEN_DOLLAR, TOKEN_HASH, TOKEN_AT,
    TOKEN_JUXTAPOSITION, /* stands between two operands that nothing separates */

    /* Words are names that a dialect gives a role. Where the role does not fit, they are names. */
    WORD_AND, WORD_OR, WORD_NOT, WORD_EQUIVALENT, WORD_INEQUIVALENT,
    WORD_IF, WORD_THEN, WORD_ELSE, WORD_ELSE_IF, WORD_END,
    WORD_FOR, WORD_WHILE, WORD_IN, WORD_BEGIN, WORD_RETURN, WORD_CALL,
    WORD_FUNCTION, WORD_SUBROUTINE, WORD_LAMBDA, WORD_MODULE, WORD_INTERFACE, WORD_RESULT,
    WORD_LET, WORD_INPUT, WORD_OUTPUT, WORD_SYMBOLS, WORD_DATA,
    WORD_REAL, WORD_INTEGER, WORD_COMPLEX, WORD_VOID, WORD_QUALIFIER, WORD_STATIC, WORD_PARAMETER,
    WORD_DIMENSION, WORD_STRUCT, WORD_TYPEDEF, WORD_TEMPLATE, WORD_CAST, WORD_ATTRIBUTE, WORD_NULL,
    WORD_NAMESPACE,   /* `np` in `np.sin` */
    WORD_NAMING,      /* `Symbol` in `Symbol('x')` */
    WORD_IGNORED,     /* starts a statement that computes nothing */
    WORD_OPTION,      /* the same, even if it assigns */
    WORD_UNSUPPORTED, /* starts a statement that a formula cannot hold */
    TOKEN_KIND_COUNT
} TokenKind;
// clang-format on

typedef struct Token {
    uint8_t kind;
    uint8_t word;   /* of an unquoted name: its role, or TOKEN_NAME; of other tokens, their kind */
    uint16_t flags; /* SyntaxFlags of a name or number */
    bool starts_line;
    bool after_blank;
    uint32_t value; /* a name's or string's symbol; for a number, see SYNTAX_NUMBER */
    uint32_t offset;
    uint32_t end;
    uint32_t indent; /* of its line */
} Token;

#endif
