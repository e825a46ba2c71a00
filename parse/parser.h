/* The one parser: tokens in, a Tree out, in linear time.
 *
 * It never recurses. Each construct that is still open is a Frame on a stack. An operator's frame
 * waits for a looser operator (Dijkstra's shunting yard). Any other has a `resume` function, which
 * is called when the expression or statement inside it is complete. Every step returns what the
 * text must hold next.
 */
#ifndef FEWOP_PARSE_PARSER_H
#define FEWOP_PARSE_PARSER_H

#include "parse/lexer.h"

typedef enum Next {
    NEXT_NONE, /* the function that was asked did not know the token */
    NEXT_STATEMENT,
    NEXT_OPERAND,
    NEXT_OPERATOR,
    NEXT_RESUME,
    NEXT_DONE
} Next;

/* What ends an expression, besides a token that is no operator. */
enum Context {
    CONTEXT_STATEMENT = 0,
    CONTEXT_BRACKETS = 1 << 0, /* neither a line break nor Mathematica's `;` does */
    ENDS_AT_COMMA = 1 << 1,
    ENDS_AT_BLANK = 1 << 2,
    ENDS_AT_COLON = 1 << 3,
    ENDS_AT_EQUAL = 1 << 4,
    ENDS_AT_SLASH = 1 << 5,
    ENDS_AT_LINE = 1 << 6,
    CONTEXT_LIST = CONTEXT_BRACKETS | ENDS_AT_COMMA
};

typedef struct Parser Parser;
typedef Next Resume(Parser *parser);

typedef struct Frame {
    Syntax syntax; /* what closing the frame adds to the tree */
    Resume *resume;
    uint8_t level;  /* of an operator; else LEVEL_NONE */
    uint8_t closer; /* the token that ends a bracket or block */
    uint8_t outer_context;
    bool is_operand; /* an operator may follow it */
    uint32_t indent; /* of the statement's line; for Fortran's `do 10`, the label */
} Frame;

struct Parser {
    Tree *tree;
    const Dialect *dialect;
    Token token;
    ARRAY(Frame) frames;
    uint8_t context;
    uint32_t statement_indent;
    uint32_t plain_from; /* no node from here on needs more than one pass */
    uint32_t open_functions;
};

#define parser_fail(parser, ...)                                                                   \
    source_fail(&(parser)->tree->source, (parser)->token.offset, __VA_ARGS__)

/* ---- Tokens ---- */

static inline void parser_advance(Parser *parser) {
    lexer_advance(parser->tree, &parser->token);
}

static inline Token parser_peek(const Parser *parser) {
    Token token = parser->token;
    lexer_advance(parser->tree, &token);
    return token;
}

/* `kind` is punctuation or a word. */
static inline bool parser_accept(Parser *parser, TokenKind kind) {
    bool found = parser->token.word == kind;
    if (found) {
        parser_advance(parser);
    }
    return found;
}

static inline bool parser_at(const Parser *parser, const char *name) {
    return parser->token.kind == TOKEN_NAME &&
           symbol_is(parser->tree->symbols.items[parser->token.value], name);
}

/* "expected <expected>, but found <the token>", with advice where the cause is plain. */
_Noreturn void parser_fail_expecting(const Parser *parser, const char *expected);
void parser_expect(Parser *parser, TokenKind kind, const char *expected);
SymbolId parser_expect_name(Parser *parser);

/* Passes over one token, or from an opening bracket through its closing one. */
void parser_skip(Parser *parser);

/* ---- Nodes and frames ---- */

static inline Frame *parser_top(const Parser *parser) {
    return &array_last(&parser->frames);
}

static inline Syntax *parser_last_node(const Parser *parser) {
    return &array_last(&parser->tree->nodes);
}

static inline void parser_emit(Parser *parser, Syntax syntax) {
    Tree *tree = parser->tree;
    if (syntax.kind > SYNTAX_CAST) {
        parser->plain_from = tree->nodes.count + 1;
    } else if (syntax.first >= parser->plain_from) {
        syntax.flags |= FLAG_PLAIN;
    }
    array_push(tree->arena, &tree->nodes, syntax);
}

/* Emits a leaf with the token's value, and passes the token. */
static inline void parser_take(Parser *parser, SyntaxKind kind) {
    const Token *token = &parser->token;
    parser_emit(parser, (Syntax){kind, NO_OPERATOR, token->flags, token->value,
                                 parser->tree->nodes.count, token->offset});
    parser_advance(parser);
}

void parser_take_name(Parser *parser);

/* Starts a node at the token. */
Frame *parser_open(Parser *parser, SyntaxKind kind, Resume *resume, unsigned context);

/* Both end the top frame. Closing emits its node, and says what follows that. */
Next parser_close(Parser *parser);
void parser_drop(Parser *parser);

/* Lets `resume` have the top frame after one more expression. */
static inline Next parser_then(Parser *parser, Resume *resume, unsigned context) {
    parser_top(parser)->resume = resume;
    parser->context = (uint8_t)context;
    return NEXT_OPERAND;
}

/* ---- Expressions ---- */

Resume expression_read_operand, expression_read_operator;

void expression_push_prefix(Parser *parser, Syntax syntax, Level level);

/* At an opening bracket. */
Next bracket_open_operand(Parser *parser);
Next bracket_open_suffix(Parser *parser, Rule rule);

/* ---- Statements ---- */

Resume statement_read;

/* Blocks. One that a word or the indentation ends leaves that token to the frame below. */
#define ONE_STATEMENT TOKEN_NONE
#define INDENTED_STATEMENTS TOKEN_OTHER
Next statement_open_block(Parser *parser, TokenKind closer, unsigned flags);

/* Reads a body in the dialect's style, and then calls `resume`. */
Next statement_open_body(Parser *parser, Resume *resume);

/* Passes the `end` of a body, if the style has one, and closes the top frame. */
Resume statement_close_body;

/* Checks that the statement is over. */
Resume statement_end;
bool statement_is_over(const Parser *parser);

/* The word that starts a statement, or TOKEN_NAME if it is used as a name. */
TokenKind statement_keyword(const Parser *parser);

Resume statement_read_expression, statement_read_if, statement_read_return, statement_ignore;
Resume statement_read_for, statement_refuse, statement_read_symbols;
Next statement_read_declarators(Parser *parser, unsigned flags, SyntaxId dimensions);

/* Starts a SYNTAX_FUNCTION; the caller emits its parameters and opens its body. */
Frame *statement_open_function(Parser *parser);
void statement_read_parameters(Parser *parser);

/* Each grammar's statements, and the operands that start with one of its words. */
Resume fewop_read_statement, c_read_statement, fortran_read_statement, script_read_statement;
Resume c_read_operand, script_read_operand;

#endif
