#include "cli/batch.h"

static int quoted_length(size_t length) {
    return length < QUOTED_CELL_SIZE ? (int)length : QUOTED_CELL_SIZE - 1;
}

static void weigh(Evidence *evidence, CellNumber number, const char *text, size_t length,
                  size_t line) {
    evidence->is_certain |= !number.is_doubtful;
    if (number.is_doubtful && !evidence->doubtful_line) {
        evidence->doubtful_line = line;
        memcpy(evidence->doubtful_cell, text, (size_t)quoted_length(length));
    }
}

/* 1,234 was read as a fraction. That stands if other cells, or else the delimiter, agree. */
static bool check_marks(const Converter *converter) {
    const Header *header = converter->header;
    for (Mark mark = 0; mark < MARK_NONE; mark++) {
        const Evidence *evidence = &converter->evidence[mark];
        bool has_semicolons = header->delimiter == ';' && header->columns.count > 1;
        bool is_usual = has_semicolons == (mark == MARK_COMMA);
        bool is_decimal =
            !converter->evidence[!mark].is_certain && (evidence->is_certain || is_usual);
        if (evidence->doubtful_line && !is_decimal) {
            return report_in_file(converter->table_name, evidence->doubtful_line,
                                  "'%s' could be a fraction or a count of thousands: say which "
                                  "mark is the decimal one, with --decimal point or comma",
                                  evidence->doubtful_cell);
        }
    }
    return true;
}

static bool convert_row(Converter *converter, const Cells *cells, size_t row, fewop_type type) {
    Rows *rows = &converter->rows;
    size_t line = cells->lines.items[row];
    size_t column_count = converter->header->columns.count;
    const size_t *ends = cells->ends.items + row * column_count;
    size_t start = row ? ends[-1] : 0;
    for (size_t i = 0; i < column_count; start = ends[i++]) {
        const Column *column = &converter->header->columns.items[i];
        const char *text = cells->text.items + start;
        size_t length = ends[i] - start;
        CellNumber number;
        if (column->slot == NO_SLOT) {
            cell_write_text(&rows->text, text, length);
        } else if (cell_read_number(text, length, type, converter->mark, &number, &rows->text)) {
            size_t index = row * converter->inputs->count + column->slot;
            typed_store(rows->values.items, type, index, number.value);
            if (number.mark != MARK_NONE) {
                weigh(&converter->evidence[number.mark], number, text, length, line);
            }
        } else {
            return report_in_file(converter->table_name, line,
                                  "'%.*s' in column '%s' is not a number", quoted_length(length),
                                  text, column->name);
        }
        list_push(&rows->text, ',');
    }
    list_push(&rows->text_ends, rows->text.count);
    return true;
}

bool batch_convert(Converter *converter, const Cells *cells) {
    fewop_type type = fewop_kernel_type(converter->inputs->kernel);
    Rows *rows = &converter->rows;
    rows->count = cells->lines.count;
    rows->text.count = rows->text_ends.count = 0;
    list_reserve(&rows->values, rows->count * converter->inputs->count * type_size(type));
    for (size_t row = 0; row < rows->count; row++) {
        if (!convert_row(converter, cells, row, type)) {
            return false;
        }
    }
    return check_marks(converter);
}

void cells_free(Cells *cells) {
    free(cells->text.items);
    free(cells->ends.items);
    free(cells->lines.items);
}

void rows_free(Rows *rows) {
    free(rows->values.items);
    free(rows->text.items);
    free(rows->text_ends.items);
}
