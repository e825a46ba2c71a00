/* Operands and operators, by the dialect's rules. */
#include "parse/parser.h"

/* ---- Waiting operators ---- */

static inline void push_operator(Parser *parser, Syntax syntax, Level level) {
    array_push(parser->tree->arena, &parser->frames, (Frame){.syntax = syntax, .level = level});
}

static inline void reduce(Parser *parser, unsigned level) {
    while (parser_top(parser)->level >= level) {
        parser_emit(parser, array_pop(&parser->frames).syntax);
    }
}

static inline Syntax syntax_of(Parser *parser, Rule rule, SyntaxId first) {
    const Token *token = &parser->token;
    Syntax syntax = {rule.kind, rule.op, rule.flags, NO_ID, first, token->offset};
    if (rule.kind == SYNTAX_CALL) {
        syntax.value = tree_intern(parser->tree, parser->tree->source.text.items + token->offset,
                                   token->end - token->offset);
    }
    return syntax;
}

void expression_push_prefix(Parser *parser, Syntax syntax, Level level) {
    syntax.first = parser->tree->nodes.count;
    push_operator(parser, syntax, level);
}

/* ---- Operands ---- */

static bool is_statement_level(const Parser *parser) {
    const Frame *top = parser_top(parser);
    return top->syntax.kind == SYNTAX_NOTHING || top->syntax.kind == SYNTAX_BLOCK ||
           top->syntax.kind == SYNTAX_WHILE;
}

/* After its name, `i++` or `++i` is `i += 1`. */
static void emit_increment(Parser *parser, Syntax increment) {
    if (!is_statement_level(parser)) {
        source_fail(&parser->tree->source, increment.offset,
                    "write this increment as a statement of its own");
    }
    increment.first = parser_last_node(parser)->first;
    parser_emit(parser, (Syntax){SYNTAX_NUMBER, NO_OPERATOR, FLAG_SMALL | FLAG_INTEGER, 1,
                                 parser->tree->nodes.count, increment.offset});
    parser_emit(parser, increment);
}

static Next read_prefix(Parser *parser, Rule rule) {
    Syntax syntax = syntax_of(parser, rule, 0);
    if (rule.action == ACTION_BRACKET) {
        return bracket_open_operand(parser);
    }
    parser_advance(parser);
    if (rule.action == ACTION_INCREMENT) {
        parser_take_name(parser);
        emit_increment(parser, syntax);
        return NEXT_OPERATOR;
    }
    if (rule.action == ACTION_POINTER && parser->token.kind != TOKEN_NAME) {
        parser_fail_expecting(parser, "a pointer's name");
    }
    if (rule.action == ACTION_LEFT) {
        /* Where powers group from the left, 2^-x^2 is (2^-x)^2. */
        bool is_exponent = parser_top(parser)->level >= LEVEL_POWER &&
                           parser->dialect->infix[TOKEN_CARET].action == ACTION_LEFT;
        expression_push_prefix(parser, syntax, is_exponent ? LEVEL_TIGHTEST : rule.level);
    }
    return NEXT_OPERAND;
}

/* Maxima's %pi, in the Fortran that it prints. */
static Next read_percent_name(Parser *parser) {
    uint32_t start = parser->token.offset;
    parser_advance(parser);
    if (parser->token.kind != TOKEN_NAME || parser->token.after_blank) {
        parser_fail_expecting(parser, "a name after '%'");
    }
    parser->token.offset = start;
    parser->token.value = tree_intern(parser->tree, parser->tree->source.text.items + start,
                                      parser->token.end - start);
    parser_take(parser, SYNTAX_NAME);
    return NEXT_OPERATOR;
}

static Next read_rare_operand(Parser *parser) {
    const Dialect *dialect = parser->dialect;
    TokenKind kind = parser->token.kind;
    Next next = dialect->grammar == GRAMMAR_C        ? c_read_operand(parser)
                : dialect->grammar == GRAMMAR_SCRIPT ? script_read_operand(parser)
                                                     : NEXT_NONE;
    if (next != NEXT_NONE) {
        return next;
    }
    if (dialect->prefix[parser->token.word].action) {
        return read_prefix(parser, dialect->prefix[parser->token.word]);
    }
    if (kind == TOKEN_NAME || kind == TOKEN_STRING) {
        parser_take(parser, kind == TOKEN_NAME ? SYNTAX_NAME : SYNTAX_STRING);
        return NEXT_OPERATOR;
    }
    if (kind == TOKEN_PERCENT && dialect->grammar == GRAMMAR_FORTRAN) {
        return read_percent_name(parser);
    }
    bool is_subscript = parser->context & ENDS_AT_COMMA && parser->context & CONTEXT_BRACKETS;
    if (is_subscript &&
        (kind == TOKEN_COLON || (kind == TOKEN_STAR && dialect->grammar == GRAMMAR_FORTRAN))) {
        parser_take(parser, SYNTAX_ALL);
        return NEXT_OPERATOR;
    }
    parser_fail_expecting(parser, "a value");
}

Next expression_read_operand(Parser *parser) {
    TokenKind word = parser->token.word;
    if (word != TOKEN_NAME && word != TOKEN_NUMBER) {
        return read_rare_operand(parser);
    }
    if (parser->token.flags & FLAG_IMAGINARY) {
        parser_fail(parser, "this is a complex number, and fewop computes with real ones");
    }
    parser_take(parser, word == TOKEN_NAME ? SYNTAX_NAME : SYNTAX_NUMBER);
    return NEXT_OPERATOR;
}

/* ---- Whether the expression goes on ---- */

static bool starts_operand(TokenKind word) {
    return word == TOKEN_NAME || word == TOKEN_NUMBER || word == TOKEN_OPEN_PAREN ||
           word == TOKEN_OPEN_BRACE;
}

static bool is_sign(TokenKind kind) {
    return kind == TOKEN_PLUS || kind == TOKEN_MINUS;
}

static bool has_blank_after(const Parser *parser) {
    return is_one_of(parser->tree->source.text.items[parser->token.end], " \t\r\n");
}

static bool line_assigns(const Parser *parser) {
    Token token = parser->token;
    do {
        lexer_advance(parser->tree, &token);
    } while (!token.starts_line && token.kind != TOKEN_END && token.kind != TOKEN_SEMICOLON &&
             token.kind != TOKEN_EQUAL && token.kind != TOKEN_COLON_EQUAL);
    return token.kind == TOKEN_EQUAL || token.kind == TOKEN_COLON_EQUAL;
}

static bool continues_on_next_line(const Parser *parser, Rule rule) {
    const Token *token = &parser->token;
    bool is_indented = token->indent > parser->statement_indent;
    bool is_operator = rule.level != LEVEL_NONE && rule.action != ACTION_POSTFIX &&
                       token->kind != TOKEN_NAME && !starts_operand(token->kind);
    switch (parser->context & ENDS_AT_LINE ? LINE_ENDS : parser->dialect->lines) {
    case LINE_ENDS_UNLESS_OPERATOR:
        return is_operator;
    case LINE_ENDS_UNLESS_INDENTED:
        if (is_operator) {
            return token->kind != TOKEN_MINUS || is_indented || has_blank_after(parser);
        }
        return is_indented && rule.level == LEVEL_PRODUCT && !line_assigns(parser);
    case LINE_IS_BLANK:
        return rule.action != ACTION_BRACKET || is_indented ||
               (token->kind == TOKEN_OPEN_PAREN && parser_last_node(parser)->kind == SYNTAX_NAME);
    default:
        return false;
    }
}

/* In [a -b (c)], each blank starts an element. */
static bool starts_element(const Parser *parser, Rule rule) {
    const Token *token = &parser->token;
    if (!token->after_blank || parser->tree->source.text.items[token->offset - 1] == '.') {
        return false;
    }
    return token->starts_line || rule.action == ACTION_BRACKET ||
           (is_sign(token->kind) && !has_blank_after(parser));
}

static bool is_ended_by_context(const Parser *parser, Rule rule) {
    unsigned context = parser->context;
    if (context & ENDS_AT_BLANK && starts_element(parser, rule)) {
        return true;
    }
    switch (parser->token.kind) {
    case TOKEN_COMMA:
        return context & ENDS_AT_COMMA;
    case TOKEN_SEMICOLON:
        return !(context & CONTEXT_BRACKETS);
    case TOKEN_COLON:
        return context & ENDS_AT_COLON;
    case TOKEN_EQUAL:
        return context & ENDS_AT_EQUAL;
    case TOKEN_STAR:
    case TOKEN_SLASH:
        /* Values between slashes, in `(/ a, b /)` or, with no operators, `data a, b /1, 2/`. */
        return context & ENDS_AT_SLASH &&
               (!(context & CONTEXT_BRACKETS) || parser_peek(parser).kind == TOKEN_CLOSE_PAREN);
    default:
        return false;
    }
}

/* Mathematica's CForm and FortranForm write Sqrt(x), which would otherwise be a product. */
static bool calls_with_parentheses(const Parser *parser) {
    const Syntax *last = parser_last_node(parser);
    if (parser->token.kind != TOKEN_OPEN_PAREN || last->kind != SYNTAX_NAME ||
        parser->token.after_blank) {
        return false;
    }
    Symbol name = parser->tree->symbols.items[last->value];
    return name.length > 1 && library_find_function(parser->dialect->library, name, ANY_ARITY);
}

/* The rule of the token, or of the juxtaposition before it, or of the line break before it. */
static TokenKind find_operator(const Parser *parser) {
    const Dialect *dialect = parser->dialect;
    const Token *token = &parser->token;
    if (dialect->lines == LINE_IS_COMMA && token->starts_line && token->kind != TOKEN_END &&
        token->kind != TOKEN_CLOSE_PAREN) {
        return TOKEN_NONE;
    }
    if (!dialect->infix[TOKEN_JUXTAPOSITION].action || !starts_operand(token->word)) {
        return token->word;
    }
    bool multiplies = dialect_has(dialect, DIALECT_COEFFICIENTS)
                          ? !token->after_blank && parser_last_node(parser)->kind == SYNTAX_NUMBER
                          : !calls_with_parentheses(parser);
    return multiplies ? TOKEN_JUXTAPOSITION : token->word;
}

/* ---- Operators ---- */

static void check_assignment(Parser *parser, Syntax *assignment) {
    const Frame *top = parser_top(parser);
    if (dialect_has(parser->dialect, DIALECT_NESTED_ASSIGNMENT) || is_statement_level(parser) ||
        top->syntax.kind == SYNTAX_ASSIGN) {
        return;
    }
    /* A keyword argument, which the function may not need. */
    assignment->flags |= FLAG_NESTED;
    if (top->syntax.kind != SYNTAX_CALL || parser->dialect->grammar == GRAMMAR_FEWOP) {
        parser_fail(parser, "an assignment cannot stand inside an expression: write '==' to "
                            "compare, or end the statement before it");
    }
}

static Next read_binary(Parser *parser, Rule rule, TokenKind word) {
    bool is_written = word != TOKEN_JUXTAPOSITION;
    /* Julia's 2^3x is 2^(3x). */
    if (is_written || !dialect_has(parser->dialect, DIALECT_COEFFICIENTS)) {
        reduce(parser, rule.level + (rule.action == ACTION_RIGHT));
    }
    Syntax syntax = syntax_of(parser, rule, parser_last_node(parser)->first);
    if (rule.kind == SYNTAX_ASSIGN) {
        check_assignment(parser, &syntax);
    }
    push_operator(parser, syntax, rule.level);
    if (is_written) {
        parser_advance(parser);
    }
    return NEXT_OPERAND;
}

static Next read_chain(Parser *parser, Rule rule, TokenKind word) {
    reduce(parser, rule.level + 1);
    const Frame *top = parser_top(parser);
    if (top->level != rule.level) {
        push_operator(parser, syntax_of(parser, rule, parser_last_node(parser)->first), rule.level);
    }
    if (word == TOKEN_NONE) {
        return NEXT_OPERAND;
    }
    parser_advance(parser);
    TokenKind next = parser->token.kind;
    bool is_trailing = next == TOKEN_CLOSE_PAREN || next == TOKEN_CLOSE_BRACKET ||
                       (word == TOKEN_SEMICOLON && next == TOKEN_COMMA);
    if (is_trailing && rule.kind != SYNTAX_RANGE && parser->dialect->lines != LINE_IS_COMMA) {
        reduce(parser, LEVEL_SEQUENCE);
        return NEXT_RESUME;
    }
    return NEXT_OPERAND;
}

static Next resume_ternary(Parser *parser) {
    Syntax syntax = parser_top(parser)->syntax;
    bool is_worded = syntax.flags & FLAG_SWAPPED;
    parser_expect(parser, is_worded ? WORD_ELSE : TOKEN_COLON, is_worded ? "'else'" : "':'");
    parser_drop(parser);
    push_operator(parser, syntax, LEVEL_CONDITIONAL);
    return NEXT_OPERAND;
}

static Next read_ternary(Parser *parser, Rule rule) {
    reduce(parser, rule.level + 1);
    Syntax syntax = syntax_of(parser, rule, parser_last_node(parser)->first);
    parser_open(parser, SYNTAX_IF, resume_ternary, CONTEXT_LIST | ENDS_AT_COLON)->syntax = syntax;
    parser_advance(parser);
    return NEXT_OPERAND;
}

/* In PX4's `H.at<3>()`, all of `at<3>()` names the member. */
static SymbolId read_member_name(Parser *parser) {
    const char *start = parser->tree->source.text.items + parser->token.offset;
    size_t digits = strncmp(start, "at<", 3) == 0 ? strspn(start + 3, "0123456789") : 0;
    if (!digits || strncmp(start + 3 + digits, ">()", 3) != 0) {
        return parser_expect_name(parser);
    }
    parser->token.end = parser->token.offset + (uint32_t)(digits + strlen("at<>()"));
    SymbolId name = tree_intern(parser->tree, start, parser->token.end - parser->token.offset);
    parser_advance(parser);
    return name;
}

static Next read_member(Parser *parser, Rule rule) {
    Syntax syntax = syntax_of(parser, rule, parser_last_node(parser)->first);
    parser_advance(parser);
    if (parser->token.kind != TOKEN_OPEN_PAREN || !dialect_has(parser->dialect, DIALECT_MACROS)) {
        syntax.value = read_member_name(parser);
        parser_emit(parser, syntax);
    }
    return NEXT_OPERATOR;
}

static Next read_application(Parser *parser, Rule rule) {
    bool is_postfix = parser->token.kind == TOKEN_SLASH_SLASH;
    reduce(parser, rule.level + !is_postfix);
    Syntax call = *parser_last_node(parser);
    if (!is_postfix && call.kind != SYNTAX_NAME) {
        parser_fail(parser, "expected a function's name before this");
    }
    call = (Syntax){SYNTAX_CALL, NO_OPERATOR, 0, call.value, call.first, parser->token.offset};
    parser_advance(parser);
    if (is_postfix) {
        call.value = parser_expect_name(parser);
        parser_emit(parser, call);
        return NEXT_OPERATOR;
    }
    parser->tree->nodes.count--;
    expression_push_prefix(parser, call, rule.level);
    return NEXT_OPERAND;
}

static Next read_suffix(Parser *parser, Rule rule) {
    if (rule.action == ACTION_POSTFIX) {
        reduce(parser, rule.level);
        parser_emit(parser, syntax_of(parser, rule, parser_last_node(parser)->first));
    } else if (rule.action == ACTION_INCREMENT) {
        emit_increment(parser, syntax_of(parser, rule, 0));
    } else {
        parser_advance(parser);
        TokenKind after_type = parser_peek(parser).kind;
        if (after_type == TOKEN_OPEN_BRACE && dialect_has(parser->dialect, DIALECT_MACROS)) {
            parser_advance(parser);
        }
    }
    parser_skip(parser);
    return NEXT_OPERATOR;
}

Next expression_read_operator(Parser *parser) {
    TokenKind word = find_operator(parser);
    Rule rule = parser->dialect->infix[word];
    bool ends = word == TOKEN_NONE
                    ? parser->context & ENDS_AT_COMMA
                    : is_ended_by_context(parser, rule) ||
                          (parser->token.starts_line && !(parser->context & CONTEXT_BRACKETS) &&
                           !continues_on_next_line(parser, rule));
    switch (ends ? ACTION_NONE : rule.action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
        return read_binary(parser, rule, word);
    case ACTION_BRACKET:
        return bracket_open_suffix(parser, rule);
    case ACTION_CHAIN:
        return read_chain(parser, rule, word);
    case ACTION_TERNARY:
        return read_ternary(parser, rule);
    case ACTION_MEMBER:
        return read_member(parser, rule);
    case ACTION_APPLY:
        return read_application(parser, rule);
    case ACTION_POSTFIX:
    case ACTION_INCREMENT:
    case ACTION_ANNOTATION:
        return read_suffix(parser, rule);
    case ACTION_REFUSE:
        parser_fail(parser, "fewop reads formulas, not rules to rewrite them: evaluate this in "
                            "Mathematica first");
    default:
        reduce(parser, LEVEL_SEQUENCE);
        return NEXT_RESUME;
    }
}
