#ifndef FEWOP_FACTORIZE_RESUBSTITUTE_H
#define FEWOP_FACTORIZE_RESUBSTITUTE_H

#include "factorize/budget.h"
#include "factorize/circuit.h"

/* Offers each sum the other ways to get it from gates that exist. A way that raises the cost is
 * taken by chance, the more often the higher `temperature` is. */
void resubstitute(Circuit *circuit, Budget *budget, double temperature, uint64_t seed);

#endif
