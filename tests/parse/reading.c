#include "tests/parse/reading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SLOTS = 64, REPORT_SIZE = 4096 };

/* An input that `values` lacks is 2, 3, 4... by its slot. */
static double value_of(const char *values, const char *name, size_t slot) {
    size_t length = strlen(name);
    for (const char *at = values; (at = strstr(at, name)); at++) {
        if ((at == values || at[-1] == ' ') && at[length] == '=') {
            return strtod(at + length + 1, NULL);
        }
    }
    return (double)slot + 2;
}

const char *read_and_evaluate(const char *dialect, const char *text, const char *values) {
    static char report[REPORT_SIZE];
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.from = dialect;
    options.math = FEWOP_MATH_STRICT;
    fewop_kernel *kernel;
    fewop_error error;
    if (fewop_compile(text, strlen(text), &options, &kernel, &error)) {
        (void)snprintf(report, sizeof report, "%zu:%zu: %s", error.line, error.column,
                       error.message);
        return report;
    }
    double in[MOST_SLOTS];
    double out[MOST_SLOTS];
    int length = 0;
    for (size_t i = 0; i < fewop_input_count(kernel); i++) {
        in[i] = value_of(values, fewop_input_name(kernel, i), i);
        length +=
            snprintf(report + length, sizeof report - length, "%s ", fewop_input_name(kernel, i));
    }
    fewop_function(kernel)(in, out);
    length += snprintf(report + length, sizeof report - length, "->");
    for (size_t i = 0; i < fewop_output_count(kernel); i++) {
        length += snprintf(report + length, sizeof report - length, " %s=%.12g",
                           fewop_output_name(kernel, i),
                           out[i] != out[i] ? __builtin_nan("") : out[i] + 0.0);
    }
    fewop_free(kernel);
    return report;
}
