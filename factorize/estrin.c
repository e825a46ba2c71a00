/* Estrin's scheme, for a short critical path.
 *
 * With each power written as a product of the squares x, x^2, x^4..., Horner's rule on the highest
 * square first halves the polynomial at every level. The depth is the logarithm of the degree.
 */
#include "factorize/methods.h"
#include "support/sort.h"

DEFINE_SORT(sort_by_level, Factor, a->exponent > b->exponent)

typedef struct Squares {
    Terms *terms;
    Arena *arena;
    IdArray square; /* per variable, or NO_ID */
    IdArray level;  /* per variable: how many squarings made it */
    FactorArray factors;
} Squares;

static Variable square_of(Squares *squares, Variable base) {
    if (squares->square.items[base] == NO_ID) {
        Monomial square = terms_monomial(squares->terms, NUMBER_ONE, &(Factor){base, 2}, 1);
        squares->square.items[base] = terms_add(squares->terms, &square, 1);
        array_push(squares->arena, &squares->square, NO_ID);
        array_push(squares->arena, &squares->level, squares->level.items[base] + 1);
    }
    return squares->square.items[base];
}

static Monomial split_powers(Squares *squares, Monomial monomial) {
    squares->factors.count = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        for (Factor factor = terms_factors(squares->terms, monomial)[i]; factor.exponent;) {
            if (factor.exponent % 2) {
                array_push(squares->arena, &squares->factors, (Factor){factor.node, 1});
            }
            factor.exponent /= 2;
            factor.node = factor.exponent ? square_of(squares, factor.node) : NO_ID;
        }
    }
    return terms_monomial(squares->terms, monomial.coefficient, squares->factors.items,
                          squares->factors.count);
}

void apply_estrin(Terms *terms) {
    Arena *scratch = arena_new(terms->job);
    uint32_t count = terms->variables.count;
    Squares squares = {.terms = terms,
                       .arena = scratch,
                       .square = {arena_ids(scratch, count), count, count},
                       .level = {arena_zeroed(scratch, uint32_t, count), count, count}};
    for (Variable variable = 0; variable < count; variable++) {
        for (uint32_t i = 0; i < terms_length(terms, variable); i++) {
            Monomial split = split_powers(&squares, terms_monomials(terms, variable)[i]);
            terms_monomials(terms, variable)[i] = split;
        }
    }
    IdArray order = order_by_occurrence(terms, scratch);
    Factor *levels = arena_array(scratch, Factor, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        levels[i] = (Factor){order.items[i], squares.level.items[order.items[i]]};
    }
    sort_by_level(scratch, levels, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        order.items[i] = levels[i].node;
    }
    apply_horner(terms, order);
    arena_free(scratch);
}
