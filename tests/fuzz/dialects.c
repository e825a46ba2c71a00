/* A libFuzzer target for the readers. The first byte chooses the dialect. What is read must be in
 * written form, and what is refused must be located. */
#include "ir/verify.h"
#include "parse/parse.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const DIALECTS[] = {"fewop",  "sympy",   "mathematica", "maple",
                                       "maxima", "matlab",  "julia",       "form",
                                       "c",      "fortran", "fortran77",   "mathex"};

typedef struct Input {
    const uint8_t *bytes;
    size_t size;
} Input;

static void read_input(Job *job, void *context) {
    static const HostFunction IMPURE = {.name = "g", .arity = 1};
    const Input *input = context;
    ParseOptions options = {.dialect = DIALECTS[*input->bytes % COUNT_OF(DIALECTS)],
                            .functions = &IMPURE,
                            .function_count = 1};
    graph_verify(parse_formula(job, (const char *)input->bytes + 1, input->size - 1, &options),
                 FORM_WRITTEN);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fewop_error error;
    if (size && job_run(read_input, &(Input){bytes, size}, &error) &&
        (error.status == FEWOP_INTERNAL_ERROR || error.line == 0)) {
        (void)fprintf(stderr, "%s\n", error.message);
        abort();
    }
    return 0;
}
