/* Sums that are products or perfect powers.
 *
 * This is no complete factorization, but three cheap guesses at a divisor, each checked by exact
 * division. If the leading monomial is a k-th power, the k-th root F of the sum P follows term by
 * term from F*DP = k*P*DF, where D multiplies each term by its weight. A factor that lacks the
 * variable v divides the coefficient of the highest power of v, and often is that coefficient.
 * The last resort is lifting.c. Divisor and quotient are then tried in their turn.
 */
#include "factorize/division.h"
#include "factorize/methods.h"
#include "support/sort.h"

/* Of one variable in one sum: its highest exponent, and how many terms have that. */
typedef struct Peak {
    uint32_t exponent;
    uint32_t terms;
    Variable variable;
} Peak;

DEFINE_SORT(sort_peaks, Peak, a->terms < b->terms)

/* The terms of the k-th root, with a first coefficient of one; or none. */
static Sum guess_root(Divider *divider, Sum sum, uint32_t k) {
    Terms *terms = divider->terms;
    Monomial lead = sum.items->monomial;
    Weighed first = root_of_monomial(divider, lead, k);
    Sum root = {0};
    array_push(divider->arena, &root, first);
    Residue *of_sum = arena_array(divider->arena, Residue, sum.count);
    Residue *of_root = arena_array(divider->arena, Residue, sum.count);
    of_sum[0] = number_residue(terms->job, lead.coefficient);
    of_root[0] = RESIDUE_ONE;
    for (uint32_t i = 1; i < sum.count && sum.items[i].weight >= (k - 1) * first.weight; i++) {
        of_sum[i] = number_residue(terms->job, sum.items[i].monomial.coefficient);
        Residue total = 0;
        for (uint32_t j = 0; j < root.count; j++) {
            uint64_t weight = sum.items[i].weight + first.weight - root.items[j].weight;
            uint32_t place = find_weight(sum, weight);
            if (place <= i) {
                Residue gap = residue_of_integer((int64_t)(weight - k * root.items[j].weight));
                total = residue_add(
                    total, residue_multiply(residue_multiply(of_root[j], of_sum[place]), gap));
            }
        }
        if (!budget_spend(divider->budget, STEP_WORK * (uint64_t)root.count)) {
            return (Sum){0};
        }
        if (total) {
            Residue gap = residue_of_integer((int64_t)(sum.items[i].weight - sum.items->weight));
            Residue below =
                residue_multiply(residue_multiply(gap, of_sum[0]), residue_of_integer(k));
            of_root[root.count] = residue_multiply(total, residue_inverse(below));
            Number coefficient;
            Weighed term;
            if (!terms_reconstruct(terms, of_root[root.count], &coefficient) ||
                !divide_monomial(divider, sum.items[i].monomial, first.monomial, k - 1, coefficient,
                                 &term)) {
                return (Sum){0};
            }
            array_push(divider->arena, &root, term);
        }
    }
    return root;
}

/* Whether both extreme terms are k-th powers, but for their coefficients. */
static bool may_be_power(const Terms *terms, Sum sum, uint32_t k) {
    for (int end = 0; end < 2; end++) {
        Monomial monomial = sum.items[end ? sum.count - 1 : 0].monomial;
        for (uint32_t i = 0; i < monomial.count; i++) {
            if (terms_factors(terms, monomial)[i].exponent % k) {
                return false;
            }
        }
    }
    return true;
}

/* The peaks of all variables, the rarest first. `peak_of` is blank before and after. */
static uint32_t find_peaks(Divider *divider, Peak *peak_of, Sum sum, Peak **found) {
    ARRAY(Peak) peaks = {0};
    for (uint32_t i = 0; i < sum.count; i++) {
        for (uint32_t j = 0; j < sum.items[i].monomial.count; j++) {
            Factor factor = terms_factors(divider->terms, sum.items[i].monomial)[j];
            Peak *peak = &peak_of[factor.node];
            if (!peak->terms) {
                array_push(divider->arena, &peaks, (Peak){.variable = factor.node});
            }
            if (factor.exponent > peak->exponent) {
                *peak = (Peak){factor.exponent, 0, factor.node};
            }
            peak->terms += factor.exponent == peak->exponent;
        }
    }
    for (uint32_t i = 0; i < peaks.count; i++) {
        Peak *peak = &peak_of[peaks.items[i].variable];
        peaks.items[i] = *peak;
        *peak = (Peak){0};
    }
    sort_peaks(divider->arena, peaks.items, peaks.count);
    *found = peaks.items;
    return peaks.count;
}

static Sum guess_coefficient(Divider *divider, Sum sum, Peak peak) {
    Sum guess = {arena_array(divider->arena, Weighed, peak.terms), 0, peak.terms};
    for (uint32_t i = 0; i < sum.count; i++) {
        if (terms_exponent(divider->terms, sum.items[i].monomial, peak.variable) == peak.exponent) {
            guess.items[guess.count++] = sum.items[i];
        }
    }
    divider->budget->spent += 2 * (uint64_t)sum.count;
    return guess;
}

/* ---- Splitting ---- */

/* If the guess divides `sum`, redefines `variable`, which is content*sum. */
static bool try_divisor(Divider *divider, Variable variable, Monomial content, Sum sum, Sum guess) {
    Terms *terms = divider->terms;
    if (guess.count < 2) {
        return false;
    }
    make_primitive(divider, guess);
    Sum rest = sum;
    uint32_t times = 0;
    for (Sum quotient; rest.count > 1 && divide_sum(divider, rest, guess, &quotient); times++) {
        rest = quotient;
    }
    if (!times || (times == 1 && rest.count == 1) || guess.count + rest.count > sum.count + 1) {
        return false;
    }
    /* Two monomials can have one weight by chance. */
    Residue power = residue_power(sum_residue(terms, guess), times);
    bool holds = residue_multiply(power, sum_residue(terms, rest)) == sum_residue(terms, sum);
    for (uint32_t i = 0; i < guess.count; i++) {
        holds &= terms_allow(terms, guess.items[i].monomial.coefficient);
    }
    Number scale = rest.count > 1 ? NUMBER_ONE : rest.items->monomial.coefficient;
    scale = number_multiply(terms->job, scale, content.coefficient);
    if (!holds || !terms_allow(terms, scale)) {
        return false;
    }
    Factor factors[] = {{add_sum(divider, guess), times},
                        {rest.count > 1 ? add_sum(divider, rest) : 0, rest.count > 1}};
    Monomial product =
        multiply_monomials(divider, content, terms_monomial(terms, scale, factors, 2), scale);
    terms_define(terms, variable, &product, 1);
    return true;
}

static bool split(Divider *divider, Variable variable, Sum sum, void *peak_of) {
    enum { MOST_GUESSES = 8, FEWEST_LIFTED = 4 };
    Terms *terms = divider->terms;
    Monomial content = make_primitive(divider, sum);
    Monomial lead = sum.items->monomial;
    for (uint32_t k = lead.count ? terms_factors(terms, lead)->exponent : 0; k > 1; k--) {
        if (k < sum.count && may_be_power(terms, sum, k) &&
            try_divisor(divider, variable, content, sum, guess_root(divider, sum, k))) {
            return true;
        }
    }
    Peak *peaks;
    uint32_t count = find_peaks(divider, peak_of, sum, &peaks);
    for (uint32_t i = 0, guesses = 0; i < count && guesses < MOST_GUESSES; i++) {
        guesses += peaks[i].terms > 1;
        if (peaks[i].terms > 1 && try_divisor(divider, variable, content, sum,
                                              guess_coefficient(divider, sum, peaks[i]))) {
            return true;
        }
    }
    /* In one variable, Horner's rule is as short as any product. */
    return count > 1 && sum.count >= FEWEST_LIFTED &&
           try_divisor(divider, variable, content, sum, guess_by_lifting(divider, sum));
}

bool split_products(Terms *terms, Budget *budget) {
    /* Only variables that exist now are ever factors of a sum that is tried. */
    Peak *peak_of = arena_zeroed(terms->arena, Peak, terms->variables.count);
    return rewrite_sums(terms, budget, split, peak_of);
}
