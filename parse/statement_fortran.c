/* Fortran's statements, one a line: see source_fortran.c. */
#include "parse/parser.h"

/* ---- Procedures ---- */

/* The name after `result`, which follows the parameters, or else the function's own. */
static void emit_result(Parser *parser) {
    Parser ahead = *parser;
    Token name = parser->token;
    do {
        bool names_result = ahead.token.word == WORD_RESULT && name.offset != ahead.token.offset;
        parser_skip(&ahead);
        if (names_result) {
            name = parser_peek(&ahead);
        }
    } while (!statement_is_over(&ahead));
    Token resumed = parser->token;
    parser_open(parser, SYNTAX_LIST, NULL, CONTEXT_LIST);
    parser->token = name;
    parser_take_name(parser);
    parser->token = resumed;
    parser_close(parser);
}

static Next read_procedure(Parser *parser, unsigned flags) {
    bool is_function = parser->token.word == WORD_FUNCTION;
    parser_advance(parser);
    Frame *function = statement_open_function(parser);
    function->syntax.flags |= flags;
    function->syntax.value = parser->token.value;
    if (is_function) {
        emit_result(parser);
    }
    parser_expect_name(parser);
    statement_read_parameters(parser);
    while (!statement_is_over(parser)) {
        parser_skip(parser);
    }
    return statement_open_body(parser, statement_close_body);
}

static Next skip_interface(Parser *parser) {
    while (!parser_at(parser, "endinterface") &&
           !(parser->token.word == WORD_END && parser_peek(parser).word == WORD_INTERFACE)) {
        if (parser->token.kind == TOKEN_END) {
            parser_fail_expecting(parser, "'end interface'");
        }
        parser_advance(parser);
    }
    return statement_ignore(parser);
}

/* ---- Declarations ---- */

static Next read_attributes(Parser *parser, unsigned flags, SyntaxId dimensions);

static Next resume_dimensions(Parser *parser) {
    unsigned flags = parser_top(parser)->syntax.flags;
    SyntaxId dimensions = parser->tree->nodes.count - 1;
    parser_close(parser);
    return read_attributes(parser, flags, dimensions);
}

static Next read_attributes(Parser *parser, unsigned flags, SyntaxId dimensions) {
    while (parser_accept(parser, TOKEN_COMMA)) {
        if (parser->token.word == WORD_DIMENSION) {
            Frame *frame = parser_open(parser, SYNTAX_NOTHING, resume_dimensions, ENDS_AT_COMMA);
            frame->syntax.flags = (uint16_t)flags;
            return NEXT_OPERAND;
        }
        if (parser_at(parser, "external") || parser_at(parser, "intrinsic")) {
            return statement_ignore(parser);
        }
        flags |= parser->token.word == WORD_PARAMETER ? FLAG_LOCAL : 0;
        parser_expect_name(parser);
        if (parser->token.kind == TOKEN_OPEN_PAREN) {
            parser_skip(parser);
        }
    }
    parser_accept(parser, TOKEN_COLON_COLON);
    return statement_read_declarators(parser, flags, dimensions);
}

/* False if the word is a variable's or function's name after all, as in `real(n)/2`. */
static bool skip_type(Parser *parser) {
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (parser_at(&ahead, "precision") || parser_at(&ahead, "complex")) {
        parser->token.word = parser_at(&ahead, "complex") ? WORD_COMPLEX : parser->token.word;
        parser_advance(&ahead);
    }
    if (parser_accept(&ahead, TOKEN_STAR) || ahead.token.kind == TOKEN_OPEN_PAREN) {
        parser_skip(&ahead);
    }
    TokenKind next = ahead.token.kind;
    if (next != TOKEN_NAME && next != TOKEN_COMMA && next != TOKEN_COLON_COLON) {
        return false;
    }
    if (parser->token.word == WORD_COMPLEX) {
        parser_fail(parser, "this is a complex type, and fewop computes with real numbers");
    }
    parser->token = ahead.token;
    return true;
}

static Next read_declaration(Parser *parser) {
    unsigned flags = parser->token.word == WORD_INTEGER ? FLAG_INTEGER : 0;
    if (!skip_type(parser)) {
        return statement_read_expression(parser);
    }
    while (parser->token.word == WORD_QUALIFIER && parser_peek(parser).kind == TOKEN_NAME) {
        parser_advance(parser);
    }
    if (parser->token.word == WORD_FUNCTION && parser_peek(parser).kind == TOKEN_NAME) {
        return read_procedure(parser, flags);
    }
    return read_attributes(parser, flags, NO_ID);
}

/* `data a, b /1, 2/, c /3/` assigns lists to lists. */
static Resume resume_data_names;

static Next read_data_names(Parser *parser) {
    parser_open(parser, SYNTAX_ASSIGN, NULL, CONTEXT_STATEMENT)->syntax.flags = FLAG_LOCAL;
    parser_open(parser, SYNTAX_LIST, resume_data_names, ENDS_AT_COMMA | ENDS_AT_SLASH);
    return NEXT_OPERAND;
}

static Next resume_data_values(Parser *parser) {
    if (parser_accept(parser, TOKEN_COMMA)) {
        return NEXT_OPERAND;
    }
    parser_expect(parser, TOKEN_SLASH, "',' or '/'");
    parser_close(parser);
    parser_close(parser);
    parser_accept(parser, TOKEN_COMMA);
    return statement_is_over(parser) ? statement_end(parser) : read_data_names(parser);
}

static Next resume_data_names(Parser *parser) {
    if (!parser_accept(parser, TOKEN_COMMA)) {
        parser_expect(parser, TOKEN_SLASH, "',' or '/'");
        parser_close(parser);
        parser_open(parser, SYNTAX_LIST, resume_data_values, ENDS_AT_COMMA | ENDS_AT_SLASH);
    }
    return NEXT_OPERAND;
}

/* ---- Loops ---- */

static Next resume_bounds(Parser *parser) {
    if (parser_accept(parser, TOKEN_COMMA)) {
        return NEXT_OPERAND;
    }
    parser_close(parser);
    return statement_open_body(parser, statement_close_body);
}

static Next read_do(Parser *parser) {
    if (parser_peek(parser).word == WORD_WHILE) {
        parser_advance(parser);
        return statement_read_if(parser);
    }
    Frame *loop = parser_open(parser, SYNTAX_FOR, NULL, CONTEXT_STATEMENT);
    parser_advance(parser);
    loop->indent = parser->token.kind == TOKEN_NUMBER ? parser->token.value : NO_ID;
    if (parser_accept(parser, TOKEN_NUMBER)) {
        parser_accept(parser, TOKEN_COMMA);
    }
    parser_take_name(parser);
    parser_expect(parser, TOKEN_EQUAL, "'='");
    parser_open(parser, SYNTAX_RANGE, resume_bounds, ENDS_AT_COMMA);
    return NEXT_OPERAND;
}

static bool passes_prefix(Parser *parser, TokenKind word) {
    bool may_be_prefix = word == TOKEN_NUMBER || word == WORD_QUALIFIER || word == WORD_CALL;
    Token next = may_be_prefix ? parser_peek(parser) : parser->token;
    bool is_prefix = may_be_prefix && next.kind == TOKEN_NAME && next.after_blank &&
                     !next.starts_line && !parser->dialect->infix[next.word].action;
    if (is_prefix) {
        parser_advance(parser);
    }
    return is_prefix;
}

Next fortran_read_statement(Parser *parser) {
    TokenKind word = statement_keyword(parser);
    while (passes_prefix(parser, word)) { /* a label, `pure` or `call` */
        word = statement_keyword(parser);
    }
    switch (word) {
    case WORD_FUNCTION:
    case WORD_SUBROUTINE:
        return read_procedure(parser, 0);
    case WORD_REAL:
    case WORD_INTEGER:
    case WORD_COMPLEX:
        return read_declaration(parser);
    case WORD_DIMENSION:
        parser_advance(parser);
        return read_attributes(parser, FLAG_UNTYPED, NO_ID);
    case WORD_PARAMETER:
        parser_advance(parser);
        parser_expect(parser, TOKEN_OPEN_PAREN, "'('");
        return statement_read_declarators(parser, FLAG_LOCAL | FLAG_UNTYPED | FLAG_NESTED, NO_ID);
    case WORD_DATA:
        parser_advance(parser);
        return read_data_names(parser);
    case WORD_SYMBOLS:
        return statement_read_symbols(parser);
    case WORD_IF:
        return statement_read_if(parser);
    case WORD_FOR:
        return read_do(parser);
    case WORD_RETURN:
        return statement_read_return(parser);
    case WORD_INTERFACE:
        return skip_interface(parser);
    case WORD_END: /* of a module or program */
    case WORD_IGNORED:
        return statement_ignore(parser);
    case WORD_UNSUPPORTED:
        return statement_refuse(parser);
    default:
        return statement_read_expression(parser);
    }
}
