/* A typed array that grows in an arena. {0} is empty. The macros read `array` more than once, and
 * growing moves the items, so hold indices across a push, not pointers. */
#ifndef FEWOP_SUPPORT_ARRAY_H
#define FEWOP_SUPPORT_ARRAY_H

#include "support/arena.h"

#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        Type *items;                                                                               \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

typedef ARRAY(uint32_t) IdArray;

void *array_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items. */
#define array_reserve(arena, array, extra)                                                         \
    ((size_t)(array)->count + (extra) > (array)->capacity                                          \
         ? (void)((array)->items =                                                                 \
                      array_grow(arena, (array)->items, &(array)->capacity,                        \
                                 (size_t)(array)->count + (extra), sizeof *(array)->items))        \
         : (void)0)

#define array_push(arena, array, ...)                                                              \
    do {                                                                                           \
        __typeof__(*(array)->items) pushed_item = (__VA_ARGS__);                                   \
        array_reserve(arena, array, 1);                                                            \
        (array)->items[(array)->count++] = pushed_item;                                            \
    } while (0)

#define array_pop(array) ((array)->items[--(array)->count])
#define array_last(array) ((array)->items[(array)->count - 1])

#define COUNT_OF(items) (sizeof(items) / sizeof *(items))

#endif
