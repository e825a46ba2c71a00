#ifndef FEWOP_FACTORIZE_ANNEAL_H
#define FEWOP_FACTORIZE_ANNEAL_H

#include "factorize/budget.h"
#include "factorize/circuit.h"

/* Spends the budget on rewrites, cooling from `heat`, in the units of Prices. */
void anneal(Circuit *circuit, Budget *budget, double heat, uint64_t seed);

#endif
