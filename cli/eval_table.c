#include "cli/eval_table.h"

#include "cli/table.h"

typedef struct Writer {
    const Inputs *inputs;
    Output *output;
    fewop_type type;
    size_t output_count;
    void *constants;       /* per input, in the kernel's type */
    fewop_column *columns; /* the inputs, then the outputs */
    Bytes results;
    Bytes text;
} Writer;

static bool evaluate_rows(Writer *writer, const Rows *rows) {
    const Inputs *inputs = writer->inputs;
    size_t size = type_size(writer->type);
    list_reserve(&writer->results, rows->count * writer->output_count * size);
    fewop_column *in = writer->columns;
    fewop_column *out = in + inputs->count;
    for (size_t slot = 0; slot < inputs->count; slot++) {
        bool is_given = inputs->is_given[slot];
        char *row = is_given ? writer->constants : rows->values.items;
        in[slot] = (fewop_column){row + slot * size, is_given ? 0 : inputs->count * size};
    }
    for (size_t slot = 0; slot < writer->output_count; slot++) {
        out[slot] =
            (fewop_column){writer->results.items + slot * size, writer->output_count * size};
    }
    return fewop_map_strided(inputs->kernel, rows->count, in, out) == FEWOP_OK ||
           report_error("out of memory");
}

static void end_line(Bytes *text) {
    text->count -= text->count > 0; /* the last cell's comma */
    list_push(text, '\n');
}

static void format_rows(Writer *writer, const Rows *rows) {
    Bytes text = writer->text;
    size_t result = 0;
    for (size_t row = 0, start = 0; row < rows->count; start = rows->text_ends.items[row++]) {
        bytes_append(&text, rows->text.items + start, rows->text_ends.items[row] - start);
        list_reserve(&text, writer->output_count * (FEWOP_NUMBER_SIZE + 1) + 1);
        for (size_t slot = 0; slot < writer->output_count; slot++) {
            double value = typed_load(writer->results.items, writer->type, result++);
            text.count += fewop_format_number(value, writer->type, text.items + text.count);
            text.items[text.count++] = ',';
        }
        end_line(&text);
    }
    writer->text = text;
}

static bool write_rows(const Rows *rows, void *context) {
    Writer *writer = context;
    if (rows->count && !evaluate_rows(writer, rows)) {
        return false;
    }
    format_rows(writer, rows);
    bool ok = output_write(writer->output, writer->text.items, writer->text.count);
    writer->text.count = 0;
    return ok;
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool has_word(const Words *sorted, const char *word) {
    return sorted->count &&
           bsearch(&word, sorted->items, sorted->count, sizeof word, compare_strings) != NULL;
}

static void sort_words(Words *words) {
    if (words->count) {
        qsort(words->items, words->count, sizeof *words->items, compare_strings);
    }
}

static void add_heading(Bytes *text, const char *name) {
    cell_write_text(text, name, strlen(name));
    list_push(text, ',');
}

/* A column with the name of an output is kept, with "_in" added until the name is free. */
static void format_header(Writer *writer, const Header *header) {
    const fewop_kernel *kernel = writer->inputs->kernel;
    Words outputs = {0};
    Words columns = {0};
    for (size_t slot = 0; slot < writer->output_count; slot++) {
        list_push(&outputs, fewop_output_name(kernel, slot));
    }
    for (size_t i = 0; i < header->columns.count; i++) {
        list_push(&columns, header->columns.items[i].name);
    }
    sort_words(&outputs);
    sort_words(&columns);
    for (size_t i = 0; i < header->columns.count; i++) {
        char *name = memory_format("%s", header->columns.items[i].name);
        for (bool is_taken = has_word(&outputs, name); is_taken;
             is_taken = has_word(&outputs, name) || has_word(&columns, name)) {
            char *longer = memory_format("%s_in", name);
            free(name);
            name = longer;
        }
        add_heading(&writer->text, name);
        free(name);
    }
    for (size_t slot = 0; slot < writer->output_count; slot++) {
        add_heading(&writer->text, fewop_output_name(kernel, slot));
    }
    end_line(&writer->text);
    free(outputs.items);
    free(columns.items);
}

bool evaluate_table(Run *run, const Inputs *inputs) {
    Writer writer = {.inputs = inputs,
                     .output = &run->output,
                     .type = fewop_kernel_type(run->kernel),
                     .output_count = fewop_output_count(run->kernel),
                     .constants = inputs_typed_values(inputs)};
    writer.columns = memory_zeroed(inputs->count + writer.output_count, sizeof(fewop_column));
    Table table;
    bool ok = table_open(&table, run, inputs);
    if (ok) {
        format_header(&writer, &table.header);
        ok = table_read(&table, write_rows, &writer);
    }
    table_close(&table);
    free(writer.results.items);
    free(writer.text.items);
    free(writer.columns);
    free(writer.constants);
    return ok;
}
