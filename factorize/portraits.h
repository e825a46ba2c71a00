/* What resubstitution knows of each gate: its leading term, and its values at three points. */
#ifndef FEWOP_FACTORIZE_PORTRAITS_H
#define FEWOP_FACTORIZE_PORTRAITS_H

#include "factorize/circuit.h"

/* The circuit's own point x, and x*u and x/u for a random u. */
enum Point { AT_X, ABOVE, BELOW, POINT_COUNT };

typedef struct Portrait {
    Residue at[POINT_COUNT];
    Residue inverse;       /* of at[AT_X] */
    Residue inverse_slope; /* at[AT_X] / at[ABOVE] */
    /* The leading term, in a random order of the monomials. Weights add as exponents do. */
    uint64_t lead;
    Residue coefficient, inverse_coefficient;
    uint32_t makers[2]; /* the portraits that it comes from: one of a sum, two of a product */
    uint32_t gate;
    /* In floating point: the leading coefficient, and the value at a fourth point. */
    double rough_coefficient, sample;
} Portrait;

/* Of the live gates, operands first. The constant one is the first. */
Portrait *portray_gates(const Circuit *circuit, Arena *arena, uint64_t *random, uint32_t *count);

/* The same for all multiples of a polynomial by constants and monomials. */
static inline Residue shape_of(const Residue at[POINT_COUNT], Residue inverse) {
    return residue_multiply(residue_multiply(at[ABOVE], inverse),
                            residue_multiply(at[BELOW], inverse));
}

/* Inverts all values for the price of one inversion (Montgomery's trick). Zeros stay. */
void invert_all(Residue *values, Residue *scratch, size_t count);

#endif
