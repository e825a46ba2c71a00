/* First orders of the variables, for Horner's rule and for sifting to start from. */
#include "factorize/methods.h"
#include "support/sort.h"

DEFINE_SORT(sort_by_count, Factor, a->exponent > b->exponent)

IdArray order_by_occurrence(const Terms *terms, Arena *arena) {
    Arena *scratch = arena_new(terms->job);
    IdArray live = terms_order(terms, scratch);
    uint32_t *occurrences = arena_zeroed(scratch, uint32_t, terms->variables.count);
    for (uint32_t i = 0; i < live.count; i++) {
        uint32_t length = terms_length(terms, live.items[i]);
        for (uint32_t j = 0; length > 1 && j < length; j++) {
            Monomial monomial = terms_monomials(terms, live.items[i])[j];
            for (uint32_t k = 0; k < monomial.count; k++) {
                occurrences[terms_factors(terms, monomial)[k].node]++;
            }
        }
    }
    FactorArray counted = {0};
    for (Variable variable = 0; variable < terms->variables.count; variable++) {
        if (occurrences[variable]) {
            array_push(scratch, &counted, (Factor){variable, occurrences[variable]});
        }
    }
    sort_by_count(scratch, counted.items, counted.count);
    IdArray order = {arena_array(arena, Variable, counted.count), counted.count, counted.count};
    for (uint32_t i = 0; i < counted.count; i++) {
        order.items[i] = counted.items[i].node;
    }
    arena_free(scratch);
    return order;
}

/* ---- Fewest cofactors first ----
 *
 * Each next variable is the one that leaves the fewest distinct cofactors, coefficients aside. In
 * a determinant that finishes one row before it begins another. Sifting alone seldom gets there,
 * as it moves one variable at a time. */

/* What is left of a monomial in one of the cofactors so far. */
typedef struct Remnant {
    uint64_t logarithm;
    uint64_t cofactor;
    Monomial monomial;
} Remnant;

DEFINE_SORT(sort_remnants, Remnant, a->cofactor < b->cofactor)

typedef struct Orderer {
    const Terms *terms;
    Arena *arena;
    ARRAY(Remnant) remnants; /* sorted by cofactor */
    IdTable seen;
} Orderer;

enum { EXPONENTS = 64 }; /* higher ones wrap around */

static bool is_new(Orderer *orderer, uint64_t hash) {
    IdProbe probe = id_table_probe(&orderer->seen, hash);
    if (id_probe_next(&probe) != NO_ID) {
        return false;
    }
    id_table_insert(orderer->arena, &orderer->seen, hash, 0);
    return true;
}

/* The number of cofactors once the exponent of `variable` is fixed too. In earnest, one of each
 * kind replaces the present ones. */
static uint32_t split_cofactors(Orderer *orderer, Variable variable, bool in_earnest) {
    Remnant *list = orderer->remnants.items;
    uint64_t hashes[EXPONENTS] = {0};
    uint64_t kept_as[EXPONENTS];
    uint32_t distinct = 0;
    uint32_t kept = 0;
    if (orderer->seen.count) {
        memset(orderer->seen.slots, 0xFF, orderer->seen.capacity * sizeof(IdSlot));
        orderer->seen.count = 0;
    }
    for (uint32_t start = 0, end = 0; start < orderer->remnants.count; start = end) {
        uint64_t present = 0;
        for (; end < orderer->remnants.count && list[end].cofactor == list[start].cofactor; end++) {
            uint32_t exponent = terms_exponent(orderer->terms, list[end].monomial, variable);
            hashes[exponent % EXPONENTS] +=
                hash_mix(0, list[end].logarithm - exponent * variable_logarithm(variable));
            present |= UINT64_C(1) << exponent % EXPONENTS;
        }
        for (; present; present &= present - 1) {
            uint32_t exponent = __builtin_ctzll(present);
            kept_as[exponent] = is_new(orderer, hashes[exponent]) ? ++distinct : 0;
            hashes[exponent] = 0;
        }
        for (uint32_t i = start; in_earnest && i < end; i++) {
            uint32_t exponent = terms_exponent(orderer->terms, list[i].monomial, variable);
            list[kept] = (Remnant){list[i].logarithm - exponent * variable_logarithm(variable),
                                   kept_as[exponent % EXPONENTS], list[i].monomial};
            kept += list[kept].cofactor != 0;
        }
    }
    if (in_earnest) {
        orderer->remnants.count = kept;
        sort_remnants(orderer->arena, list, kept);
    }
    return distinct;
}

void order_by_cofactors(const Terms *terms, Budget *budget, IdArray order) {
    uint64_t remnant_work = 2 + terms->factors.count / (terms->monomials.count + 1) / 8;
    order.count = order.count < MOST_ORDERED ? order.count : MOST_ORDERED;
    Orderer orderer = {.terms = terms, .arena = arena_new(terms->job)};
    for (Variable sum = 0; sum < terms->variables.count; sum++) {
        for (uint32_t i = 0; i < terms_length(terms, sum); i++) {
            Monomial monomial = terms_monomials(terms, sum)[i];
            array_push(orderer.arena, &orderer.remnants,
                       (Remnant){terms_logarithm(terms, monomial), sum, monomial});
        }
    }
    for (uint32_t place = 0; place + 1 < order.count; place++) {
        uint64_t work = remnant_work * orderer.remnants.count * (order.count - place);
        if (work > budget_left(budget) || !budget_spend(budget, work)) {
            break;
        }
        uint32_t best = place;
        for (uint32_t i = place, fewest = UINT32_MAX; i < order.count; i++) {
            uint32_t count = split_cofactors(&orderer, order.items[i], false);
            best = count < fewest ? i : best;
            fewest = count < fewest ? count : fewest;
        }
        Variable chosen = order.items[best];
        memmove(order.items + place + 1, order.items + place, (best - place) * sizeof chosen);
        order.items[place] = chosen;
        split_cofactors(&orderer, chosen, true);
    }
    arena_free(orderer.arena);
}
