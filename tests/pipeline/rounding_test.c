/* Formulas that careless rewriting breaks keep their value, under every goal and effort. */
#include "fewop.h"
#include "support/array.h"
#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SLOTS = 16 };

static double last_output(const char *text, const fewop_options *options, const char *values) {
    fewop_kernel *kernel;
    fewop_error error;
    cr_assert_eq(fewop_compile(text, strlen(text), options, &kernel, &error), FEWOP_OK, "%s: %s",
                 text, error.message);
    double in[MOST_SLOTS];
    double out[MOST_SLOTS];
    for (size_t i = 0; i < fewop_input_count(kernel); i++) {
        in[i] = table_value(values, fewop_input_name(kernel, i));
    }
    fewop_function(kernel)(in, out);
    double value = out[fewop_output_count(kernel) - 1];
    fewop_free(kernel);
    return value;
}

static void expect_value(const char *text, const char *values, double expected, bool in_text_too) {
    fewop_options strict = FEWOP_OPTIONS_INIT;
    strict.math = FEWOP_MATH_STRICT;
    for (int variant = 0; variant < 12; variant++) {
        fewop_options options = FEWOP_OPTIONS_INIT;
        options.goal = (fewop_goal)(variant % 3);
        options.effort = variant / 3 % 2 * 2;
        options.no_fma = variant >= 6;
        fewop_text printed;
        cr_assert_eq(fewop_optimize(text, strlen(text), &options, &printed, NULL, NULL), FEWOP_OK);
        double found[] = {last_output(text, &options, values),
                          in_text_too ? last_output(printed.bytes, &strict, values) : expected};
        for (size_t i = 0; i < COUNT_OF(found); i++) {
            bool holds = isnan(expected) ? isnan(found[i])
                                         : found[i] == expected ||
                                               fabs(found[i] - expected) <= 1e-9 * fabs(expected);
            cr_assert(holds, "%s at %s is %.17g, not %.17g, as\n%s", text, values, found[i],
                      expected, printed.bytes);
        }
        fewop_free_text(&printed);
    }
}

static void expect_table(const char *path) {
    for (Table table = table_open(path); table_next(&table);) {
        expect_value(table.cell[2], table.cell[3], strtod(table.cell[4], NULL),
                     strcmp(table.cell[5], "all") == 0);
    }
}

Test(rounding, the_specification_holds) {
    expect_table("tests/cases/rounding.tsv");
}

/* The right value of each is the one that it has as written. */
Test(rounding, other_formulas_of_the_same_kinds_hold) {
    fewop_options strict = FEWOP_OPTIONS_INIT;
    strict.math = FEWOP_MATH_STRICT;
    for (Table table = table_open("tests/cases/as_written.tsv"); table_next(&table);) {
        expect_value(table.cell[1], table.cell[2],
                     last_output(table.cell[1], &strict, table.cell[2]),
                     strcmp(table.cell[3], "all") == 0);
    }
}
