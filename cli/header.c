#include "cli/header.h"

#include <csv.h>

enum { MOST_TITLE_LINES = 1000, MOST_HEADER_LINES = 50 };

/* The first wins a tie: in a table of one column, a comma can only be a decimal mark. */
static const char DELIMITERS[] = ";,\t|";

typedef struct Search {
    const Inputs *inputs;
    const char *text;
    size_t length;
    bool is_whole;
    size_t wanted;
    size_t *named_in; /* per input, the last attempt that named it */
    size_t attempt;
    Header row;
    size_t named; /* how many of the wanted inputs the row names */
    bool has_row_ended;
    Header best;
    size_t best_named;
} Search;

void header_free(Header *header) {
    for (size_t i = 0; i < header->columns.count; i++) {
        free(header->columns.items[i].name);
    }
    free(header->columns.items);
    *header = (Header){0};
}

/* False unless this is the first column of the row to name an input. */
static bool count_named(Search *search, size_t slot) {
    if (slot == NO_SLOT || search->named_in[slot] == search->attempt) {
        return false;
    }
    search->named_in[slot] = search->attempt;
    search->named += !search->inputs->is_given[slot];
    return true;
}

static void on_cell(void *text, size_t length, void *context) {
    Search *search = context;
    Column column = {memory_format("%.*s", (int)length, (const char *)text), NO_SLOT};
    if (!strchr("0123456789+-.", column.name[0])) {
        column.slot = inputs_find(search->inputs, column.name);
    }
    count_named(search, column.slot);
    list_push(&search->row.columns, column);
}

/* "Mass" may stand for mass. But T is not t in a header that has other names just as they are. */
static void match_other_cases(Search *search) {
    bool has_exact_names = search->named > 0;
    for (size_t i = 0; i < search->row.columns.count; i++) {
        Column *column = &search->row.columns.items[i];
        if (column->slot == NO_SLOT && !(has_exact_names && strlen(column->name) == 1)) {
            size_t slot = inputs_find_in_any_case(search->inputs, column->name);
            bool is_wanted = slot != NO_SLOT && !search->inputs->is_given[slot];
            column->slot = is_wanted && count_named(search, slot) ? slot : NO_SLOT;
        }
    }
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    ((Search *)context)->has_row_ended = true;
}

static size_t next_line(const Search *search, size_t at) {
    const char *text = search->text;
    while (at < search->length && text[at] != '\n' && text[at] != '\r') {
        at++;
    }
    if (at + 1 < search->length && text[at] == '\r' && text[at + 1] == '\n') {
        at++;
    }
    return at < search->length ? at + 1 : at;
}

/* Reads the row that starts at search->row.offset. False if the text ends too soon to tell. */
static bool read_row(Search *search) {
    search->attempt++;
    search->named = 0;
    search->has_row_ended = false;
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)search->row.delimiter);
    size_t at = search->row.offset;
    for (int lines = 0; !search->has_row_ended && lines < MOST_HEADER_LINES; lines++) {
        size_t end = next_line(search, at);
        csv_set_blk_size(&parser, end - at + 1);
        csv_parse(&parser, search->text + at, end - at, on_cell, on_row, search);
        at = end;
    }
    if (!search->has_row_ended && at == search->length && search->is_whole) {
        csv_fini(&parser, on_cell, on_row, search);
    }
    csv_free(&parser);
    match_other_cases(search);
    return search->has_row_ended || at < search->length || search->is_whole;
}

static void keep_row_if_best(Search *search) {
    bool is_best = search->named != search->best_named
                       ? search->named > search->best_named
                       : search->row.columns.count > search->best.columns.count;
    if (search->has_row_ended && is_best) {
        header_free(&search->best);
        search->best = search->row;
        search->best_named = search->named;
    } else {
        header_free(&search->row);
    }
}

/* Each line is tried afresh, since a title need not balance its quotes. */
static HeaderSearch search_lines(Search *search) {
    size_t offset = 0;
    for (size_t line = 1; line <= MOST_TITLE_LINES + 1; line++) {
        bool is_cut_short = false;
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            search->row = (Header){.delimiter = *delimiter, .offset = offset, .line = line};
            is_cut_short |= !read_row(search);
            keep_row_if_best(search);
        }
        if (search->best.columns.count && search->best_named == search->wanted) {
            return HEADER_FOUND;
        }
        if (is_cut_short || offset == search->length) {
            return is_cut_short ? HEADER_NEEDS_MORE_TEXT : HEADER_ABSENT;
        }
        offset = next_line(search, offset);
    }
    return HEADER_ABSENT;
}

HeaderSearch header_find(Header *header, const Inputs *inputs, const char *text, size_t length,
                         bool is_whole) {
    Search search = {.inputs = inputs,
                     .text = text,
                     .length = length,
                     .is_whole = is_whole,
                     .named_in = memory_zeroed(inputs->count, sizeof(size_t))};
    for (size_t slot = 0; slot < inputs->count; slot++) {
        search.wanted += !inputs->is_given[slot];
    }
    HeaderSearch result = search_lines(&search);
    free(search.named_in);
    *header = search.best;
    return result;
}

static bool report_missing(const Header *header, const Inputs *inputs, const bool *has_value,
                           const char *table_name) {
    char *missing = inputs_list(inputs, has_value);
    if (*missing) {
        NameList found = {0};
        for (size_t i = 0; i < header->columns.count; i++) {
            name_list_add(&found, header->columns.items[i].name);
        }
        char *names = name_list_finish(&found);
        report_in_file(table_name, 0,
                       "no column for %s: the header has %s; add a column, or give NAME=VALUE",
                       missing, names);
        free(names);
    }
    bool ok = !*missing;
    free(missing);
    return ok;
}

bool header_check(const Header *header, const Inputs *inputs, const char *table_name) {
    if (!header->columns.count) {
        return report_in_file(table_name, 0, "the table has no header");
    }
    bool *has_value = memory_zeroed(inputs->count, sizeof(bool));
    memcpy(has_value, inputs->is_given, inputs->count * sizeof(bool));
    bool ok = true;
    for (size_t i = 0; ok && i < header->columns.count; i++) {
        Column column = header->columns.items[i];
        if (column.slot == NO_SLOT) {
            continue;
        }
        ok = !has_value[column.slot] ||
             report_in_file(table_name, 0, "'%s' %s", column.name,
                            inputs->is_given[column.slot]
                                ? "is both a column and a NAME=VALUE argument: leave one out"
                                : "heads two columns: rename one");
        has_value[column.slot] = true;
    }
    ok = ok && report_missing(header, inputs, has_value, table_name);
    free(has_value);
    return ok;
}
