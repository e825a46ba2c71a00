/* Compiling and calling kernels of either type, on every tier, with values given as doubles. */
#ifndef FEWOP_TESTS_KERNEL_HARNESS_H
#define FEWOP_TESTS_KERNEL_HARNESS_H

#include "fewop.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Moves to the next tier that this processor has, starting from FEWOP_ISA_DEFAULT. */
bool next_tier(fewop_options *options);

/* Likewise, with both types on each. */
bool next_tier_and_type(fewop_options *options);

#define FOR_EACH_TIER(options)                                                                     \
    for (fewop_options options = FEWOP_OPTIONS_INIT; next_tier(&(options));)
#define FOR_EACH_TIER_AND_TYPE(options)                                                            \
    for (fewop_options options = FEWOP_OPTIONS_INIT; next_tier_and_type(&(options));)

fewop_kernel *compile(const char *text, const fewop_options *options);

void call(const fewop_kernel *kernel, const double *in, double *out);

/* Maps row-major tables, by way of one contiguous column per name. */
void map_table(const fewop_kernel *kernel, size_t rows, const double *in, double *out);

/* The formula evaluated operator by operator as it is written, with no back end. */
void evaluate_as_written(const char *text, const fewop_options *options, const double *in,
                         double *out);

/* `count` values from low to high that are exact as floats. The caller frees them. */
double *random_values(uint64_t seed, size_t count, double low, double high);

/* Any two NaNs count as the same. */
bool same_bits(double a, double b);
void assert_same_bits(const double *got, const double *expected, size_t count, const char *context);

/* fewop_map and the scalar call give these rows the same bits. */
void assert_map_matches_calls(const fewop_kernel *kernel, size_t rows, const double *in,
                              const char *context);

#endif
