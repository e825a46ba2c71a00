/* Separating the work on parameters, which is done once for many rows.
 *
 * The terms of a sum that agree in their other factors become one term, whose coefficient is a
 * polynomial in the parameters alone. Equal coefficients get one variable, so that the other
 * methods can still share what they multiply. The time is that of a sort.
 */
#include "factorize/methods.h"
#include "support/sort.h"

/* A monomial as the product of a part that varies and a part that does not. */
typedef struct Parted {
    Monomial varying, fixed;
    uint64_t logarithm; /* of `varying` */
} Parted;

DEFINE_SORT(sort_parted, Parted, a->logarithm < b->logarithm)

typedef struct Separator {
    Terms *terms;
    Arena *arena;
    const bool *is_invariant;
    FactorArray factors[2];
    MonomialArray coefficient, sum;
    ARRAY(Parted) parted;
    IdTable known;
    ARRAY(Residue) fingerprints; /* of the coefficients made, in the order of their variables */
    Variable first_made;
} Separator;

static Parted part(Separator *separator, Monomial monomial) {
    Terms *terms = separator->terms;
    FactorArray *factors = separator->factors;
    factors[0].count = factors[1].count = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(terms, monomial)[i];
        array_push(separator->arena, &factors[separator->is_invariant[factor.node]], factor);
    }
    Monomial varying = terms_monomial(terms, NUMBER_ONE, factors[0].items, factors[0].count);
    Monomial fixed =
        terms_monomial(terms, monomial.coefficient, factors[1].items, factors[1].count);
    return (Parted){varying, fixed, terms_logarithm(terms, varying)};
}

/* The variable for the collected coefficient, or for its negative. */
static Variable intern_coefficient(Separator *separator, Number *sign) {
    Residue value = terms_residue_of_sum(separator->terms, separator->coefficient.items,
                                         separator->coefficient.count);
    Residue negated = residue_negate(value);
    uint64_t hash = value < negated ? value : negated;
    IdProbe probe = id_table_probe(&separator->known, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        Residue known = separator->fingerprints.items[id];
        if (known == value || known == negated) {
            *sign = known == value ? NUMBER_ONE : NUMBER_MINUS_ONE;
            return separator->first_made + id;
        }
    }
    id_table_insert(separator->arena, &separator->known, hash, separator->fingerprints.count);
    array_push(separator->arena, &separator->fingerprints, value);
    *sign = NUMBER_ONE;
    return terms_add(separator->terms, separator->coefficient.items, separator->coefficient.count);
}

/* The collected coefficient times `varying`. */
static Monomial make_term(Separator *separator, Monomial varying) {
    Terms *terms = separator->terms;
    Monomial first = separator->coefficient.items[0];
    if (separator->coefficient.count == 1 && first.count == 0) {
        varying.coefficient = first.coefficient;
        return varying;
    }
    FactorArray *factors = separator->factors;
    factors->count = 0;
    for (uint32_t i = 0; i < varying.count; i++) {
        array_push(separator->arena, factors, terms_factors(terms, varying)[i]);
    }
    Number sign;
    array_push(separator->arena, factors, (Factor){intern_coefficient(separator, &sign), 1});
    return terms_monomial(terms, sign, factors->items, factors->count);
}

static bool is_like(const Terms *terms, Monomial a, Monomial b) {
    return a.count == b.count &&
           !memcmp(terms_factors(terms, a), terms_factors(terms, b), a.count * sizeof(Factor));
}

static void separate(Separator *separator, Variable variable) {
    Terms *terms = separator->terms;
    separator->parted.count = separator->sum.count = 0;
    for (uint32_t i = 0; i < terms_length(terms, variable); i++) {
        array_push(separator->arena, &separator->parted,
                   part(separator, terms_monomials(terms, variable)[i]));
    }
    Parted *parted = separator->parted.items;
    sort_parted(separator->arena, parted, separator->parted.count);
    for (uint32_t i = 0; i < separator->parted.count; i++) {
        array_push(separator->arena, &separator->coefficient, parted[i].fixed);
        if (i + 1 == separator->parted.count ||
            !is_like(terms, parted[i].varying, parted[i + 1].varying)) {
            array_push(separator->arena, &separator->sum, make_term(separator, parted[i].varying));
            separator->coefficient.count = 0;
        }
    }
    terms_define(terms, variable, separator->sum.items, separator->sum.count);
}

void separate_parameters(Terms *terms) {
    Arena *scratch = arena_new(terms->job);
    IdArray order = terms_order(terms, scratch);
    Separator separator = {.terms = terms,
                           .arena = scratch,
                           .is_invariant = terms_find_invariants(terms, order, scratch),
                           .first_made = terms->variables.count};
    for (uint32_t i = 0; i < order.count; i++) {
        if (terms_length(terms, order.items[i]) && !separator.is_invariant[order.items[i]]) {
            separate(&separator, order.items[i]);
        }
    }
    arena_free(scratch);
}
