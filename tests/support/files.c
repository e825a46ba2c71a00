#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 1024 };

const char *const CORPUS[CORPUS_SIZE] = {
    "onde24",  "det5",      "kerr", "harmonics8",   "inverse4", "post_newtonian", "pendulum4",
    "dense10", "greeks",    "arm6", "det6",         "disc7",    "kinetics",       "fem_tet10",
    "res_7_4", "pendulum6", "det7", "reprojection", "res_7_5",  "res_7_6"};

char *read_file(const char *path) {
    char full_path[PATH_SIZE];
    (void)snprintf(full_path, sizeof full_path, "%s/%s", path[0] == '/' ? "" : SOURCE_DIR, path);
    FILE *file = fopen(full_path, "rb");
    cr_assert_not_null(file, "cannot open %s", full_path);
    cr_assert_eq(fseek(file, 0, SEEK_END), 0);
    size_t length = (size_t)ftell(file);
    rewind(file);
    char *text = calloc(length + 1, 1);
    cr_assert_eq(fread(text, 1, length, file), length);
    (void)fclose(file);
    return text;
}

char *read_corpus(const char *name) {
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "bench/corpus/%s.expr", name);
    return read_file(path);
}

Table table_open(const char *path) {
    Table table = {.text = read_file(path)};
    table.next = table.text;
    strsep(&table.next, "\n");
    return table;
}

bool table_next(Table *table) {
    char *line = strsep(&table->next, "\n");
    if (!line || !*line) {
        free(table->text);
        return false;
    }
    for (size_t i = 0; i < TABLE_MOST_COLUMNS; i++) {
        table->cell[i] = strsep(&line, "\t");
    }
    return true;
}

double table_value(const char *cell, const char *name) {
    size_t length = strlen(name);
    for (const char *at = cell; (at = strstr(at, name)); at++) {
        if ((at == cell || at[-1] == ' ') && at[length] == '=') {
            return strtod(at + length + 1, NULL);
        }
    }
    cr_assert_fail("no value for %s in '%s'", name, cell);
    return 0;
}
