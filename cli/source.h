/* The text of a formula or a source file, with the name that messages give it. */
#ifndef FEWOP_CLI_SOURCE_H
#define FEWOP_CLI_SOURCE_H

#include "fewop.h"

#include <string.h>

typedef struct Source {
    const char *name;
    const char *path; /* NULL unless it is a file of its own */
    char *text;
    size_t length;
} Source;

/* A descriptor for `path`, or for standard input if it is "-"; -1 after a report. */
int input_open(const char *path, const char **name);

/* Reads what there is, up to `size` bytes. *length is 0 at the end. */
bool input_read(int descriptor, const char *name, char *bytes, size_t size, size_t *length);

bool source_read(Source *source, const char *path);
void source_from_text(Source *source, const char *text);
void source_free(Source *source);

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static inline size_t byte_order_mark_length(const char *text, size_t length) {
    size_t size = strlen(BYTE_ORDER_MARK);
    return length >= size && memcmp(text, BYTE_ORDER_MARK, size) == 0 ? size : 0;
}

#endif
