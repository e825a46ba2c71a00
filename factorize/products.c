/* Sums that are products or perfect powers.
 *
 * This is no complete factorization, but two cheap guesses at a divisor, each checked by exact
 * division. A factor that lacks the variable v divides the coefficient of the highest power of v,
 * and often is that coefficient. And if the leading monomial is a k-th power, the k-th root F of
 * the sum P follows term by term from F*DP = k*P*DF, where D multiplies each term by its weight.
 * Divisor and quotient are then tried in their turn.
 *
 * Unless the mode allows cancellation, every product of two terms must occur in P with its sign.
 * So a wrong guess fails within a few steps, and the time is near-linear.
 */
#include "factorize/methods.h"
#include "factorize/queue.h"
#include "support/sort.h"

#include <math.h>

/* A term, and the weight by which terms are ordered and known. Weights add as exponents do. */
typedef struct Weighed {
    Monomial monomial;
    uint64_t weight;
} Weighed;

typedef ARRAY(Weighed) Sum; /* the heaviest first */

/* Of one variable in one sum: its highest exponent, and how many terms have that. */
typedef struct Peak {
    uint32_t exponent;
    uint32_t terms;
    Variable variable;
} Peak;

typedef struct Splitter {
    Terms *terms;
    Arena *arena;
    Budget *budget;
    IdArray pending;
    FactorArray factors;
    Peak *peak_of; /* per atom */
} Splitter;

DEFINE_SORT(sort_sum, Weighed, a->weight > b->weight)
DEFINE_SORT(sort_peaks, Peak, a->terms < b->terms)

enum { HIGHEST_EXPONENT = 1 << 10, MOST_FACTORS = 1 << 10, WEIGHT_BITS = 42, STEP_WORK = 10 };

static Weighed weigh(const Terms *terms, Monomial monomial) {
    uint64_t weight = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(terms, monomial)[i];
        weight += factor.exponent * (variable_logarithm(factor.node) >> (64 - WEIGHT_BITS));
    }
    return (Weighed){monomial, weight};
}

/* coefficient * a / b^times, if that is a monomial. */
static bool divide_monomial(Splitter *splitter, Monomial a, Monomial b, uint32_t times,
                            Number coefficient, Weighed *quotient) {
    Terms *terms = splitter->terms;
    array_reserve(splitter->arena, &splitter->factors, a.count + 1);
    const Factor *below = terms_factors(terms, b);
    uint32_t used = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        Factor factor = terms_factors(terms, a)[i];
        if (used < b.count && below[used].node == factor.node &&
            below[used].exponent * times <= factor.exponent) {
            factor.exponent -= below[used++].exponent * times;
        }
        splitter->factors.items[i] = factor;
    }
    if (used == b.count) {
        *quotient =
            weigh(terms, terms_monomial(terms, coefficient, splitter->factors.items, a.count));
    }
    return used == b.count;
}

/* The greatest monomial that divides all terms. Its coefficient leaves them short integers if it
 * can, and else makes the first one. */
static Monomial find_content(Splitter *splitter, Sum sum) {
    const double longest_integer = 0x1p24;
    Terms *terms = splitter->terms;
    Monomial first = sum.items->monomial;
    array_reserve(splitter->arena, &splitter->factors, first.count + 1);
    Factor *common = splitter->factors.items;
    memcpy(common, terms_factors(terms, first), first.count * sizeof *common);
    Number divisor = first.coefficient;
    double size = fabs(terms_value(terms, divisor));
    for (uint32_t i = 1; i < sum.count; i++) {
        Monomial monomial = sum.items[i].monomial;
        for (uint32_t j = 0; j < first.count; j++) {
            uint32_t exponent = terms_exponent(terms, monomial, common[j].node);
            common[j].exponent = exponent < common[j].exponent ? exponent : common[j].exponent;
        }
        if (divisor != NUMBER_ZERO) {
            divisor = number_gcd(terms->job, divisor, monomial.coefficient);
            divisor = size < longest_integer * terms_value(terms, divisor) ? divisor : NUMBER_ZERO;
        }
    }
    return terms_monomial(terms, divisor != NUMBER_ZERO ? divisor : first.coefficient, common,
                          first.count);
}

/* Divides a sum by its content, and returns that. */
static Monomial make_primitive(Splitter *splitter, Sum sum) {
    Monomial content = find_content(splitter, sum);
    for (uint32_t i = 0; i < sum.count; i++) {
        Monomial *monomial = &sum.items[i].monomial;
        monomial->coefficient =
            number_divide(splitter->terms->job, monomial->coefficient, content.coefficient);
        if (content.count) {
            divide_monomial(splitter, *monomial, content, 1, monomial->coefficient, &sum.items[i]);
        }
    }
    splitter->budget->spent += STEP_WORK * (uint64_t)sum.count;
    return content;
}

/* The place of the term of this weight, or NO_ID. */
static uint32_t find_weight(Sum sum, uint64_t weight) {
    uint32_t low = 0;
    for (uint32_t high = sum.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (sum.items[middle].weight > weight) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < sum.count && sum.items[low].weight == weight ? low : NO_ID;
}

/* ---- Exact division ---- */

/* What is left of a dividend: its own terms, and under `fast` others that must cancel again. */
typedef struct Remainder {
    Sum dividend;
    Number *coefficients;
    Sum strays; /* in no order */
    IdTable stray_table;
    Queue stray_queue;
} Remainder;

static Monomial multiply_monomials(Splitter *splitter, Monomial a, Monomial b, Number coefficient) {
    array_reserve(splitter->arena, &splitter->factors, a.count + b.count + 1);
    Factor *factors = splitter->factors.items;
    memcpy(factors, terms_factors(splitter->terms, a), a.count * sizeof *factors);
    memcpy(factors + a.count, terms_factors(splitter->terms, b), b.count * sizeof *factors);
    return terms_monomial(splitter->terms, coefficient, factors, a.count + b.count);
}

static Number *find_stray(Splitter *splitter, Remainder *remainder, Weighed a, Weighed b) {
    uint64_t weight = a.weight + b.weight;
    IdProbe probe = id_table_probe(&remainder->stray_table, weight);
    uint32_t id;
    while ((id = id_probe_next(&probe)) != NO_ID && remainder->strays.items[id].weight != weight) {
    }
    if (id == NO_ID) {
        id = remainder->strays.count;
        Monomial product = multiply_monomials(splitter, a.monomial, b.monomial, NUMBER_ZERO);
        array_push(splitter->arena, &remainder->strays, (Weighed){product, weight});
        id_table_insert(splitter->arena, &remainder->stray_table, weight, id);
        queue_push(splitter->arena, &remainder->stray_queue, (Choice){weight, id, 0});
    }
    return &remainder->strays.items[id].monomial.coefficient;
}

static bool subtract_product(Splitter *splitter, Remainder *remainder, Weighed a, Weighed b) {
    Job *job = splitter->terms->job;
    uint32_t place = find_weight(remainder->dividend, a.weight + b.weight);
    Number product = number_multiply(job, a.monomial.coefficient, b.monomial.coefficient);
    if (splitter->terms->settings->math != FEWOP_MATH_FAST &&
        (place == NO_ID ||
         number_sign(job, product) !=
             number_sign(job, remainder->dividend.items[place].monomial.coefficient))) {
        return false;
    }
    Number *left =
        place == NO_ID ? find_stray(splitter, remainder, a, b) : &remainder->coefficients[place];
    *left = number_subtract(job, *left, product);
    return budget_spend(splitter->budget, STEP_WORK);
}

static bool divide_sum(Splitter *splitter, Sum dividend, Sum divisor, Sum *quotient) {
    Terms *terms = splitter->terms;
    Monomial lead = divisor.items->monomial;
    Weighed term;
    if (!divide_monomial(splitter, array_last(&dividend).monomial, array_last(&divisor).monomial, 1,
                         NUMBER_ONE, &term)) {
        return false;
    }
    Remainder remainder = {.dividend = dividend,
                           .coefficients = arena_array(splitter->arena, Number, dividend.count)};
    for (uint32_t i = 0; i < dividend.count; i++) {
        remainder.coefficients[i] = dividend.items[i].monomial.coefficient;
    }
    *quotient = (Sum){0};
    for (uint32_t next = 0; next < dividend.count || remainder.stray_queue.count;) {
        Monomial top;
        if (remainder.stray_queue.count &&
            (next == dividend.count ||
             remainder.stray_queue.items->priority > dividend.items[next].weight)) {
            top = remainder.strays.items[queue_pop(&remainder.stray_queue).first].monomial;
        } else {
            top = dividend.items[next].monomial;
            top.coefficient = remainder.coefficients[next++];
        }
        if (top.coefficient == NUMBER_ZERO) {
            continue;
        }
        Number ratio = number_divide(terms->job, top.coefficient, lead.coefficient);
        if (quotient->count == dividend.count || !terms_allow(terms, ratio) ||
            !divide_monomial(splitter, top, lead, 1, ratio, &term)) {
            return false;
        }
        array_push(splitter->arena, quotient, term);
        for (uint32_t i = 0; i < divisor.count; i++) {
            if (!subtract_product(splitter, &remainder, term, divisor.items[i]) ||
                remainder.strays.count > 4 * dividend.count) {
                return false;
            }
        }
    }
    return true;
}

/* ---- The two guesses ---- */

/* The terms of the k-th root, with a first coefficient of one; or none. */
static Sum guess_root(Splitter *splitter, Sum sum, uint32_t k) {
    Terms *terms = splitter->terms;
    Monomial lead = sum.items->monomial;
    Factor *factors = arena_copy(splitter->arena, terms_factors(terms, lead), lead.count);
    for (uint32_t i = 0; i < lead.count; i++) {
        factors[i].exponent /= k;
    }
    Weighed first = weigh(terms, terms_monomial(terms, NUMBER_ONE, factors, lead.count));
    Sum root = {0};
    array_push(splitter->arena, &root, first);
    Residue *of_sum = arena_array(splitter->arena, Residue, sum.count);
    Residue *of_root = arena_array(splitter->arena, Residue, sum.count);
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
        if (!budget_spend(splitter->budget, STEP_WORK * (uint64_t)root.count)) {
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
                !divide_monomial(splitter, sum.items[i].monomial, first.monomial, k - 1,
                                 coefficient, &term)) {
                return (Sum){0};
            }
            array_push(splitter->arena, &root, term);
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

/* The peaks that two or more terms reach, the rarest first. */
static uint32_t find_peaks(Splitter *splitter, Sum sum, Peak **found) {
    ARRAY(Peak) peaks = {0};
    for (uint32_t i = 0; i < sum.count; i++) {
        for (uint32_t j = 0; j < sum.items[i].monomial.count; j++) {
            Factor factor = terms_factors(splitter->terms, sum.items[i].monomial)[j];
            Peak *peak = &splitter->peak_of[factor.node];
            if (!peak->terms) {
                array_push(splitter->arena, &peaks, (Peak){.variable = factor.node});
            }
            if (factor.exponent > peak->exponent) {
                *peak = (Peak){factor.exponent, 0, factor.node};
            }
            peak->terms += factor.exponent == peak->exponent;
        }
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < peaks.count; i++) {
        Peak *peak = &splitter->peak_of[peaks.items[i].variable];
        peaks.items[count] = *peak;
        count += peak->terms > 1;
        *peak = (Peak){0};
    }
    sort_peaks(splitter->arena, peaks.items, count);
    *found = peaks.items;
    return count;
}

static Sum guess_coefficient(Splitter *splitter, Sum sum, Peak peak) {
    Sum guess = {arena_array(splitter->arena, Weighed, peak.terms), 0, peak.terms};
    for (uint32_t i = 0; i < sum.count; i++) {
        if (terms_exponent(splitter->terms, sum.items[i].monomial, peak.variable) ==
            peak.exponent) {
            guess.items[guess.count++] = sum.items[i];
        }
    }
    splitter->budget->spent += 2 * (uint64_t)sum.count;
    return guess;
}

/* ---- Splitting ---- */

static Residue evaluate(const Terms *terms, const Weighed *list, uint32_t count) {
    Residue total = 0;
    for (uint32_t i = 0; i < count; i++) {
        total = residue_add(total, terms_residue(terms, list[i].monomial));
    }
    return total;
}

static Variable add_sum(Splitter *splitter, Sum sum) {
    Monomial *monomials = arena_array(splitter->arena, Monomial, sum.count);
    for (uint32_t i = 0; i < sum.count; i++) {
        monomials[i] = sum.items[i].monomial;
    }
    Variable variable = terms_add(splitter->terms, monomials, sum.count);
    array_push(splitter->terms->arena, &splitter->pending, variable);
    return variable;
}

/* If the guess divides `sum`, redefines `variable`, which is content*sum. */
static bool try_divisor(Splitter *splitter, Variable variable, Monomial content, Sum sum,
                        Sum guess) {
    Terms *terms = splitter->terms;
    if (guess.count < 2) {
        return false;
    }
    make_primitive(splitter, guess);
    Sum rest = sum;
    uint32_t times = 0;
    for (Sum quotient; rest.count > 1 && divide_sum(splitter, rest, guess, &quotient); times++) {
        rest = quotient;
    }
    if (!times || (times == 1 && rest.count == 1) || guess.count + rest.count > sum.count + 1) {
        return false;
    }
    /* Two monomials can have one weight by chance. */
    Residue power = residue_power(evaluate(terms, guess.items, guess.count), times);
    bool holds = residue_multiply(power, evaluate(terms, rest.items, rest.count)) ==
                 evaluate(terms, sum.items, sum.count);
    for (uint32_t i = 0; i < guess.count; i++) {
        holds &= terms_allow(terms, guess.items[i].monomial.coefficient);
    }
    Number scale = rest.count > 1 ? NUMBER_ONE : rest.items->monomial.coefficient;
    scale = number_multiply(terms->job, scale, content.coefficient);
    if (!holds || !terms_allow(terms, scale)) {
        return false;
    }
    Factor factors[] = {{add_sum(splitter, guess), times},
                        {rest.count > 1 ? add_sum(splitter, rest) : 0, rest.count > 1}};
    Monomial product =
        multiply_monomials(splitter, content, terms_monomial(terms, scale, factors, 2), scale);
    terms_define(terms, variable, &product, 1);
    return true;
}

/* False for a sum that is linear, or whose weights could overflow. */
static bool is_worth_trying(const Terms *terms, Variable variable) {
    bool is_linear = true;
    for (uint32_t i = 0; i < terms_length(terms, variable); i++) {
        Monomial monomial = terms_monomials(terms, variable)[i];
        for (uint32_t j = 0; j < monomial.count; j++) {
            uint32_t exponent = terms_factors(terms, monomial)[j].exponent;
            if (exponent >= HIGHEST_EXPONENT || j >= MOST_FACTORS) {
                return false;
            }
            is_linear &= j == 0 && exponent == 1;
        }
    }
    return !is_linear && terms_length(terms, variable) > 2;
}

static bool split(Splitter *splitter, Variable variable) {
    enum { MOST_GUESSES = 8 };
    Terms *terms = splitter->terms;
    uint32_t length = terms_length(terms, variable);
    Sum sum = {arena_array(splitter->arena, Weighed, length), length, length};
    for (uint32_t i = 0; i < length; i++) {
        sum.items[i] = weigh(terms, terms_monomials(terms, variable)[i]);
    }
    sort_sum(splitter->arena, sum.items, length);
    Monomial content = make_primitive(splitter, sum);
    Monomial lead = sum.items->monomial;
    for (uint32_t k = lead.count ? terms_factors(terms, lead)->exponent : 0; k > 1; k--) {
        if (k < length && may_be_power(terms, sum, k) &&
            try_divisor(splitter, variable, content, sum, guess_root(splitter, sum, k))) {
            return true;
        }
    }
    Peak *peaks;
    uint32_t count = find_peaks(splitter, sum, &peaks);
    for (uint32_t i = 0; i < count && i < MOST_GUESSES; i++) {
        if (try_divisor(splitter, variable, content, sum,
                        guess_coefficient(splitter, sum, peaks[i]))) {
            return true;
        }
    }
    return false;
}

bool split_products(Terms *terms, Budget *budget) {
    Splitter splitter = {.terms = terms, .budget = budget};
    bool has_split = false;
    for (Variable variable = 0, count = terms->variables.count; variable < count; variable++) {
        if (terms_length(terms, variable) > 2) {
            array_push(terms->arena, &splitter.pending, variable);
        }
    }
    splitter.peak_of = arena_zeroed(terms->arena, Peak, terms->variables.count);
    while (splitter.pending.count && budget_spend(budget, 1)) {
        Variable variable = array_pop(&splitter.pending);
        if (is_worth_trying(terms, variable)) {
            uint32_t factors_before = terms->factors.count;
            splitter.arena = arena_new(terms->job);
            splitter.factors = (FactorArray){0};
            if (split(&splitter, variable)) {
                has_split = true;
            } else {
                terms->factors.count = factors_before;
            }
            arena_free(splitter.arena);
        }
    }
    return has_split;
}
