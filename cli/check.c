#include "cli/ranges.h"
#include "cli/table.h"

typedef LIST_OF(double) Values;

typedef struct Columns {
    const Inputs *inputs;
    Values *values; /* per input */
    size_t rows;
} Columns;

static bool keep_rows(const Rows *rows, void *context) {
    Columns *columns = context;
    const Inputs *inputs = columns->inputs;
    fewop_type type = fewop_kernel_type(inputs->kernel);
    for (size_t slot = 0; slot < inputs->count; slot++) {
        for (size_t row = 0; row < rows->count; row++) {
            double value = inputs->is_given[slot]
                               ? inputs->values[slot]
                               : typed_load(rows->values.items, type, row * inputs->count + slot);
            list_push(&columns->values[slot], value);
        }
    }
    columns->rows += rows->count;
    return true;
}

static bool write_verdict(Run *run, fewop_status status, fewop_verdict *verdict,
                          const fewop_error *error) {
    if (status != FEWOP_OK) {
        return report_library_error(&run->inputs[verdict->error_in].source, error);
    }
    run->has_check_failed = !verdict->passed;
    return run_write(run, &verdict->report);
}

static bool check_at(Run *run, const fewop_points *points) {
    const Input *input = &run->inputs[0];
    fewop_verdict verdict;
    fewop_error error;
    fewop_status status = fewop_check(input->source.text, input->source.length, &input->options,
                                      run->kernel, points, &verdict, &error);
    return write_verdict(run, status, &verdict, &error);
}

static bool check_table(Run *run, const Inputs *inputs) {
    Columns columns = {inputs, memory_zeroed(inputs->count, sizeof(Values)), 0};
    const double **pointers = memory_zeroed(inputs->count, sizeof *pointers);
    Table table;
    bool ok = table_open(&table, run, inputs) && table_read(&table, keep_rows, &columns) &&
              (columns.rows || report_in_file(table.name, 0, "the table has no rows to check"));
    for (size_t slot = 0; slot < inputs->count; slot++) {
        pointers[slot] = columns.values[slot].items;
    }
    ok = ok && check_at(run, &(fewop_points){.count = columns.rows, .columns = pointers});
    for (size_t slot = 0; slot < inputs->count; slot++) {
        free(columns.values[slot].items);
    }
    table_close(&table);
    free(pointers);
    free(columns.values);
    return ok;
}

static fewop_points points_in(const Run *run, const Ranges *ranges) {
    return (fewop_points){
        .count = run->arguments->points, .ranges = ranges->items, .range_count = ranges->count};
}

static bool check_accuracy(Run *run, Ranges *ranges) {
    Inputs inputs = {0};
    bool ok = run_compile(run) && inputs_assign(&inputs, run);
    if (ok && run_option(run, OPTION_CSV)) {
        ok = check_table(run, &inputs);
    } else if (ok) {
        ok = ranges_read(ranges, run, &inputs);
        fewop_points points = points_in(run, ranges);
        ok = ok && check_at(run, &points);
    }
    inputs_free(&inputs);
    return ok;
}

static bool compare(Run *run, Ranges *ranges) {
    if (!ranges_read(ranges, run, NULL)) {
        return false;
    }
    fewop_formula formulas[2];
    for (size_t i = 0; i < 2; i++) {
        const Input *input = &run->inputs[i];
        formulas[i] = (fewop_formula){input->source.text, input->source.length, &input->options};
    }
    fewop_points points = points_in(run, ranges);
    fewop_verdict verdict;
    fewop_error error;
    return write_verdict(run, fewop_compare(formulas, &points, &verdict, &error), &verdict, &error);
}

bool command_check(Run *run) {
    if (run_option(run, OPTION_CSV) &&
        (run->input_count == 2 || run_option(run, OPTION_RANGE) || run->arguments->points)) {
        return report_usage("--csv goes with one formula, and with neither --range nor --points");
    }
    Ranges ranges = {0};
    bool ok = run->input_count == 2 ? compare(run, &ranges) : check_accuracy(run, &ranges);
    ranges_free(&ranges);
    return ok;
}
