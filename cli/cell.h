/* One cell of a table: reading it as a number, and writing it so that text stays text. */
#ifndef FEWOP_CLI_CELL_H
#define FEWOP_CLI_CELL_H

#include "cli/memory.h"
#include "fewop.h"

typedef enum Mark { MARK_POINT, MARK_COMMA, MARK_NONE } Mark;

typedef struct CellNumber {
    double value;
    Mark mark;        /* what was taken for the decimal mark */
    bool is_doubtful; /* as in 1,234: the mark could also have grouped thousands */
} CellNumber;

/* Reads a number as spreadsheets save it, rounded once to `type`, and appends its plain spelling.
 * An empty cell is NaN. `mark` is MARK_NONE unless the user has settled it. */
bool cell_read_number(const char *text, size_t length, fewop_type type, Mark mark,
                      CellNumber *number, Bytes *plain);

/* Appends a cell, quoted if need be, and after an apostrophe if a spreadsheet would run it. */
void cell_write_text(Bytes *row, const char *text, size_t length);

#endif
