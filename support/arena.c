#include "support/arena.h"

#include <stdlib.h>

/* Under AddressSanitizer every allocation is a block, so that an overrun is seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(FEWOP_SEPARATE_ALLOCATIONS)
enum { LARGEST_IN_CHUNK = 0 };
#else
enum { LARGEST_IN_CHUNK = 4096 };
#endif

enum { ALIGNMENT = 16, FIRST_CHUNK = 4096, LARGEST_CHUNK = 1 << 18 };

typedef struct Block {
    _Alignas(ALIGNMENT) struct Block *next;
    struct Block **link; /* the pointer that points here */
} Block;

struct Arena {
    _Alignas(ALIGNMENT) Job *job;
    Arena *next;
    Arena **link;
    Block *blocks;
    char *free;
    size_t free_size;
    size_t chunk_size;
};

static _Noreturn void fail_out_of_memory(Job *job) {
    job_fail(job, FEWOP_OUT_OF_MEMORY, "out of memory");
}

Arena *arena_new(Job *job) {
    Arena *arena = malloc(sizeof *arena + FIRST_CHUNK);
    if (!arena) {
        fail_out_of_memory(job);
    }
    *arena = (Arena){.job = job,
                     .next = job->arenas,
                     .link = &job->arenas,
                     .free = (char *)(arena + 1),
                     .free_size = FIRST_CHUNK,
                     .chunk_size = FIRST_CHUNK};
    if (arena->next) {
        arena->next->link = &arena->next;
    }
    job->arenas = arena;
    return arena;
}

Job *arena_job(const Arena *arena) {
    return arena->job;
}

void arena_detach(Arena *arena) {
    if (!arena->job) {
        return;
    }
    *arena->link = arena->next;
    if (arena->next) {
        arena->next->link = arena->link;
    }
    arena->job = NULL;
}

void arena_free(Arena *arena) {
    if (!arena) {
        return;
    }
    arena_detach(arena);
    for (Block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(arena);
}

static void link_block(Block *block) {
    *block->link = block;
    if (block->next) {
        block->next->link = &block->next;
    }
}

static void *add_block(Arena *arena, size_t size) {
    Block *block = malloc(sizeof *block + size);
    if (!block) {
        fail_out_of_memory(arena->job);
    }
    *block = (Block){arena->blocks, &arena->blocks};
    link_block(block);
    return block + 1;
}

static size_t checked_size(const Arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
        fail_out_of_memory(arena->job);
    }
    return size;
}

void *arena_allocate(Arena *arena, size_t count, size_t item_size) {
    size_t size = checked_size(arena, count, item_size);
    if (size > LARGEST_IN_CHUNK) {
        return add_block(arena, size);
    }
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->free_size) {
        if (arena->chunk_size < LARGEST_CHUNK) {
            arena->chunk_size *= 2;
        }
        arena->free = add_block(arena, arena->chunk_size);
        arena->free_size = arena->chunk_size;
    }
    void *items = arena->free;
    arena->free += size;
    arena->free_size -= size;
    return items;
}

void *arena_resize(Arena *arena, void *items, size_t old_count, size_t count, size_t item_size) {
    size_t old_size = old_count * item_size;
    if (old_size <= LARGEST_IN_CHUNK) {
        void *moved = arena_allocate(arena, count, item_size);
        return old_size ? memcpy(moved, items, old_size) : moved;
    }
    size_t size = checked_size(arena, count, item_size);
    Block *block = realloc((Block *)items - 1, sizeof *block + size);
    if (!block) {
        fail_out_of_memory(arena->job);
    }
    link_block(block);
    return block + 1;
}

void arena_release(Arena *arena, void *items, size_t count, size_t item_size) {
    (void)arena;
    if (count * item_size <= LARGEST_IN_CHUNK) {
        return;
    }
    Block *block = (Block *)items - 1;
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
    free(block);
}

void *arena_duplicate(Arena *arena, const void *items, size_t count, size_t item_size) {
    void *copy = arena_allocate(arena, count, item_size);
    return count ? memcpy(copy, items, count * item_size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_array(arena, char, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}
