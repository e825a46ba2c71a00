#include "support/array.h"

enum { FIRST_CAPACITY = 16 };

void *array_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    if (needed > INT32_MAX) {
        job_fail(arena_job(arena), FEWOP_TOO_LARGE, "the formula is too large");
    }
    size_t grown = *capacity ? (size_t)*capacity * 2 : FIRST_CAPACITY;
    if (grown < needed) {
        grown = needed;
    }
    items = *capacity ? arena_resize(arena, items, *capacity, grown, item_size)
                      : arena_allocate(arena, grown, item_size);
    *capacity = (uint32_t)grown;
    return items;
}
