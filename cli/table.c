/* Splitting the text into cells costs about as much as all that follows, so a second thread
 * converts and consumes each batch while the first splits the next. */
#include "cli/table.h"

#include <csv.h>
#include <pthread.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 16,
    BATCH_VALUES = 1 << 16,
    BATCH_BYTES = 1 << 20,
    MOST_ROW_MEBIBYTES = 64,
    MOST_ROW_BYTES = MOST_ROW_MEBIBYTES << 20,
    CACHE_LINE_BYTES = 64,
    LENIENT = CSV_REPALL_NL | CSV_EMPTY_IS_NULL,
    STRICT = LENIENT | CSV_STRICT | CSV_STRICT_FINI
};

typedef struct Worker {
    _Alignas(CACHE_LINE_BYTES) Cells cells;
    Converter converter;
    RowConsumer *consume;
    void *context;
    bool ok;
} Worker;

typedef struct Reader {
    Table *table;
    struct csv_parser parser;
    size_t batch_rows;   /* the most in one batch */
    size_t columns_read; /* a row must reach this far */
    Cells cells;
    Worker *worker;
    pthread_t thread;
    bool has_thread;
    bool ok;

    /* Of the current row. */
    bool is_in_header;
    bool has_lone_quotes; /* "" is how a table of one column spells an empty cell */
    int last_terminator;
    size_t line;
    size_t column;
    size_t row_start; /* in cells.text */
    char *fault;      /* reported only if the rows above have none */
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
    *table = (Table){.inputs = inputs,
                     .mark = MARK_NONE,
                     .may_use_thread = run->arguments->options.threads != 1};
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

static void *work(void *context) {
    Worker *worker = context;
    worker->ok = batch_convert(&worker->converter, &worker->cells) &&
                 worker->consume(&worker->converter.rows, worker->context);
    return NULL;
}

static bool wait_for_worker(Reader *reader) {
    if (reader->has_thread) {
        pthread_join(reader->thread, NULL);
        reader->has_thread = false;
    }
    return reader->worker->ok;
}

static bool hand_over(Reader *reader, bool may_use_thread) {
    if (!wait_for_worker(reader)) {
        return false;
    }
    Cells spent = reader->worker->cells;
    reader->worker->cells = reader->cells;
    spent.text.count = spent.ends.count = spent.lines.count = 0;
    list_reserve(&spent.text, 1);
    reader->cells = spent;
    reader->has_thread =
        may_use_thread && pthread_create(&reader->thread, NULL, work, reader->worker) == 0;
    if (!reader->has_thread) {
        work(reader->worker);
    }
    return reader->has_thread || reader->worker->ok;
}

static bool fail(Reader *reader, char *fault) {
    reader->fault = fault;
    return reader->ok = false;
}

static void on_cell(void *text, size_t length, void *context) {
    Reader *reader = context;
    const Header *header = &reader->table->header;
    if (reader->column++ < header->columns.count) {
        bytes_append(&reader->cells.text, text, length);
        list_push(&reader->cells.ends, reader->cells.text.count);
        reader->has_lone_quotes = text && header->columns.count == 1;
    } else if (length && reader->ok) {
        fail(reader,
             memory_format(
                 "this row has more cells than the header's %zu%s", header->columns.count,
                 header->delimiter == ',' ? ": a cell that holds a comma must be in quotes" : ""));
    }
}

static size_t count_line_breaks(const char *text, const char *end) {
    size_t count = 0;
    for (; (text = memchr(text, '\n', (size_t)(end - text))); text++) {
        count++;
    }
    return count;
}

static bool keep_row(Reader *reader) {
    const Header *header = &reader->table->header;
    Cells *cells = &reader->cells;
    if (reader->column < reader->columns_read) {
        return fail(reader, memory_format("this row ends before column '%s'",
                                          header->columns.items[reader->columns_read - 1].name));
    }
    for (size_t index = reader->column; index < header->columns.count; index++) {
        list_push(&cells->ends, cells->text.count);
    }
    list_push(&cells->lines, reader->line);
    return (cells->lines.count < reader->batch_rows && cells->text.count < BATCH_BYTES) ||
           hand_over(reader, reader->table->may_use_thread);
}

static void on_row(int terminator, void *context) {
    Reader *reader = context;
    Cells *cells = &reader->cells;
    if (!reader->ok) {
        return;
    }
    size_t lines = count_line_breaks(cells->text.items + reader->row_start,
                                     cells->text.items + cells->text.count);
    lines += !(terminator == '\n' && reader->last_terminator == '\r' && !reader->column);
    bool is_blank = cells->text.count == reader->row_start && !reader->has_lone_quotes;
    if (reader->is_in_header || is_blank) {
        cells->text.count = reader->row_start;
        cells->ends.count = cells->lines.count * reader->table->header.columns.count;
    } else if (!keep_row(reader)) {
        reader->ok = false;
        return;
    }
    reader->line += lines;
    reader->last_terminator = terminator;
    reader->column = 0;
    reader->is_in_header = reader->has_lone_quotes = false;
    reader->row_start = cells->text.count;
}

static bool fail_at_quote(Reader *reader) {
    return fail(reader, memory_format("a quoted cell of this row does not end at a closing quote"));
}

/* A quote inside a bare cell (5" pipe) is only a character. Text after a closing quote is refused,
 * since libcsv would go on to swallow the rows below. */
static bool parse(Reader *reader, const char *text, size_t length) {
    struct csv_parser *parser = &reader->parser;
    size_t at = csv_parse(parser, text, length, on_cell, on_row, reader);
    while (reader->ok && at < length) {
        if (csv_error(parser) != CSV_EPARSE) {
            return fail(reader, memory_format("out of memory"));
        }
        if (parser->quoted) {
            return fail_at_quote(reader);
        }
        csv_set_opts(parser, LENIENT);
        at += csv_parse(parser, text + at, 1, on_cell, on_row, reader);
        csv_set_opts(parser, STRICT);
        at += csv_parse(parser, text + at, length - at, on_cell, on_row, reader);
    }
    size_t held = csv_get_buffer_size(parser) + reader->cells.text.count - reader->row_start;
    if (reader->ok && held > MOST_ROW_BYTES) {
        fail(reader, memory_format("this row is over %d MiB long: is a quote left open?",
                                   MOST_ROW_MEBIBYTES));
    }
    return reader->ok;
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
        return fail_at_quote(reader);
    }
    return reader->ok;
}

static size_t count_columns_read(const Header *header) {
    size_t count = header->columns.count;
    while (count && header->columns.items[count - 1].slot == NO_SLOT) {
        count--;
    }
    return count;
}

bool table_read(Table *table, RowConsumer *consume, void *context) {
    const Inputs *inputs = table->inputs;
    size_t values_per_row =
        table->header.columns.count + inputs->count + fewop_output_count(inputs->kernel);
    Worker worker = {.converter = {.table_name = table->name,
                                   .header = &table->header,
                                   .inputs = inputs,
                                   .mark = table->mark},
                     .consume = consume,
                     .context = context,
                     .ok = true};
    Reader reader = {.table = table,
                     .worker = &worker,
                     .batch_rows = 1 + BATCH_VALUES / values_per_row,
                     .columns_read = count_columns_read(&table->header),
                     .is_in_header = true,
                     .line = table->header.line,
                     .ok = true};
    list_reserve(&reader.cells.text, 1);
    csv_init(&reader.parser, STRICT);
    csv_set_delim(&reader.parser, (unsigned char)table->header.delimiter);
    csv_set_blk_size(&reader.parser, READ_SIZE);
    bool ok = parse_all(&reader) && hand_over(&reader, false);
    if (wait_for_worker(&reader) && reader.fault &&
        batch_convert(&worker.converter, &reader.cells)) {
        report_in_file(table->name, reader.line, "%s", reader.fault);
    }
    csv_free(&reader.parser);
    free(reader.fault);
    cells_free(&reader.cells);
    cells_free(&worker.cells);
    rows_free(&worker.converter.rows);
    return ok;
}
