#include "cli/header.h"

#include <csv.h>

enum { MOST_TITLE_ROWS = 1000 };

/* The first wins a tie: in a table of one column, a comma can only be a decimal mark. */
static const char DELIMITERS[] = ";,\t|";

typedef struct Search {
    const Inputs *inputs;
    size_t wanted;
    Header row;
    size_t *named_in; /* per input, the number of the last row that named it */
    size_t row_number;
    size_t named;
    Header best;
    size_t best_named;
    bool is_over;
} Search;

void header_free(Header *header) {
    for (size_t i = 0; i < header->columns.count; i++) {
        free(header->columns.items[i].name);
    }
    free(header->columns.items);
    *header = (Header){0};
}

static void on_cell(void *text, size_t length, void *context) {
    Search *search = context;
    if (search->is_over) {
        return;
    }
    Column column = {memory_format("%.*s", (int)length, (const char *)text), NO_SLOT};
    if (length && !strchr("0123456789+-.", column.name[0])) {
        column.slot = inputs_find(search->inputs, column.name);
    }
    if (column.slot != NO_SLOT && search->named_in[column.slot] != search->row_number) {
        search->named_in[column.slot] = search->row_number;
        search->named += !search->inputs->is_given[column.slot];
    }
    list_push(&search->row.columns, column);
}

static bool is_row_better(const Search *search) {
    if (search->named != search->best_named || !search->best.columns.count) {
        return search->named >= search->best_named;
    }
    return search->row.columns.count > search->best.columns.count &&
           (search->named < search->wanted || search->row.rows_above <= search->best.rows_above);
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    Search *search = context;
    if (search->is_over) {
        return;
    }
    Header next = {.delimiter = search->row.delimiter, .rows_above = search->row.rows_above + 1};
    search->is_over = search->named == search->wanted || next.rows_above > MOST_TITLE_ROWS;
    if (is_row_better(search)) {
        header_free(&search->best);
        search->best = search->row;
        search->best_named = search->named;
    } else {
        header_free(&search->row);
    }
    search->row = next;
    search->named = 0;
    search->row_number++;
    /* Rows below a header that is already found need no look. */
    search->is_over |=
        search->best_named == search->wanted && next.rows_above > search->best.rows_above;
}

static void search_with(Search *search, char delimiter, const char *text, size_t length,
                        bool is_whole) {
    search->row = (Header){.delimiter = delimiter};
    search->named = 0;
    search->row_number++;
    search->is_over = false;
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_blk_size(&parser, length + 1);
    csv_parse(&parser, text, length, on_cell, on_row, search);
    if (is_whole) {
        csv_fini(&parser, on_cell, on_row, search);
    }
    csv_free(&parser);
    header_free(&search->row);
}

HeaderSearch header_find(Header *header, const Inputs *inputs, const char *text, size_t length,
                         bool is_whole) {
    Search search = {.inputs = inputs, .named_in = memory_zeroed(inputs->count, sizeof(size_t))};
    for (size_t slot = 0; slot < inputs->count; slot++) {
        search.wanted += !inputs->is_given[slot];
    }
    bool has_seen_enough = is_whole;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        search_with(&search, *delimiter, text, length, is_whole);
        has_seen_enough |= search.is_over;
    }
    free(search.named_in);
    *header = search.best;
    if (header->columns.count && search.best_named == search.wanted) {
        return HEADER_FOUND;
    }
    return has_seen_enough ? HEADER_ABSENT : HEADER_NEEDS_MORE_TEXT;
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
