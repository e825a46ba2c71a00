#include "tests/kernel/exercise.h"

#include <stdlib.h>
#include <string.h>

size_t exercise(const fewop_kernel *kernel, size_t rows) {
    double *x = calloc(2 * rows, sizeof *x);
    double *out = x + rows;
    double y = 0x1p-900;
    for (size_t row = 0; row < rows; row++) {
        x[row] = row % 1000 == 7 ? 0x1p600 : 0;
    }
    fewop_column in[] = {{x, sizeof *x}, {&y, 0}};
    size_t wrong = fewop_map_strided(kernel, rows, in, &(fewop_column){out, sizeof *x}) != FEWOP_OK;
    fewop_function(kernel)((double[]){x[7], y}, &out[7]);
    for (size_t row = 0; row < rows; row++) {
        wrong += out[row] != (x[row] != 0 ? 0x1p300 : 0);
    }
    free(x);
    return wrong;
}

size_t compile_and_exercise(fewop_isa isa, size_t rows) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.isa = isa;
    options.threads = 3;
    fewop_kernel *kernel;
    size_t wrong = fewop_compile(EXERCISE, strlen(EXERCISE), &options, &kernel, NULL) != FEWOP_OK ||
                   exercise(kernel, rows);
    fewop_free(kernel);
    return wrong;
}
