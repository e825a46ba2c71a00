/* Memory that outlives a job, in blocks of the exact size: thousands of kernels may be alive. */
#ifndef FEWOP_RUNTIME_STORE_H
#define FEWOP_RUNTIME_STORE_H

#include "support/job.h"

typedef struct StoreBlock StoreBlock;

/* {0} is empty. */
typedef struct Store {
    StoreBlock *blocks;
} Store;

/* Uninitialized room, aligned to 8 bytes. Fails the job rather than return NULL. */
void *store_allocate(Job *job, Store *store, size_t size);
void *store_duplicate(Job *job, Store *store, const void *bytes, size_t size);

/* Takes the store by value, since it often lies in one of its own blocks. */
void store_free(Store store);

#define store_copy(job, store, items, count)                                                       \
    store_duplicate(job, store, items, (count) * sizeof *(items))

#endif
