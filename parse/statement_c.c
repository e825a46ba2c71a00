/* C's statements, and the little of C++ that generated code uses. */
#include "parse/parser.h"

/* ---- Types ---- */

static bool is_type_word(TokenKind word) {
    return word == WORD_REAL || word == WORD_INTEGER || word == WORD_VOID || word == WORD_COMPLEX;
}

static bool is_specifier(TokenKind word) {
    return is_type_word(word) || word == WORD_QUALIFIER || word == WORD_STATIC ||
           word == WORD_ATTRIBUTE || word == WORD_STRUCT;
}

/* Passes `<...>` if it can hold only a template's arguments. */
static bool skip_template_arguments(Parser *parser) {
    enum { MOST_TOKENS = 64 };
    Parser ahead = *parser;
    int32_t depth = 0;
    for (int i = 0; i < MOST_TOKENS && (depth > 0 || ahead.token.kind == TOKEN_LESS); i++) {
        TokenKind kind = ahead.token.kind;
        int32_t step =
            (kind == TOKEN_LESS) - (kind == TOKEN_GREATER) - 2 * (kind == TOKEN_GREATER_GREATER);
        if (!step && kind != TOKEN_NAME && kind != TOKEN_NUMBER && kind != TOKEN_COMMA) {
            return false;
        }
        depth += step;
        parser_advance(&ahead);
        if (depth <= 0) {
            parser->token = ahead.token;
            return true;
        }
    }
    return false;
}

/* Whether a name that is no known type is used as one: `real_T x`, `Matrix<T, 3> &m = ...`. */
static bool is_unknown_type(const Parser *parser, bool is_sure_of_declaration) {
    Parser ahead = *parser;
    if (!parser_accept(&ahead, TOKEN_NAME)) {
        return false;
    }
    skip_template_arguments(&ahead);
    if (ahead.token.kind == TOKEN_NAME) {
        return is_sure_of_declaration || !ahead.token.starts_line || is_specifier(ahead.token.word);
    }
    bool is_pointer = parser_accept(&ahead, TOKEN_STAR) || parser_accept(&ahead, TOKEN_AMPERSAND);
    return is_pointer && (is_sure_of_declaration ||
                          (parser_accept(&ahead, TOKEN_NAME) && ahead.token.kind == TOKEN_EQUAL));
}

static void learn_type(Parser *parser, SymbolId symbol, unsigned flags) {
    parser->tree->symbols.items[symbol].word = flags & FLAG_INTEGER ? WORD_INTEGER : WORD_REAL;
}

/* Returns FLAG_INTEGER and, for `static`, FLAG_LOCAL. */
static unsigned read_specifiers(Parser *parser) {
    unsigned flags = 0;
    bool has_type = false;
    bool is_real = false;
    while (true) {
        TokenKind word = parser->token.word;
        if (word == WORD_COMPLEX) {
            parser_fail(parser, "this is a complex type, and fewop computes with real numbers");
        }
        /* A second unknown name before the declared one follows a macro such as EXPORT. */
        bool is_named_type =
            word == TOKEN_NAME && (!has_type || !is_real) && is_unknown_type(parser, !has_type);
        if (!is_specifier(word) && word != TOKEN_STRING && !is_named_type) {
            return is_real ? flags & ~FLAG_INTEGER : flags;
        }
        has_type |= is_type_word(word) || is_named_type;
        is_real |= word == WORD_REAL;
        flags |= word == WORD_INTEGER ? FLAG_INTEGER : word == WORD_STATIC ? FLAG_LOCAL : 0;
        if (is_named_type) {
            learn_type(parser, parser->token.value, 0);
        }
        parser_advance(parser);
        if (word == WORD_ATTRIBUTE) {
            parser_skip(parser);
        }
        skip_template_arguments(parser);
    }
}

/* ---- Operands ---- */

static Next push_cast(Parser *parser, uint32_t offset, unsigned flags, TokenKind type) {
    SyntaxKind kind = type == WORD_VOID ? SYNTAX_NOTHING : SYNTAX_CAST;
    expression_push_prefix(
        parser, (Syntax){kind, NO_OPERATOR, flags & FLAG_INTEGER, NO_ID, 0, offset}, LEVEL_PREFIX);
    return NEXT_OPERAND;
}

static bool starts_cast(const Parser *parser) {
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (is_specifier(ahead.token.word)) {
        return parser_peek(&ahead).kind != TOKEN_OPEN_PAREN;
    }
    const char *after_name = parser->tree->source.text.items + ahead.token.end;
    return *after_name == ')' && parser_accept(&ahead, TOKEN_NAME) &&
           parser_accept(&ahead, TOKEN_CLOSE_PAREN) && !ahead.token.starts_line &&
           (ahead.token.word == TOKEN_NAME || ahead.token.kind == TOKEN_NUMBER);
}

Next c_read_operand(Parser *parser) {
    uint32_t offset = parser->token.offset;
    TokenKind word = parser->token.word;
    if (word == WORD_NULL) {
        parser_take(parser, SYNTAX_NULL);
        return NEXT_OPERATOR;
    }
    if (is_type_word(word) && parser_peek(parser).kind == TOKEN_OPEN_PAREN) {
        return push_cast(parser, offset, read_specifiers(parser), word);
    }
    if (word != WORD_CAST && !(word == TOKEN_OPEN_PAREN && starts_cast(parser))) {
        return NEXT_NONE;
    }
    parser_advance(parser);
    if (word == WORD_CAST) {
        parser_expect(parser, TOKEN_LESS, "'<'");
    }
    TokenKind type = parser->token.word;
    unsigned flags = read_specifiers(parser);
    parser_accept(parser, TOKEN_NAME);
    parser_expect(parser, word == WORD_CAST ? TOKEN_GREATER : TOKEN_CLOSE_PAREN,
                  "the end of a cast to a number");
    return push_cast(parser, offset, flags, type);
}

/* ---- Functions ---- */

static void read_parameter(Parser *parser) {
    unsigned flags = read_specifiers(parser) & FLAG_INTEGER;
    Frame *frame = parser_open(parser, SYNTAX_DECLARE, NULL, CONTEXT_LIST);
    bool has_name = false;
    while (parser->token.kind != TOKEN_COMMA && parser->token.kind != TOKEN_CLOSE_PAREN) {
        TokenKind word = parser->token.word;
        if (word == TOKEN_STAR || word == TOKEN_AMPERSAND || word == TOKEN_OPEN_BRACKET) {
            flags |= FLAG_POINTER;
        }
        if (parser->token.kind == TOKEN_NAME && !is_specifier(word) && !has_name) {
            parser_take_name(parser);
            has_name = true;
        } else {
            parser_skip(parser);
        }
    }
    frame->syntax.flags = (uint16_t)flags;
    frame->syntax.kind = has_name ? SYNTAX_DECLARE : SYNTAX_NOTHING;
    parser_close(parser);
}

/* Passes a prototype, or a function that is a program rather than a formula. */
static bool skip_function(Parser *parser) {
    Parser ahead = *parser;
    bool is_program = parser_at(parser, "main") || parser_at(parser, "mexFunction");
    parser_advance(&ahead);
    parser_skip(&ahead);
    while (ahead.token.kind == TOKEN_NAME || ahead.token.kind == TOKEN_OPEN_PAREN) {
        parser_skip(&ahead);
    }
    bool has_body = ahead.token.kind == TOKEN_OPEN_BRACE;
    if (has_body && !is_program) {
        return false;
    }
    parser->token = ahead.token;
    if (has_body) {
        parser_skip(parser);
    } else {
        while (!parser_accept(parser, TOKEN_SEMICOLON)) {
            parser_skip(parser);
        }
    }
    return true;
}

static Next read_function(Parser *parser, unsigned flags) {
    if (skip_function(parser)) {
        return NEXT_RESUME;
    }
    Frame *function = statement_open_function(parser);
    function->syntax.flags |= flags;
    function->syntax.value = parser_expect_name(parser);
    parser_open(parser, SYNTAX_LIST, NULL, CONTEXT_LIST);
    parser_advance(parser);
    if (parser->token.word == WORD_VOID && parser_peek(parser).kind == TOKEN_CLOSE_PAREN) {
        parser_advance(parser);
    }
    while (!parser_accept(parser, TOKEN_CLOSE_PAREN)) {
        read_parameter(parser);
        parser_accept(parser, TOKEN_COMMA);
    }
    parser_close(parser);
    while (parser->token.kind != TOKEN_OPEN_BRACE) {
        parser_skip(parser);
    }
    return statement_open_block(parser, TOKEN_CLOSE_BRACE, 0);
}

/* ---- Declarations ---- */

/* `double x(1.0)` declares a variable, and `double f(double)` a function. */
static bool starts_function(const Parser *parser) {
    Parser ahead = *parser;
    if (!parser_accept(&ahead, TOKEN_NAME) || !parser_accept(&ahead, TOKEN_OPEN_PAREN)) {
        return false;
    }
    if (is_specifier(ahead.token.word) || ahead.token.kind == TOKEN_CLOSE_PAREN ||
        is_unknown_type(&ahead, !parser->open_functions)) {
        return true;
    }
    parser_fail(&ahead, "write an initial value after '='");
}

static Next read_declaration(Parser *parser) {
    unsigned flags = read_specifiers(parser);
    if (parser->token.kind == TOKEN_OPEN_BRACE) { /* extern "C" { */
        return statement_open_block(parser, TOKEN_CLOSE_BRACE, 0);
    }
    return starts_function(parser) ? read_function(parser, flags)
                                   : statement_read_declarators(parser, flags, NO_ID);
}

/* And `struct ...;`, whose variables need no declaration here. */
static Next read_typedef(Parser *parser) {
    bool names_type = parser->token.word == WORD_TYPEDEF;
    unsigned flags = 0;
    Token name = parser->token;
    while (parser->token.kind != TOKEN_SEMICOLON) {
        if (parser->token.kind == TOKEN_EQUAL) {
            parser_fail(parser, "assign a struct's members one by one");
        }
        flags = parser->token.word == WORD_INTEGER ? FLAG_INTEGER
                : parser->token.word == WORD_REAL  ? 0
                                                   : flags;
        name = parser->token;
        parser_skip(parser);
    }
    if (names_type && name.word == TOKEN_NAME) {
        learn_type(parser, name.value, flags);
    }
    return statement_end(parser);
}

static Next read_template(Parser *parser) {
    while (!parser_accept(parser, TOKEN_GREATER)) {
        bool names_type = parser_at(parser, "typename") || parser_at(parser, "class");
        parser_skip(parser);
        if (names_type && parser->token.kind == TOKEN_NAME) {
            learn_type(parser, parser->token.value, 0);
        }
    }
    return NEXT_STATEMENT;
}

/* A macro is text, and so equals its value only if nothing can bind to a part of it. */
static Next resume_macro(Parser *parser) {
    const Syntax *body = parser_last_node(parser);
    while (body->kind == SYNTAX_OPERATOR && body->op == OP_NEGATE) {
        body--;
    }
    if (body->kind == SYNTAX_OPERATOR || body->kind == SYNTAX_IF) {
        source_fail(&parser->tree->source, parser_top(parser)->syntax.offset,
                    "put this macro's value in parentheses");
    }
    return statement_close_body(parser);
}

static Next read_macro(Parser *parser) {
    parser_advance(parser);
    parser_advance(parser);
    Token next = parser_peek(parser);
    if (next.kind == TOKEN_OPEN_PAREN && !next.after_blank) {
        Frame *function = statement_open_function(parser);
        function->syntax.flags |= FLAG_LOCAL;
        function->syntax.value = parser_expect_name(parser);
        statement_read_parameters(parser);
    } else {
        parser_open(parser, SYNTAX_DECLARE, NULL, 0)->syntax.flags = FLAG_LOCAL | FLAG_UNTYPED;
        parser_take_name(parser);
    }
    return parser_then(parser, resume_macro, ENDS_AT_LINE);
}

/* ---- Loops: `for (a; b; c) d` is { a; while (b, c) d } ---- */

static Next resume_step(Parser *parser) {
    parser_expect(parser, TOKEN_CLOSE_PAREN, "')'");
    return statement_open_body(parser, statement_close_body);
}

static Next resume_test(Parser *parser) {
    parser_expect(parser, TOKEN_SEMICOLON, "';'");
    return parser_then(parser, resume_step, CONTEXT_BRACKETS);
}

static Next resume_start(Parser *parser) {
    parser_top(parser)->resume = parser_close;
    parser_open(parser, SYNTAX_WHILE, resume_test, CONTEXT_BRACKETS);
    return NEXT_OPERAND;
}

static Next read_for(Parser *parser) {
    parser_open(parser, SYNTAX_BLOCK, resume_start, CONTEXT_STATEMENT)->syntax.flags = FLAG_SCOPED;
    parser_advance(parser);
    parser_expect(parser, TOKEN_OPEN_PAREN, "'('");
    return statement_open_block(parser, ONE_STATEMENT, 0);
}

Next c_read_statement(Parser *parser) {
    TokenKind word = statement_keyword(parser);
    switch (word) {
    case TOKEN_OPEN_BRACE:
        return statement_open_block(parser, TOKEN_CLOSE_BRACE, FLAG_SCOPED);
    case TOKEN_HASH:
        return read_macro(parser);
    case WORD_IF:
    case WORD_WHILE:
        return statement_read_if(parser);
    case WORD_FOR:
        return read_for(parser);
    case WORD_RETURN:
        return statement_read_return(parser);
    case WORD_STRUCT:
    case WORD_TYPEDEF:
        return read_typedef(parser);
    case WORD_TEMPLATE:
        return read_template(parser);
    case WORD_MODULE:
        parser_advance(parser);
        parser_accept(parser, TOKEN_NAME);
        return statement_open_block(parser, TOKEN_CLOSE_BRACE, 0);
    case WORD_IGNORED:
        return statement_ignore(parser);
    case WORD_UNSUPPORTED:
        return statement_refuse(parser);
    default:
        break;
    }
    bool is_cast = is_type_word(word) && parser_peek(parser).kind == TOKEN_OPEN_PAREN;
    bool declares = (is_specifier(word) && !is_cast) || is_unknown_type(parser, false);
    return declares ? read_declaration(parser) : statement_read_expression(parser);
}
