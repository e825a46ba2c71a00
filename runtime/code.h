/* Executable memory. Both functions may be called from any thread. */
#ifndef FEWOP_RUNTIME_CODE_H
#define FEWOP_RUNTIME_CODE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct CodeChunk CodeChunk;

/* {0} is no code. */
typedef struct PlacedCode {
    void *entry; /* a multiple of 64 */
    size_t size;
    CodeChunk *chunk;
} PlacedCode;

/* Copies machine code to where it can run. `entry` is NULL if the system refuses. */
PlacedCode code_place(const void *bytes, size_t size);

/* No thread may still be running the code. Takes {0} too. */
void code_release(PlacedCode code);

#endif
