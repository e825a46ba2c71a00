#include "factorize/binomials.h"

#include <math.h>

/* Splits two monomials into their greatest common divisor and the two quotients. */
static void split_common(Binomials *binomials, Monomial a, Monomial b) {
    FactorArray *common = &binomials->common;
    FactorArray *rest = binomials->rest;
    common->count = rest[0].count = rest[1].count = 0;
    array_reserve(binomials->arena, common, a.count + 1);
    array_reserve(binomials->arena, &rest[0], a.count + 1);
    array_reserve(binomials->arena, &rest[1], b.count + 1);
    const Factor *left = terms_factors(binomials->terms, a);
    const Factor *right = terms_factors(binomials->terms, b);
    for (uint32_t i = 0, j = 0; i < a.count || j < b.count;) {
        if (j == b.count || (i < a.count && left[i].node < right[j].node)) {
            rest[0].items[rest[0].count++] = left[i++];
        } else if (i == a.count || right[j].node < left[i].node) {
            rest[1].items[rest[1].count++] = right[j++];
        } else {
            bool right_is_higher = right[j].exponent > left[i].exponent;
            Factor low = right_is_higher ? left[i] : right[j];
            Factor excess = right_is_higher ? right[j] : left[i];
            excess.exponent -= low.exponent;
            common->items[common->count++] = low;
            if (excess.exponent) {
                rest[right_is_higher].items[rest[right_is_higher].count++] = excess;
            }
            i++, j++;
        }
    }
}

/* What to take out of two coefficients: their greatest common divisor if that leaves short
 * integers, else the first of them, else only its sign. */
static Number choose_content(const Binomials *binomials, Number a, Number b) {
    enum { MOST_BITS = 80 };
    const double longest_integer = 0x1p24;
    const Terms *terms = binomials->terms;
    Job *job = terms->job;
    if (number_is_unit(a) && number_is_unit(b)) {
        return a;
    }
    Number sign = number_sign(job, a) < 0 ? NUMBER_MINUS_ONE : NUMBER_ONE;
    double first = fabs(terms_value(terms, a));
    double second = fabs(terms_value(terms, b));
    if (!binomials->expects_matches && number_bits(job, a) + number_bits(job, b) > MOST_BITS &&
        !is_round_value(first / second) && !is_round_value(second / first)) {
        return sign;
    }
    Number divisor = number_multiply(job, number_gcd(job, a, b), sign);
    double largest = (first > second ? first : second) / fabs(terms_value(terms, divisor));
    if (largest < longest_integer && terms_allow_size(terms, largest) &&
        terms_allow(terms, divisor)) {
        return divisor;
    }
    return terms_allow(terms, number_divide(job, b, a)) ? a : sign;
}

static bool is_monomial(const Terms *terms, Monomial monomial, Number coefficient,
                        const FactorArray *factors) {
    return monomial.coefficient == coefficient && monomial.count == factors->count &&
           !memcmp(terms_factors(terms, monomial), factors->items, factors->count * sizeof(Factor));
}

static Variable intern(Binomials *binomials, const Number coefficient[2], FactorArray *rest[2]) {
    Terms *terms = binomials->terms;
    uint64_t hash = 0;
    for (int side = 0; side < 2; side++) {
        hash = hash_mix(hash, coefficient[side]);
        for (uint32_t i = 0; i < rest[side]->count; i++) {
            Factor factor = rest[side]->items[i];
            hash = hash_mix(hash, (uint64_t)factor.exponent << 32 | factor.node);
        }
    }
    IdProbe probe = id_table_probe(&binomials->known, hash);
    for (Variable variable; (variable = id_probe_next(&probe)) != NO_ID;) {
        const Monomial *known = terms_monomials(terms, variable);
        if (is_monomial(terms, known[0], coefficient[0], rest[0]) &&
            is_monomial(terms, known[1], coefficient[1], rest[1])) {
            return variable;
        }
    }
    Monomial sum[2];
    for (int side = 0; side < 2; side++) {
        sum[side] = terms_monomial(terms, coefficient[side], rest[side]->items, rest[side]->count);
    }
    Variable variable = terms_add(terms, sum, 2);
    id_table_insert(binomials->arena, &binomials->known, hash, variable);
    return variable;
}

Monomial binomials_join(Binomials *binomials, Monomial a, Monomial b) {
    Job *job = binomials->terms->job;
    split_common(binomials, a, b);
    /* The quotients have no variable in common, so their first ones settle an order. */
    FactorArray *rest = binomials->rest;
    bool swap = !rest[0].count || (rest[1].count && rest[1].items->node < rest[0].items->node);
    Number first = swap ? b.coefficient : a.coefficient;
    Number second = swap ? a.coefficient : b.coefficient;
    Number content = choose_content(binomials, first, second);
    Number coefficients[] = {number_divide(job, first, content),
                             number_divide(job, second, content)};
    Variable sum = intern(binomials, coefficients, (FactorArray *[]){&rest[swap], &rest[!swap]});
    FactorArray *common = &binomials->common;
    common->items[common->count++] = (Factor){sum, 1};
    return terms_monomial(binomials->terms, content, common->items, common->count);
}
