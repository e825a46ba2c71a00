/* Exact rationals: the only module of the optimizer that touches GMP.
 *
 * A Number is a handle in lowest terms. Small ones are held inline and large ones are interned in
 * the job, so equal numbers have equal handles: compare with == and hash the handle. Sums and
 * products only add their operands' sizes; whoever repeats them watches number_bits.
 */
#ifndef FEWOP_IR_NUMBER_H
#define FEWOP_IR_NUMBER_H

#include "ir/residue.h"
#include "support/job.h"

/* The numerator above the denominator, both under 2^31; or a table index above a zero. */
typedef uint64_t Number;

#define NUMBER_SMALL(integer) ((Number)(uint32_t)(integer) << 32 | 1)
#define NUMBER_ZERO NUMBER_SMALL(0)
#define NUMBER_ONE NUMBER_SMALL(1)
#define NUMBER_MINUS_ONE NUMBER_SMALL(-1)

/* Room for any normal double, and for the exact product or sum of two. */
enum { NUMBER_MOST_BITS = 4400 };

static inline bool number_is_unit(Number number) {
    return number == NUMBER_ONE || number == NUMBER_MINUS_ONE;
}

/* Whether the number is an integer under 2^31 in size. */
static inline bool number_to_int(Number number, int32_t *integer) {
    *integer = (int32_t)(number >> 32);
    return (uint32_t)number == 1;
}

Number number_fraction(Job *job, int64_t numerator, int64_t denominator);
Number number_of_double(Job *job, double finite);

/* digits * 10^exponent, from a string of decimal digits. The caller bounds both. */
Number number_of_digits(Job *job, const char *digits, int exponent);

Number number_add(Job *job, Number a, Number b);
Number number_subtract(Job *job, Number a, Number b);
Number number_multiply(Job *job, Number a, Number b);
Number number_divide(Job *job, Number a, Number nonzero);
Number number_negate(Job *job, Number number);
Number number_abs(Job *job, Number number);

/* The greatest rational of which both are whole multiples; positive unless both are zero. */
Number number_gcd(Job *job, Number a, Number b);

/* False for a division by zero, or a result of more than NUMBER_MOST_BITS. */
bool number_power(Job *job, Number base, int64_t exponent, Number *result);

/* False unless the root is rational. */
bool number_root(Job *job, Number number, uint32_t degree, Number *result);

int number_sign(Job *job, Number number);
int number_compare(Job *job, Number a, Number b);
bool number_is_integer(Job *job, Number number);

/* The size of the numerator plus that of the denominator. */
size_t number_bits(Job *job, Number number);

/* The nearest value of `type`, subnormals and infinities included. */
double number_round(Job *job, Number number, fewop_type type);

/* Whether the number is zero or rounds into the normal range of `type`. */
bool number_is_normal(Job *job, Number number, fewop_type type);

/* The fingerprint, as a fraction that needs no inverse, and as one residue. */
void number_residues(Job *job, Number number, Residue *numerator, Residue *denominator);
Residue number_residue(Job *job, Number number);

#endif
