/* Text or machine code under construction. Start from (Buffer){.arena = arena}. */
#ifndef FEWOP_SUPPORT_BUFFER_H
#define FEWOP_SUPPORT_BUFFER_H

#include "support/array.h"

typedef struct Buffer {
    Arena *arena;
    char *items;
    uint32_t count;
    uint32_t capacity;
} Buffer;

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t length) {
    if (length) {
        array_reserve(buffer->arena, buffer, length);
        memcpy(buffer->items + buffer->count, bytes, length);
        buffer->count += (uint32_t)length;
    }
}

static inline void buffer_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_byte(Buffer *buffer, char byte) {
    array_push(buffer->arena, buffer, byte);
}

/* Not for floating point: %f and %g follow the host's locale. */
void buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents, ended by a zero byte, until the buffer next changes. */
const char *buffer_string(Buffer *buffer);

/* A copy for the host, which frees it with fewop_free_text. Make it a job's last step. */
fewop_text buffer_export(const Buffer *buffer);

#endif
