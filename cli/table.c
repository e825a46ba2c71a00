#include "cli/table.h"

#include <csv.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16,
    BATCH_VALUES = 1 << 16,
    BATCH_BYTES = 1 << 20,
    MOST_ROW_MEBIBYTES = 64,
    MOST_ROW_BYTES = MOST_ROW_MEBIBYTES << 20,
    QUOTED_SIZE = 40,
    LENIENT = CSV_REPALL_NL | CSV_EMPTY_IS_NULL,
    STRICT = LENIENT | CSV_STRICT | CSV_STRICT_FINI
};

/* What the cells so far say about a mark being the decimal one. */
typedef struct Evidence {
    bool is_certain;
    size_t doubtful_line; /* of the first cell like 1,234; 0 when there is none */
    char doubtful_cell[QUOTED_SIZE];
} Evidence;

typedef struct Reader {
    Table *table;
    struct csv_parser parser;
    RowConsumer *consume;
    void *context;
    fewop_type type;
    size_t row_size;     /* of a row's values, in bytes */
    size_t batch_rows;   /* the most in one batch */
    size_t columns_read; /* a row must reach this far */
    bool is_in_header;
    size_t line;         /* where the current row starts */
    size_t lines_in_row; /* line breaks inside its cells */
    int last_terminator;
    size_t column;
    bool is_row_blank;
    size_t row_start; /* in rows.text */
    Rows rows;
    Evidence evidence[MARK_NONE];
    bool ok;
} Reader;

/* Reads until there are `size` unread bytes, or the table ends. */
static bool fill(Table *table, size_t size) {
    Bytes *unread = &table->unread;
    list_reserve(unread, size - unread->count);
    while (unread->count < size && !table->is_at_end) {
        size_t length;
        if (!input_read(table->descriptor, table->name, unread->items + unread->count,
                        size - unread->count, &length)) {
            return false;
        }
        unread->count += length;
        table->is_at_end = !length;
    }
    return true;
}

static void drop_unread(Table *table, size_t length) {
    table->unread.count -= length;
    memmove(table->unread.items, table->unread.items + length, table->unread.count);
}

bool table_open(Table *table, const Run *run, const Inputs *inputs) {
    const char *mark = run_option(run, OPTION_DECIMAL);
    *table = (Table){.inputs = inputs, .mark = MARK_NONE};
    if (mark) {
        table->mark = strcmp(mark, "point") == 0 ? MARK_POINT : MARK_COMMA;
    }
    table->descriptor = input_open(run_option(run, OPTION_CSV), &table->name);
    if (table->descriptor < 0 || !fill(table, READ_SIZE)) {
        return false;
    }
    Bytes *unread = &table->unread;
    drop_unread(table, byte_order_mark_length(unread->items, unread->count));
    while (header_find(&table->header, inputs, unread->items, unread->count, table->is_at_end) ==
               HEADER_NEEDS_MORE_TEXT &&
           unread->count < MOST_ROW_BYTES) {
        header_free(&table->header);
        if (!fill(table, 2 * unread->count)) {
            return false;
        }
    }
    if (memchr(unread->items, '\0', unread->count)) {
        return report_in_file(table->name, 0,
                              "the file has zero bytes, as UTF-16 text and workbooks do: save it "
                              "as CSV in UTF-8");
    }
    drop_unread(table, table->header.offset);
    return header_check(&table->header, inputs, table->name);
}

void table_close(Table *table) {
    if (table->descriptor >= 0) {
        close(table->descriptor);
    }
    header_free(&table->header);
    free(table->unread.items);
}

void rows_free(Rows *rows) {
    free(rows->values.items);
    free(rows->text.items);
    free(rows->text_ends.items);
}

static int quoted_length(size_t length) {
    return length < QUOTED_SIZE ? (int)length : QUOTED_SIZE - 1;
}

static bool read_input_cell(Reader *reader, const Column *column, const char *text, size_t length) {
    Rows *rows = &reader->rows;
    CellNumber number;
    if (!cell_read_number(text, length, reader->type, reader->table->mark, &number, &rows->text)) {
        return report_in_file(reader->table->name, reader->line,
                              "'%.*s' in column '%s' is not a number", quoted_length(length), text,
                              column->name);
    }
    list_reserve(&rows->values, reader->row_size);
    typed_store(rows->values.items + rows->values.count, reader->type, column->slot, number.value);
    if (number.mark != MARK_NONE) {
        Evidence *evidence = &reader->evidence[number.mark];
        evidence->is_certain |= !number.is_doubtful;
        if (number.is_doubtful && !evidence->doubtful_line) {
            evidence->doubtful_line = reader->line;
            memcpy(evidence->doubtful_cell, text, (size_t)quoted_length(length));
        }
    }
    return true;
}

static size_t count_line_breaks(const char *text, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        count += text[i] == '\n';
    }
    return count;
}

static void on_cell(void *cell, size_t length, void *context) {
    Reader *reader = context;
    const Header *header = &reader->table->header;
    const char *text = cell ? cell : "";
    size_t index = reader->column++;
    if (!reader->ok || reader->is_in_header) {
        reader->lines_in_row += count_line_breaks(text, length);
        return;
    }
    if (index >= header->columns.count) {
        reader->ok = !length || report_in_file(reader->table->name, reader->line,
                                               "this row has more cells than the header's %zu%s",
                                               header->columns.count,
                                               header->delimiter == ','
                                                   ? ": a cell that holds a comma must be in quotes"
                                                   : "");
        return;
    }
    const Column *column = &header->columns.items[index];
    if (column->slot != NO_SLOT) {
        reader->ok = read_input_cell(reader, column, text, length);
    } else {
        reader->lines_in_row += count_line_breaks(text, length);
        cell_write_text(&reader->rows.text, text, length);
    }
    list_push(&reader->rows.text, ',');
    /* A lone "" is how a table of one column spells an empty cell. */
    reader->is_row_blank &= !length && !(cell && header->columns.count == 1);
}

/* 1,234 was read as a fraction. That stands if other cells, or else the delimiter, agree. */
static bool check_marks(const Reader *reader) {
    const Header *header = &reader->table->header;
    for (Mark mark = 0; mark < MARK_NONE; mark++) {
        const Evidence *evidence = &reader->evidence[mark];
        bool has_semicolons = header->delimiter == ';' && header->columns.count > 1;
        bool is_usual = has_semicolons == (mark == MARK_COMMA);
        bool is_decimal = !reader->evidence[!mark].is_certain && (evidence->is_certain || is_usual);
        if (evidence->doubtful_line && !is_decimal) {
            return report_in_file(reader->table->name, evidence->doubtful_line,
                                  "'%s' could be a fraction or a count of thousands: say which "
                                  "mark is the decimal one, with --decimal point or comma",
                                  evidence->doubtful_cell);
        }
    }
    return true;
}

static bool hand_over(Reader *reader) {
    Rows *rows = &reader->rows;
    bool ok = check_marks(reader) && reader->consume(rows, reader->context);
    rows->count = rows->values.count = rows->text.count = rows->text_ends.count = 0;
    return ok;
}

static bool finish_row(Reader *reader) {
    const Header *header = &reader->table->header;
    Rows *rows = &reader->rows;
    if (reader->column < reader->columns_read) {
        return report_in_file(reader->table->name, reader->line, "this row ends before column '%s'",
                              header->columns.items[reader->columns_read - 1].name);
    }
    for (size_t index = reader->column; index < header->columns.count; index++) {
        list_push(&rows->text, ',');
    }
    list_reserve(&rows->values, reader->row_size);
    rows->values.count += reader->row_size;
    list_push(&rows->text_ends, rows->text.count);
    rows->count++;
    return (rows->count < reader->batch_rows && rows->text.count < BATCH_BYTES) ||
           hand_over(reader);
}

static void on_row(int terminator, void *context) {
    Reader *reader = context;
    if (reader->is_in_header) {
        reader->is_in_header = false;
    } else if (reader->is_row_blank) {
        reader->rows.text.count = reader->row_start;
    } else if (reader->ok) {
        reader->ok = finish_row(reader);
    }
    bool ends_crlf = terminator == '\n' && reader->last_terminator == '\r' && !reader->column;
    reader->line += reader->lines_in_row + !ends_crlf;
    reader->last_terminator = terminator;
    reader->lines_in_row = reader->column = 0;
    reader->is_row_blank = true;
    reader->row_start = reader->rows.text.count;
}

static bool report_open_quote(const Reader *reader) {
    return report_in_file(reader->table->name, reader->line,
                          "a quoted cell of this row does not end at a closing quote");
}

/* A quote inside a bare cell (5" pipe) is only a character. Text after a closing quote is refused,
 * since libcsv would go on to swallow the rows below. */
static bool parse(Reader *reader, const char *text, size_t length) {
    struct csv_parser *parser = &reader->parser;
    size_t at = csv_parse(parser, text, length, on_cell, on_row, reader);
    while (reader->ok && at < length) {
        if (csv_error(parser) != CSV_EPARSE) {
            return report_error("out of memory");
        }
        if (parser->quoted) {
            return report_open_quote(reader);
        }
        csv_set_opts(parser, LENIENT);
        at += csv_parse(parser, text + at, 1, on_cell, on_row, reader);
        csv_set_opts(parser, STRICT);
        at += csv_parse(parser, text + at, length - at, on_cell, on_row, reader);
    }
    size_t held = csv_get_buffer_size(parser) + reader->rows.text.count - reader->row_start;
    return reader->ok && (held <= MOST_ROW_BYTES ||
                          report_in_file(reader->table->name, reader->line,
                                         "this row is over %d MiB long: is a quote left open?",
                                         MOST_ROW_MEBIBYTES));
}

static bool parse_all(Reader *reader) {
    Table *table = reader->table;
    while (table->unread.count) {
        if (!parse(reader, table->unread.items, table->unread.count)) {
            return false;
        }
        table->unread.count = 0;
        if (!fill(table, READ_SIZE)) {
            return false;
        }
    }
    if (csv_fini(&reader->parser, on_cell, on_row, reader) != 0) {
        return report_open_quote(reader);
    }
    return reader->ok && hand_over(reader);
}

bool table_read(Table *table, RowConsumer *consume, void *context) {
    const Inputs *inputs = table->inputs;
    fewop_type type = fewop_kernel_type(inputs->kernel);
    size_t values_per_row = 1 + inputs->count + fewop_output_count(inputs->kernel);
    Reader reader = {.table = table,
                     .consume = consume,
                     .context = context,
                     .type = type,
                     .row_size = inputs->count * type_size(type),
                     .batch_rows = 1 + BATCH_VALUES / values_per_row,
                     .is_in_header = true,
                     .line = table->header.line,
                     .ok = true};
    for (size_t i = 0; i < table->header.columns.count; i++) {
        if (table->header.columns.items[i].slot != NO_SLOT) {
            reader.columns_read = i + 1;
        }
    }
    csv_init(&reader.parser, STRICT);
    csv_set_delim(&reader.parser, (unsigned char)table->header.delimiter);
    csv_set_blk_size(&reader.parser, READ_SIZE);
    bool ok = parse_all(&reader);
    csv_free(&reader.parser);
    rows_free(&reader.rows);
    return ok;
}
