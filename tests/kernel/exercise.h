/* A workout for a kernel that counts wrong results, where Criterion's assertions cannot go: on
 * other threads, in a child process, and under ThreadSanitizer. */
#ifndef FEWOP_TESTS_KERNEL_EXERCISE_H
#define FEWOP_TESTS_KERNEL_EXERCISE_H

#include "fewop.h"

/* Its optimized form overflows where x is huge, so that the guard's routines are made too. */
#define EXERCISE "input x, y; y*x*x + y*x*x*y"

enum { ROWS_FOR_THREADS = 400000 };

/* Maps and calls a kernel of EXERCISE, on at least 8 rows. */
size_t exercise(const fewop_kernel *kernel, size_t rows);

size_t compile_and_exercise(fewop_isa isa, size_t rows);

#endif
