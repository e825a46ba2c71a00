/* Sums that are resultants.
 *
 * The expanded resultant of a0 x^m + ... + am and b0 x^n + ... + bn has tens of thousands of terms
 * where the minors of its Sylvester matrix take a thousand operations. No regrouping of terms finds
 * them, as some of their products cancel. But the sparsest terms give the matrix away: the corners
 * a0^n bn^m and am^n b0^m, and for each other coefficient ak^n b0^k bn^(m-k) or bk^m a0^k am^(n-k).
 * Inner coefficients may be missing, and outer ones may be one. A fingerprint checks the guess.
 *
 * This is the one rewrite of `safe` that cancels. It may, because what cancels is small: those
 * monomials lie in the resultant's Newton polytope (Gelfand, Kapranov and Zelevinsky), so they are
 * means of monomials that stay. The sum of all sizes grows by a small factor at any point, which
 * the tests measure. Bezout's smaller matrix lacks that property, and so is not used.
 */
#include "factorize/methods.h"
#include "factorize/minors.h"

/* A polynomial's coefficients: atoms, NO_ID for one, or MISSING. */
#define MISSING (NO_ID - 1)

typedef struct Side {
    uint32_t degree;
    Variable coefficient[MOST_COLUMNS];
} Side;

enum { FEWEST_TERMS = 30, MOST_SPARSE = 512, MOST_CORNERS = 64 };

/* The terms of a sum that have at most three variables, and those that have at most two. */
typedef struct Clues {
    const Terms *terms;
    Monomial sparse[MOST_SPARSE], corners[MOST_CORNERS];
    Variable variables[MOST_COLUMNS + 2];
    uint32_t sparse_count, corner_count, variable_count;
} Clues;

static bool note_variable(Clues *clues, Variable variable) {
    for (uint32_t i = 0; i < clues->variable_count; i++) {
        if (clues->variables[i] == variable) {
            return true;
        }
    }
    if (clues->variable_count == COUNT_OF(clues->variables)) {
        return false;
    }
    clues->variables[clues->variable_count++] = variable;
    return true;
}

static bool gather_clues(Clues *clues, Variable sum) {
    clues->sparse_count = clues->corner_count = clues->variable_count = 0;
    for (uint32_t i = 0; i < terms_length(clues->terms, sum); i++) {
        Monomial monomial = terms_monomials(clues->terms, sum)[i];
        if (monomial.count > 3) {
            continue;
        }
        if (clues->sparse_count == MOST_SPARSE || clues->corner_count == MOST_CORNERS) {
            return false;
        }
        clues->sparse[clues->sparse_count++] = monomial;
        if (monomial.count < 3) {
            clues->corners[clues->corner_count++] = monomial;
        }
        for (uint32_t j = 0; j < monomial.count; j++) {
            if (!note_variable(clues, terms_factors(clues->terms, monomial)[j].node)) {
                return false;
            }
        }
    }
    return true;
}

/* The place of `variable` among the coefficients of `own`, or 0 if no term shows one. */
static uint32_t find_place(const Clues *clues, Variable variable, const Side *own,
                           const Side *other) {
    Variable ends[] = {other->coefficient[0], other->coefficient[other->degree]};
    for (uint32_t i = 0; i < clues->sparse_count; i++) {
        Monomial monomial = clues->sparse[i];
        uint32_t first = terms_exponent(clues->terms, monomial, ends[0]);
        uint32_t last = terms_exponent(clues->terms, monomial, ends[1]);
        uint32_t place = ends[0] == NO_ID ? own->degree - last : first;
        if (terms_exponent(clues->terms, monomial, variable) == other->degree &&
            monomial.count == 1U + (first > 0) + (last > 0) && place > 0 && place < own->degree &&
            (ends[1] == NO_ID || last == own->degree - place)) {
            return place;
        }
    }
    return 0;
}

/* Takes factor `side` of each corner for an end of that side. Missing factors are ones. */
static bool guess_sides(const Clues *clues, const Monomial corners[2], const bool swapped[2],
                        Side sides[2]) {
    Factor ends[2][2];
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t corner = i / 2;
        uint32_t index = i % 2 ^ swapped[corner];
        ends[i % 2][corner ^ i % 2] = index < corners[corner].count
                                          ? terms_factors(clues->terms, corners[corner])[index]
                                          : (Factor){NO_ID, 0};
    }
    for (int side = 0; side < 2; side++) {
        const Factor *other = ends[!side];
        uint32_t degree = other[0].exponent ? other[0].exponent : other[1].exponent;
        if (!degree || degree >= MOST_COLUMNS ||
            (other[1].exponent && other[1].exponent != degree)) {
            return false;
        }
        sides[side].degree = degree;
        for (uint32_t i = 0; i <= degree; i++) {
            sides[side].coefficient[i] = i % degree ? MISSING : ends[side][i > 0].node;
        }
    }
    if (sides[0].degree < sides[1].degree || sides[0].degree + sides[1].degree > MOST_COLUMNS) {
        return false;
    }
    for (uint32_t i = 0; i < clues->variable_count; i++) {
        Variable variable = clues->variables[i];
        uint32_t roles = 0;
        for (int side = 0; side < 2; side++) {
            roles += (ends[side][0].node == variable) + (ends[side][1].node == variable);
        }
        for (int side = 0; side < 2 && !roles; side++) {
            uint32_t place = find_place(clues, variable, &sides[side], &sides[!side]);
            if (place && sides[side].coefficient[place] == MISSING) {
                sides[side].coefficient[place] = variable;
                roles++;
            }
        }
        if (roles != 1) {
            return false;
        }
    }
    return true;
}

/* The rows of the Sylvester matrix, or its columns. The spare rows of the shorter side come first,
 * and then the sides take turns, which keeps the band narrow. */
static void fill_lines(Arena *arena, const Side sides[2], bool by_columns, Minors *lines) {
    uint32_t spare = sides[0].degree - sides[1].degree;
    for (uint32_t row = 0; row < sides[0].degree + sides[1].degree; row++) {
        bool is_short = row < spare || (row - spare) % 2;
        uint32_t shift = row < spare ? row : (row - spare) / 2 + (is_short ? spare : 0);
        for (uint32_t i = 0; i <= sides[is_short].degree; i++) {
            Variable entry = sides[is_short].coefficient[i];
            if (entry != MISSING) {
                Residue value = entry == NO_ID ? RESIDUE_ONE : residue_random(entry);
                array_push(arena, &lines[by_columns ? shift + i : row],
                           (Minor){1U << (by_columns ? row : shift + i), entry, false, value});
            }
        }
    }
}

static Minors expand(Expansion *expansion, const Side sides[2], Layout layout) {
    Minors lines[MOST_COLUMNS] = {0};
    fill_lines(expansion->arena, sides,
               layout == LAYOUT_COLUMNS || layout == LAYOUT_COLUMNS_FROM_BOTH_ENDS, lines);
    uint32_t count = sides[0].degree + sides[1].degree;
    if (layout == LAYOUT_PAIRS_OF_ROWS) {
        uint32_t spare = sides[0].degree - sides[1].degree;
        for (uint32_t i = 0; i < sides[1].degree; i++) {
            lines[spare + i] =
                minors_join(expansion, lines[spare + 2 * i], lines[spare + 2 * i + 1]);
        }
        count = sides[0].degree;
    }
    uint32_t middle = layout == LAYOUT_COLUMNS_FROM_BOTH_ENDS ? count / 2 : count;
    Minors upper = {&(Minor){0, NO_ID, false, RESIDUE_ONE}, 1, 1};
    Minors lower = upper;
    for (uint32_t i = 0; i < middle; i++) {
        upper = minors_join(expansion, upper, lines[i]);
    }
    for (uint32_t i = count; i-- > middle;) {
        lower = minors_join(expansion, lines[i], lower);
    }
    return minors_join(expansion, upper, lower);
}

/* Redefines the sum if it is `scale` times the resultant, or minus that. */
static bool try_sides(Terms *terms, Variable sum, const Side sides[2], Number scale,
                      Layout layout) {
    Residue wanted =
        terms_residue_of_sum(terms, terms_monomials(terms, sum), terms_length(terms, sum));
    Expansion expansion = {.terms = terms, .arena = arena_new(terms->job)};
    Minors whole = expand(&expansion, sides, layout);
    Minor determinant = whole.count ? whole.items[0] : (Minor){0};
    arena_free(expansion.arena);
    Residue got = residue_multiply(determinant.value, number_residue(terms->job, scale));
    if (!got || (got != wanted && got != residue_negate(wanted))) {
        return false;
    }
    scale = (got != wanted) != determinant.negative ? number_negate(terms->job, scale) : scale;
    Monomial value = terms_monomial(terms, scale, &(Factor){determinant.variable, 1}, 1);
    terms_define(terms, sum, &value, 1);
    return true;
}

/* Rewrites the sum in *copy, which is made when first needed. */
static bool rewrite_sum(const Terms *terms, Variable sum, Layout layout, Terms **copy) {
    enum { MOST_TRIES = 8 };
    Clues clues;
    clues.terms = terms;
    if (terms_length(terms, sum) < FEWEST_TERMS || !gather_clues(&clues, sum)) {
        return false;
    }
    for (uint32_t first = 0, tries = 0; first < clues.corner_count; first++) {
        for (uint32_t choice = 0; choice < 4 * first && tries < MOST_TRIES; choice++) {
            Monomial corners[] = {clues.corners[first], clues.corners[choice / 4]};
            Side sides[2];
            /* The length of the sum must pay for trying all sets of columns. */
            if (guess_sides(&clues, corners, (bool[]){choice % 2, choice / 2 % 2}, sides) &&
                16 * (uint64_t)terms_length(terms, sum) >> (sides[0].degree + sides[1].degree)) {
                *copy = *copy ? *copy : terms_copy(terms);
                if (try_sides(*copy, sum, sides, corners->coefficient, layout)) {
                    return true;
                }
                tries++;
            }
        }
    }
    return false;
}

Terms *expand_resultants(const Terms *terms, Layout layout) {
    Terms *copy = NULL;
    bool found = false;
    for (Variable variable = 0; variable < terms->variables.count; variable++) {
        found |= rewrite_sum(terms, variable, layout, &copy);
    }
    if (!found) {
        terms_free(copy);
    }
    return found ? flatten(copy, FLATTEN_UNSHARED) : NULL;
}
