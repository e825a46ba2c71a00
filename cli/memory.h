/* Allocation that reports and exits when memory runs out. Release with free. */
#ifndef FEWOP_CLI_MEMORY_H
#define FEWOP_CLI_MEMORY_H

#include <stdlib.h>
#include <string.h>

void *memory_checked(void *allocation);
void *memory_zeroed(size_t count, size_t item_size);
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes room for `needed` items, by doubling. */
void *memory_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define LIST_OF(Type)                                                                              \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define list_reserve(list, extra)                                                                  \
    ((list)->count + (extra) > (list)->capacity                                                    \
         ? (void)((list)->items = memory_grow((list)->items, &(list)->capacity,                    \
                                              (list)->count + (extra), sizeof *(list)->items))     \
         : (void)0)

#define list_push(list, ...) (list_reserve(list, 1), (list)->items[(list)->count++] = (__VA_ARGS__))

typedef LIST_OF(char) Bytes;

static inline void bytes_append(Bytes *bytes, const char *text, size_t length) {
    if (length) {
        list_reserve(bytes, length);
        memcpy(bytes->items + bytes->count, text, length);
        bytes->count += length;
    }
}

#endif
