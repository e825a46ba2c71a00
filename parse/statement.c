/* The statements that several grammars share, and those of the fewop language. */
#include "parse/parser.h"

/* ---- Simple statements ---- */

static bool is_terminator(const Parser *parser) {
    return parser->token.kind == parser->dialect->terminator ||
           (parser->token.kind == TOKEN_SEMICOLON && parser->dialect->lines != LINE_IS_COMMA);
}

static bool is_closing_word(TokenKind word) {
    return word == WORD_END || word == WORD_ELSE || word == WORD_ELSE_IF;
}

bool statement_is_over(const Parser *parser) {
    const Token *token = &parser->token;
    return is_terminator(parser) || token->starts_line || token->kind == TOKEN_END ||
           token->kind == TOKEN_CLOSE_BRACE ||
           (is_closing_word(token->word) && parser->dialect->grammar == GRAMMAR_SCRIPT);
}

Next statement_end(Parser *parser) {
    if (is_terminator(parser)) {
        parser_advance(parser);
    } else if (!statement_is_over(parser)) {
        parser_fail_expecting(parser, "an operator or the end of the statement");
    }
    return NEXT_RESUME;
}

static Next resume_expression(Parser *parser) {
    parser_drop(parser);
    return statement_end(parser);
}

static Next close_and_end(Parser *parser) {
    parser_close(parser);
    return statement_end(parser);
}

Next statement_read_expression(Parser *parser) {
    parser_open(parser, SYNTAX_NOTHING, resume_expression, CONTEXT_STATEMENT);
    return NEXT_OPERAND;
}

Next statement_read_return(Parser *parser) {
    parser_open(parser, SYNTAX_RETURN, close_and_end, CONTEXT_STATEMENT);
    parser_advance(parser);
    bool may_follow = parser->dialect->lines == LINE_IS_BLANK && parser->token.starts_line;
    return statement_is_over(parser) && !may_follow ? NEXT_RESUME : NEXT_OPERAND;
}

Next statement_ignore(Parser *parser) {
    bool must_go_on;
    do {
        must_go_on = parser->token.kind == TOKEN_COMMA;
        parser_skip(parser);
    } while (must_go_on || !statement_is_over(parser));
    return statement_end(parser);
}

Next statement_refuse(Parser *parser) {
    parser_fail(parser, "fewop cannot read a '%.*s' statement: give it straight-line code",
                SYMBOL_TEXT(parser->tree->symbols.items[parser->token.value]));
}

Next statement_read_symbols(Parser *parser) {
    parser_open(parser, SYNTAX_SYMBOLS, close_and_end, CONTEXT_STATEMENT);
    parser_advance(parser);
    for (bool in_slashes = false; !statement_is_over(parser);) {
        in_slashes ^= parser->token.kind == TOKEN_SLASH; /* the name of a common block */
        if (parser->token.kind == TOKEN_NAME && !in_slashes) {
            parser_take_name(parser);
        } else {
            parser_skip(parser);
        }
    }
    return NEXT_RESUME;
}

TokenKind statement_keyword(const Parser *parser) {
    TokenKind word = parser->token.word;
    if (parser->token.kind != TOKEN_NAME || word == TOKEN_NAME) {
        return word;
    }
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (parser->dialect->grammar == GRAMMAR_FORTRAN && ahead.token.kind == TOKEN_OPEN_PAREN) {
        parser_skip(&ahead);
    }
    return parser->dialect->infix[ahead.token.kind].kind == SYNTAX_ASSIGN ? TOKEN_NAME : word;
}

/* ---- Declarations ---- */

static Next resume_declarator(Parser *parser) {
    Syntax declaration = parser_top(parser)->syntax;
    parser_close(parser);
    if (parser_accept(parser, TOKEN_COMMA)) {
        return statement_read_declarators(parser, declaration.flags & ~FLAG_POINTER,
                                          declaration.value);
    }
    if (declaration.flags & FLAG_NESTED) {
        parser_expect(parser, TOKEN_CLOSE_PAREN, "')'");
    }
    return statement_end(parser);
}

static Next resume_declared_name(Parser *parser) {
    if (parser_accept(parser, TOKEN_EQUAL)) {
        return parser_then(parser, resume_declarator, ENDS_AT_COMMA);
    }
    if (parser->dialect->grammar == GRAMMAR_FEWOP) {
        parser_fail_expecting(parser, "'='");
    }
    return resume_declarator(parser);
}

Next statement_read_declarators(Parser *parser, unsigned flags, SyntaxId dimensions) {
    while (parser->dialect->grammar == GRAMMAR_C) {
        if (parser_accept(parser, TOKEN_STAR) || parser_accept(parser, TOKEN_AMPERSAND)) {
            flags |= FLAG_POINTER;
        } else if (!parser_accept(parser, WORD_QUALIFIER)) {
            break;
        }
    }
    Frame *frame =
        parser_open(parser, SYNTAX_DECLARE, resume_declared_name, ENDS_AT_COMMA | ENDS_AT_EQUAL);
    frame->syntax.flags = (uint16_t)flags;
    frame->syntax.value = dimensions;
    parser_take_name(parser);
    return NEXT_OPERATOR;
}

/* ---- Blocks ---- */

static Next resume_block(Parser *parser) {
    return parser_top(parser)->closer == ONE_STATEMENT ? parser_close(parser) : NEXT_STATEMENT;
}

Next statement_open_block(Parser *parser, TokenKind closer, unsigned flags) {
    uint32_t indent = parser->frames.count ? parser_top(parser)->indent : 0;
    Frame *block = parser_open(parser, SYNTAX_BLOCK, resume_block, CONTEXT_STATEMENT);
    block->closer = closer;
    block->syntax.flags = (uint16_t)flags;
    block->indent = indent;
    if (closer == TOKEN_CLOSE_BRACE) {
        parser_expect(parser, TOKEN_OPEN_BRACE, "'{'");
    }
    return NEXT_STATEMENT;
}

static bool ends_body(const Parser *parser, const Frame *block) {
    const Token *token = &parser->token;
    const Dialect *dialect = parser->dialect;
    if (dialect->grammar == GRAMMAR_FORTRAN && token->kind == TOKEN_NUMBER) {
        return block[-1].syntax.kind == SYNTAX_FOR && token->value == block->indent;
    }
    /* MATLAB's functions need no `end`. */
    bool starts_function = token->word == WORD_FUNCTION && dialect->grammar == GRAMMAR_SCRIPT &&
                           !dialect_has(dialect, DIALECT_LAST_VALUE_RETURNS);
    return token->kind == TOKEN_END || starts_function ||
           (is_closing_word(token->word) && statement_keyword(parser) != TOKEN_NAME);
}

static bool ends_block(Parser *parser) {
    const Frame *block = parser_top(parser);
    const Token *token = &parser->token;
    switch (block->closer) {
    case TOKEN_CLOSE_BRACE:
        if (token->kind == TOKEN_END) {
            source_fail(&parser->tree->source, block->syntax.offset, "this '{' is never closed");
        }
        return parser_accept(parser, TOKEN_CLOSE_BRACE);
    case WORD_END:
        return ends_body(parser, block);
    case INDENTED_STATEMENTS:
        return token->kind == TOKEN_END || (token->starts_line && token->indent <= block->indent);
    default:
        return token->kind == TOKEN_END;
    }
}

Next statement_read(Parser *parser) {
    static Resume *const READERS[] = {[GRAMMAR_FEWOP] = fewop_read_statement,
                                      [GRAMMAR_C] = c_read_statement,
                                      [GRAMMAR_FORTRAN] = fortran_read_statement,
                                      [GRAMMAR_SCRIPT] = script_read_statement};
    if (is_terminator(parser)) {
        return statement_end(parser);
    }
    if (ends_block(parser)) {
        return parser_close(parser);
    }
    parser->statement_indent = parser->token.indent;
    return READERS[parser->dialect->grammar](parser);
}

/* ---- Bodies ---- */

Next statement_open_body(Parser *parser, Resume *resume) {
    Frame *owner = parser_top(parser);
    owner->resume = resume;
    switch (parser->dialect->bodies) {
    case BODY_BRACES:
        return statement_open_block(
            parser, parser->dialect->grammar == GRAMMAR_C ? ONE_STATEMENT : TOKEN_CLOSE_BRACE,
            FLAG_SCOPED);
    case BODY_UNTIL_END:
        return statement_open_block(parser, WORD_END, 0);
    case BODY_INDENTED:
        parser_expect(parser, TOKEN_COLON, "':'");
        return statement_open_block(parser, INDENTED_STATEMENTS, 0);
    default:
        parser->context = owner->outer_context | ENDS_AT_COMMA;
        return NEXT_OPERAND;
    }
}

static void pass_end(Parser *parser, const Frame *owner) {
    bool is_fortran = parser->dialect->grammar == GRAMMAR_FORTRAN;
    if (is_fortran && parser->token.kind == TOKEN_NUMBER) {
        /* Nested loops may share their last line. */
        if (parser->frames.count < 3 || owner[-2].syntax.kind != SYNTAX_FOR ||
            owner[-2].indent != owner->indent) {
            parser_advance(parser);
            if (!parser_at(parser, "continue") && parser->token.word != WORD_END) {
                parser_fail_expecting(parser, "'continue' at the loop's label");
            }
            statement_ignore(parser);
        }
    } else if (is_fortran && parser->token.word == WORD_END) {
        statement_ignore(parser);
    } else if (parser_accept(parser, WORD_END)) {
        bool repeats_word = parser->token.word == WORD_IF || parser->token.word == WORD_LAMBDA;
        if (repeats_word && !parser->token.starts_line) {
            parser_advance(parser);
        }
    } else if (owner->syntax.kind != SYNTAX_FUNCTION || is_closing_word(parser->token.word)) {
        parser_fail_expecting(parser, "'end'");
    }
}

Next statement_close_body(Parser *parser) {
    Tree *tree = parser->tree;
    const Frame *owner = parser_top(parser);
    if (parser->dialect->bodies == BODY_UNTIL_END) {
        pass_end(parser, owner);
    }
    if (owner->syntax.kind == SYNTAX_FUNCTION) {
        parser->open_functions--;
        if (owner->syntax.value != NO_ID) {
            array_push(tree->arena, &tree->functions, tree->nodes.count);
        }
    }
    return parser_close(parser);
}

/* ---- Conditions and loops ---- */

static bool has_parenthesized_conditions(const Parser *parser) {
    return parser->dialect->grammar == GRAMMAR_C || parser->dialect->grammar == GRAMMAR_FORTRAN;
}

static Resume resume_condition;

static Next read_condition(Parser *parser) {
    parser_advance(parser);
    if (has_parenthesized_conditions(parser)) {
        parser_expect(parser, TOKEN_OPEN_PAREN, "'('");
        return parser_then(parser, resume_condition, CONTEXT_BRACKETS);
    }
    bool may_span_lines = parser->dialect->lines == LINE_IS_BLANK;
    return parser_then(parser, resume_condition, ENDS_AT_COMMA | may_span_lines);
}

static Next resume_branch(Parser *parser) {
    const Token *token = &parser->token;
    if (parser->dialect->bodies == BODY_INDENTED && token->indent != parser_top(parser)->indent) {
        return parser_close(parser);
    }
    if (token->word == WORD_ELSE_IF) {
        return read_condition(parser);
    }
    if (!parser_accept(parser, WORD_ELSE)) {
        return statement_close_body(parser);
    }
    if (has_parenthesized_conditions(parser) && token->word == WORD_IF && !token->starts_line) {
        return read_condition(parser);
    }
    return statement_open_body(parser, statement_close_body);
}

static Next resume_condition(Parser *parser) {
    if (has_parenthesized_conditions(parser)) {
        parser_expect(parser, TOKEN_CLOSE_PAREN, "')'");
    }
    if (parser_top(parser)->syntax.kind == SYNTAX_WHILE) {
        return statement_open_body(parser, statement_close_body);
    }
    if (!parser_accept(parser, WORD_THEN) && parser->dialect->grammar == GRAMMAR_FORTRAN) {
        parser_top(parser)->resume = parser_close;
        return statement_open_block(parser, ONE_STATEMENT, 0);
    }
    return statement_open_body(parser, resume_branch);
}

/* And `while`, which starts alike. */
Next statement_read_if(Parser *parser) {
    parser_open(parser, parser->token.word == WORD_IF ? SYNTAX_IF : SYNTAX_WHILE, NULL, 0);
    return read_condition(parser);
}

static Next resume_loop_values(Parser *parser) {
    return statement_open_body(parser, statement_close_body);
}

Next statement_read_for(Parser *parser) {
    Frame *loop = parser_open(parser, SYNTAX_FOR, resume_loop_values, ENDS_AT_COMMA);
    loop->syntax.flags = parser->dialect->bodies == BODY_BRACES ? FLAG_SCOPED : 0;
    parser_advance(parser);
    parser_take_name(parser);
    if (!parser_accept(parser, WORD_IN)) {
        parser_expect(parser, TOKEN_EQUAL, "'='");
    }
    return NEXT_OPERAND;
}

/* ---- Functions ---- */

Frame *statement_open_function(Parser *parser) {
    Frame *frame = parser_open(parser, SYNTAX_FUNCTION, statement_close_body, CONTEXT_STATEMENT);
    frame->syntax.flags = parser->open_functions++ ? FLAG_INTERNAL : 0;
    return frame;
}

/* Types and default values are passed over. */
void statement_read_parameters(Parser *parser) {
    parser_open(parser, SYNTAX_LIST, NULL, CONTEXT_LIST);
    if (!parser->token.starts_line && parser_accept(parser, TOKEN_OPEN_PAREN)) {
        while (!parser_accept(parser, TOKEN_CLOSE_PAREN)) {
            if (parser->token.kind == TOKEN_TILDE) {
                parser_take(parser, SYNTAX_NOTHING);
            } else {
                parser_take_name(parser);
            }
            while (!parser_accept(parser, TOKEN_COMMA) && !parser_accept(parser, TOKEN_SEMICOLON) &&
                   parser->token.kind != TOKEN_CLOSE_PAREN) {
                if (parser->dialect->grammar != GRAMMAR_SCRIPT) {
                    parser_fail_expecting(parser, "',' or ')'");
                }
                parser_skip(parser);
            }
        }
    }
    parser_close(parser);
}

/* ---- The fewop language ---- */

static Next resume_definition(Parser *parser) {
    statement_close_body(parser);
    return statement_end(parser);
}

static Next read_definition(Parser *parser) {
    parser_advance(parser);
    Frame *function = statement_open_function(parser);
    function->syntax.flags |= parser->frames.count > 2 ? FLAG_INTERNAL : 0;
    function->syntax.value = parser_expect_name(parser);
    if (parser->token.kind != TOKEN_OPEN_PAREN) {
        parser_fail_expecting(parser, "'('");
    }
    statement_read_parameters(parser);
    parser_expect(parser, TOKEN_EQUAL, "'='");
    return parser_then(parser, resume_definition, CONTEXT_STATEMENT);
}

static Next resume_slots(Parser *parser) {
    return parser_accept(parser, TOKEN_COMMA) ? NEXT_OPERAND : close_and_end(parser);
}

static Next read_slots(Parser *parser, SyntaxKind kind) {
    if (parser->frames.count > 1) {
        parser_fail(parser, "inputs and outputs are listed outside all blocks");
    }
    parser_open(parser, kind, resume_slots, ENDS_AT_COMMA | ENDS_AT_EQUAL);
    parser_advance(parser);
    return is_terminator(parser) ? NEXT_RESUME : NEXT_OPERAND;
}

Next fewop_read_statement(Parser *parser) {
    TokenKind word = parser->token.word;
    if (parser->token.kind != TOKEN_NAME || word == TOKEN_NAME) {
        return statement_read_expression(parser);
    }
    /* No expression has two names in a row, so the keywords are free for variables. */
    Token next = parser_peek(parser);
    bool is_list = word == WORD_INPUT || word == WORD_OUTPUT;
    if (next.kind != TOKEN_NAME && !(is_list && next.kind == TOKEN_SEMICOLON)) {
        return statement_read_expression(parser);
    }
    switch (word) {
    case WORD_LET:
        parser_advance(parser);
        return statement_read_declarators(parser, FLAG_LOCAL, NO_ID);
    case WORD_FUNCTION:
        return read_definition(parser);
    case WORD_FOR:
        return statement_read_for(parser);
    default:
        return is_list ? read_slots(parser, word == WORD_INPUT ? SYNTAX_INPUTS : SYNTAX_OUTPUTS)
                       : statement_read_expression(parser);
    }
}
