/* Factoring P = F*G term by term, for short integer coefficients and no cancellation.
 *
 * Guess how the first term of P splits. What the known terms of F and G leave of each next term of
 * P must then come from one new term of F times the first of G, one of G times the first of F, or
 * both. As nothing cancels, there are few ways to split its coefficient, and a wrong one soon takes
 * more from some later term than that has. Then the search backs up. In graded reverse lexical
 * order it finishes with two variables before it meets a third, so that errors show early.
 *
 * The worst case is exponential, so the steps are limited to a multiple of the sum's length.
 */
#include "factorize/division.h"

#include "support/sort.h"

#include <stdlib.h>

/* A term of P. It gives F and G one term each, which are zero until it is reached. */
typedef struct Step {
    const Factor *factors;
    uint32_t count;
    uint32_t degree;
    uint32_t place; /* in the sum */
    bool may_give[2];
    int64_t gives[2];
} Step;

static bool comes_before(const Step *a, const Step *b) {
    if (a->degree != b->degree) {
        return a->degree > b->degree;
    }
    for (uint32_t i = a->count, j = b->count; i-- > 0 && j-- > 0;) {
        if (a->factors[i].node != b->factors[j].node) {
            return a->factors[i].node < b->factors[j].node;
        }
        if (a->factors[i].exponent != b->factors[j].exponent) {
            return a->factors[i].exponent < b->factors[j].exponent;
        }
    }
    return false;
}

DEFINE_SORT(sort_steps, Step, comes_before(a, b))

typedef struct Lifter {
    Divider *divider;
    Sum sum;
    Step *steps;
    int64_t *whole; /* by place: the coefficient, with the first step's made positive */
    int64_t *left;  /* by place: what the terms so far leave of that */
    IdArray givers[2];
    int64_t patience;
} Lifter;

/* Takes a step's term of one factor, times the later terms of the other, from what is left; or
 * with a `direction` of -1 puts that back. False, with nothing taken, if something would cancel. */
static bool take(Lifter *lifter, uint32_t index, int side, int direction) {
    const Step *step = &lifter->steps[index];
    const Weighed *terms = lifter->sum.items;
    IdArray others = lifter->givers[!side];
    uint64_t weight = terms[step->place].weight - terms[lifter->steps->place].weight;
    for (int pass = direction < 0; step->gives[side] && pass < 2; pass++) {
        for (uint32_t i = others.count; i-- > 0; lifter->patience--) {
            const Step *other = &lifter->steps[others.items[i]];
            uint32_t place = find_weight(lifter->sum, weight + terms[other->place].weight);
            int64_t product = step->gives[side] * other->gives[!side];
            if (pass == 1) {
                lifter->left[place] -= direction * product;
            } else if (place == NO_ID || (product < 0) != (lifter->whole[place] < 0) ||
                       llabs(product) > llabs(lifter->left[place])) {
                return false;
            }
        }
    }
    if (step->gives[side]) {
        lifter->givers[side].items[lifter->givers[side].count] = index;
        lifter->givers[side].count += direction;
    }
    return true;
}

/* Splits what is left of a term in the next way, with at least `least` for F. */
static bool advance(Lifter *lifter, uint32_t index, int64_t least) {
    Step *step = &lifter->steps[index];
    const int64_t *first = lifter->steps->gives;
    int64_t left = llabs(lifter->left[step->place]);
    int64_t sign = lifter->left[step->place] < 0 ? -1 : 1;
    int64_t most = step->may_give[0] ? left / first[1] : 0;
    for (int64_t size = step->may_give[1] || least > most ? least : most;
         size <= most && lifter->patience-- > 0; size++) {
        int64_t rest = left - size * first[1];
        step->gives[0] = sign * size;
        step->gives[1] = sign * rest / first[0];
        if (rest % first[0] == 0 && (step->may_give[1] || !rest) && take(lifter, index, 0, 1)) {
            if (take(lifter, index, 1, 1)) {
                return true;
            }
            take(lifter, index, 0, -1);
        }
    }
    return false;
}

/* Searches on from the first step's split. On failure all is as it was, unless patience ran out. */
static bool lift(Lifter *lifter) {
    int64_t least = 0;
    for (uint32_t index = 1; index < lifter->sum.count;) {
        if (advance(lifter, index, least)) {
            index++;
            least = 0;
        } else if (--index == 0 || lifter->patience <= 0) {
            return false;
        } else {
            take(lifter, index, 1, -1);
            take(lifter, index, 0, -1);
            least = llabs(lifter->steps[index].gives[0]) + 1;
        }
    }
    return true;
}

static Monomial monomial_at(const Lifter *lifter, uint32_t index) {
    return lifter->sum.items[lifter->steps[index].place].monomial;
}

/* Tries a first monomial for F with each first coefficient, and returns F. */
static Sum try_first(Lifter *lifter, Monomial of_f) {
    Divider *divider = lifter->divider;
    Weighed of_g;
    Weighed term;
    divide_monomial(divider, monomial_at(lifter, 0), of_f, 1, NUMBER_ONE, &of_g);
    for (uint32_t i = 0; i < lifter->sum.count; i++, lifter->patience--) {
        Monomial monomial = monomial_at(lifter, i);
        lifter->steps[i].may_give[0] =
            divide_monomial(divider, monomial, of_g.monomial, 1, 0, NULL);
        lifter->steps[i].may_give[1] = divide_monomial(divider, monomial, of_f, 1, 0, NULL);
    }
    int64_t *first = lifter->steps->gives;
    int64_t whole = lifter->whole[lifter->steps->place];
    Sum factor = {0};
    for (first[0] = 1; first[0] <= whole && lifter->patience-- > 0; first[0]++) {
        first[1] = whole / first[0];
        if (whole % first[0] == 0 && lift(lifter)) {
            for (uint32_t i = 0; i < lifter->sum.count; i++) {
                Number coefficient = NUMBER_SMALL(lifter->steps[i].gives[0]);
                if (coefficient != NUMBER_ZERO) {
                    divide_monomial(divider, monomial_at(lifter, i), of_g.monomial, 1, coefficient,
                                    &term);
                    array_push(divider->arena, &factor, term);
                }
            }
            sort_by_weight(divider->arena, factor);
            break;
        }
    }
    return factor;
}

static bool prepare(Lifter *lifter) {
    Arena *arena = lifter->divider->arena;
    uint32_t count = lifter->sum.count;
    lifter->steps = arena_array(arena, Step, count);
    lifter->whole = arena_array(arena, int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        Monomial monomial = lifter->sum.items[i].monomial;
        Step *step = &lifter->steps[i];
        *step = (Step){.factors = terms_factors(lifter->divider->terms, monomial),
                       .count = monomial.count,
                       .place = i};
        for (uint32_t j = 0; j < monomial.count; j++) {
            step->degree += step->factors[j].exponent;
        }
        int32_t coefficient;
        if (!number_to_int(monomial.coefficient, &coefficient)) {
            return false;
        }
        lifter->whole[i] = coefficient;
    }
    sort_steps(arena, lifter->steps, count);
    int64_t sign = lifter->whole[lifter->steps->place] < 0 ? -1 : 1;
    for (uint32_t i = 0; i < count; i++) {
        lifter->whole[i] *= sign;
    }
    lifter->left = arena_copy(arena, lifter->whole, count);
    for (int side = 0; side < 2; side++) {
        lifter->givers[side] = (IdArray){arena_array(arena, uint32_t, count + 1), 0, count + 1};
    }
    return true;
}

Sum guess_by_lifting(Divider *divider, Sum sum) {
    enum { STEPS_PER_TERM = 200, MOST_STEPS = 200000 };
    uint64_t affordable = budget_left(divider->budget) / STEP_WORK;
    uint64_t patience = STEPS_PER_TERM * (uint64_t)sum.count;
    patience = patience < MOST_STEPS ? patience : MOST_STEPS;
    patience = patience < affordable ? patience : affordable;
    Lifter lifter = {.divider = divider, .sum = sum, .patience = (int64_t)patience};
    Sum factor = {0};
    if (!prepare(&lifter)) {
        return factor;
    }
    /* Counts through the divisors of the first monomial, up to half of its degree. */
    Step first = lifter.steps[0];
    Factor *highest = arena_copy(divider->arena, first.factors, first.count);
    Factor *divisor = arena_copy(divider->arena, first.factors, first.count);
    for (uint32_t i = 0; i < first.count; i++) {
        divisor[i].exponent = 0;
    }
    for (uint32_t degree = 0; !factor.count && lifter.patience-- > 0;) {
        uint32_t digit = 0;
        for (; digit < first.count && divisor[digit].exponent == highest[digit].exponent; digit++) {
            degree -= divisor[digit].exponent;
            divisor[digit].exponent = 0;
        }
        if (digit == first.count) {
            break;
        }
        divisor[digit].exponent++;
        if (2 * ++degree <= first.degree) {
            factor = try_first(&lifter,
                               terms_monomial(divider->terms, NUMBER_ONE, divisor, first.count));
        }
    }
    budget_spend(divider->budget, STEP_WORK * (uint64_t)((int64_t)patience - lifter.patience));
    return factor;
}
