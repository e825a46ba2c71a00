/* Term tables: a formula as polynomials over variables, which the methods rewrite in place.
 *
 * A variable is an atom or is defined by a polynomial in other variables. The first variables are
 * the nodes of the normal form, under their own ids, and keep their values whatever a method does.
 * The methods add more. Nothing is kept in order: terms_order sorts what is live.
 */
#ifndef FEWOP_FACTORIZE_TERMS_H
#define FEWOP_FACTORIZE_TERMS_H

#include "ir/graph.h"
#include "ir/settings.h"

typedef uint32_t Variable;

/* A coefficient and a run of the table's factors, sorted by variable. Runs never change. */
typedef struct Monomial {
    Number coefficient;
    uint32_t first;
    uint32_t count;
} Monomial;

/* A run of the table's monomials; none for an atom. */
typedef struct Polynomial {
    uint32_t first;
    uint32_t count;
} Polynomial;

typedef ARRAY(Monomial) MonomialArray;
typedef ARRAY(Factor) FactorArray;

typedef struct Terms {
    Job *job;
    Arena *arena; /* the table's own, which holds this struct too */
    const Graph *normal;
    const Settings *settings;
    ARRAY(Polynomial) variables;
    MonomialArray monomials;
    FactorArray factors;
    double widest; /* no new coefficient is larger than this, or smaller than its reciprocal */
} Terms;

/* The factors of a term of a normal form. `only` is room for a lone one. */
const Factor *term_factors(const Graph *normal, Term term, Factor *only, uint32_t *count);

Terms *terms_of_graph(const Graph *normal, const Settings *settings);
Graph *terms_to_graph(const Terms *terms);
Terms *terms_copy(const Terms *terms);

/* A table of the same formula with atoms only, whose polynomials the caller defines. */
Terms *terms_new_like(const Terms *terms);
void terms_free(Terms *terms);

/* The live variables, each after those that it reads. */
IdArray terms_order(const Terms *terms, Arena *arena);

/* Per variable, how often it is read. A power counts as two uses, and so does an atom's or an
 * output's, so that 1 means a plain factor of one monomial. */
uint32_t *terms_count_uses(const Terms *terms, IdArray order, Arena *arena);

/* Of all definitions, live or not. Atoms count nothing. */
uint64_t terms_operations(const Terms *terms);

static inline uint64_t terms_size(const Terms *terms) {
    return (uint64_t)terms->monomials.count + terms->factors.count;
}

/* Per variable, whether it depends on constants and parameters alone; NULL without parameters. */
bool *terms_find_invariants(const Terms *terms, IdArray order, Arena *arena);

/* The lists must not lie in the table, whose storage moves. `factors` is sorted in place. */
Monomial terms_monomial(Terms *terms, Number coefficient, Factor *factors, uint32_t count);
void terms_define(Terms *terms, Variable variable, const Monomial *monomials, uint32_t count);
Variable terms_add(Terms *terms, const Monomial *monomials, uint32_t count);

/* Whether a method may bring in a coefficient of this size. */
bool terms_allow_size(const Terms *terms, double size);
bool terms_allow(const Terms *terms, Number coefficient);

/* The short fraction that has this fingerprint, if there is one and it is allowed. Once in a few
 * million times that is chance, so the caller must check it. */
bool terms_reconstruct(const Terms *terms, Residue value, Number *number);

/* Whether a coefficient is short in binary, as 3 and 0.75 are and a third is not. Such
 * constants are preferred: they keep results exact on round inputs. */
bool is_round_value(double value);

static inline Monomial *terms_monomials(const Terms *terms, Variable variable) {
    return terms->monomials.items + terms->variables.items[variable].first;
}

static inline uint32_t terms_length(const Terms *terms, Variable variable) {
    return terms->variables.items[variable].count;
}

static inline const Factor *terms_factors(const Terms *terms, Monomial monomial) {
    return terms->factors.items + monomial.first;
}

static inline uint32_t terms_exponent(const Terms *terms, Monomial monomial, Variable variable) {
    const Factor *factors = terms_factors(terms, monomial);
    for (uint32_t i = 0; i < monomial.count && factors[i].node <= variable; i++) {
        if (factors[i].node == variable) {
            return factors[i].exponent;
        }
    }
    return 0;
}

static inline double terms_value(const Terms *terms, Number coefficient) {
    return number_round(terms->job, coefficient, FEWOP_TYPE_F64);
}

/* A hash of a double that ignores its last bits, so that ratios which are equal in exact
 * arithmetic nearly always agree. */
static inline uint64_t rough_bits(double value) {
    enum { IGNORED_BITS = 20 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits + (1 << (IGNORED_BITS - 1))) >> IGNORED_BITS;
}

static inline uint64_t variable_logarithm(Variable variable) {
    return hash_mix(hash_mix(0, variable), 0);
}

/* The sum of each exponent times a random weight: products become sums, quotients differences. */
uint64_t terms_logarithm(const Terms *terms, Monomial monomial);

/* A monomial's fingerprint, where variable v has the value residue_random(v). */
Residue terms_residue(const Terms *terms, Monomial monomial);
Residue terms_residue_of_sum(const Terms *terms, const Monomial *monomials, uint32_t count);

#endif
