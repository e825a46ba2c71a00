/* The statements of Python, MATLAB, Julia and the algebra systems. Their words tell them apart. */
#include "parse/parser.h"

/* ---- Functions ---- */

static bool has_results(const Parser *parser) {
    return parser->token.kind == TOKEN_OPEN_BRACKET || parser_peek(parser).kind == TOKEN_EQUAL;
}

static void read_results(Parser *parser) {
    parser_open(parser, SYNTAX_LIST, NULL, CONTEXT_LIST);
    if (parser_accept(parser, TOKEN_OPEN_BRACKET)) {
        while (!parser_accept(parser, TOKEN_CLOSE_BRACKET)) {
            parser_take_name(parser);
            parser_accept(parser, TOKEN_COMMA);
        }
    } else {
        parser_take_name(parser);
    }
    parser_close(parser);
    parser_expect(parser, TOKEN_EQUAL, "'='");
}

static void skip_result_type(Parser *parser) {
    bool is_indented = parser->dialect->bodies == BODY_INDENTED;
    if (is_indented || parser->token.kind == TOKEN_COLON_COLON || parser_at(parser, "where")) {
        while (is_indented ? parser->token.kind != TOKEN_COLON : !statement_is_over(parser)) {
            parser_skip(parser);
        }
    }
}

/* With a name, or as Maple's `proc` and Julia's `function (x)` without. */
static Next read_function(Parser *parser) {
    parser_advance(parser);
    statement_open_function(parser);
    if (parser->token.kind == TOKEN_OPEN_PAREN) {
        parser_top(parser)->is_operand = true;
    } else {
        if (has_results(parser)) {
            read_results(parser);
        }
        parser_top(parser)->syntax.offset = parser->token.offset;
        parser_top(parser)->syntax.value = parser_expect_name(parser);
    }
    statement_read_parameters(parser);
    skip_result_type(parser);
    return statement_open_body(parser, statement_close_body);
}

/* `@(x, y) value` and `lambda x, y: value`. */
static Next read_lambda(Parser *parser) {
    bool has_parentheses = parser->token.kind == TOKEN_AT;
    expression_push_prefix(
        parser, (Syntax){SYNTAX_FUNCTION, NO_OPERATOR, 0, NO_ID, 0, parser->token.offset},
        LEVEL_ARROW);
    parser_advance(parser);
    if (has_parentheses) {
        statement_read_parameters(parser);
        return NEXT_OPERAND;
    }
    parser_open(parser, SYNTAX_LIST, NULL, CONTEXT_LIST);
    while (!parser_accept(parser, TOKEN_COLON)) {
        parser_take_name(parser);
        parser_accept(parser, TOKEN_COMMA);
    }
    parser_close(parser);
    return NEXT_OPERAND;
}

/* ---- Operands ---- */

/* Symbol('x', real=True) is the name x. */
static Next read_named_symbol(Parser *parser) {
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (!parser_accept(&ahead, TOKEN_OPEN_PAREN) || ahead.token.kind != TOKEN_STRING) {
        return NEXT_NONE;
    }
    Symbol name = parser->tree->symbols.items[ahead.token.value];
    for (uint32_t at = 0, length, code; at < name.length || at == 0; at += length) {
        length = at < name.length ? lexer_decode(name.text + at, &code) : 0;
        if (!length || code < ' ') {
            parser_fail(&ahead, "this string is not a name");
        }
    }
    parser_emit(parser, (Syntax){SYNTAX_NAME, NO_OPERATOR, FLAG_QUOTED, ahead.token.value,
                                 parser->tree->nodes.count, parser->token.offset});
    parser_advance(parser);
    parser_skip(parser);
    return NEXT_OPERATOR;
}

static Next skip_namespace(Parser *parser) {
    if (parser_peek(parser).kind != TOKEN_DOT) {
        return NEXT_NONE;
    }
    bool is_numeric = !parser_at(parser, "sympy") && !parser_at(parser, "sp") &&
                      !parser_at(parser, "sym") && !parser_at(parser, "sm") &&
                      !parser_at(parser, "mpmath");
    parser_advance(parser);
    parser_advance(parser);
    /* NumPy's differ from SymPy's. */
    if (is_numeric && parser->dialect->bodies == BODY_INDENTED &&
        (parser_at(parser, "sinc") || parser_at(parser, "cbrt"))) {
        const char *name = parser_at(parser, "sinc") ? "numpy.sinc" : "numpy.cbrt";
        parser->token.value = tree_intern(parser->tree, name, strlen(name));
    }
    if (parser_at(parser, "e") && parser->dialect->bodies == BODY_INDENTED) {
        parser->token.value = tree_intern(parser->tree, "E", 1);
    }
    return NEXT_OPERAND;
}

/* Julia's (+)(a, b). */
static Next read_operator_name(Parser *parser) {
    const char *text = parser->tree->source.text.items + parser->token.offset;
    if (!dialect_has(parser->dialect, DIALECT_MACROS) || !is_one_of(text[1], "+-*/^") ||
        text[2] != ')') {
        return NEXT_NONE;
    }
    parser_advance(parser);
    parser->token.value = tree_intern(parser->tree, text + 1, 1);
    parser_take(parser, SYNTAX_NAME);
    parser_advance(parser);
    return NEXT_OPERATOR;
}

static Next read_if_operand(Parser *parser) {
    uint32_t frame = parser->frames.count;
    Next next = statement_read_if(parser);
    parser->frames.items[frame].is_operand = true;
    return next;
}

Next script_read_operand(Parser *parser) {
    bool is_python = parser->dialect->bodies == BODY_INDENTED;
    switch (parser->token.word) {
    case TOKEN_OPEN_PAREN:
        return read_operator_name(parser);
    case WORD_IF:
        return is_python ? NEXT_NONE : read_if_operand(parser);
    case WORD_BEGIN:
        parser_open(parser, SYNTAX_BLOCK, NULL, CONTEXT_STATEMENT)->is_operand = true;
        parser_advance(parser);
        return statement_open_body(parser, statement_close_body);
    case WORD_FUNCTION:
        return parser_peek(parser).kind == TOKEN_OPEN_PAREN ? read_function(parser) : NEXT_NONE;
    case WORD_LAMBDA:
        if (is_python) {
            return parser_peek(parser).word == TOKEN_NAME ? read_lambda(parser) : NEXT_NONE;
        }
        return parser_peek(parser).kind == TOKEN_OPEN_PAREN ? read_function(parser) : NEXT_NONE;
    case TOKEN_AT:
        return parser_peek(parser).kind == TOKEN_OPEN_PAREN ? read_lambda(parser) : NEXT_NONE;
    case WORD_NAMING:
        return read_named_symbol(parser);
    case WORD_NAMESPACE:
        return skip_namespace(parser);
    case WORD_NULL:
        parser_take(parser, SYNTAX_NOTHING);
        return NEXT_OPERATOR;
    case WORD_REAL: /* Float64[a, b] */
        if (parser_peek(parser).kind != TOKEN_OPEN_BRACKET) {
            return NEXT_NONE;
        }
        parser_advance(parser);
        return NEXT_OPERAND;
    default:
        return NEXT_NONE;
    }
}

/* ---- Statements ---- */

/* Maple's `>` and Maxima's `(%o1)`, in a pasted session. */
static void skip_prompt(Parser *parser) {
    const char *text = parser->tree->source.text.items + parser->token.offset;
    bool is_label = parser->dialect->terminator == TOKEN_DOLLAR && text[0] == '(' &&
                    text[1] == '%' && is_one_of(text[2], "io") && is_digit(text[3]) &&
                    text[3 + strspn(text + 3, "0123456789")] == ')';
    if (is_label || (*text == '>' && parser->dialect->terminator == TOKEN_COLON)) {
        parser_skip(parser);
    }
}

/* A command such as `clear all` or `with(linalg)`, unlike `clear*2`. */
static bool is_command(const Parser *parser) {
    Token next = parser_peek(parser);
    Action action = parser->dialect->infix[next.kind].action;
    return next.starts_line || action == ACTION_NONE || action == ACTION_BRACKET ||
           (next.after_blank && next.kind == TOKEN_PLUS && parser->dialect->lines == LINE_IS_BLANK);
}

Next script_read_statement(Parser *parser) {
    skip_prompt(parser);
    if (parser->token.word == WORD_OPTION) {
        return statement_ignore(parser);
    }
    bool is_python = parser->dialect->bodies == BODY_INDENTED;
    switch (statement_keyword(parser)) {
    case WORD_FUNCTION:
        if (parser_peek(parser).kind != TOKEN_OPEN_PAREN) {
            return read_function(parser);
        }
        break;
    case WORD_IF:
        if (parser->dialect->bodies != BODY_EXPRESSION) {
            return statement_read_if(parser);
        }
        break;
    case WORD_WHILE:
        return statement_read_if(parser);
    case WORD_FOR:
        return statement_read_for(parser);
    case WORD_RETURN:
        return statement_read_return(parser);
    case WORD_QUALIFIER:
        if (parser_peek(parser).kind == TOKEN_NAME) {
            parser_advance(parser);
        }
        break;
    case WORD_SYMBOLS:
        return statement_read_symbols(parser);
    case WORD_IGNORED:
        if (is_command(parser)) {
            return statement_ignore(parser);
        }
        break;
    case TOKEN_AT:
        if (is_python) {
            return statement_ignore(parser);
        }
        break;
    case WORD_UNSUPPORTED:
        if (is_command(parser)) {
            return statement_refuse(parser);
        }
        break;
    default:
        break;
    }
    return statement_read_expression(parser);
}
