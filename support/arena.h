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

Arena *arena_new(Job *job);
void arena_free(Arena *arena); /* takes NULL too */
Job *arena_job(const Arena *arena);

/* Lets the arena outlive its job. Nothing more can be allocated from it. */
void arena_detach(Arena *arena);

/* Uninitialized room for `count` items, aligned to 16 bytes. */
void *arena_allocate(Arena *arena, size_t count, size_t item_size);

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
