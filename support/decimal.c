/* The shortest digits that read back, by Giulietti's Schubfach method.
 *
 * The reals that round to a value form an interval. Scaled by the right power of ten, it holds at
 * least one integer and at most one multiple of ten, so three wide products settle the digits.
 */
#include "support/decimal.h"

#include "support/hash.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    LOWEST_POWER = -292,
    HIGHEST_POWER = 324,
    HIGHEST_EXACT_POWER = 55, /* 5^55 < 2^128 */
    LIMB_COUNT = 30
};

/* The leading 128 bits of each power of ten, rounded up. Constant once filled. */
static Unsigned128 powers_of_ten[HIGHEST_POWER - LOWEST_POWER + 1];
static pthread_once_t powers_are_filled = PTHREAD_ONCE_INIT;

/* Of a number with at least five limbs, the least significant first. */
static Unsigned128 leading_bits(const uint32_t *limbs) {
    int top = LIMB_COUNT - 1;
    while (!limbs[top]) {
        top--;
    }
    Unsigned128 bits = 0;
    for (int i = 0; i < 4; i++) {
        bits = bits << 32 | limbs[top - i];
    }
    int shift = __builtin_clz(limbs[top]);
    return bits << shift | (uint64_t)limbs[top - 4] << shift >> 32;
}

/* Powers of five have the same leading bits as powers of ten. */
static void fill_powers(void) {
    uint32_t growing[LIMB_COUNT] = {[4] = 1};
    for (int power = 0; power <= HIGHEST_POWER; power++) {
        powers_of_ten[power - LOWEST_POWER] = leading_bits(growing) + (power > HIGHEST_EXACT_POWER);
        uint64_t carry = 0;
        for (int i = 0; i < LIMB_COUNT; i++, carry >>= 32) {
            carry += (uint64_t)growing[i] * 5;
            growing[i] = (uint32_t)carry;
        }
    }
    uint32_t shrinking[LIMB_COUNT] = {[LIMB_COUNT - 1] = 1};
    for (int power = -1; power >= LOWEST_POWER; power--) {
        uint64_t rest = 0;
        for (int i = LIMB_COUNT - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 32 | shrinking[i];
            shrinking[i] = (uint32_t)(rest / 5);
        }
        powers_of_ten[power - LOWEST_POWER] = leading_bits(shrinking) + 1;
    }
}

/* significand * base^exponent, in base two or ten. */
typedef struct Scaled {
    uint64_t significand;
    int exponent;
} Scaled;

/* The product's integer part, made odd if a fraction was cut off. */
static uint64_t scale_to_odd(Unsigned128 power, uint64_t value) {
    Unsigned128 product = (power >> 64) * value + ((Unsigned128)(uint64_t)power * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* At the start of a binade the next value below is only half a step away. */
static Scaled shortest_decimal(Scaled binary, bool starts_binade) {
    pthread_once(&powers_are_filled, fill_powers);
    /* In fixed point: log10(2), log10(4/3) and log2(10). */
    int exponent = (binary.exponent * 1262611 - (starts_binade ? 524031 : 0)) >> 22;
    int shift = binary.exponent + (-exponent * 1741647 >> 19) + 1;
    Unsigned128 power = powers_of_ten[-exponent - LOWEST_POWER];

    /* In quarters. Ties round to even, so an odd value loses its interval's ends. */
    uint64_t quarters = 4 * binary.significand;
    uint64_t is_odd = binary.significand & 1;
    uint64_t low = scale_to_odd(power, (quarters - 2 + starts_binade) << shift) + is_odd;
    uint64_t middle = scale_to_odd(power, quarters << shift);
    uint64_t high = scale_to_odd(power, (quarters + 2) << shift) - is_odd;

    uint64_t below = middle / 4;
    uint64_t tens = below / 10;
    bool below_fits = low <= 40 * tens;
    bool above_fits = 40 * (tens + 1) <= high;
    if (tens && below_fits != above_fits) {
        return (Scaled){tens + above_fits, exponent + 1};
    }
    below_fits = low <= 4 * below;
    above_fits = 4 * (below + 1) <= high;
    bool above_is_nearer = middle + (below & 1) > 4 * below + 2;
    return (Scaled){below + (below_fits != above_fits ? above_fits : above_is_nearer), exponent};
}

static Scaled decimal_of(double positive, fewop_type type) {
    int precision = type == FEWOP_TYPE_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    int lowest = type == FEWOP_TYPE_F32 ? FLT_MIN_EXP : DBL_MIN_EXP;
    int exponent;
    double fraction = frexp(positive, &exponent);
    int missing_bits = exponent < lowest ? lowest - exponent : 0;
    Scaled binary = {(uint64_t)(fraction * (double)(UINT64_C(1) << (precision - missing_bits))),
                     exponent + missing_bits - precision};
    Scaled decimal = shortest_decimal(binary, fraction == 0.5 && exponent > lowest);
    for (; decimal.significand % 10000 == 0; decimal.exponent += 4) {
        decimal.significand /= 10000;
    }
    for (; decimal.significand % 10 == 0; decimal.exponent++) {
        decimal.significand /= 10;
    }
    return decimal;
}

size_t decimal_write_integer(uint64_t value, char *text) {
    char digits[MOST_INTEGER_DIGITS];
    char *end = digits + sizeof digits;
    char *start = end;
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--start = (char)('0' + pair % 10);
        *--start = (char)('0' + pair / 10);
    }
    *--start = (char)('0' + value % 10);
    if (value >= 10) {
        *--start = (char)('0' + value / 10);
    }
    memcpy(text, start, (size_t)(end - start));
    return (size_t)(end - start);
}

/* Writes the digits with a point after the first `whole` of them, filling up with zeros. */
static char *write_positional(char *at, const char *digits, int count, int whole) {
    if (whole >= count) {
        at = mempcpy(at, digits, (size_t)count);
        return (char *)memset(at, '0', (size_t)(whole - count)) + (whole - count);
    }
    if (whole <= 0) {
        return mempcpy(mempcpy(at, "0.000", (size_t)(2 - whole)), digits, (size_t)count);
    }
    at = mempcpy(at, digits, (size_t)whole);
    *at++ = '.';
    return mempcpy(at, digits + whole, (size_t)(count - whole));
}

/* Laid out as %g would: positional from 0.0001 to below 1e+16. */
static char *write_decimal(char *at, Scaled decimal) {
    char digits[MOST_INTEGER_DIGITS];
    int count = (int)decimal_write_integer(decimal.significand, digits);
    int exponent = decimal.exponent + count - 1;
    if (exponent >= -4 && exponent < 16) {
        return write_positional(at, digits, count, exponent + 1);
    }
    at = write_positional(at, digits, count, 1);
    *at++ = 'e';
    *at++ = exponent < 0 ? '-' : '+';
    uint64_t size = (uint64_t)(exponent < 0 ? -exponent : exponent);
    if (size < 10) {
        *at++ = '0';
    }
    return at + decimal_write_integer(size, at);
}

size_t fewop_format_number(double value, fewop_type type, char text[FEWOP_NUMBER_SIZE]) {
    value = type == FEWOP_TYPE_F32 ? (float)value : value;
    char *at = text;
    if (signbit(value) && !isnan(value)) {
        *at++ = '-';
    }
    if (!isfinite(value)) {
        at = mempcpy(at, isnan(value) ? "nan" : "inf", 3);
    } else if (value == 0) {
        *at++ = '0';
    } else {
        at = write_decimal(at, decimal_of(fabs(value), type));
    }
    *at = '\0';
    return (size_t)(at - text);
}
