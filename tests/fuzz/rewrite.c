/* A libFuzzer target for `rewrite`. The first byte chooses the options; the rest is a source file.
 * What comes out must be fit to rewrite again, and a file without marks must not change. */
#include "fewop.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, const char *what) {
    if (!holds) {
        (void)fprintf(stderr, "%s\n", what);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const dialects[] = {"c", "fortran", "fortran77"};
    if (size == 0) {
        return 0;
    }
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.from = dialects[data[0] % 3];
    options.math = (fewop_math)(data[0] / 3 % 3);
    options.effort = 1;
    fewop_text result;
    fewop_text notes;
    fewop_error error;
    fewop_status status =
        fewop_rewrite((const char *)data + 1, size - 1, &options, &result, &notes, &error);
    require(status != FEWOP_INTERNAL_ERROR, error.message);
    if (status != FEWOP_OK) {
        return 0;
    }
    bool is_same = result.length == size - 1 && memcmp(result.bytes, data + 1, size - 1) == 0;
    require(is_same || !strstr(notes.bytes, "note: nothing is marked"), "an unmarked file changed");
    fewop_text again;
    status = fewop_rewrite(result.bytes, result.length, &options, &again, NULL, &error);
    require(status == FEWOP_OK, error.message);
    fewop_free_text(&again);
    fewop_free_text(&result);
    fewop_free_text(&notes);
    return 0;
}
