/* The table of --csv, read in batches of rows, so that memory does not depend on its length. */
#ifndef FEWOP_CLI_TABLE_H
#define FEWOP_CLI_TABLE_H

#include "cli/batch.h"

typedef struct Table {
    const char *name;
    const Inputs *inputs;
    Mark mark; /* from --decimal */
    bool may_use_thread;
    Header header;
    int descriptor;
    Bytes unread;
    bool is_at_end;
} Table;

/* Gets the batches in order, perhaps on another thread. Returns false after a report. */
typedef bool RowConsumer(const Rows *rows, void *context);

/* Reads as far as the header. Call table_close whatever it returns. */
bool table_open(Table *table, const Run *run, const Inputs *inputs);
bool table_read(Table *table, RowConsumer *consume, void *context);
void table_close(Table *table);

#endif
