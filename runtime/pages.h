#ifndef FEWOP_RUNTIME_PAGES_H
#define FEWOP_RUNTIME_PAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* False for memory that nothing has touched yet, which the system will clear on first use. */
static inline bool page_is_resident(char *address) {
    unsigned char state = 1;
    char *page = address - (uintptr_t)address % (size_t)sysconf(_SC_PAGESIZE);
    return mincore(page, 1, (void *)&state) != 0 || state & 1;
}

#endif
