/* Short addition chains, by iterative deepening over chains in which each step uses the one before
 * (Knuth, volume 2, 4.6.3): shortest for every lone exponent that a formula can spell. Where that
 * takes too long, the exponent is halved first. */
#include "factorize/balance_power.h"

enum { MOST_KNOWN = 64, MOST_STEPS = 9, MOST_TRIALS = 30000 };

/* The index of the first known exponent that is not smaller. */
static uint32_t place_of(const Powers *powers, uint32_t exponent) {
    uint32_t low = 0;
    for (uint32_t high = powers->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (powers->items[middle].exponent < exponent) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static NodeId find(const Powers *powers, uint32_t exponent) {
    uint32_t place = place_of(powers, exponent);
    bool is_known = place < powers->count && powers->items[place].exponent == exponent;
    return is_known ? powers->items[place].node : NO_NODE;
}

/* Makes a power in one step, from the most even pair, which is ready first. */
static bool make_from_pair(Trees *trees, Powers *powers, uint32_t exponent) {
    if (find(powers, exponent) != NO_NODE) {
        return true;
    }
    uint32_t place = place_of(powers, exponent);
    for (uint32_t i = place_of(powers, exponent - exponent / 2); i < place; i++) {
        NodeId rest = find(powers, exponent - powers->items[i].exponent);
        if (rest != NO_NODE) {
            Factor power = {trees_multiply(trees, powers->items[i].node, rest), exponent};
            array_reserve(trees->arena, powers, 1);
            Factor *slot = powers->items + place;
            memmove(slot + 1, slot, (powers->count++ - place) * sizeof *slot);
            *slot = power;
            return true;
        }
    }
    return false;
}

/* Extends chain[0..known) by `steps` exponents, the last of them `target`. */
static bool find_chain(uint32_t *chain, uint32_t known, uint32_t steps, uint32_t target,
                       uint32_t *trials) {
    uint32_t untried[MOST_STEPS] = {known};
    uint32_t step = 0;
    while (*trials < MOST_TRIALS) {
        uint32_t end = known + step;
        uint64_t next = untried[step] ? (uint64_t)chain[end - 1] + chain[--untried[step]] : 0;
        ++*trials;
        if (next << (steps - step - 1) < target) {
            if (step-- == 0) {
                return false;
            }
        } else if (next == target) {
            chain[end] = target;
            return step + 1 == steps;
        } else if (next < target && step + 1 < steps) {
            chain[end] = (uint32_t)next;
            untried[++step] = end + 1;
        }
    }
    return false;
}

static bool make_by_search(Trees *trees, Powers *powers, uint32_t exponent) {
    uint32_t chain[MOST_KNOWN + MOST_STEPS];
    uint32_t known = place_of(powers, exponent);
    uint32_t trials = 0;
    if (known > MOST_KNOWN) {
        return false;
    }
    for (uint32_t i = 0; i < known; i++) {
        chain[i] = powers->items[i].exponent;
    }
    for (uint32_t steps = 2; steps <= MOST_STEPS; steps++) {
        if (find_chain(chain, known, steps, exponent, &trials)) {
            for (uint32_t i = 0; i < steps; i++) {
                make_from_pair(trees, powers, chain[known + i]);
            }
            return true;
        }
    }
    return false;
}

NodeId powers_get(Trees *trees, Powers *powers, uint32_t exponent) {
    int shift = 0;
    while (!make_from_pair(trees, powers, exponent >> shift) &&
           !make_by_search(trees, powers, exponent >> shift)) {
        shift++;
    }
    while (shift-- > 0) {
        make_from_pair(trees, powers, exponent >> shift & ~1U);
        make_from_pair(trees, powers, exponent >> shift);
    }
    return find(powers, exponent);
}
