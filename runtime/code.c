#include "runtime/code.h"

#include <string.h>
#include <sys/mman.h>

PlacedCode code_place(const void *bytes, size_t size) {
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

void code_release(PlacedCode code) {
    if (code.entry) {
        munmap(code.entry, code.size);
    }
}
