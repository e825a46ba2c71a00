#include "rewrite/fortran_line.h"

#include "parse/source.h"

enum { MARK_COLUMN = 5, LAST_COLUMN = 72, CARD_COLUMNS = 80 };

typedef struct Reader {
    SourceFile *file;
    FortranText result;
    FortranStatement statement;
    Buffer text;
    IdArray offsets;
    Buffer comments;
    uint32_t inner_comments; /* the length of those that code has followed */
    char open_quote;
    bool is_continued;
} Reader;

static void finish_statement(Reader *reader) {
    Arena *arena = reader->file->arena;
    FortranStatement statement = reader->statement;
    statement.length = reader->text.count;
    if (statement.length) {
        char *folded = arena_string(arena, reader->text.items, statement.length);
        for (uint32_t i = 0; i < statement.length; i++) {
            folded[i] = lower_case(folded[i]);
        }
        statement.folded = folded;
        statement.text = arena_string(arena, reader->text.items, statement.length);
        statement.offsets = arena_copy(arena, reader->offsets.items, statement.length);
        if (reader->inner_comments) {
            statement.comments =
                arena_string(arena, reader->comments.items, reader->inner_comments);
        }
        array_push(arena, &reader->result.statements, statement);
    }
    reader->statement = (FortranStatement){0};
    reader->text.count = reader->offsets.count = reader->comments.count = 0;
    reader->inner_comments = 0;
    reader->open_quote = 0;
}

static void read_comment(Reader *reader, const char *mark, const char *end) {
    SourceFile *file = reader->file;
    file_read_comment(file, mark + 1, end);
    size_t letters = 0;
    while (letters < 4 && is_letter(mark[1 + letters])) {
        letters++;
    }
    if (mark + 1 < end && mark[1 + letters] == '$') {
        reader->result.is_parallel |= !letters;
        array_push(file->arena, &reader->result.directives, (uint32_t)(mark - file->text));
    }
    if (reader->text.count) {
        buffer_format(&reader->comments, "!%.*s\n", (int)(end - mark - 1), mark + 1);
    }
}

/* Returns where a comment starts, or `end`. */
static const char *read_code(Reader *reader, const char *at, const char *end) {
    SourceFile *file = reader->file;
    bool is_free = file->form == FORM_FREE_FORTRAN;
    for (; at < end && (reader->open_quote || *at != '!'); at++) {
        const char *next = *at == '&' ? skip_blanks(at + 1, end) : at;
        if (is_free && *at == '&' && (next == end || (*next == '!' && !reader->open_quote))) {
            reader->is_continued = true;
        } else if (*at == ';' && !reader->open_quote) {
            reader->statement.shares_line = true;
            finish_statement(reader);
            reader->statement.shares_line = true;
        } else if (is_free && is_digit(*at) && !reader->text.count) {
            reader->statement.label =
                (reader->statement.label * 10 + (uint32_t)(*at - '0')) % LABEL_COUNT;
        } else if (!is_one_of(*at, " \t\f")) {
            if (*at == reader->open_quote || (!reader->open_quote && is_one_of(*at, "'\""))) {
                reader->open_quote = reader->open_quote ? '\0' : *at;
            }
            buffer_byte(&reader->text, *at ? *at : '?');
            array_push(file->arena, &reader->offsets, (uint32_t)(at - file->text));
            reader->statement.end = (uint32_t)(at + 1 - file->text);
            reader->inner_comments = reader->comments.count;
        }
    }
    return at;
}

static void read_free_line(Reader *reader, const char *first, const char *end) {
    if (!reader->is_continued) {
        finish_statement(reader);
    }
    first += reader->is_continued && *first == '&';
    reader->is_continued = false;
    const char *comment = read_code(reader, first, end);
    if (comment < end) {
        read_comment(reader, comment, end);
    }
}

/* Past column 72 may stand a card's number, or, for a compiler that is told so, more code. */
static void read_overhang(Reader *reader, const char *at, const char *end) {
    const char *first = skip_blanks(at, end);
    const char *last = first;
    while (last < end && is_alphanumeric(*last)) {
        last++;
    }
    bool is_card_number = last - first >= 4 && is_digit(last[-1]) &&
                          last - at <= CARD_COLUMNS - LAST_COLUMN && skip_blanks(last, end) == end;
    if (is_card_number) {
        reader->statement.end = (uint32_t)(last - reader->file->text);
    } else if (first < end && *first != '!') {
        reader->statement.is_doubtful = true;
    }
}

static void read_fixed_line(Reader *reader, const char *start, const char *end) {
    const char *at = start;
    uint32_t label = 0;
    bool is_odd = false;
    for (; at < end && at - start < MARK_COLUMN && *at != '\t'; at++) {
        label = is_digit(*at) ? label * 10 + (uint32_t)(*at - '0') : label;
        is_odd |= !is_digit(*at) && *at != ' ';
    }
    bool has_tab = at < end && *at == '\t';
    bool continues = has_tab ? at[1] >= '1' && at[1] <= '9' : at < end && !is_one_of(*at, " 0");
    at += at < end ? 1 + (has_tab && continues) : 0;
    if (!continues) {
        finish_statement(reader);
        reader->statement.label = label;
    }
    reader->statement.is_doubtful |= is_odd;
    const char *last =
        end - at > LAST_COLUMN - MARK_COLUMN - 1 ? at + LAST_COLUMN - MARK_COLUMN - 1 : end;
    const char *comment = read_code(reader, at, last);
    if (comment < last) {
        read_comment(reader, comment, end);
    } else {
        read_overhang(reader, last, end);
    }
}

/* In fixed form only the next line of code tells whether the directive is inside a statement. */
static void read_directive(Reader *reader, const char *start, const char *end) {
    bool was_continued = reader->is_continued;
    reader->statement.is_doubtful |= was_continued;
    finish_statement(reader);
    reader->statement.is_doubtful = was_continued;
    array_push(
        reader->file->arena, &reader->result.statements,
        (FortranStatement){.text = start, .length = (uint32_t)(end - start), .is_directive = true});
}

static void doubt_interrupted(Reader *reader) {
    FortranText *result = &reader->result;
    for (uint32_t i = result->statements.count;
         i-- > 0 && !result->statements.items[i].is_doubtful;) {
        result->statements.items[i].is_doubtful = true;
        if (!result->statements.items[i].is_directive) {
            break;
        }
    }
    reader->statement.is_doubtful = true;
}

FortranText fortran_read_lines(SourceFile *file) {
    Reader reader = {.file = file, .text.arena = file->arena, .comments.arena = file->arena};
    bool is_fixed = file->form == FORM_FIXED_FORTRAN;
    uint32_t offset = starts_with(file->text, file->text + file->length, "\xEF\xBB\xBF") ? 3 : 0;
    for (uint32_t next; offset < file->length; offset = next) {
        next = file_next_line(file, offset);
        const char *start = file->text + offset;
        const char *end = file->text + next;
        while (end > start && is_line_break(end[-1])) {
            end--;
        }
        const char *first = skip_blanks(start, end);
        bool is_mark =
            is_fixed && first - start == MARK_COLUMN && !memchr(start, '\t', MARK_COLUMN);
        if (first == end) {
            continue;
        }
        if ((*first == '!' && !is_mark) || (is_fixed && is_one_of(*start, "cC*"))) {
            read_comment(&reader, first, end);
        } else if (*first == '#' && !is_mark) {
            read_directive(&reader, first, end);
        } else if (is_fixed) {
            if (is_mark && *first != '0' && !reader.text.count) {
                doubt_interrupted(&reader);
            }
            read_fixed_line(&reader, start, end);
        } else {
            read_free_line(&reader, first, end);
        }
    }
    finish_statement(&reader);
    return reader.result;
}

bool fortran_accept(FortranStatement *statement, const char *keyword) {
    size_t length = strlen(keyword);
    bool matches = strncmp(statement->folded + statement->at, keyword, length) == 0;
    statement->at += matches ? (uint32_t)length : 0;
    return matches;
}

Span fortran_rest(SourceFile *file, const FortranStatement *statement) {
    return lexemes_read(file, statement->text + statement->at, statement->length - statement->at,
                        statement->offsets + statement->at);
}

uint32_t fortran_column(const SourceFile *file, uint32_t offset) {
    uint32_t column = 0;
    for (uint32_t at = file_line_start(file, offset); at < offset; at++) {
        bool skips_label = file->form == FORM_FIXED_FORTRAN && file->text[at] == '\t';
        column = skips_label && column <= MARK_COLUMN ? MARK_COLUMN + 1 : column + 1;
    }
    return column;
}
