/* Horner's rule in a given order of the variables.
 *
 * Once a sum's monomials are sorted by their exponents, the nested form is a tree over neighbours:
 * those that differ only in a late variable are joined first. Each join takes out what its two
 * sides have in common, and equal inner sums get one variable, in all polynomials at once. That
 * sharing is what finds the minors of a determinant. The time is that of the sort.
 */
#include "factorize/binomials.h"
#include "factorize/methods.h"
#include "support/sort.h"

/* A monomial, with its factors named by their place in the order and sorted by it. */
typedef struct Ranked {
    Monomial monomial;
    const Factor *places;
} Ranked;

/* The first place at which two monomials differ, doubled, plus one if `a` is the lower there. */
static uint64_t first_difference(const Ranked *a, const Ranked *b) {
    for (uint32_t i = 0; i < a->monomial.count || i < b->monomial.count; i++) {
        Factor left = i < a->monomial.count ? a->places[i] : (Factor){NO_ID, 0};
        Factor right = i < b->monomial.count ? b->places[i] : (Factor){NO_ID, 0};
        if (left.node != right.node) {
            return left.node < right.node ? 2 * (uint64_t)left.node : 2 * (uint64_t)right.node + 1;
        }
        if (left.exponent != right.exponent) {
            return 2 * (uint64_t)left.node + (left.exponent < right.exponent);
        }
    }
    return UINT64_MAX;
}

DEFINE_SORT(sort_ranked, Ranked, first_difference(a, b) % 2 == 0)
DEFINE_SORT(sort_places, Factor, a->node < b->node)

/* A joined run of monomials, and the place at which it differs from the next run. */
typedef struct Run {
    Monomial monomial;
    uint64_t parting;
} Run;

typedef struct Nester {
    Binomials binomials;
    const uint32_t *place;
    ARRAY(Ranked) ranked;
    ARRAY(Run) runs;
} Nester;

static void rank_monomials(Nester *nester, Variable sum) {
    const Terms *terms = nester->binomials.terms;
    Arena *arena = nester->binomials.arena;
    const Monomial *monomials = terms_monomials(terms, sum);
    size_t total = 1;
    for (uint32_t i = 0; i < terms_length(terms, sum); i++) {
        total += monomials[i].count;
    }
    Factor *places = arena_array(arena, Factor, total);
    nester->ranked.count = 0;
    for (uint32_t i = 0; i < terms_length(terms, sum); i++) {
        for (uint32_t j = 0; j < monomials[i].count; j++) {
            Factor factor = terms_factors(terms, monomials[i])[j];
            places[j] = (Factor){nester->place[factor.node], factor.exponent};
        }
        sort_places(arena, places, monomials[i].count);
        array_push(arena, &nester->ranked, (Ranked){monomials[i], places});
        places += monomials[i].count;
    }
    sort_ranked(arena, nester->ranked.items, nester->ranked.count);
}

static void nest(Nester *nester, Variable sum) {
    rank_monomials(nester, sum);
    const Ranked *ranked = nester->ranked.items;
    for (uint32_t i = 0; i < nester->ranked.count; i++) {
        bool is_last = i + 1 == nester->ranked.count;
        Run run = {ranked[i].monomial,
                   is_last ? 0 : first_difference(&ranked[i], &ranked[i + 1]) / 2};
        while (nester->runs.count && array_last(&nester->runs).parting >= run.parting) {
            Monomial higher = array_pop(&nester->runs).monomial;
            run.monomial = binomials_join(&nester->binomials, higher, run.monomial);
        }
        array_push(nester->binomials.arena, &nester->runs, run);
    }
    terms_define(nester->binomials.terms, sum, &array_pop(&nester->runs).monomial, 1);
}

void apply_horner(Terms *terms, IdArray order) {
    Arena *scratch = arena_new(terms->job);
    uint32_t *place = arena_ids(scratch, terms->variables.count);
    for (uint32_t i = 0; i < order.count; i++) {
        place[order.items[i]] = i;
    }
    Nester nester = {.binomials = {.terms = terms, .arena = scratch}, .place = place};
    IdArray live = terms_order(terms, scratch);
    for (uint32_t i = 0; i < live.count; i++) {
        if (terms_length(terms, live.items[i]) > 1) {
            nest(&nester, live.items[i]);
        }
    }
    arena_free(scratch);
}
