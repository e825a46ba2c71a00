/* Small routines share chunks, so that each costs neither a page nor a system call.
 *
 * A chunk is one piece of memory with two views, one to write and one to run; no address allows
 * both. It is filled once from its start and never rewritten, so no emulator runs a stale
 * translation, and a parent and its child cannot harm each other: after fork only the parent adds
 * to the open chunk. A chunk goes when its last routine does. Large routines, and all where the
 * system has no such views, get private pages that are written first and made executable then.
 */
#include "runtime/code.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ALIGNMENT = 64, CHUNK_SIZE = 64 << 10, LARGEST_POOLED = CHUNK_SIZE / 4 };

struct CodeChunk {
    char *to_run;
    char *to_write; /* while it is open */
    size_t used;
    size_t holders; /* its routines, and one more while it is open */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers = PTHREAD_ONCE_INIT;
static CodeChunk *open_chunk;

static void let_go(CodeChunk *chunk) {
    if (--chunk->holders == 0) {
        munmap(chunk->to_run, CHUNK_SIZE);
        free(chunk);
    }
}

static void close_chunk(void) {
    if (open_chunk) {
        munmap(open_chunk->to_write, CHUNK_SIZE);
        let_go(open_chunk);
        open_chunk = NULL;
    }
}

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void give_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void start_child(void) {
    close_chunk();
    give_lock();
}

static void watch_forks(void) {
    pthread_atfork(take_lock, give_lock, start_child);
}

static char *map_view(int file, int protection) {
    char *view = mmap(NULL, CHUNK_SIZE, protection, MAP_SHARED | MAP_POPULATE, file, 0);
    return view == MAP_FAILED ? NULL : view;
}

static CodeChunk *new_chunk(void) {
    /* The limit on a file's size holds for this one too, and passing it raises a signal. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < CHUNK_SIZE) {
        return NULL;
    }
    int file = memfd_create("fewop", MFD_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    CodeChunk views = {.holders = 1};
    if (ftruncate(file, CHUNK_SIZE) == 0) {
        views.to_write = map_view(file, PROT_READ | PROT_WRITE);
        views.to_run = views.to_write ? map_view(file, PROT_READ | PROT_EXEC) : NULL;
    }
    close(file);
    CodeChunk *chunk = views.to_run ? malloc(sizeof *chunk) : NULL;
    if (chunk) {
        *chunk = views;
        return chunk;
    }
    if (views.to_run) {
        munmap(views.to_run, CHUNK_SIZE);
    }
    if (views.to_write) {
        munmap(views.to_write, CHUNK_SIZE);
    }
    return NULL;
}

static PlacedCode place_in_chunk(const void *bytes, size_t size) {
    PlacedCode code = {0};
    pthread_once(&fork_handlers, watch_forks);
    take_lock();
    if (!open_chunk || open_chunk->used + size > CHUNK_SIZE) {
        close_chunk();
        open_chunk = new_chunk();
    }
    if (open_chunk) {
        memcpy(open_chunk->to_write + open_chunk->used, bytes, size);
        code = (PlacedCode){open_chunk->to_run + open_chunk->used, size, open_chunk};
        open_chunk->used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        open_chunk->holders++;
    }
    give_lock();
    return code;
}

static PlacedCode place_in_pages(const void *bytes, size_t size) {
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return (PlacedCode){0};
    }
    memcpy(pages, bytes, size);
    if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0) {
        munmap(pages, size);
        return (PlacedCode){0};
    }
    return (PlacedCode){.entry = pages, .size = size};
}

PlacedCode code_place(const void *bytes, size_t size) {
    PlacedCode code = size <= LARGEST_POOLED ? place_in_chunk(bytes, size) : (PlacedCode){0};
    return code.entry ? code : place_in_pages(bytes, size);
}

void code_release(PlacedCode code) {
    if (code.chunk) {
        take_lock();
        let_go(code.chunk);
        give_lock();
    } else if (code.entry) {
        munmap(code.entry, code.size);
    }
}
