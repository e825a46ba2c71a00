#include "support/arena.h"

#include <stdlib.h>

enum { FIRST_CHUNK = 8192, LARGEST_CHUNK = 1 << 18 };

struct ArenaBlock {
    _Alignas(ARENA_ALIGNMENT) ArenaBlock *next;
    ArenaBlock **link; /* the pointer that points here */
};

static _Noreturn void fail_out_of_memory(Job *job) {
    job_fail(job, FEWOP_OUT_OF_MEMORY, "out of memory");
}

Arena *arena_new(Job *job) {
    Arena *arena = job->spare_arenas;
    if (arena) {
        job->spare_arenas = arena->next;
    } else {
        arena = malloc(sizeof *arena + (ARENA_LARGEST_IN_CHUNK ? FIRST_CHUNK : 0));
    }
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

void arena_free(Arena *arena) {
    if (!arena) {
        return;
    }
    *arena->link = arena->next;
    if (arena->next) {
        arena->next->link = arena->link;
    }
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->next = arena->job->spare_arenas;
    arena->job->spare_arenas = arena;
}

void arena_free_all(Job *job) {
    for (Arena *arena = job->arenas, *next; arena; arena = next) {
        next = arena->next;
        arena_free(arena);
    }
    for (Arena *arena = job->spare_arenas, *next; arena; arena = next) {
        next = arena->next;
        free(arena);
    }
}

static void link_block(ArenaBlock *block) {
    *block->link = block;
    if (block->next) {
        block->next->link = &block->next;
    }
}

static void *add_block(Arena *arena, size_t size) {
    ArenaBlock *block = malloc(sizeof *block + size);
    if (!block) {
        fail_out_of_memory(arena->job);
    }
    *block = (ArenaBlock){arena->blocks, &arena->blocks};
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

void *arena_allocate_anew(Arena *arena, size_t count, size_t item_size) {
    size_t size = checked_size(arena, count, item_size);
    if (size > ARENA_LARGEST_IN_CHUNK) {
        return add_block(arena, size);
    }
    if (arena->chunk_size < LARGEST_CHUNK) {
        arena->chunk_size *= 2;
    }
    char *chunk = add_block(arena, arena->chunk_size);
    arena->free = chunk + arena_rounded(size);
    arena->free_size = arena->chunk_size - arena_rounded(size);
    return chunk;
}

void *arena_resize(Arena *arena, void *items, size_t old_count, size_t count, size_t item_size) {
    size_t old_size = old_count * item_size;
    if (old_size <= ARENA_LARGEST_IN_CHUNK) {
        void *moved = arena_allocate(arena, count, item_size);
        return old_size ? memcpy(moved, items, old_size) : moved;
    }
    size_t size = checked_size(arena, count, item_size);
    ArenaBlock *block = realloc((ArenaBlock *)items - 1, sizeof *block + size);
    if (!block) {
        fail_out_of_memory(arena->job);
    }
    link_block(block);
    return block + 1;
}

void arena_release(Arena *arena, void *items, size_t count, size_t item_size) {
    (void)arena;
    if (count * item_size <= ARENA_LARGEST_IN_CHUNK) {
        return;
    }
    ArenaBlock *block = (ArenaBlock *)items - 1;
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
