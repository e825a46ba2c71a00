/* A libFuzzer target for the whole pipeline. The first byte chooses the options; the rest is a
 * formula. Machine code, the interpreter and the printed text must agree on it. */
#include "fewop.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SLOTS = 64 };

static void require(bool holds, const char *what, const char *printed) {
    if (!holds) {
        (void)fprintf(stderr, "%s\n%s\n", what, printed);
        abort();
    }
}

static bool compile(const char *text, size_t length, fewop_options options, fewop_kernel **kernel) {
    fewop_error error;
    fewop_status status = fewop_compile(text, length, &options, kernel, &error);
    require(status != FEWOP_INTERNAL_ERROR, error.message, "");
    return status == FEWOP_OK;
}

static void evaluate(const fewop_kernel *kernel, double out[MOST_SLOTS]) {
    double in[MOST_SLOTS];
    for (int i = 0; i < MOST_SLOTS; i++) {
        in[i] = 0.3 + 0.7 * i;
    }
    fewop_function(kernel)(in, out);
}

/* Library functions may differ in the last place, which a formula can blow up to anything. */
static bool calls_the_library(const char *printed) {
    for (const char *at = printed; (at = strchr(at, '(')); at++) {
        if (at > printed + 3 && at[-1] >= '0' && strncmp(at - 3, "fma", 3) != 0 && at[-1] != '=') {
            return true;
        }
    }
    return strchr(printed, '^') != NULL && strstr(printed, "2^") == NULL;
}

static void compare(const fewop_kernel *a, const fewop_kernel *b, const char *printed) {
    double first[MOST_SLOTS];
    double second[MOST_SLOTS];
    require(fewop_input_count(a) == fewop_input_count(b) &&
                fewop_output_count(a) == fewop_output_count(b),
            "the slots differ", printed);
    if (fewop_input_count(a) > MOST_SLOTS || fewop_output_count(a) > MOST_SLOTS) {
        return;
    }
    evaluate(a, first);
    evaluate(b, second);
    for (size_t i = 0; i < fewop_output_count(a) && !calls_the_library(printed); i++) {
        require(first[i] == second[i] || (isnan(first[i]) && isnan(second[i])), "the values differ",
                printed);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    const char *text = (const char *)data + 1;
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.math = (fewop_math)(data[0] % 3);
    options.goal = (fewop_goal)(data[0] / 3 % 3);
    options.effort = data[0] / 9 % 3;
    options.isa = FEWOP_ISA_NATIVE;
    fewop_kernel *native;
    if (!compile(text, size - 1, options, &native)) {
        return 0;
    }
    fewop_text printed;
    require(!fewop_optimize(text, size - 1, &options, &printed, NULL, NULL), "no text", "");
    fewop_kernel *interpreted;
    fewop_kernel *read_back;
    options.isa = FEWOP_ISA_INTERP;
    require(compile(text, size - 1, options, &interpreted), "no interpreted kernel", printed.bytes);
    options.math = FEWOP_MATH_STRICT;
    require(compile(printed.bytes, printed.length, options, &read_back),
            "the text does not read back", printed.bytes);
    compare(native, interpreted, printed.bytes);
    /* Outside its window, a kernel differs from the text on purpose. */
    if (data[0] % 3 != FEWOP_MATH_SAFE) {
        compare(native, read_back, printed.bytes);
    }
    fewop_free(native);
    fewop_free(interpreted);
    fewop_free(read_back);
    fewop_free_text(&printed);
    return 0;
}
