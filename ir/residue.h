/* Arithmetic modulo a 62-bit prime, for fingerprints: two formulas that agree at one random point
 * are the same rational function, but for a chance of about their degree in 2^62.
 *
 * The prime was drawn at random, so that no constants that people write are congruent, as 2^61 and
 * 1 are under a Mersenne prime. Residues are kept in Montgomery form: compare them with ==, and
 * make them only with the functions here.
 */
#ifndef FEWOP_IR_RESIDUE_H
#define FEWOP_IR_RESIDUE_H

#include "support/hash.h"

typedef uint64_t Residue;

#define RESIDUE_PRIME UINT64_C(0x3FC7EC901B6BF273)
#define RESIDUE_ONE UINT64_C(0xE04DBF92503634) /* 2^64 modulo the prime */

static inline Residue residue_subtract(Residue a, Residue b) {
    return a < b ? a - b + RESIDUE_PRIME : a - b;
}

static inline Residue residue_negate(Residue a) {
    return residue_subtract(0, a);
}

static inline Residue residue_add(Residue a, Residue b) {
    return residue_subtract(a, RESIDUE_PRIME - b);
}

static inline Residue residue_multiply(Residue a, Residue b) {
    const uint64_t inverse_of_prime = UINT64_C(0x9FB661BA117B02BB); /* modulo 2^64 */
    Unsigned128 product = (Unsigned128)a * b;
    Unsigned128 same_low_half = (Unsigned128)((uint64_t)product * inverse_of_prime) * RESIDUE_PRIME;
    return residue_subtract((uint64_t)(product >> 64), (uint64_t)(same_low_half >> 64));
}

static inline Residue residue_of_integer(int64_t value) {
    const uint64_t two_to_the_128 = UINT64_C(0x9CA4ECD48EF633E);
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    Residue residue = residue_multiply(magnitude, two_to_the_128);
    return value < 0 ? residue_negate(residue) : residue;
}

/* A residue that stands for an unknown: random, never zero, and the same for the same key. */
static inline Residue residue_random(uint64_t key) {
    return 1 + random_next(&key) % (RESIDUE_PRIME - 1);
}

Residue residue_power(Residue base, uint64_t exponent);

/* About 90 multiplications. The inverse of zero is zero. */
Residue residue_inverse(Residue value);

/* The exact value of a finite double; an unknown for the others. */
Residue residue_of_double(double value);

#endif
