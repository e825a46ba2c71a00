/* A batch of a table's rows: first as the text of its cells, then as the values of inputs. */
#ifndef FEWOP_CLI_BATCH_H
#define FEWOP_CLI_BATCH_H

#include "cli/cell.h"
#include "cli/header.h"

/* Row by row, exactly one cell for each column of the header. */
typedef struct Cells {
    Bytes text;
    LIST_OF(size_t) ends;
    LIST_OF(size_t) lines; /* per row, where it starts in the file */
} Cells;

typedef struct Rows {
    size_t count;
    /* Row by row, a value of the kernel's type per input. Those given as arguments are unset. */
    Bytes values;
    Bytes text; /* the rows as plain CSV: each cell with a comma after it, and no line ends */
    LIST_OF(size_t) text_ends;
} Rows;

enum { QUOTED_CELL_SIZE = 40 };

/* What the cells so far say about a mark being the decimal one. */
typedef struct Evidence {
    bool is_certain;
    size_t doubtful_line; /* of the first cell like 1,234; 0 when there is none */
    char doubtful_cell[QUOTED_CELL_SIZE];
} Evidence;

typedef struct Converter {
    const char *table_name;
    const Header *header;
    const Inputs *inputs;
    Mark mark; /* from --decimal */
    Evidence evidence[MARK_NONE];
    Rows rows;
} Converter;

/* Replaces converter->rows, or reports the first cell that is no number or could be two. */
bool batch_convert(Converter *converter, const Cells *cells);

void cells_free(Cells *cells);
void rows_free(Rows *rows);

#endif
