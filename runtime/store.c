#include "runtime/store.h"

#include <stdlib.h>
#include <string.h>

struct StoreBlock {
    _Alignas(8) StoreBlock *next;
};

void *store_allocate(Job *job, Store *store, size_t size) {
    StoreBlock *block = malloc(sizeof *block + size);
    if (!block) {
        job_fail(job, FEWOP_OUT_OF_MEMORY, "out of memory");
    }
    block->next = store->blocks;
    store->blocks = block;
    return block + 1;
}

void *store_duplicate(Job *job, Store *store, const void *bytes, size_t size) {
    return size ? memcpy(store_allocate(job, store, size), bytes, size) : NULL;
}

void store_free(Store store) {
    for (StoreBlock *block = store.blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}
