/* Decimal literals. strtod only ever sees digits and an exponent, which no locale changes. */
#include "ir/graph.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* No double lies halfway between two others with more significant digits than this. */
    MOST_DIGITS = 800,
    MOST_EXPONENT = 100000000,
    DIGITS_OF_A_DOUBLE = 16
};

/* digits * 10^exponent, without leading zeros. */
typedef struct Decimal {
    char digits[MOST_DIGITS + 32];
    int count;
    int64_t exponent;
    bool has_point;
} Decimal;

static int64_t read_exponent(const char *text, const char *end) {
    bool negative = *text == '-';
    int64_t exponent = 0;
    for (text += *text == '-' || *text == '+'; text < end && exponent < MOST_EXPONENT; text++) {
        exponent = exponent * 10 + (*text - '0');
    }
    return negative ? -exponent : exponent;
}

static void add_digit(Decimal *decimal, char digit) {
    decimal->exponent -= decimal->has_point;
    if (decimal->count == MOST_DIGITS) {
        /* All that matters of the rest is whether it is zero. */
        decimal->exponent++;
        if (digit != '0') {
            decimal->digits[MOST_DIGITS - 1] = '1';
        }
    } else if (decimal->count > 0 || digit != '0') {
        decimal->digits[decimal->count++] = digit;
    }
}

static void read_decimal(Decimal *decimal, const char *text, const char *end) {
    decimal->count = 0;
    decimal->exponent = 0;
    decimal->has_point = false;
    for (; text < end && *text != 'e' && *text != 'E'; text++) {
        if (*text == '.') {
            decimal->has_point = true;
        } else {
            add_digit(decimal, *text);
        }
    }
    if (text + 1 < end) {
        decimal->exponent += read_exponent(text + 1, end);
    }
    decimal->digits[decimal->count] = '\0';
}

static double nearest_double(Decimal *decimal) {
    char *end = decimal->digits + decimal->count;
    (void)snprintf(end, sizeof decimal->digits - MOST_DIGITS, "e%lld",
                   (long long)decimal->exponent);
    double value = strtod(decimal->digits, NULL);
    *end = '\0';
    return value;
}

NodeId graph_decimal(Graph *graph, const char *text, size_t length) {
    enum { SURELY_NORMAL = 300 };
    Decimal decimal;
    read_decimal(&decimal, text, text + length);
    if (decimal.count == 0) {
        return graph_number(graph, NUMBER_ZERO);
    }
    bool means_double = decimal.has_point && decimal.count >= DIGITS_OF_A_DOUBLE;
    if (means_double || llabs(decimal.exponent) + decimal.count > SURELY_NORMAL) {
        double value = nearest_double(&decimal);
        if (means_double || !isnormal(value) || decimal.count > SURELY_NORMAL) {
            return graph_constant(graph, value);
        }
    }
    return graph_number(graph, number_of_digits(graph->job, decimal.digits, (int)decimal.exponent));
}
