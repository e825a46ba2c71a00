/* The parser's loop, and what all of its parts share. */
#include "parse/parser.h"

static _Noreturn void fail_at_character(const Parser *parser, const char *text) {
    uint32_t code;
    uint32_t length = lexer_decode(text, &code);
    if (!length) {
        parser_fail(parser, "the byte 0x%02X is not UTF-8: save the text as UTF-8",
                    (unsigned char)*text);
    }
    if (code < ' ' || (code >= 0x7F && code < 0xA0)) {
        parser_fail(parser, "unexpected control character U+%04X%s", code,
                    code ? "" : ": is this a binary file, or text in UTF-16?");
    }
    bool is_superscript = code == 0xB2 || code == 0xB3 || code == 0xB9 || code >> 4 == 0x207;
    if (code < 0x80) {
        parser_fail(parser, "unexpected character '%c'", *text);
    }
    parser_fail(parser, "unexpected character '%.*s' (U+%04X)%s", (int)length, text, code,
                is_superscript ? ": write a power with an operator, as in x^2" : "");
}

static const char *advice_for(const Parser *parser, const char *text) {
    Token token = parser->token;
    bool follows_operand = token.offset && !token.after_blank &&
                           (is_digit(text[-1]) || text[-1] == '.' || text[-1] == ')');
    if (follows_operand && token.kind == TOKEN_NAME) {
        return ": is a '*' missing?";
    }
    if (parser->dialect != &FEWOP_DIALECT) {
        return "";
    }
    if (token.kind == TOKEN_COMMA && is_digit(text[1]) && follows_operand) {
        return ": decimals take a point";
    }
    bool is_foreign = token.kind == TOKEN_DOT || token.kind == TOKEN_COLON ||
                      token.kind == TOKEN_AMPERSAND || token.kind == TOKEN_DOLLAR ||
                      token.kind == TOKEN_OPEN_BRACKET || token.kind == TOKEN_COMMA;
    return is_foreign ? ": if another tool printed this, name it with --from" : "";
}

void parser_fail_expecting(const Parser *parser, const char *expected) {
    enum { MOST_SHOWN = 40 };
    Token token = parser->token;
    const char *text = parser->tree->source.text.items + token.offset;
    if (token.kind == TOKEN_OTHER) {
        fail_at_character(parser, text);
    }
    if (token.kind == TOKEN_END) {
        uint32_t end = token.offset;
        while (end && is_one_of(parser->tree->source.text.items[end - 1], " \t\r\n")) {
            end--;
        }
        source_fail(&parser->tree->source, end, "expected %s, but the text ends", expected);
    }
    if (token.kind == TOKEN_STRING || token.end - token.offset > MOST_SHOWN) {
        parser_fail(parser, "expected %s, but found a %s", expected,
                    token.kind == TOKEN_STRING ? "string"
                    : token.kind == TOKEN_NAME ? "name"
                                               : "number");
    }
    parser_fail(parser, "expected %s, but found '%.*s'%s", expected,
                (int)(token.end - token.offset), text, advice_for(parser, text));
}

void parser_expect(Parser *parser, TokenKind kind, const char *expected) {
    if (!parser_accept(parser, kind)) {
        parser_fail_expecting(parser, expected);
    }
}

SymbolId parser_expect_name(Parser *parser) {
    SymbolId symbol = parser->token.value;
    if (parser->token.kind != TOKEN_NAME) {
        parser_fail_expecting(parser, "a name");
    }
    parser_advance(parser);
    return symbol;
}

void parser_skip(Parser *parser) {
    int32_t depth = 0;
    do {
        TokenKind kind = parser->token.kind;
        if (kind == TOKEN_END) {
            parser_fail_expecting(parser, "a closing bracket");
        }
        depth += kind == TOKEN_OPEN_PAREN || kind == TOKEN_OPEN_BRACKET || kind == TOKEN_OPEN_BRACE;
        depth -=
            kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET || kind == TOKEN_CLOSE_BRACE;
        parser_advance(parser);
    } while (depth > 0);
}

void parser_take_name(Parser *parser) {
    if (parser->token.kind != TOKEN_NAME) {
        parser_fail_expecting(parser, "a name");
    }
    parser_take(parser, SYNTAX_NAME);
}

Frame *parser_open(Parser *parser, SyntaxKind kind, Resume *resume, unsigned context) {
    Syntax syntax = {kind, NO_OPERATOR, 0, NO_ID, parser->tree->nodes.count, parser->token.offset};
    array_push(parser->tree->arena, &parser->frames,
               (Frame){.syntax = syntax,
                       .resume = resume,
                       .outer_context = parser->context,
                       .indent = parser->token.indent});
    parser->context = (uint8_t)context;
    return parser_top(parser);
}

void parser_drop(Parser *parser) {
    parser->context = array_pop(&parser->frames).outer_context;
}

Next parser_close(Parser *parser) {
    Frame frame = *parser_top(parser);
    parser_drop(parser);
    parser_emit(parser, frame.syntax);
    if (!parser->frames.count) {
        return NEXT_DONE;
    }
    return frame.is_operand ? NEXT_OPERATOR : NEXT_RESUME;
}

/* Enough that a short text allocates each array once, and a long one seldom. */
static void reserve(Parser *parser) {
    enum { FRAMES = 16, SYMBOLS = 16, MOST_NODES = 1 << 22 };
    Tree *tree = parser->tree;
    uint32_t nodes = tree->source.text.count * 2 / 3 + 2;
    array_reserve(tree->arena, &tree->nodes, nodes < MOST_NODES ? nodes : MOST_NODES);
    array_reserve(tree->arena, &tree->symbols, SYMBOLS);
    array_reserve(tree->arena, &parser->frames, FRAMES);
    id_table_reserve(tree->arena, &tree->symbol_table, SYMBOLS);
}

void tree_parse(Tree *tree, Arena *arena, const Dialect *dialect, const char *text, size_t length) {
    *tree = (Tree){.arena = arena, .dialect = dialect, .literals = {.arena = arena}};
    source_open(&tree->source, arena, text, length, dialect->prepare);
    Parser parser = {.tree = tree, .dialect = dialect};
    reserve(&parser);
    parser_advance(&parser);
    for (Next next = statement_open_block(&parser, TOKEN_END, 0); next != NEXT_DONE;) {
        if (next == NEXT_OPERAND) {
            next = expression_read_operand(&parser);
        }
        if (next == NEXT_OPERATOR) {
            next = expression_read_operator(&parser);
        } else if (next == NEXT_RESUME) {
            next = parser_top(&parser)->resume(&parser);
        } else if (next == NEXT_STATEMENT) {
            next = statement_read(&parser);
        }
    }
    arena_release(arena, parser.frames.items, parser.frames.capacity, sizeof(Frame));
}
