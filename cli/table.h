/* The table of --csv, read in batches of rows, so that memory does not depend on its length. */
#ifndef FEWOP_CLI_TABLE_H
#define FEWOP_CLI_TABLE_H

#include "cli/cell.h"
#include "cli/header.h"

typedef struct Table {
    const char *name;
    const Inputs *inputs;
    Mark mark; /* from --decimal */
    Header header;
    int descriptor;
    Bytes unread;
    bool is_at_end;
} Table;

typedef struct Rows {
    size_t count;
    /* Row by row, a value of the kernel's type per input. Those given as arguments are unset. */
    Bytes values;
    Bytes text; /* the rows as plain CSV: each cell with a comma after it, and no line ends */
    LIST_OF(size_t) text_ends;
} Rows;

/* May keep *rows by swapping in others, or {0}. Returns false after a report. */
typedef bool RowConsumer(Rows *rows, void *context);

/* Reads as far as the header. Call table_close whatever it returns. */
bool table_open(Table *table, const Run *run, const Inputs *inputs);
bool table_read(Table *table, RowConsumer *consume, void *context);
void table_close(Table *table);

void rows_free(Rows *rows);

#endif
