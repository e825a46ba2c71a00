/* Working memory for one call of a kernel: on the stack if it is little, else on the heap. */
#ifndef FEWOP_RUNTIME_SCRATCH_H
#define FEWOP_RUNTIME_SCRATCH_H

#include <stdint.h>
#include <stdlib.h>

enum { CACHE_LINE = 64, SCRATCH_ON_STACK = 4096 };

typedef struct Scratch {
    _Alignas(CACHE_LINE) char local[SCRATCH_ON_STACK];
    void *heap;
} Scratch;

static inline size_t whole_lines(size_t size) {
    return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/* `size` bytes that start a cache line, or NULL. Either way, scratch_close follows. */
static inline char *scratch_open(Scratch *scratch, size_t size) {
    scratch->heap = NULL;
    if (__builtin_expect(size <= sizeof scratch->local, 1)) {
        return scratch->local;
    }
    /* aligned_alloc takes several times as long. */
    char *heap = scratch->heap = malloc(size + CACHE_LINE);
    return heap ? heap + (-(uintptr_t)heap & (CACHE_LINE - 1)) : NULL;
}

static inline void scratch_close(Scratch *scratch) {
    if (scratch->heap) {
        free(scratch->heap);
    }
}

#endif
