/* Choosing the scale of each sum that a method has made.
 *
 * Such a sum can be multiplied by any constant if its users are divided by it. A coefficient of
 * one is free, equal coefficients in a sum take one multiplication between them, and so do equal
 * coefficients of its users. Each sum in turn takes the scale that leaves the fewest, from the
 * outputs down and back. Ties go to constants inside the sum, where they were written and can
 * fuse, and then to round ones. Linear time.
 */
#include "factorize/methods.h"

#include <math.h>

enum { MOST_WEIGHED = 12 };

/* The sizes of a sum's coefficients, or of its users'. */
typedef struct Sizes {
    double size[MOST_WEIGHED];
    uint32_t times[MOST_WEIGHED];
    Number number[MOST_WEIGHED];
    uint32_t count;
} Sizes;

static void add_size(const Terms *terms, Sizes *sizes, Number coefficient) {
    double size = number_is_unit(coefficient) ? 1 : fabs(terms_value(terms, coefficient));
    uint32_t i = 0;
    while (i < sizes->count && sizes->size[i] != size) {
        i++;
    }
    if (i < sizes->count) {
        sizes->times[i]++;
    } else if (i < MOST_WEIGHED) {
        sizes->size[i] = size;
        sizes->times[i] = 1;
        sizes->number[sizes->count++] = coefficient;
    }
}

static double rounding_cost(double size) {
    const double inexact = 0.002;
    return is_round_value(size) ? 0 : inexact;
}

static double cost_of(const Sizes *sizes, double times, double over, double first) {
    const double repeated = 0.4;
    double cost = 0;
    for (uint32_t i = 0; i < sizes->count; i++) {
        double size = sizes->size[i] * times / over;
        if (rough_bits(size) != rough_bits(1)) {
            cost += first + repeated * (sizes->times[i] - 1) + rounding_cost(size);
        }
    }
    return cost;
}

/* The best constant to multiply a sum by. */
static Number best_scale(const Terms *terms, Variable sum, IdArray users) {
    Sizes inside;
    Sizes outside;
    inside.count = outside.count = 0;
    double constant = 0;
    for (uint32_t i = 0; i < terms_length(terms, sum); i++) {
        Monomial monomial = terms_monomials(terms, sum)[i];
        if (monomial.count) {
            add_size(terms, &inside, monomial.coefficient);
        } else {
            constant = terms_value(terms, monomial.coefficient);
        }
    }
    for (uint32_t i = 0; i < users.count; i++) {
        add_size(terms, &outside, terms->monomials.items[users.items[i]].coefficient);
    }
    /* Inside, a coefficient often fuses with its addition. */
    bool fuses = terms->settings->fma && terms->settings->goal != FEWOP_GOAL_OPS;
    const double outer = fuses ? 1.1 : 1.01;
    double least =
        cost_of(&inside, 1, 1, 1) + cost_of(&outside, 1, 1, outer) + rounding_cost(constant);
    Number best = NUMBER_ONE;
    for (uint32_t i = 0; i < outside.count + inside.count; i++) {
        bool is_outside = i < outside.count;
        double times = is_outside ? outside.size[i] : 1;
        double over = is_outside ? 1 : inside.size[i - outside.count];
        double cost = cost_of(&inside, times, over, 1) + cost_of(&outside, over, times, outer) +
                      rounding_cost(constant * times / over);
        if (cost < least) {
            least = cost;
            best = is_outside
                       ? outside.number[i]
                       : number_divide(terms->job, NUMBER_ONE, inside.number[i - outside.count]);
        }
    }
    return number_abs(terms->job, best);
}

/* Scales a sum and its users, or only says whether all new coefficients are allowed. */
static bool rescale(Terms *terms, Variable sum, IdArray users, Number scale, bool in_earnest) {
    Polynomial polynomial = terms->variables.items[sum];
    for (uint32_t i = 0; i < polynomial.count + users.count; i++) {
        bool is_inside = i < polynomial.count;
        uint32_t index = is_inside ? polynomial.first + i : users.items[i - polynomial.count];
        Number *coefficient = &terms->monomials.items[index].coefficient;
        Number scaled = is_inside ? number_multiply(terms->job, *coefficient, scale)
                                  : number_divide(terms->job, *coefficient, scale);
        if (in_earnest) {
            *coefficient = scaled;
        } else if (!terms_allow(terms, scaled)) {
            return false;
        }
    }
    return true;
}

void choose_scales(Terms *terms) {
    enum { SWEEPS = 3 };
    Arena *scratch = arena_new(terms->job);
    IdArray order = terms_order(terms, scratch);
    Variable first_made = terms->normal->nodes.count;
    uint32_t made = terms->variables.count - first_made;
    IdArray *users = arena_zeroed(scratch, IdArray, made);
    bool *is_raised = arena_zeroed(scratch, bool, made);
    for (uint32_t i = 0; i < order.count; i++) {
        Polynomial polynomial = terms->variables.items[order.items[i]];
        for (uint32_t j = polynomial.first; j < polynomial.first + polynomial.count; j++) {
            Monomial monomial = terms->monomials.items[j];
            for (uint32_t k = 0; k < monomial.count; k++) {
                Factor factor = terms_factors(terms, monomial)[k];
                if (factor.node >= first_made) {
                    array_push(scratch, &users[factor.node - first_made], j);
                    is_raised[factor.node - first_made] |= factor.exponent > 1;
                }
            }
        }
    }
    for (uint32_t sweep = 0; sweep < SWEEPS; sweep++) {
        for (uint32_t i = 0; i < order.count; i++) {
            Variable sum = order.items[sweep % 2 ? i : order.count - 1 - i];
            if (sum < first_made || is_raised[sum - first_made]) {
                continue;
            }
            /* For time, a sum with one user starts from the coefficients that were written. */
            IdArray own = users[sum - first_made];
            Number scale =
                sweep == 0 && own.count == 1 && terms->settings->goal != FEWOP_GOAL_OPS
                    ? number_abs(terms->job, terms->monomials.items[*own.items].coefficient)
                    : best_scale(terms, sum, own);
            if (scale != NUMBER_ONE && rescale(terms, sum, own, scale, false)) {
                rescale(terms, sum, own, scale, true);
            }
        }
    }
    arena_free(scratch);
}
