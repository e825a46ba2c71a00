/* Powers inside sums: P = c*m*F^k + rest, where nothing cancels between the two.
 *
 * The heaviest term of such a power is c*m*t^k, for the first term t of F. Each lighter term of P
 * that t^(k-1)*m divides proposes one more term of F, which is accepted if P still holds all that
 * it adds to the power. The terms of the rest propose too, but fail that test, nearly always on the
 * first lookup. Only a few heaviest terms may lead nowhere, so the time is near-linear.
 */
#include "factorize/division.h"
#include "factorize/methods.h"

/* A term known by its weight alone; or a place in the sum, and what was left there. */
typedef struct Piece {
    uint64_t weight;
    Number coefficient;
} Piece;

typedef ARRAY(Piece) Pieces;

enum { HIGHEST_POWER = 32 };

typedef struct Peeler {
    Divider *divider;
    Sum sum;
    Number *left; /* by place: what the powers so far leave */
    Number grain; /* their greatest common divisor */
    Pieces taken; /* from `left` by the present power, for undoing */
    uint32_t used_up;

    /* The present power. */
    uint32_t k;
    Weighed outer; /* c*m */
    Sum root;
    Pieces powers[HIGHEST_POWER + 1]; /* of the root so far, with like terms not collected */
} Peeler;

static void undo(Peeler *peeler, uint32_t count) {
    while (peeler->taken.count > count) {
        Piece old = array_pop(&peeler->taken);
        peeler->used_up -= peeler->left[old.weight] == NUMBER_ZERO;
        peeler->left[old.weight] = old.coefficient;
    }
}

/* Takes c*m times a piece from what is left, unless that would cancel. An amount that is finer
 * than all coefficients shows a wrong proposal early. */
static bool take(Peeler *peeler, Piece piece) {
    Job *job = peeler->divider->terms->job;
    uint32_t place = find_weight(peeler->sum, peeler->outer.weight + piece.weight);
    if (!budget_spend(peeler->divider->budget, 2 * STEP_WORK) || place == NO_ID) {
        return false;
    }
    Number amount = number_multiply(job, peeler->outer.monomial.coefficient, piece.coefficient);
    if (!number_is_integer(job, number_divide(job, amount, peeler->grain))) {
        return false;
    }
    Number rest = number_subtract(job, peeler->left[place], amount);
    if (rest != NUMBER_ZERO && (number_sign(job, rest) != number_sign(job, amount) ||
                                !terms_allow(peeler->divider->terms, rest))) {
        return false;
    }
    array_push(peeler->divider->arena, &peeler->taken, (Piece){place, peeler->left[place]});
    peeler->left[place] = rest;
    peeler->used_up += rest == NUMBER_ZERO;
    return true;
}

/* (F + f)^j is F^j plus the sum of binomial(j, i) * F^(j-i) * f^i. The k-th power's new terms are
 * taken from the sum; a lower power's are listed. */
static bool extend_power(Peeler *peeler, uint32_t j, Weighed term) {
    Job *job = peeler->divider->terms->job;
    Number times = NUMBER_ONE;
    for (uint32_t i = 1; i <= j; i++) {
        times = number_multiply(job, times, term.monomial.coefficient);
        times = number_multiply(job, times, number_fraction(job, j + 1 - i, i));
        for (uint32_t n = 0; n < peeler->powers[j - i].count; n++) {
            Piece lower = peeler->powers[j - i].items[n];
            Piece piece = {lower.weight + i * term.weight,
                           number_multiply(job, lower.coefficient, times)};
            if (j < peeler->k) {
                array_push(peeler->divider->arena, &peeler->powers[j], piece);
            } else if (!take(peeler, piece)) {
                return false;
            }
        }
    }
    return true;
}

static void propose(Peeler *peeler, Weighed term) {
    uint32_t mark = peeler->taken.count;
    if (!terms_allow(peeler->divider->terms, term.monomial.coefficient) ||
        !extend_power(peeler, peeler->k, term)) {
        undo(peeler, mark);
        return;
    }
    for (uint32_t j = peeler->k - 1; j > 0; j--) {
        extend_power(peeler, j, term);
    }
    array_push(peeler->divider->arena, &peeler->root, term);
}

/* Takes out the largest k-th power that the term at `lead` heads. Returns the terms saved. */
static int64_t peel(Peeler *peeler, uint32_t lead, uint32_t k) {
    Divider *divider = peeler->divider;
    Job *job = divider->terms->job;
    Monomial head = peeler->sum.items[lead].monomial;
    Weighed first = root_of_monomial(divider, head, k);
    Weighed others;
    divide_monomial(divider, head, first.monomial, 1, NUMBER_ONE, &others);
    divide_monomial(divider, head, first.monomial, k, peeler->left[lead], &peeler->outer);
    Number slope = number_multiply(job, peeler->left[lead], NUMBER_SMALL(k));
    uint32_t used_up = peeler->used_up;
    peeler->k = k;
    peeler->root.count = peeler->taken.count = 0;
    for (uint32_t j = 1; j < k; j++) {
        peeler->powers[j].count = 0;
    }
    propose(peeler, first);
    for (uint32_t i = lead + 1; i < peeler->sum.count && budget_spend(divider->budget, 2); i++) {
        Weighed term = peeler->sum.items[i];
        if (term.weight >= others.weight && peeler->left[i] != NUMBER_ZERO &&
            divide_monomial(divider, term.monomial, others.monomial, 1, NUMBER_ONE, NULL) &&
            find_weight(peeler->sum, peeler->outer.weight + k * (term.weight - others.weight)) !=
                NO_ID) {
            Number coefficient = number_divide(job, peeler->left[i], slope);
            divide_monomial(divider, term.monomial, others.monomial, 1, coefficient, &term);
            propose(peeler, term);
        }
    }
    return (int64_t)peeler->used_up - used_up - peeler->root.count;
}

/* The k that saves most for this term, or 0. */
static uint32_t best_power(Peeler *peeler, uint32_t lead) {
    Monomial head = peeler->sum.items[lead].monomial;
    uint32_t highest = 0;
    for (uint32_t i = 0; i < head.count; i++) {
        uint32_t exponent = terms_factors(peeler->divider->terms, head)[i].exponent;
        highest = exponent > highest ? exponent : highest;
    }
    uint32_t best = 0;
    int64_t most = 0;
    for (uint32_t k = highest < HIGHEST_POWER ? highest : HIGHEST_POWER; k > 1; k--) {
        int64_t saved = peel(peeler, lead, k);
        undo(peeler, 0);
        best = saved > most ? k : best;
        most = saved > most ? saved : most;
    }
    return best;
}

/* The present power as a term, with its root made primitive if the constants allow. */
static Monomial add_power(Peeler *peeler) {
    Divider *divider = peeler->divider;
    Terms *terms = divider->terms;
    Sum root = peeler->root;
    root.items = arena_copy(divider->arena, root.items, root.count);
    Monomial content = make_primitive(divider, root);
    Number scale;
    bool fits = !content.count && number_power(terms->job, content.coefficient, peeler->k, &scale);
    scale = fits ? number_multiply(terms->job, scale, peeler->outer.monomial.coefficient) : 0;
    if (!fits || !terms_allow(terms, scale)) {
        root = peeler->root;
        scale = peeler->outer.monomial.coefficient;
    }
    Monomial power = terms_monomial(terms, scale, &(Factor){add_sum(divider, root), peeler->k}, 1);
    return multiply_monomials(divider, peeler->outer.monomial, power, scale);
}

/* Redefines a sum if powers account for a good part of it. */
static bool peel_sum(Divider *divider, Variable variable, Sum sum, void *unused) {
    enum { MOST_FAILURES = 6 };
    (void)unused;
    Terms *terms = divider->terms;
    Peeler *peeler = &(Peeler){.divider = divider, .sum = sum, .grain = NUMBER_ZERO};
    peeler->left = arena_array(divider->arena, Number, sum.count);
    for (uint32_t i = 0; i < sum.count; i++) {
        peeler->left[i] = sum.items[i].monomial.coefficient;
        peeler->grain = number_gcd(terms->job, peeler->grain, peeler->left[i]);
        if (!terms_allow(terms, peeler->grain)) {
            return false;
        }
    }
    array_push(divider->arena, &peeler->powers[0], (Piece){0, NUMBER_ONE});
    MonomialArray result = {0};
    Residue unexplained = 0;
    int64_t saved = 0;
    for (uint32_t i = 0, failures = 0; i < sum.count && failures < MOST_FAILURES; i++) {
        uint32_t k = peeler->left[i] != NUMBER_ZERO ? best_power(peeler, i) : 0;
        failures = k ? 0 : failures + (peeler->left[i] != NUMBER_ZERO);
        if (k) {
            saved += peel(peeler, i, k);
            if (!peeler->root.count) { /* the budget has run out */
                break;
            }
            Residue power = residue_power(sum_residue(terms, peeler->root), k);
            power = residue_multiply(terms_residue(terms, peeler->outer.monomial), power);
            unexplained = residue_subtract(unexplained, power);
            array_push(divider->arena, &result, add_power(peeler));
        }
    }
    if (3 * saved < sum.count) {
        return false;
    }
    /* Two monomials can have one weight by chance, so the fingerprints must agree. */
    unexplained = residue_add(unexplained, sum_residue(terms, sum));
    for (uint32_t i = 0; i < sum.count; i++) {
        Monomial term = {peeler->left[i], sum.items[i].monomial.first, sum.items[i].monomial.count};
        if (term.coefficient != NUMBER_ZERO) {
            array_push(divider->arena, &result, term);
            unexplained = residue_subtract(unexplained, terms_residue(terms, term));
        }
    }
    if (!unexplained) {
        terms_define(terms, variable, result.items, result.count);
    }
    return !unexplained;
}

bool peel_powers(Terms *terms, Budget *budget) {
    return rewrite_sums(terms, budget, peel_sum, NULL);
}
