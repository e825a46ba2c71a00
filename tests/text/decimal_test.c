#include "support/hash.h"

#include "fewop.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

static bool reads_back(const char *text, double value, fewop_type type) {
    return (type == FEWOP_TYPE_F32 ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static int count_digits(const char *text) {
    int count = 0;
    int zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text >= '1' && *text <= '9') {
            count += 1 + (count ? zeros : 0);
            zeros = 0;
        }
        zeros += *text == '0';
    }
    return count;
}

static void check(double value, fewop_type type) {
    char text[FEWOP_NUMBER_SIZE];
    char other[64];
    size_t length = fewop_format_number(value, type, text);
    int digits = count_digits(text);
    (void)snprintf(other, sizeof other, "%.*e", digits - 2, value);
    bool is_shortest = digits == 1 || !reads_back(other, value, type);
    (void)snprintf(other, sizeof other, "%.*e", digits - 1, value);
    bool is_nearest =
        !reads_back(other, value, type) || strtold(other, NULL) == strtold(text, NULL);
    if (length != strlen(text) || !reads_back(text, value, type) || !is_shortest || !is_nearest) {
        cr_assert_fail("%a was printed as %s", value, text);
    }
}

Test(decimal, digits_are_the_shortest_and_nearest_that_read_back) {
    uint64_t state = 1;
    for (int exponent = -1074; exponent < 1024; exponent++) {
        for (int i = 0; i < 30; i++) {
            double significand = i == 0   ? 1
                                 : i == 1 ? 2 - DBL_EPSILON
                                          : 1 + random_fraction(&state);
            double value = ldexp(significand, exponent);
            check(value, FEWOP_TYPE_F64);
            if (isfinite((float)value) && (float)value != 0) {
                check((float)value, FEWOP_TYPE_F32);
            }
        }
    }
    for (int i = 1; i < 20000; i++) {
        check(i / 1000.0, FEWOP_TYPE_F64);
        check((float)i * 1e4F, FEWOP_TYPE_F32);
    }
}

Test(decimal, layout) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},         {-0.0, "-0"},        {1500, "1500"},  {-0.1, "-0.1"},
                 {1e-4, "0.0001"}, {1.5e-5, "1.5e-05"}, {1e16, "1e+16"}, {1e23, "1e+23"},
                 {NAN, "nan"},     {-INFINITY, "-inf"}, {-NAN, "nan"},   {5e-324, "5e-324"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[FEWOP_NUMBER_SIZE];
        fewop_format_number(cases[i].value, FEWOP_TYPE_F64, text);
        cr_expect_str_eq(text, cases[i].text);
    }
}
