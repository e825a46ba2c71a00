/* Fortran's two source forms become one statement a line, without comments. */
#include "parse/source.h"

enum { CONTINUATION_COLUMN = 5, LAST_COLUMN = 72, CARD_COLUMNS = 80 };

typedef struct Joiner {
    Source *source;
    bool is_continued;  /* the last line ended in an ampersand */
    bool may_cut_token; /* it was full, or is past the keywords of its statement */
    bool has_equal_sign;
    char open_quote;
    const char *last_end;
} Joiner;

static const char *find_comment(Joiner *joiner, const char *at, const char *end) {
    for (; at < end && (joiner->open_quote || *at != '!'); at++) {
        if (*at == joiner->open_quote) {
            joiner->open_quote = 0;
        } else if (!joiner->open_quote && (*at == '\'' || *at == '"')) {
            joiner->open_quote = *at;
        }
        joiner->has_equal_sign |= *at == '=';
    }
    return at;
}

static const char *trim_end(const char *start, const char *end) {
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    return end;
}

/* Printers cut names and numbers anywhere, and pad the cut with blanks. Inside an expression no
 * blank matters, so those go. Between keywords one stays. */
static void add_line(Joiner *joiner, Line line, const char *start, bool continues) {
    if (!continues && !joiner->is_continued) {
        source_insert(joiner->source, "\n", joiner->last_end);
        joiner->has_equal_sign = false;
        joiner->open_quote = 0;
    } else if (!joiner->may_cut_token) {
        source_insert(joiner->source, " ", joiner->last_end);
    }
    start = skip_blanks(start, line.end);
    const char *end = trim_end(start, find_comment(joiner, start, line.end));
    joiner->is_continued = end > start && end[-1] == '&';
    end = trim_end(start, end - joiner->is_continued);
    joiner->may_cut_token = joiner->has_equal_sign || end - line.start == LAST_COLUMN;
    joiner->last_end = end;
    source_copy(joiner->source, start, end);
}

static bool is_empty(Line line) {
    return line.first == line.end || *line.first == '!' || *line.start == '#';
}

void source_prepare_free_fortran(Source *source) {
    Joiner joiner = {.source = source, .last_end = source->original};
    for (Line line = {0}; source_next_line(source, &line);) {
        if (is_empty(line)) {
            continue;
        }
        bool continues = *line.first == '&';
        if (continues && joiner.is_continued) {
            joiner.may_cut_token =
                joiner.last_end[0] == '&' && line.first + 1 < line.end && line.first[1] != ' ';
        }
        add_line(&joiner, line, line.first + continues, continues);
    }
}

static bool is_fixed_comment(Line line) {
    bool marks_continuation = line.first - line.start == CONTINUATION_COLUMN && *line.start == ' ';
    return is_one_of(*line.start, "Cc*") ||
           (is_empty(line) && (line.first == line.end || !marks_continuation));
}

/* False for a formula typed from the first column, where `c = a*b` is no comment. */
static bool keeps_columns(const Source *source) {
    bool has_statement = false;
    for (Line line = {0}; source_next_line(source, &line);) {
        if (is_fixed_comment(line)) {
            continue;
        }
        for (const char *at = line.start;
             at < line.end && at < line.start + CONTINUATION_COLUMN && *at != '\t'; at++) {
            if (*at != ' ' && !is_digit(*at)) {
                return false;
            }
        }
        has_statement = true;
    }
    return has_statement;
}

/* Columns 73 to 80 of a punched card numbered it. Many files simply have longer lines. */
static bool has_card_number(Line line) {
    if (line.end - line.start != CARD_COLUMNS || line.start[LAST_COLUMN - 1] != ' ') {
        return false;
    }
    for (const char *at = line.start + LAST_COLUMN; at < line.end; at++) {
        if (!is_alphanumeric(*at) && *at != ' ') {
            return false;
        }
    }
    return is_digit(line.end[-1]) && is_digit(line.end[-2]) &&
           !is_one_of(trim_end(line.start + 1, line.start + LAST_COLUMN)[-1], "+-*/(,=");
}

void source_prepare_fixed_fortran(Source *source) {
    if (!keeps_columns(source)) {
        source_prepare_free_fortran(source);
        return;
    }
    Joiner joiner = {.source = source, .last_end = source->original};
    for (Line line = {0}; source_next_line(source, &line);) {
        if (is_fixed_comment(line)) {
            continue;
        }
        if (has_card_number(line)) {
            line.end = line.start + LAST_COLUMN;
        }
        bool has_mark = *line.start == '\t' ? line.first == line.start + 1 && is_digit(*line.first)
                                            : line.first == line.start + CONTINUATION_COLUMN &&
                                                  line.first[-1] == ' ';
        add_line(&joiner, line, line.first + has_mark, has_mark && *line.first != '0');
    }
}
