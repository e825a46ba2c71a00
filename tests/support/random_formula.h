/* Seeded random formulas in the fewop language, for property tests. */
#ifndef FEWOP_TESTS_SUPPORT_RANDOM_FORMULA_H
#define FEWOP_TESTS_SUPPORT_RANDOM_FORMULA_H

#include <stdint.h>

/* Each kind includes those before it. */
typedef enum FormulaKind {
    FORMULA_POLYNOMIAL, /* + - * and powers, parentheses, names; constants exact in binary */
    FORMULA_RATIONAL,   /* division by what is not a constant */
    FORMULA_ARITHMETIC, /* any constant, and all else that is the same bits everywhere */
    FORMULA_LIBRARY     /* sin, exp, pow and the like */
} FormulaKind;

enum { RANDOM_FORMULA_INPUTS = 6 };

/* About `size` operations on the inputs x0 to x5, all declared. The caller frees the text. */
char *random_formula(uint64_t seed, FormulaKind kind, unsigned size);

#endif
