/* Laplace's expansion: each minor of two groups of rows is a signed sum of products of their
 * minors. Minors of equal value share a variable, which in a banded Toeplitz matrix is most. */
#include "factorize/minors.h"

#include "support/sort.h"

/* One term of the minor in `columns`. */
typedef struct Pairing {
    uint32_t columns;
    const Minor *upper, *lower;
} Pairing;

DEFINE_SORT(sort_pairings, Pairing, a->columns < b->columns)

static bool crosses_oddly(Pairing pairing) {
    uint32_t crossed = 0;
    for (uint32_t rest = pairing.lower->columns; rest; rest &= rest - 1) {
        crossed += __builtin_parity(pairing.upper->columns >> __builtin_ctz(rest));
    }
    return crossed % 2;
}

static Monomial monomial_of(Terms *terms, Pairing pairing) {
    Factor factors[] = {{pairing.upper->variable, pairing.upper->variable != NO_ID},
                        {pairing.lower->variable, pairing.lower->variable != NO_ID}};
    bool negative = crosses_oddly(pairing) ^ pairing.upper->negative ^ pairing.lower->negative;
    return terms_monomial(terms, negative ? NUMBER_MINUS_ONE : NUMBER_ONE, factors, 2);
}

static Minor intern(Expansion *expansion, const Pairing *pairings, uint32_t count, Residue value) {
    Residue negated = residue_negate(value);
    uint64_t hash = value < negated ? value : negated;
    IdProbe probe = id_table_probe(&expansion->table, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        Minor known = expansion->known.items[id];
        if (known.value == value || known.value == negated) {
            return (Minor){pairings->columns, known.variable, known.value != value, value};
        }
    }
    Monomial *sum = arena_array(expansion->arena, Monomial, count);
    for (uint32_t i = 0; i < count; i++) {
        sum[i] = monomial_of(expansion->terms, pairings[i]);
    }
    Minor minor = {pairings->columns, terms_add(expansion->terms, sum, count), false, value};
    id_table_insert(expansion->arena, &expansion->table, hash, expansion->known.count);
    array_push(expansion->arena, &expansion->known, minor);
    return minor;
}

Minors minors_join(Expansion *expansion, Minors upper, Minors lower) {
    ARRAY(Pairing) pairings = {0};
    for (const Minor *a = upper.items; a != upper.items + upper.count; a++) {
        for (const Minor *b = lower.items; b != lower.items + lower.count; b++) {
            if (!(a->columns & b->columns)) {
                array_push(expansion->arena, &pairings, (Pairing){a->columns | b->columns, a, b});
            }
        }
    }
    sort_pairings(expansion->arena, pairings.items, pairings.count);
    Minors joined = {0};
    for (uint32_t start = 0, end = 0; start < pairings.count; start = end) {
        Residue value = 0;
        for (; end < pairings.count && pairings.items[end].columns == pairings.items[start].columns;
             end++) {
            Pairing pairing = pairings.items[end];
            Residue product = residue_multiply(pairing.upper->value, pairing.lower->value);
            value = residue_add(value, crosses_oddly(pairing) ? residue_negate(product) : product);
        }
        if (value) {
            array_push(expansion->arena, &joined,
                       intern(expansion, &pairings.items[start], end - start, value));
        }
    }
    arena_release(expansion->arena, pairings.items, pairings.capacity, sizeof(Pairing));
    return joined;
}
