#include "factorize/division.h"

#include "factorize/queue.h"
#include "support/sort.h"

#include <math.h>

/* Below these, weights do not overflow. */
enum { HIGHEST_EXPONENT = 1 << 10, MOST_FACTORS = 1 << 10, WEIGHT_BITS = 42 };

DEFINE_SORT(sort_weighed, Weighed, a->weight > b->weight)

void sort_by_weight(Arena *arena, Sum sum) {
    sort_weighed(arena, sum.items, sum.count);
}

static Weighed weigh(const Terms *terms, Monomial monomial) {
    uint64_t weight = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(terms, monomial)[i];
        weight += factor.exponent * (variable_logarithm(factor.node) >> (64 - WEIGHT_BITS));
    }
    return (Weighed){monomial, weight};
}

bool divide_monomial(Divider *divider, Monomial a, Monomial b, uint32_t times, Number coefficient,
                     Weighed *quotient) {
    Terms *terms = divider->terms;
    array_reserve(divider->arena, &divider->factors, a.count + 1);
    const Factor *below = terms_factors(terms, b);
    uint32_t used = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        Factor factor = terms_factors(terms, a)[i];
        if (used < b.count && below[used].node == factor.node &&
            below[used].exponent * times <= factor.exponent) {
            factor.exponent -= below[used++].exponent * times;
        }
        divider->factors.items[i] = factor;
    }
    if (used == b.count && quotient) {
        *quotient =
            weigh(terms, terms_monomial(terms, coefficient, divider->factors.items, a.count));
    }
    return used == b.count;
}

static Monomial find_content(Divider *divider, Sum sum) {
    const double longest_integer = 0x1p24;
    Terms *terms = divider->terms;
    Monomial first = sum.items->monomial;
    array_reserve(divider->arena, &divider->factors, first.count + 1);
    Factor *common = divider->factors.items;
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

Monomial make_primitive(Divider *divider, Sum sum) {
    Monomial content = find_content(divider, sum);
    for (uint32_t i = 0; i < sum.count; i++) {
        Monomial *monomial = &sum.items[i].monomial;
        monomial->coefficient =
            number_divide(divider->terms->job, monomial->coefficient, content.coefficient);
        if (content.count) {
            divide_monomial(divider, *monomial, content, 1, monomial->coefficient, &sum.items[i]);
        }
    }
    divider->budget->spent += STEP_WORK * (uint64_t)sum.count;
    return content;
}

uint32_t find_weight(Sum sum, uint64_t weight) {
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

/* What is left of a dividend: its own terms, and under `fast` others that must cancel again. */
typedef struct Remainder {
    Sum dividend;
    Number *coefficients;
    Sum strays; /* in no order */
    IdTable stray_table;
    Queue stray_queue;
} Remainder;

Monomial multiply_monomials(Divider *divider, Monomial a, Monomial b, Number coefficient) {
    array_reserve(divider->arena, &divider->factors, a.count + b.count + 1);
    Factor *factors = divider->factors.items;
    memcpy(factors, terms_factors(divider->terms, a), a.count * sizeof *factors);
    memcpy(factors + a.count, terms_factors(divider->terms, b), b.count * sizeof *factors);
    return terms_monomial(divider->terms, coefficient, factors, a.count + b.count);
}

static Number *find_stray(Divider *divider, Remainder *remainder, Weighed a, Weighed b) {
    uint64_t weight = a.weight + b.weight;
    IdProbe probe = id_table_probe(&remainder->stray_table, weight);
    uint32_t id;
    while ((id = id_probe_next(&probe)) != NO_ID && remainder->strays.items[id].weight != weight) {
    }
    if (id == NO_ID) {
        id = remainder->strays.count;
        Monomial product = multiply_monomials(divider, a.monomial, b.monomial, NUMBER_ZERO);
        array_push(divider->arena, &remainder->strays, (Weighed){product, weight});
        id_table_insert(divider->arena, &remainder->stray_table, weight, id);
        queue_push(divider->arena, &remainder->stray_queue, (Choice){weight, id, 0});
    }
    return &remainder->strays.items[id].monomial.coefficient;
}

static bool subtract_product(Divider *divider, Remainder *remainder, Weighed a, Weighed b) {
    Job *job = divider->terms->job;
    uint32_t place = find_weight(remainder->dividend, a.weight + b.weight);
    Number product = number_multiply(job, a.monomial.coefficient, b.monomial.coefficient);
    if (divider->terms->settings->math != FEWOP_MATH_FAST &&
        (place == NO_ID ||
         number_sign(job, product) !=
             number_sign(job, remainder->dividend.items[place].monomial.coefficient))) {
        return false;
    }
    Number *left =
        place == NO_ID ? find_stray(divider, remainder, a, b) : &remainder->coefficients[place];
    *left = number_subtract(job, *left, product);
    return budget_spend(divider->budget, STEP_WORK);
}

bool divide_sum(Divider *divider, Sum dividend, Sum divisor, Sum *quotient) {
    Terms *terms = divider->terms;
    Monomial lead = divisor.items->monomial;
    Weighed term;
    if (!divide_monomial(divider, array_last(&dividend).monomial, array_last(&divisor).monomial, 1,
                         NUMBER_ONE, NULL)) {
        return false;
    }
    Remainder remainder = {.dividend = dividend,
                           .coefficients = arena_array(divider->arena, Number, dividend.count)};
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
            !divide_monomial(divider, top, lead, 1, ratio, &term)) {
            return false;
        }
        array_push(divider->arena, quotient, term);
        for (uint32_t i = 0; i < divisor.count; i++) {
            if (!subtract_product(divider, &remainder, term, divisor.items[i]) ||
                remainder.strays.count > 4 * dividend.count) {
                return false;
            }
        }
    }
    return true;
}

Weighed root_of_monomial(Divider *divider, Monomial monomial, uint32_t k) {
    Terms *terms = divider->terms;
    Factor *factors = arena_copy(divider->arena, terms_factors(terms, monomial), monomial.count);
    for (uint32_t i = 0; i < monomial.count; i++) {
        factors[i].exponent /= k;
    }
    return weigh(terms, terms_monomial(terms, NUMBER_ONE, factors, monomial.count));
}

Residue sum_residue(const Terms *terms, Sum sum) {
    Residue total = 0;
    for (uint32_t i = 0; i < sum.count; i++) {
        total = residue_add(total, terms_residue(terms, sum.items[i].monomial));
    }
    return total;
}

Variable add_sum(Divider *divider, Sum sum) {
    Monomial *monomials = arena_array(divider->arena, Monomial, sum.count);
    for (uint32_t i = 0; i < sum.count; i++) {
        monomials[i] = sum.items[i].monomial;
    }
    return terms_add(divider->terms, monomials, sum.count);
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

bool rewrite_sums(Terms *terms, Budget *budget, SumRewrite *rewrite, void *context) {
    bool has_changed = false;
    for (Variable variable = 0; variable < terms->variables.count; variable++) {
        uint32_t length = terms_length(terms, variable);
        if (!is_worth_trying(terms, variable) ||
            !budget_spend(budget, STEP_WORK * (uint64_t)length)) {
            continue;
        }
        Terms before = *terms;
        Divider divider = {.terms = terms, .arena = arena_new(terms->job), .budget = budget};
        Sum sum = {arena_array(divider.arena, Weighed, length), length, length};
        for (uint32_t i = 0; i < length; i++) {
            sum.items[i] = weigh(terms, terms_monomials(terms, variable)[i]);
        }
        sort_by_weight(divider.arena, sum);
        if (rewrite(&divider, variable, sum, context)) {
            has_changed = true;
        } else {
            terms->variables.count = before.variables.count;
            terms->monomials.count = before.monomials.count;
            terms->factors.count = before.factors.count;
        }
        arena_free(divider.arena);
    }
    return has_changed;
}
