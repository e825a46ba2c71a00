/* What stands between brackets: groups, arguments, subscripts, lists and matrices. */
#include "parse/parser.h"

static TokenKind closer_of(TokenKind opener) {
    return opener + 1;
}

static _Noreturn void fail_unclosed(const Parser *parser) {
    const Frame *frame = parser_top(parser);
    const char *pair = frame->closer == TOKEN_CLOSE_PAREN     ? "()"
                       : frame->closer == TOKEN_CLOSE_BRACKET ? "[]"
                                                              : "{}";
    if (parser->token.kind == TOKEN_END || parser->token.kind == TOKEN_SEMICOLON) {
        const char *text = parser->tree->source.text.items;
        const char *opener = strchr(text + frame->syntax.offset, pair[0]);
        source_fail(&parser->tree->source,
                    opener ? (uint32_t)(opener - text) : frame->syntax.offset,
                    "this '%c' is never closed", pair[0]);
    }
    char expected[] = "an operator or ')'";
    expected[sizeof expected - 3] = pair[1];
    parser_fail_expecting(parser, expected);
}

static Frame *open_bracket(Parser *parser, SyntaxKind kind, Resume *resume, unsigned context) {
    Frame *frame = parser_open(parser, kind, resume, context);
    frame->closer = closer_of(parser->token.kind);
    frame->is_operand = true;
    parser_advance(parser);
    return frame;
}

/* ---- Lists ---- */

static Next next_item(Parser *parser) {
    const Frame *frame = parser_top(parser);
    if (!parser_accept(parser, frame->closer)) {
        return NEXT_OPERAND;
    }
    if (frame->syntax.kind == SYNTAX_INDEX && frame->syntax.op == BRACKETS_DOUBLE) {
        parser_expect(parser, TOKEN_CLOSE_BRACKET, "']]'");
    }
    return parser_close(parser);
}

static Next resume_list(Parser *parser) {
    if (parser->context & ENDS_AT_SLASH) {
        parser_accept(parser, TOKEN_SLASH);
    }
    bool is_separated = parser_accept(parser, TOKEN_COMMA) ||
                        (parser->dialect->lines == LINE_IS_COMMA && parser->token.starts_line);
    if (!is_separated && parser->token.kind != parser_top(parser)->closer) {
        fail_unclosed(parser);
    }
    return next_item(parser);
}

/* ---- Matrices ---- */

static Resume resume_row;

static Next next_row(Parser *parser) {
    while (parser_accept(parser, TOKEN_SEMICOLON)) {
    }
    if (parser_accept(parser, TOKEN_CLOSE_BRACKET)) {
        return parser_close(parser);
    }
    Frame *row = parser_open(parser, SYNTAX_ROW, resume_row, CONTEXT_LIST | ENDS_AT_BLANK);
    row->closer = TOKEN_CLOSE_BRACKET;
    row->syntax.offset = row[-1].syntax.offset;
    return NEXT_OPERAND;
}

static Next resume_row(Parser *parser) {
    const Frame *row = parser_top(parser);
    bool commas_concatenate = parser->dialect->prefix[TOKEN_OPEN_BRACKET].flags & FLAG_MATRIX;
    if (parser->token.kind == TOKEN_COMMA && !commas_concatenate) {
        if (parser_last_node(parser)->first != row[-1].syntax.first) {
            parser_fail(parser, "an array takes commas, or blanks and semicolons, but not both");
        }
        parser_drop(parser);
        parser_top(parser)->syntax.kind = SYNTAX_LIST;
        return NEXT_RESUME;
    }
    bool is_separated = parser_accept(parser, TOKEN_COMMA) || parser->token.after_blank;
    TokenKind kind = parser->token.kind;
    if (kind == TOKEN_END) {
        fail_unclosed(parser);
    }
    if (kind == TOKEN_SEMICOLON || kind == TOKEN_CLOSE_BRACKET || parser->token.starts_line) {
        parser_close(parser);
        return next_row(parser);
    }
    if (!is_separated) {
        fail_unclosed(parser);
    }
    return NEXT_OPERAND;
}

/* ---- Groups ---- */

static Next resume_group(Parser *parser) {
    if (parser->token.kind == TOKEN_COMMA && parser->dialect->grammar == GRAMMAR_FORTRAN) {
        parser_fail(parser, "this is a complex number, and fewop computes with real ones");
    }
    if (!parser_accept(parser, TOKEN_CLOSE_PAREN)) {
        fail_unclosed(parser);
    }
    if (parser_last_node(parser)->kind == SYNTAX_LIST) {
        parser_drop(parser);
        return NEXT_OPERATOR;
    }
    return parser_close(parser);
}

static Next open_group(Parser *parser) {
    Frame *frame = open_bracket(parser, SYNTAX_GROUP, resume_group, CONTEXT_BRACKETS);
    if (parser->dialect->grammar == GRAMMAR_FORTRAN && parser_accept(parser, TOKEN_SLASH)) {
        frame->syntax.kind = SYNTAX_LIST;
        return parser_then(parser, resume_list, CONTEXT_LIST | ENDS_AT_SLASH);
    }
    return NEXT_OPERAND;
}

Next bracket_open_operand(Parser *parser) {
    SyntaxKind kind = parser->dialect->prefix[parser->token.kind].kind;
    if (kind == SYNTAX_GROUP) {
        return open_group(parser);
    }
    if (kind == SYNTAX_BLOCK) {
        Next next = statement_open_block(parser, TOKEN_CLOSE_BRACE, FLAG_SCOPED);
        parser_top(parser)->is_operand = true;
        return next;
    }
    open_bracket(parser, kind, resume_list, CONTEXT_LIST);
    return kind == SYNTAX_MATRIX ? next_row(parser) : next_item(parser);
}

/* ---- Calls and subscripts ---- */

Next bracket_open_suffix(Parser *parser, Rule rule) {
    Tree *tree = parser->tree;
    if (rule.kind == SYNTAX_CALL && parser_last_node(parser)->kind == SYNTAX_GROUP &&
        parser_last_node(parser)[-1].kind == SYNTAX_NAME && parser->dialect != &FEWOP_DIALECT) {
        tree->nodes.count--; /* (sin)(x) */
    }
    Syntax before = *parser_last_node(parser);
    Frame *frame = open_bracket(parser, SYNTAX_INDEX, resume_list, CONTEXT_LIST);
    frame->syntax = (Syntax){SYNTAX_INDEX, rule.op, 0, NO_ID, before.first, before.offset};
    if (rule.kind == SYNTAX_CALL && rule.op == BRACKETS_SQUARE &&
        parser_accept(parser, TOKEN_OPEN_BRACKET)) {
        frame->syntax.op = BRACKETS_DOUBLE;
    } else if (rule.kind == SYNTAX_CALL && before.kind == SYNTAX_NAME) {
        tree->nodes.count--;
        frame->syntax.kind = SYNTAX_CALL;
        frame->syntax.flags = before.flags & FLAG_QUOTED;
        frame->syntax.value = before.value;
    }
    return next_item(parser);
}
