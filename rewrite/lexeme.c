#include "rewrite/lexeme.h"

#include "parse/source.h"

static bool is_name_byte(char byte) {
    return is_alphanumeric(byte) || byte == '$' || (byte & 0x80);
}

/* Past a line break that a backslash hides, or `at` itself. */
static const char *skip_splice(const char *at) {
    if (*at != '\\' || !is_line_break(at[1])) {
        return at;
    }
    return at + 2 + (at[1] == '\r' && at[2] == '\n');
}

static const char *end_of_line(const char *at, const char *end) {
    while (at < end && !is_line_break(*at)) {
        at = skip_splice(at) > at ? skip_splice(at) : at + 1;
    }
    return at < end ? at : end;
}

static const char *end_of_comment(const char *at, const char *end) {
    if (at[1] == '/') {
        return end_of_line(at, end);
    }
    const char *close = end - at > 2 ? memmem(at + 2, (size_t)(end - at - 2), "*/", 2) : NULL;
    return close ? close + 2 : end;
}

static const char *end_of_string(const char *at, const char *end, bool is_c) {
    char quote = *at++;
    while (at < end && *at != quote && !is_line_break(*at)) {
        at = is_c && skip_splice(at) > at ? skip_splice(at) : at + 1 + (is_c && *at == '\\');
    }
    return at < end ? at + (*at == quote) : end;
}

/* C++'s R"mark(...)mark", from its first quote. */
static const char *end_of_raw_string(const char *at, const char *end) {
    enum { LONGEST_MARK = 16 };
    char closing[LONGEST_MARK + 2] = ")";
    size_t length = 1;
    for (at++; at < end && *at != '(' && length <= LONGEST_MARK; at++) {
        closing[length++] = *at;
    }
    closing[length++] = '"';
    const char *close = memmem(at, (size_t)(end - at), closing, length);
    return close ? close + length : end;
}

static const char *end_of_directive(const char *at, const char *end) {
    while (at < end && !is_line_break(*at)) {
        if (at[0] == '/' && is_one_of(at[1], "*/")) {
            at = end_of_comment(at, end);
        } else if (*at == '"') {
            at = end_of_string(at, end, true);
        } else {
            at = skip_splice(at) > at ? skip_splice(at) : at + 1;
        }
    }
    return at < end ? at : end;
}

/* The length of Fortran's .and. and the like, or 0. */
static size_t dotted_length(const char *at, const char *end) {
    const char *close = at + 1;
    while (close < end && is_letter(*close)) {
        close++;
    }
    return *at == '.' && close > at + 1 && close < end && *close == '.' ? (size_t)(close + 1 - at)
                                                                        : 0;
}

static const char *end_of_number(const char *at, const char *end, bool is_c) {
    bool has_kind = false;
    for (at++; at < end; at++) {
        has_kind |= *at == '_';
        bool is_sign =
            is_one_of(*at, "+-") && !has_kind && is_one_of(lower_case(at[-1]), is_c ? "ep" : "edq");
        bool is_point = *at == '.' && (is_c || !dotted_length(at, end));
        bool is_separator = is_c && *at == '\'' && is_alphanumeric(at[1]);
        if (!is_alphanumeric(*at) && !is_sign && !is_point && !is_separator) {
            break;
        }
    }
    return at;
}

static const char *end_of_punctuation(const char *at, const char *end, bool is_c) {
    if (!is_c && dotted_length(at, end)) {
        return at + dotted_length(at, end);
    }
    const char *list = is_c
                           ? " <<= >>= ++ -- -> += -= *= /= %= &= |= ^= << >> <= >= == != && || :: "
                           : " ** // == /= <= >= => :: ";
    for (size_t length = 3; length > 1; length--) {
        char word[4] = {0};
        if ((size_t)(end - at) >= length && is_one_of(at[1], "<>=+-&|:*/") &&
            strlen(memcpy(word, at, length)) == length && word_is_among(word, list)) {
            return at + length;
        }
    }
    return at + 1;
}

static LexemeKind read_lexeme(const char **cursor, const char *end, bool is_c, bool starts_line) {
    const char *at = *cursor;
    if (is_c && *at == '#' && starts_line) {
        *cursor = end_of_directive(at, end);
        return LEXEME_DIRECTIVE;
    }
    if (is_digit(*at) || (*at == '.' && at + 1 < end && is_digit(at[1]))) {
        *cursor = end_of_number(at, end, is_c);
        return LEXEME_NUMBER;
    }
    if (*at == '"' || *at == '\'') {
        *cursor = end_of_string(at, end, is_c);
        return LEXEME_STRING;
    }
    if (!is_name_byte(*at)) {
        *cursor = end_of_punctuation(at, end, is_c);
        return LEXEME_PUNCTUATION;
    }
    while (at < end && is_name_byte(*at)) {
        at++;
    }
    bool is_raw = is_c && at < end && *at == '"' && at[-1] == 'R' && at - *cursor <= 3;
    *cursor = is_raw ? end_of_raw_string(at, end) : at;
    return is_raw ? LEXEME_STRING : LEXEME_NAME;
}

static void add_lexeme(SourceFile *file, Lexeme lexeme, bool folds_case) {
    bool is_word = lexeme.kind != LEXEME_STRING && lexeme.kind != LEXEME_DIRECTIVE;
    const char *word = lexeme.text;
    size_t length = is_word && *word ? lexeme.length : 0;
    if (folds_case) {
        char *folded = arena_string(file->arena, word, length);
        for (size_t i = 0; i < length; i++) {
            folded[i] = lower_case(folded[i]);
        }
        word = folded;
    }
    lexeme.name = names_add(file->arena, &file->words, word, length);
    lexeme.word = file->words.list.items[lexeme.name];
    lexeme.partner = file->lexemes.count;
    lexeme.symbol = NO_ID;
    array_push(file->arena, &file->lexemes, lexeme);
}

static void match_brackets(SourceFile *file, Span span) {
    IdArray open = {0};
    for (uint32_t i = span.first; i < span.end; i++) {
        char bracket = *lexeme_at(file, i).word;
        if (is_one_of(bracket, "([{")) {
            array_push(file->arena, &open, i);
        } else if (is_one_of(bracket, ")]}") && open.count &&
                   *lexeme_at(file, array_last(&open)).word == (bracket == ')'   ? '('
                                                                : bracket == ']' ? '['
                                                                                 : '{')) {
            file->lexemes.items[array_pop(&open)].partner = i;
        }
    }
}

Span lexemes_read(SourceFile *file, const char *text, uint32_t length, const uint32_t *offsets) {
    const char *end = text + length;
    bool is_c = !offsets;
    bool is_whole_file = is_c && end == file->text + file->length && !file->lexemes.count;
    bool starts_line = is_whole_file;
    Span span = {file->lexemes.count, 0};
    for (const char *at = text; at < end;) {
        const char *start = at;
        if (is_one_of(*at, " \t\f\v\r\n") || skip_splice(at) > at) {
            starts_line |= is_whole_file && is_line_break(*at);
            at = *at == '\\' ? skip_splice(at) : at + 1;
        } else if (is_c && at[0] == '/' && is_one_of(at[1], "*/")) {
            at = end_of_comment(at, end);
            if (is_whole_file) {
                file_read_comment(file, start + 2, at);
            }
        } else {
            LexemeKind kind = read_lexeme(&at, end, is_c, starts_line);
            uint32_t offset = is_c ? (uint32_t)(start - file->text) : offsets[start - text];
            add_lexeme(file, (Lexeme){kind, start, (uint32_t)(at - start), .offset = offset},
                       !file_is_c(file));
            starts_line = false;
        }
    }
    span.end = file->lexemes.count;
    add_lexeme(file, (Lexeme){LEXEME_END, "", .offset = file->length}, false);
    match_brackets(file, span);
    return span;
}

bool word_is_among(const char *word, const char *list) {
    size_t length = strlen(word);
    for (const char *at = list; length && *word != ' ' && (at = strstr(at, word)); at++) {
        if (at[-1] == ' ' && at[length] == ' ' && !strchr(word, ' ')) {
            return true;
        }
    }
    return false;
}

uint32_t lexemes_find(const SourceFile *file, Span span, const char *list) {
    uint32_t at = span.first;
    while (at < span.end && !lexeme_is_among(file, at, list)) {
        at = lexeme_skip(file, at);
    }
    return at < span.end ? at : span.end;
}

bool lexemes_next_item(const SourceFile *file, Span *list, Span *item) {
    if (list->first >= list->end) {
        return false;
    }
    *item = (Span){list->first, lexemes_find(file, *list, " , ")};
    list->first = item->end + 1;
    return true;
}

const char *lexemes_text(const SourceFile *file, Span span, uint32_t replaced,
                         const char *replacement) {
    Buffer text = {.arena = file->arena};
    for (uint32_t i = span.first; i < span.end; i++) {
        Lexeme lexeme = lexeme_at(file, i);
        if (i > span.first && file_is_c(file)) {
            Lexeme before = lexeme_at(file, i - 1);
            buffer_append(&text, " ", before.offset + before.length < lexeme.offset);
        }
        if (replaced != NO_ID && lexeme.symbol == replaced) {
            buffer_text(&text, replacement);
        } else {
            buffer_append(&text, lexeme.text, lexeme.length);
        }
    }
    return buffer_string(&text);
}
