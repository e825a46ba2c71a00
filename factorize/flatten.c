/* Flattening: undoes the nesting that shares nothing.
 *
 * A sum that one other sum adds joins it, and a product that one other product multiplies joins
 * that. The count of operations stays, and the next method, or balancing, sees whole sums and
 * products. Linear time: each definition that goes is copied once.
 */
#include "factorize/methods.h"

typedef struct Flattener {
    const Terms *from;
    Terms *to;
    Arena *scratch;
    const uint32_t *uses;
    bool *opens;    /* per variable: a product that its users take in */
    Variable *name; /* per variable that stays: its id in the new table */
    FactorArray pending, factors;
    MonomialArray waiting, sum;
    IdArray kept;
} Flattener;

/* Gathers the factors of a monomial with its products opened, and returns its coefficient. */
static Number gather_factors(Flattener *flattener, Monomial monomial) {
    const Terms *from = flattener->from;
    Number coefficient = monomial.coefficient;
    uint32_t power = 1;
    flattener->factors.count = 0;
    while (true) {
        for (uint32_t i = 0; i < monomial.count; i++) {
            Factor factor = terms_factors(from, monomial)[i];
            FactorArray *list =
                flattener->opens[factor.node] ? &flattener->pending : &flattener->factors;
            array_push(flattener->scratch, list, (Factor){factor.node, factor.exponent * power});
        }
        for (monomial.count = 0; !monomial.count;) {
            if (!flattener->pending.count) {
                return coefficient;
            }
            Factor factor = array_pop(&flattener->pending);
            Monomial inner = *terms_monomials(from, factor.node);
            Number scale = inner.coefficient;
            bool fits = factor.exponent == 1 ||
                        number_power(from->job, inner.coefficient, factor.exponent, &scale);
            Number product = fits ? number_multiply(from->job, coefficient, scale) : coefficient;
            bool is_new = !number_is_unit(inner.coefficient) &&
                          (factor.exponent > 1 || !number_is_unit(coefficient));
            if (!fits || (is_new && !terms_allow(from, product))) {
                array_push(flattener->scratch, &flattener->factors, factor);
                continue;
            }
            coefficient = product;
            monomial = inner;
            power = factor.exponent;
        }
    }
}

static Variable keep(Flattener *flattener, Variable variable) {
    if (flattener->name[variable] == NO_ID) {
        bool is_node = variable < flattener->from->normal->nodes.count;
        flattener->name[variable] = is_node ? variable : terms_add(flattener->to, NULL, 0);
        array_push(flattener->scratch, &flattener->kept, variable);
    }
    return flattener->name[variable];
}

static void await_monomials(Flattener *flattener, Variable variable, Number sign) {
    const Terms *from = flattener->from;
    for (uint32_t i = terms_length(from, variable); i-- > 0;) {
        Monomial monomial = terms_monomials(from, variable)[i];
        monomial.coefficient = number_multiply(from->job, monomial.coefficient, sign);
        array_push(flattener->scratch, &flattener->waiting, monomial);
    }
}

static void flatten_variable(Flattener *flattener, Variable variable) {
    flattener->sum.count = 0;
    await_monomials(flattener, variable, NUMBER_ONE);
    while (flattener->waiting.count) {
        Number coefficient = gather_factors(flattener, array_pop(&flattener->waiting));
        Factor *factors = flattener->factors.items;
        uint32_t count = flattener->factors.count;
        if (count == 1 && factors->exponent == 1 && number_is_unit(coefficient) &&
            flattener->uses[factors->node] == 1 &&
            terms_length(flattener->from, factors->node) > 1) {
            await_monomials(flattener, factors->node, coefficient);
            continue;
        }
        for (uint32_t i = 0; i < count; i++) {
            factors[i].node = keep(flattener, factors[i].node);
        }
        Monomial monomial = terms_monomial(flattener->to, coefficient, factors, count);
        array_push(flattener->scratch, &flattener->sum, monomial);
    }
    terms_define(flattener->to, flattener->name[variable], flattener->sum.items,
                 flattener->sum.count);
}

/* Decides which products open. What a shared one reads is then shared too. */
static void choose_products(Flattener *flattener, IdArray order, uint32_t *uses, bool shared_too) {
    enum { MOST_COPIED_DEGREE = 32 };
    const Terms *from = flattener->from;
    uint64_t *degree = arena_array(flattener->scratch, uint64_t, from->variables.count);
    for (uint32_t i = 0; i < order.count; i++) {
        Variable variable = order.items[i];
        degree[variable] = 1;
        if (terms_length(from, variable) != 1) {
            continue;
        }
        Monomial monomial = *terms_monomials(from, variable);
        const Factor *factors = terms_factors(from, monomial);
        uint64_t total = 0;
        for (uint32_t j = 0; j < monomial.count && total <= MOST_COPIED_DEGREE; j++) {
            total += degree[factors[j].node] * factors[j].exponent;
        }
        bool is_free = monomial.count == 0 || (total == 1 && number_is_unit(monomial.coefficient) &&
                                               !flattener->opens[factors->node]);
        if (uses[variable] == 1 || is_free || (shared_too && total <= MOST_COPIED_DEGREE)) {
            flattener->opens[variable] = true;
            degree[variable] = total <= MOST_COPIED_DEGREE ? total : MOST_COPIED_DEGREE + 1;
        }
    }
    for (uint32_t i = order.count; i-- > 0;) {
        Variable variable = order.items[i];
        if (flattener->opens[variable] && uses[variable] > 1) {
            Monomial monomial = *terms_monomials(from, variable);
            for (uint32_t j = 0; j < monomial.count; j++) {
                uses[terms_factors(from, monomial)[j].node]++;
            }
        }
    }
}

/* Work on parameters alone stays apart from what varies, as if it were shared. */
static void set_invariants_apart(const Terms *terms, IdArray order, uint32_t *uses, Arena *arena) {
    const bool *is_invariant = terms_find_invariants(terms, order, arena);
    for (uint32_t i = 0; is_invariant && i < order.count; i++) {
        uint32_t length = is_invariant[order.items[i]] ? 0 : terms_length(terms, order.items[i]);
        for (uint32_t j = 0; j < length; j++) {
            Monomial monomial = terms_monomials(terms, order.items[i])[j];
            for (uint32_t k = 0; k < monomial.count; k++) {
                Variable operand = terms_factors(terms, monomial)[k].node;
                uses[operand] += is_invariant[operand];
            }
        }
    }
}

Terms *flatten(Terms *terms, Flattening how) {
    Arena *scratch = arena_new(terms->job);
    IdArray order = terms_order(terms, scratch);
    uint32_t *uses = terms_count_uses(terms, order, scratch);
    set_invariants_apart(terms, order, uses, scratch);
    Flattener flattener = {.from = terms,
                           .to = terms_new_like(terms),
                           .scratch = scratch,
                           .uses = uses,
                           .opens = arena_zeroed(scratch, bool, terms->variables.count),
                           .name = arena_ids(scratch, terms->variables.count)};
    choose_products(&flattener, order, uses, how == FLATTEN_SHARED_PRODUCTS_TOO);
    for (uint32_t i = 0; i < order.count; i++) {
        if (order.items[i] < terms->normal->nodes.count) {
            keep(&flattener, order.items[i]);
        }
    }
    for (uint32_t i = 0; i < flattener.kept.count; i++) {
        flatten_variable(&flattener, flattener.kept.items[i]);
    }
    arena_free(scratch);
    terms_free(terms);
    return flattener.to;
}
