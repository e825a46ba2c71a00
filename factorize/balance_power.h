/* The powers of one base, which share one addition chain. */
#ifndef FEWOP_FACTORIZE_BALANCE_POWER_H
#define FEWOP_FACTORIZE_BALANCE_POWER_H

#include "factorize/balance_tree.h"

/* Machine nodes by ascending exponent. Start it with the base, at exponent 1. */
typedef ARRAY(Factor) Powers;

/* The node of a power, made from those known if need be. Ask for small exponents first. */
NodeId powers_get(Trees *trees, Powers *powers, uint32_t exponent);

#endif
