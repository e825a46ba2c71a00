/* Memory that is freed all at once. Allocation never returns NULL: it fails the arena's job.
 *
 * Small allocations are cut from chunks. Large ones are blocks of their own, so that a growing
 * array leaves no copies behind.
 */
#ifndef FEWOP_SUPPORT_ARENA_H
#define FEWOP_SUPPORT_ARENA_H

#include "support/job.h"

#include <stdint.h>
#include <string.h>

/* Under AddressSanitizer every allocation is a block, so that an overrun is seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(FEWOP_SEPARATE_ALLOCATIONS)
enum { ARENA_LARGEST_IN_CHUNK = 0 };
#else
enum { ARENA_LARGEST_IN_CHUNK = 4096 };
#endif

enum { ARENA_ALIGNMENT = 16 };

typedef struct ArenaBlock ArenaBlock;

/* Private, but for the sake of arena_allocate's short path. */
struct Arena {
    _Alignas(ARENA_ALIGNMENT) Job *job;
    Arena *next;
    Arena **link; /* the pointer that points here */
    ArenaBlock *blocks;
    char *free;
    size_t free_size;
    size_t chunk_size;
};

Arena *arena_new(Job *job);
void arena_free(Arena *arena); /* takes NULL too */
void arena_free_all(Job *job);

static inline Job *arena_job(const Arena *arena) {
    return arena->job;
}

static inline size_t arena_rounded(size_t size) {
    return (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

void *arena_allocate_anew(Arena *arena, size_t count, size_t item_size);

/* Uninitialized room for `count` items, aligned to 16 bytes. */
static inline void *arena_allocate(Arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > ARENA_LARGEST_IN_CHUNK ||
        size > arena->free_size) {
        return arena_allocate_anew(arena, count, item_size);
    }
    void *items = arena->free;
    arena->free += arena_rounded(size);
    arena->free_size -= arena_rounded(size);
    return items;
}

/* Grows an allocation, which may move. `items` may be NULL when old_count is 0. */
void *arena_resize(Arena *arena, void *items, size_t old_count, size_t count, size_t item_size);

/* Gives a large allocation back early; a small one waits for arena_free. */
void arena_release(Arena *arena, void *items, size_t count, size_t item_size);

void *arena_duplicate(Arena *arena, const void *items, size_t count, size_t item_size);
char *arena_string(Arena *arena, const char *text, size_t length);

static inline void *arena_filled(Arena *arena, size_t count, size_t item_size, int byte) {
    void *items = arena_allocate(arena, count, item_size);
    return memset(items, byte, count * item_size);
}

#define arena_array(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))
#define arena_zeroed(arena, Type, count) ((Type *)arena_filled(arena, count, sizeof(Type), 0))
#define arena_copy(arena, items, count) arena_duplicate(arena, items, count, sizeof *(items))

/* An array of ids, all NO_ID. */
#define NO_ID UINT32_MAX
#define arena_ids(arena, count) ((uint32_t *)arena_filled(arena, count, sizeof(uint32_t), 0xFF))

#endif
