/* Numbers for the accuracy reference, which computes in MPFR. */
#ifndef FEWOP_IR_NUMBER_MPFR_H
#define FEWOP_IR_NUMBER_MPFR_H

#include "ir/number.h"

#include <mpfr.h>

/* Rounds to nearest at the precision of `result`, and returns MPFR's ternary value. */
int number_to_mpfr(Job *job, Number number, mpfr_ptr result);

#endif
