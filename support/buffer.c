#include "support/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_format(Buffer *buffer, const char *format, ...) {
    size_t needed = 64;
    while (true) {
        array_reserve(buffer->arena, buffer, needed);
        size_t room = buffer->capacity - buffer->count;
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(buffer->items + buffer->count, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->count += (uint32_t)length;
            return;
        }
        needed = length + 1;
    }
}

const char *buffer_string(Buffer *buffer) {
    buffer_byte(buffer, '\0');
    buffer->count--;
    return buffer->items;
}

fewop_text buffer_export(const Buffer *buffer) {
    char *bytes = malloc((size_t)buffer->count + 1);
    if (!bytes) {
        job_fail(arena_job(buffer->arena), FEWOP_OUT_OF_MEMORY, "out of memory");
    }
    if (buffer->count) {
        memcpy(bytes, buffer->items, buffer->count);
    }
    bytes[buffer->count] = '\0';
    return (fewop_text){bytes, buffer->count};
}

void fewop_free_text(fewop_text *text) {
    if (text) {
        free(text->bytes);
        *text = (fewop_text){0};
    }
}
