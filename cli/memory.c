#include "cli/memory.h"

#include "cli/report.h"

#include <stdarg.h>
#include <stdio.h>

void *memory_checked(void *allocation) {
    if (!allocation) {
        report_error("out of memory");
        exit(EXIT_FAILURE);
    }
    return allocation;
}

void *memory_zeroed(size_t count, size_t item_size) {
    return memory_checked(calloc(count ? count : 1, item_size));
}

char *memory_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_checked(length < 0 ? NULL : text);
}

void *memory_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    *capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    return memory_checked(reallocarray(items, *capacity, item_size));
}
