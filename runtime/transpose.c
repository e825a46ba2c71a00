#include "runtime/transpose.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

enum { TILE = 4 };

/* Four at a time, which makes one vector of the contiguous side. */
INLINE void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                         size_t count, size_t size) {
    for (; count >= TILE; count -= TILE, to += TILE * to_stride, from += TILE * from_stride) {
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < TILE; i++) {
            memcpy(to + i * to_stride, from + i * from_stride, size);
        }
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        memcpy(to + i * to_stride, from + i * from_stride, size);
    }
}

/* The inner loop runs along the longer side. */
INLINE void transpose_values(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                             size_t lines, size_t length, size_t size) {
    for (size_t j = 0; lines >= length && j < length; j++) {
        copy_strided(to + (ptrdiff_t)j * to_stride, size, from + j * size, from_stride, lines,
                     size);
    }
    for (size_t i = 0; lines < length && i < lines; i++) {
        copy_strided(to + i * size, to_stride, from + (ptrdiff_t)i * from_stride, size, length,
                     size);
    }
}

#ifdef __x86_64__
typedef void TileFunction(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride);

__attribute__((target("avx"))) INLINE void
tile_of_doubles(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride) {
#pragma GCC unroll 2
    for (ptrdiff_t j = 0; j < TILE; j += 2) {
        const char *at = from + j * sizeof(double);
        __m256d even = _mm256_loadu2_m128d((const void *)(at + 2 * from_stride), (const void *)at);
        __m256d odd = _mm256_loadu2_m128d((const void *)(at + 3 * from_stride),
                                          (const void *)(at + from_stride));
        _mm256_storeu_pd((void *)(to + j * to_stride), _mm256_unpacklo_pd(even, odd));
        _mm256_storeu_pd((void *)(to + (j + 1) * to_stride), _mm256_unpackhi_pd(even, odd));
    }
}

INLINE void tile_of_floats(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride) {
    __m128 lines[TILE];
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < TILE; i++) {
        lines[i] = _mm_loadu_ps((const void *)(from + i * from_stride));
    }
    _MM_TRANSPOSE4_PS(lines[0], lines[1], lines[2], lines[3]);
#pragma GCC unroll 4
    for (ptrdiff_t j = 0; j < TILE; j++) {
        _mm_storeu_ps((void *)(to + j * to_stride), lines[j]);
    }
}

/* Both sides are at least a tile long. The last tile of a side overlaps the one before it. */
INLINE void transpose_tiles(TileFunction *tile, char *to, ptrdiff_t to_stride, const char *from,
                            ptrdiff_t from_stride, ptrdiff_t lines, ptrdiff_t length,
                            ptrdiff_t size) {
    for (ptrdiff_t next_i = 0; next_i < lines; next_i += TILE) {
        ptrdiff_t i = next_i < lines - TILE ? next_i : lines - TILE;
        for (ptrdiff_t next_j = 0; next_j < length; next_j += TILE) {
            ptrdiff_t j = next_j < length - TILE ? next_j : length - TILE;
            tile(to + j * to_stride + i * size, to_stride, from + i * from_stride + j * size,
                 from_stride);
        }
    }
}

__attribute__((target("avx"))) static void transpose_doubles(char *to, ptrdiff_t to_stride,
                                                             const char *from,
                                                             ptrdiff_t from_stride, size_t lines,
                                                             size_t length) {
    transpose_tiles(tile_of_doubles, to, to_stride, from, from_stride, lines, length,
                    sizeof(double));
}
#endif

void transpose(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t lines,
               size_t length, size_t size) {
#ifdef __x86_64__
    if (lines >= TILE && length >= TILE && size == sizeof(float)) {
        transpose_tiles(tile_of_floats, to, to_stride, from, from_stride, lines, length,
                        sizeof(float));
        return;
    }
    if (lines >= TILE && length >= TILE && __builtin_cpu_supports("avx")) {
        transpose_doubles(to, to_stride, from, from_stride, lines, length);
        return;
    }
#endif
    if (size == sizeof(double)) {
        transpose_values(to, to_stride, from, from_stride, lines, length, sizeof(double));
    } else {
        transpose_values(to, to_stride, from, from_stride, lines, length, sizeof(float));
    }
}
