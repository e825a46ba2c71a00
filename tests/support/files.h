/* Files and tab-separated tables for tests. Memory comes from malloc; a failure fails the test. */
#ifndef FEWOP_TESTS_SUPPORT_FILES_H
#define FEWOP_TESTS_SUPPORT_FILES_H

#include "fewop.h"

/* The file's bytes and a zero. A relative path starts at the project's root. */
char *read_file(const char *path);

enum { TABLE_MOST_COLUMNS = 8 };

typedef struct Table {
    char *text;
    char *next;
    const char *cell[TABLE_MOST_COLUMNS]; /* of the current row */
} Table;

Table table_open(const char *path);

/* Moves to the next row below the header. After the last, frees the table and returns false. */
bool table_next(Table *table);

/* The number after "name=" in a cell such as "x=1 y=2". */
double table_value(const char *cell, const char *name);

enum { CORPUS_SIZE = 20 };
extern const char *const CORPUS[CORPUS_SIZE]; /* the names, smallest formula first */
char *read_corpus(const char *name);

#endif
