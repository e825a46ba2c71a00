/* As much of C's preprocessor as formulas need. Conditions are decided as a compiler with no
 * options would decide them. A #define of a number or of a formula in parentheses stays for the
 * parser; every other directive goes. */
#include "parse/source.h"

#include "support/names.h"

typedef enum Region { REGION_TAKEN, REGION_WAITING, REGION_PASSED } Region;

typedef struct Preprocessor {
    Source *source;
    Names defined;
    IdArray is_true; /* per defined name */
    ARRAY(Region) regions;
} Preprocessor;

typedef struct Cursor {
    const char *at;
    const char *end;
} Cursor;

static bool accept(Cursor *cursor, const char *text) {
    cursor->at = skip_blanks(cursor->at, cursor->end);
    bool found = starts_with(cursor->at, cursor->end, text);
    cursor->at += found ? strlen(text) : 0;
    return found;
}

static Cursor read_word(Cursor *cursor) {
    const char *start = cursor->at = skip_blanks(cursor->at, cursor->end);
    while (cursor->at < cursor->end && is_alphanumeric(*cursor->at)) {
        cursor->at++;
    }
    return (Cursor){start, cursor->at};
}

static bool is_at_end(Cursor cursor) {
    return accept(&cursor, "//") || accept(&cursor, "/*") || cursor.at == cursor.end;
}

static bool read_test(const Preprocessor *preprocessor, Cursor *cursor, bool of_definition) {
    bool negated = accept(cursor, "!");
    of_definition |= accept(cursor, "defined");
    bool in_parentheses = accept(cursor, "(");
    Cursor word = read_word(cursor);
    uint32_t id = names_find(&preprocessor->defined, word.at, (size_t)(word.end - word.at));
    if (in_parentheses) {
        accept(cursor, ")");
    }
    if (word.at < word.end && is_digit(*word.at)) {
        return negated != (*word.at != '0');
    }
    return negated !=
           (id < preprocessor->is_true.count && (of_definition || preprocessor->is_true.items[id]));
}

static bool read_condition(const Preprocessor *preprocessor, Cursor cursor) {
    const char *start = skip_blanks(cursor.at, cursor.end);
    bool holds = false;
    do {
        bool all_hold = true;
        do {
            all_hold &= read_test(preprocessor, &cursor, false);
        } while (accept(&cursor, "&&"));
        holds |= all_hold;
    } while (accept(&cursor, "||"));
    /* A test of the compiler's own macros says nothing about the formula. */
    if (!is_at_end(cursor) && !memmem(start, (size_t)(cursor.end - start), "__", 2)) {
        job_fail_at(preprocessor->source->job, FEWOP_BAD_INPUT,
                    (size_t)(start - preprocessor->source->original),
                    "this condition needs a preprocessor: run the file through 'cpp -P' first");
    }
    return holds;
}

static bool is_formula(Cursor body) {
    body.at = skip_blanks(body.at, body.end);
    bool fits = body.at < body.end && (is_digit(*body.at) || is_one_of(*body.at, "(-."));
    for (; fits && !is_at_end(body); body.at++) {
        fits = is_alphanumeric(*body.at) || is_one_of(*body.at, " \t.+-*/()[],?:<>=");
    }
    return fits;
}

/* Whether the parser should see the definition. */
static bool read_definition(Preprocessor *preprocessor, Cursor cursor) {
    Arena *arena = preprocessor->source->text.arena;
    Cursor name = read_word(&cursor);
    uint32_t id = names_add(arena, &preprocessor->defined, name.at, (size_t)(name.end - name.at));
    if (id == preprocessor->is_true.count) {
        array_push(arena, &preprocessor->is_true, false);
    }
    if (starts_with(cursor.at, cursor.end, "(")) {
        const char *close = memchr(cursor.at, ')', (size_t)(cursor.end - cursor.at));
        cursor.at = close ? close + 1 : cursor.end;
    }
    bool is_kept = is_formula(cursor);
    preprocessor->is_true.items[id] = !accept(&cursor, "0");
    return is_kept;
}

static bool is_taken(const Preprocessor *preprocessor) {
    return !preprocessor->regions.count || array_last(&preprocessor->regions) == REGION_TAKEN;
}

static Region open_region(const Preprocessor *preprocessor, Cursor cursor) {
    if (!is_taken(preprocessor)) {
        return REGION_PASSED;
    }
    bool negated = accept(&cursor, "ndef");
    bool holds = negated || accept(&cursor, "def")
                     ? negated != read_test(preprocessor, &cursor, true)
                     : read_condition(preprocessor, cursor);
    return holds ? REGION_TAKEN : REGION_WAITING;
}

/* Whether the parser should see the directive. */
static bool read_directive(Preprocessor *preprocessor, Cursor cursor) {
    if (accept(&cursor, "if")) {
        array_push(preprocessor->source->text.arena, &preprocessor->regions,
                   open_region(preprocessor, cursor));
    } else if (preprocessor->regions.count && accept(&cursor, "el")) {
        Region *region = &array_last(&preprocessor->regions);
        if (*region != REGION_WAITING) {
            *region = REGION_PASSED;
        } else if (!accept(&cursor, "if") || read_condition(preprocessor, cursor)) {
            *region = REGION_TAKEN;
        }
    } else if (preprocessor->regions.count && accept(&cursor, "endif")) {
        preprocessor->regions.count--;
    } else if (is_taken(preprocessor) && accept(&cursor, "define")) {
        return read_definition(preprocessor, cursor);
    }
    return false;
}

static bool ends_in_comment(Line line, bool in_comment) {
    for (const char *at = line.first; at + 1 < line.end; at++) {
        if (!in_comment && at[0] == '/' && at[1] == '/') {
            break;
        }
        if (at[0] == (in_comment ? '*' : '/') && at[1] == (in_comment ? '/' : '*')) {
            in_comment = !in_comment;
            at++;
        }
    }
    return in_comment;
}

void source_prepare_c(Source *source) {
    Line line = {0};
    if (!memchr(source->original, '#', source->original_length)) {
        source_join_split_numbers(source);
        return;
    }
    Preprocessor preprocessor = {.source = source};
    const char *kept = NULL; /* the start of a run of lines to copy */
    bool in_comment = false;
    bool in_directive = false;
    while (source_next_line(source, &line)) {
        bool keeps = is_taken(&preprocessor) && !in_directive;
        if (!in_directive) {
            in_directive = !in_comment && line.first < line.end && *line.first == '#';
            if (in_directive) {
                keeps = read_directive(&preprocessor, (Cursor){line.first + 1, line.end});
            }
        }
        in_comment = ends_in_comment(line, in_comment);
        in_directive &= !keeps && (in_comment || (line.end > line.start && line.end[-1] == '\\'));
        if (kept && !keeps) {
            source_copy_joined(source, kept, line.start);
        }
        kept = keeps ? (kept ? kept : line.start) : NULL;
    }
    if (kept) {
        source_copy_joined(source, kept, line.start);
    }
}
