/* Hashes and seeded random numbers, the same on every machine. */
#ifndef FEWOP_SUPPORT_HASH_H
#define FEWOP_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 Unsigned128;

#define GOLDEN_RATIO_BITS UINT64_C(0x9E3779B97F4A7C15)

/* Folds `value` into `hash`: the two halves of one wide product. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    Unsigned128 product =
        (Unsigned128)((hash + GOLDEN_RATIO_BITS) ^ value) * UINT64_C(0xD6E8FEB86659FD93);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = length;
    uint64_t word = 0;
    for (size_t i = 0; i < length; i++) {
        word = word << 8 | (unsigned char)bytes[i];
        if (i % 8 == 7) {
            hash = hash_mix(hash, word);
        }
    }
    return hash_mix(hash, word);
}

/* The next number of the sequence that `state`, any seed at first, stands in. */
static inline uint64_t random_next(uint64_t *state) {
    *state += GOLDEN_RATIO_BITS;
    return hash_mix(hash_mix(0, *state), *state);
}

static inline uint32_t random_below(uint64_t *state, uint32_t bound) {
    return (uint32_t)((random_next(state) >> 32) * bound >> 32);
}

/* Uniform in [0, 1). */
static inline double random_fraction(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

#endif
