/* A table's header is its first row that names every input still without a value. Finding that row
 * also tells which delimiter the table has, and that the rows above are a title. */
#ifndef FEWOP_CLI_HEADER_H
#define FEWOP_CLI_HEADER_H

#include "cli/inputs.h"

typedef struct Column {
    char *name;
    size_t slot; /* the input that it holds, or NO_SLOT */
} Column;

typedef struct Header {
    char delimiter;
    size_t offset; /* in bytes */
    size_t line;
    LIST_OF(Column) columns;
} Header;

typedef enum HeaderSearch { HEADER_FOUND, HEADER_ABSENT, HEADER_NEEDS_MORE_TEXT } HeaderSearch;

/* Searches the start of a table, or all of it if `is_whole`. Where there is no header, *header is
 * the row that comes closest. Release it with header_free in every case. */
HeaderSearch header_find(Header *header, const Inputs *inputs, const char *text, size_t length,
                         bool is_whole);

/* Reports the inputs that have no value, or more than one. */
bool header_check(const Header *header, const Inputs *inputs, const char *table_name);

void header_free(Header *header);

#endif
