#include "parse/lexer.h"

#define TEN_OF(value) value, value, value, value, value, value, value, value, value, value
#define ALPHABET_OF(value) TEN_OF(value), TEN_OF(value), value, value, value, value, value, value

// clang-format off
static const uint8_t CLASSES[256] = {
    ['0'] = TEN_OF(CLASS_DIGIT), ['A'] = ALPHABET_OF(CLASS_LETTER), ['a'] = ALPHABET_OF(CLASS_LETTER),
    ['_'] = CLASS_LETTER, ['$'] = CLASS_DOLLAR, ['%'] = CLASS_PERCENT, ['#'] = CLASS_HASH,
    ['`'] = CLASS_BACKTICK, ['\''] = CLASS_PRIME,
    ['@'] = CLASS_FANCY, ['['] = CLASS_FANCY, ['\\'] = CLASS_FANCY, [']'] = CLASS_FANCY,
    ['{'] = CLASS_FANCY, ['}'] = CLASS_FANCY, ['~'] = CLASS_FANCY,
};

/* By its first byte: the token of that byte alone, and those that a second byte makes. */
static const struct {
    uint8_t alone;
    char seconds[6];
    uint8_t pairs[5];
} PUNCTUATION[128] = {
    ['('] = {.alone = TOKEN_OPEN_PAREN},   [')'] = {.alone = TOKEN_CLOSE_PAREN},
    ['['] = {.alone = TOKEN_OPEN_BRACKET}, [']'] = {.alone = TOKEN_CLOSE_BRACKET},
    ['{'] = {.alone = TOKEN_OPEN_BRACE},   ['}'] = {.alone = TOKEN_CLOSE_BRACE},
    [','] = {.alone = TOKEN_COMMA},        [';'] = {.alone = TOKEN_SEMICOLON},
    ['^'] = {.alone = TOKEN_CARET},        ['%'] = {.alone = TOKEN_PERCENT},
    ['?'] = {.alone = TOKEN_QUESTION},     ['\''] = {.alone = TOKEN_QUOTE},
    ['$'] = {.alone = TOKEN_DOLLAR},       ['#'] = {.alone = TOKEN_HASH},
    ['@'] = {.alone = TOKEN_AT},
    ['+'] = {TOKEN_PLUS, "+=", {TOKEN_PLUS_PLUS, TOKEN_PLUS_EQUAL}},
    ['-'] = {TOKEN_MINUS, "-=>", {TOKEN_MINUS_MINUS, TOKEN_MINUS_EQUAL, TOKEN_ARROW}},
    ['*'] = {TOKEN_STAR, "*=", {TOKEN_STAR_STAR, TOKEN_STAR_EQUAL}},
    ['/'] = {TOKEN_SLASH, "/=.;",
             {TOKEN_SLASH_SLASH, TOKEN_SLASH_EQUAL, TOKEN_SLASH_DOT, TOKEN_SLASH_SEMICOLON}},
    ['.'] = {TOKEN_DOT, ".*/^'",
             {TOKEN_DOT_DOT, TOKEN_DOT_STAR, TOKEN_DOT_SLASH, TOKEN_DOT_CARET, TOKEN_DOT_QUOTE}},
    ['<'] = {TOKEN_LESS, "=<>", {TOKEN_LESS_EQUAL, TOKEN_LESS_LESS, TOKEN_LESS_GREATER}},
    ['>'] = {TOKEN_GREATER, "=>", {TOKEN_GREATER_EQUAL, TOKEN_GREATER_GREATER}},
    ['='] = {TOKEN_EQUAL, "=", {TOKEN_EQUAL_EQUAL}},
    ['!'] = {TOKEN_BANG, "=", {TOKEN_BANG_EQUAL}},
    ['~'] = {TOKEN_TILDE, "=", {TOKEN_TILDE_EQUAL}},
    ['&'] = {TOKEN_AMPERSAND, "&", {TOKEN_AMPERSANDS}},
    ['|'] = {TOKEN_BAR, "|", {TOKEN_BARS}},
    [':'] = {TOKEN_COLON, ":=", {TOKEN_COLON_COLON, TOKEN_COLON_EQUAL}},
};

/* Characters beyond ASCII are letters, but for these. TOKEN_NONE is a blank. The first fit wins. */
static const struct {
    uint16_t first;
    uint16_t last;
    uint8_t kind;
} WIDE_CHARACTERS[] = {
    {0x00A0, 0x00A0, TOKEN_NONE},  {0x00AD, 0x00AD, TOKEN_NONE},  {0x00B5, 0x00B5, TOKEN_NAME},
    {0x00B7, 0x00B7, TOKEN_STAR},  {0x0080, 0x00BF, TOKEN_OTHER}, {0x00D7, 0x00D7, TOKEN_STAR},
    {0x00F7, 0x00F7, TOKEN_DIVISION_SIGN},
    {0x2000, 0x200F, TOKEN_NONE},  {0x2010, 0x2013, TOKEN_MINUS}, {0x2028, 0x202F, TOKEN_NONE},
    {0x2032, 0x2034, TOKEN_NAME},  {0x205F, 0x2061, TOKEN_NONE},  {0x2062, 0x2062, TOKEN_STAR},
    {0x2000, 0x207F, TOKEN_OTHER}, {0x2150, 0x215F, TOKEN_OTHER}, {0x2202, 0x2202, TOKEN_NAME},
    {0x2206, 0x2207, TOKEN_NAME},  {0x2212, 0x2212, TOKEN_MINUS}, {0x2215, 0x2215, TOKEN_SLASH},
    {0x2217, 0x2217, TOKEN_STAR},  {0x2219, 0x2219, TOKEN_STAR},  {0x221E, 0x221E, TOKEN_NAME},
    {0x2260, 0x2260, TOKEN_BANG_EQUAL}, {0x2264, 0x2264, TOKEN_LESS_EQUAL},
    {0x2265, 0x2265, TOKEN_GREATER_EQUAL}, {0x22C5, 0x22C5, TOKEN_STAR},
    {0x2190, 0x2BFF, TOKEN_OTHER}, {0x3000, 0x3000, TOKEN_NONE},  {0x3001, 0x3020, TOKEN_OTHER},
    {0xFEFF, 0xFEFF, TOKEN_NONE},  {0xFE50, 0xFF65, TOKEN_OTHER}, {0xFFF0, 0xFFFF, TOKEN_OTHER},
};
// clang-format on

static uint8_t class_of(char byte) {
    return CLASSES[(unsigned char)byte];
}

static bool is_wide(char byte) {
    return (unsigned char)byte >= 0x80;
}

uint32_t lexer_decode(const char *text, uint32_t *code) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)*text;
    uint32_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    *code = length == 1 ? lead : lead & (0x7FU >> length);
    for (uint32_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (text[i] & 0x3F);
    }
    bool is_valid = (lead & 0xC0) != 0x80 && lead < 0xF8 && *code >= LEAST[length] &&
                    *code <= 0x10FFFF && (*code < 0xD800 || *code > 0xDFFF);
    return is_valid ? length : 0;
}

static TokenKind classify_wide(const char *text, uint32_t *length) {
    uint32_t code;
    *length = lexer_decode(text, &code);
    if (!*length) {
        *length = 1;
        return TOKEN_OTHER;
    }
    bool is_common_letter = code > 0xF7 && code < 0x2000;
    for (size_t i = 0; i < COUNT_OF(WIDE_CHARACTERS) && !is_common_letter; i++) {
        if (code >= WIDE_CHARACTERS[i].first && code <= WIDE_CHARACTERS[i].last) {
            return WIDE_CHARACTERS[i].kind;
        }
    }
    return TOKEN_NAME;
}

/* ---- Symbols ---- */

static TokenKind find_word(const Dialect *dialect, const char *text, size_t length) {
    for (const Word *word = dialect->words; length < sizeof word->text && *word->text; word++) {
        if (*word->text == *text && !word->text[length] && memcmp(word->text, text, length) == 0) {
            return word->kind;
        }
    }
    return TOKEN_NAME;
}

static bool is_same_text(const char *a, const char *b, size_t length) {
    size_t same = 0;
    while (same < length && a[same] == b[same]) {
        same++;
    }
    return same == length;
}

SymbolId tree_intern(Tree *tree, const char *text, size_t length) {
    uint64_t hash = hash_bytes(text, length);
    IdProbe probe = id_table_probe(&tree->symbol_table, hash);
    for (SymbolId id; (id = id_probe_next(&probe)) != NO_ID;) {
        Symbol symbol = tree->symbols.items[id];
        if (symbol.length == length && is_same_text(symbol.text, text, length)) {
            return id;
        }
    }
    if ((uintptr_t)text - (uintptr_t)tree->source.text.items >= tree->source.text.count) {
        text = arena_string(tree->arena, text, length);
    }
    Symbol symbol = {text, (uint32_t)length, find_word(tree->dialect, text, length)};
    id_table_insert(tree->arena, &tree->symbol_table, hash, tree->symbols.count);
    array_push(tree->arena, &tree->symbols, symbol);
    return tree->symbols.count - 1;
}

/* ---- Blanks and comments. Each skipper returns `at` if there is nothing to skip. ---- */

static const char *text_end(const Tree *tree) {
    return tree->source.text.items + tree->source.text.count;
}

static const char *line_end(const Tree *tree, const char *at) {
    while (at < text_end(tree) && !is_line_break(*at)) {
        at++;
    }
    return at;
}

static const char *after_line_break(const char *at) {
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : is_line_break(*at));
}

static const char *skip_block_comment(Tree *tree, const Comment *comment, const char *start) {
    const char *at = start + 2;
    for (uint32_t depth = 1; depth; at++) {
        if (at >= text_end(tree)) {
            source_fail(&tree->source, (uint32_t)(start - tree->source.text.items),
                        "this comment is never closed by '%s'", comment->close);
        }
        bool closes = at[0] == comment->close[0] && at[1] == comment->close[1];
        bool opens = comment->nests && at[0] == comment->open[0] && at[1] == comment->open[1];
        depth += opens - closes;
        at += opens || closes;
    }
    return at;
}

static const char *skip_comment(Tree *tree, const Comment *comment, const char *at) {
    if (!starts_with(at, text_end(tree), comment->open)) {
        return at;
    }
    if (!*comment->close) {
        return line_end(tree, at);
    }
    if (*comment->close == '\n') {
        return after_line_break(line_end(tree, at));
    }
    /* MATLAB's %{ opens a block only at the end of its line. */
    if (comment->open[1] == '{' && !is_line_break(*skip_blanks(at + 2, text_end(tree)))) {
        return at;
    }
    return skip_block_comment(tree, comment, at);
}

static const char *skip_rare_blank(Tree *tree, const char *at) {
    const Dialect *dialect = tree->dialect;
    for (const Comment *comment = dialect->comments; *comment->open; comment++) {
        const char *end = *comment->open == *at ? skip_comment(tree, comment, at) : at;
        if (end != at) {
            return end;
        }
    }
    uint32_t length;
    switch (*at) {
    case '\f':
    case '\v':
    case '\x1A': /* ended files under DOS */
        return at + 1;
    case '\\':
        return is_line_break(at[1]) ? after_line_break(at + 1) : at;
    case '.': /* Julia's `.+` and `f.(x)` mean for numbers what they mean without the dot. */
        return at + (dialect_has(dialect, DIALECT_MACROS) && is_one_of(at[1], "+-<>=!&|%"));
    case '@':
        if (dialect_has(dialect, DIALECT_MACROS)) {
            for (at++; is_alphanumeric(*at) || *at == '.'; at++) {
            }
        }
        return at;
    default:
        return is_wide(*at) && classify_wide(at, &length) == TOKEN_NONE ? at + length : at;
    }
}

static bool surely_starts_token(const char *at) {
    return class_of(*at) & (CLASS_LETTER | CLASS_DIGIT) || (*at >= ')' && *at <= '-') ||
           *at == '^' || (*at == '(' && at[1] != '*');
}

static const char *skip_gap(Tree *tree, Token *token, const char *at) {
    const char *line = token->kind == TOKEN_NONE ? at : NULL;
    while (!surely_starts_token(at)) {
        if (*at == ' ' || *at == '\t') {
            at++;
        } else if (is_line_break(*at)) {
            line = ++at;
        } else {
            const char *start = at;
            at = skip_rare_blank(tree, at);
            if (at == start) {
                break;
            }
        }
    }
    token->starts_line = line != NULL;
    if (line) {
        token->indent = (uint32_t)(skip_blanks(line, at) - line);
    }
    return at;
}

/* ---- Tokens. Each reader returns the token's end. ---- */

static const char *skip_name(const Dialect *dialect, const char *at) {
    uint8_t classes = dialect->name_rest | CLASS_LETTER | CLASS_DIGIT;
    while (true) {
        uint32_t length = 1;
        if (!(class_of(*at) & classes) &&
            !(is_wide(*at) && classify_wide(at, &length) == TOKEN_NAME)) {
            return at;
        }
        at += length;
    }
}

static const char *finish_name(Tree *tree, Token *token, char *start, const char *end) {
    if (dialect_has(tree->dialect, DIALECT_IGNORES_CASE)) {
        for (char *at = start; at < end; at++) {
            *at = lower_case(*at);
        }
    }
    token->kind = TOKEN_NAME;
    token->value = tree_intern(tree, start, (size_t)(end - start));
    token->word = tree->symbols.items[token->value].word;
    return end;
}

static const char *read_name(Tree *tree, Token *token, char *start) {
    const Dialect *dialect = tree->dialect;
    const char *end = skip_name(dialect, start + !is_wide(*start));
    if (*end == '!' && end[1] == '(' && dialect_has(dialect, DIALECT_MACROS)) {
        end++;
    }
    while (dialect->grammar == GRAMMAR_C && end[0] == ':' && end[1] == ':' &&
           class_of(end[2]) == CLASS_LETTER) {
        end = skip_name(dialect, end + 2);
    }
    return finish_name(tree, token, start, end);
}

/* A quote that is written twice stands for itself. */
static const char *read_quoted_name(Tree *tree, Token *token, const char *start) {
    const char *quotes = tree->dialect->name_quotes;
    bool keeps_quotes = quotes[0] != quotes[1];
    Buffer *spelling = &tree->literals;
    uint32_t kept = spelling->count;
    const char *at = start + 1;
    buffer_append(spelling, start, keeps_quotes);
    for (uint32_t length, code; at[0] != quotes[1] || (!keeps_quotes && at[1] == quotes[1]);
         at += length) {
        at += *at == quotes[1];
        length = lexer_decode(at, &code);
        if (!length || code < ' ') {
            source_fail(&tree->source, token->offset, "this name is never closed by %c", quotes[1]);
        }
        buffer_append(spelling, at, length);
    }
    buffer_append(spelling, at, keeps_quotes);
    if (spelling->count == kept) {
        source_fail(&tree->source, token->offset, "a name cannot be empty");
    }
    token->kind = token->word = TOKEN_NAME;
    token->flags = FLAG_QUOTED;
    token->value = tree_intern(tree, spelling->items + kept, spelling->count - kept);
    spelling->count = kept;
    return at + 1;
}

/* Returns `start` if the string does not end. */
static const char *read_string(Tree *tree, Token *token, const char *start) {
    size_t quotes = start[1] == *start && start[2] == *start ? 3 : 1;
    bool has_escapes = tree->dialect->grammar != GRAMMAR_FORTRAN &&
                       tree->dialect->infix[TOKEN_DOT_QUOTE].action == ACTION_NONE;
    const char *at = start + quotes;
    for (; memcmp(at, start, quotes) != 0; at += has_escapes && *at == '\\' ? 2 : 1) {
        if (at >= text_end(tree) || (quotes == 1 && *start == '\'' && is_line_break(*at))) {
            return start;
        }
    }
    token->kind = token->word = TOKEN_STRING;
    token->value = tree_intern(tree, start + quotes, (size_t)(at - start) - quotes);
    return at + quotes;
}

static const char *read_punctuation(const Dialect *dialect, Token *token, const char *at) {
    unsigned char first = (unsigned char)*at;
    token->kind = PUNCTUATION[first].alone ? PUNCTUATION[first].alone : TOKEN_OTHER;
    for (int i = 0; PUNCTUATION[first].seconds[i]; i++) {
        TokenKind pair = PUNCTUATION[first].pairs[i];
        if (PUNCTUATION[first].seconds[i] == at[1] && dialect->infix[pair].action &&
            !(pair == TOKEN_SLASH_DOT && is_digit(at[2]))) {
            token->kind = token->word = pair;
            return at + 2;
        }
    }
    token->word = token->kind;
    return at + 1;
}

static bool is_transposition(const Dialect *dialect, const Token *token, char quote) {
    TokenKind previous = token->kind;
    return quote == '\'' && dialect->infix[TOKEN_QUOTE].action && !token->after_blank &&
           (previous == TOKEN_NAME || previous == TOKEN_NUMBER || previous == TOKEN_QUOTE ||
            previous == TOKEN_CLOSE_PAREN || previous == TOKEN_CLOSE_BRACKET);
}

static const char *read_rare_token(Tree *tree, Token *token, char *at) {
    const Dialect *dialect = tree->dialect;
    if (at >= text_end(tree)) {
        token->kind = token->word = TOKEN_END;
        return at;
    }
    if (is_wide(*at)) {
        uint32_t length;
        TokenKind kind = classify_wide(at, &length);
        bool is_slash = kind == TOKEN_DIVISION_SIGN && !dialect->infix[kind].action;
        token->kind = token->word = is_slash ? TOKEN_SLASH : kind;
        return kind == TOKEN_NAME ? read_name(tree, token, at) : at + length;
    }
    if (dialect->name_quotes && *at == *dialect->name_quotes) {
        return read_quoted_name(tree, token, at);
    }
    if ((*at == '"' || *at == '\'') && is_one_of(*at, dialect->string_quotes) &&
        !is_transposition(dialect, token, *at)) {
        const char *end = read_string(tree, token, at);
        if (end != at) {
            return end;
        }
    }
    if (*at == '.' && dialect->grammar == GRAMMAR_FORTRAN && is_letter(at[1])) {
        const char *end = skip_name(dialect, at + 1);
        if (*end == '.') {
            return finish_name(tree, token, at, end + 1);
        }
    }
    return read_punctuation(dialect, token, at);
}

void lexer_advance(Tree *tree, Token *token) {
    char *text = tree->source.text.items;
    token->offset = (uint32_t)(skip_gap(tree, token, text + token->end) - text);
    token->after_blank = token->offset != token->end;
    token->flags = 0;
    char *at = text + token->offset;
    if (class_of(*at) & (tree->dialect->name_start | CLASS_LETTER)) {
        token->end = (uint32_t)(read_name(tree, token, at) - text);
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        lexer_read_number(tree, token);
    } else if (surely_starts_token(at)) {
        token->end = (uint32_t)(read_punctuation(tree->dialect, token, at) - text);
    } else {
        token->end = (uint32_t)(read_rare_token(tree, token, at) - text);
    }
}
