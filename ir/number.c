#include "ir/number.h"

#include "ir/number_mpfr.h"
#include "support/array.h"
#include "support/id_table.h"

#include <float.h>
#include <gmp.h>
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

/* Its limbs are in the job's arena, so GMP only ever reads it. */
typedef struct LargeNumber {
    mpq_t value;
    double rounded; /* NaN until asked for */
} LargeNumber;

struct NumberTable {
    ARRAY(LargeNumber) large;
    IdTable table;
    mpq_t result;
};

/* Room to show a small number to GMP without allocating. */
typedef struct View {
    mpq_t value;
    mp_limb_t limbs[2];
} View;

static bool is_small(Number number) {
    return (uint32_t)number != 0;
}

static int64_t numerator_of(Number small) {
    return (int32_t)(small >> 32);
}

static int64_t denominator_of(Number small) {
    return (uint32_t)small;
}

static Number pack(int64_t numerator, int64_t denominator) {
    return (Number)(uint32_t)numerator << 32 | (Number)denominator;
}

static LargeNumber *large(const Job *job, Number number) {
    return &job->numbers->large.items[number >> 32];
}

static void release_table(void *table) {
    mpq_clear(((NumberTable *)table)->result);
}

/* Where GMP computes. intern_result turns it into a Number. */
static mpq_ptr result_of(Job *job) {
    if (!job->numbers) {
        NumberTable *table = arena_zeroed(job->arena, NumberTable, 1);
        job_defer(job, release_table, table);
        mpq_init(table->result);
        job->numbers = table;
    }
    return job->numbers->result;
}

static mpq_srcptr view(const Job *job, Number number, View *room) {
    if (!is_small(number)) {
        return large(job, number)->value;
    }
    int64_t numerator = numerator_of(number);
    room->limbs[0] = (mp_limb_t)llabs(numerator);
    room->limbs[1] = (mp_limb_t)denominator_of(number);
    mpz_roinit_n(mpq_numref(room->value), &room->limbs[0], numerator < 0 ? -1 : 1);
    mpz_roinit_n(mpq_denref(room->value), &room->limbs[1], 1);
    return room->value;
}

static uint64_t hash_integer(uint64_t hash, mpz_srcptr integer) {
    const mp_limb_t *limbs = mpz_limbs_read(integer);
    for (size_t i = 0; i < mpz_size(integer); i++) {
        hash = hash_mix(hash, limbs[i]);
    }
    return hash_mix(hash, (uint64_t)mpz_sgn(integer));
}

static void copy_integer(Arena *arena, mpz_ptr copy, mpz_srcptr integer) {
    const mp_limb_t *limbs = mpz_limbs_read(integer);
    size_t size = mpz_size(integer);
    mpz_roinit_n(copy, arena_copy(arena, limbs, size), (mp_size_t)size * mpz_sgn(integer));
}

static Number intern_result(Job *job) {
    NumberTable *numbers = job->numbers;
    mpz_srcptr numerator = mpq_numref(numbers->result);
    mpz_srcptr denominator = mpq_denref(numbers->result);
    if (mpz_cmpabs_ui(numerator, INT32_MAX) <= 0 && mpz_cmp_ui(denominator, INT32_MAX) <= 0) {
        return pack(mpz_get_si(numerator), mpz_get_si(denominator));
    }
    uint64_t hash = hash_integer(hash_integer(0, numerator), denominator);
    IdProbe probe = id_table_probe(&numbers->table, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (mpq_equal(numbers->large.items[id].value, numbers->result)) {
            return pack(id, 0);
        }
    }
    LargeNumber number = {.rounded = NAN};
    copy_integer(job->arena, mpq_numref(number.value), numerator);
    copy_integer(job->arena, mpq_denref(number.value), denominator);
    array_push(job->arena, &numbers->large, number);
    id_table_insert(job->arena, &numbers->table, hash, numbers->large.count - 1);
    return pack(numbers->large.count - 1, 0);
}

static int64_t gcd(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

Number number_fraction(Job *job, int64_t numerator, int64_t denominator) {
    if (denominator != 1) {
        int64_t common =
            denominator < 0 ? -gcd(numerator, denominator) : gcd(numerator, denominator);
        numerator /= common;
        denominator /= common;
    }
    if (llabs(numerator) <= INT32_MAX && denominator <= INT32_MAX) {
        return pack(numerator, denominator);
    }
    mpq_set_si(result_of(job), numerator, (uint64_t)denominator);
    return intern_result(job);
}

Number number_of_double(Job *job, double finite) {
    if (fabs(finite) <= INT32_MAX && finite == (int32_t)finite) {
        return NUMBER_SMALL((int32_t)finite);
    }
    mpq_set_d(result_of(job), finite);
    return intern_result(job);
}

Number number_of_digits(Job *job, const char *digits, int exponent) {
    enum { DIGITS_IN_WORD = 18 };
    size_t length = strlen(digits);
    if (length + (exponent > 0 ? exponent : 0) <= DIGITS_IN_WORD && exponent >= -DIGITS_IN_WORD) {
        int64_t value = 0;
        int64_t scale = 1;
        for (size_t i = 0; i < length; i++) {
            value = value * 10 + (digits[i] - '0');
        }
        for (int i = 0; i < abs(exponent); i++) {
            scale *= 10;
        }
        return exponent < 0 ? number_fraction(job, value, scale)
                            : number_fraction(job, value * scale, 1);
    }
    mpq_ptr result = result_of(job);
    mpz_set_str(mpq_numref(result), digits, 10);
    mpz_ui_pow_ui(mpq_denref(result), 10, (unsigned long)abs(exponent));
    if (exponent > 0) {
        mpz_mul(mpq_numref(result), mpq_numref(result), mpq_denref(result));
        mpz_set_ui(mpq_denref(result), 1);
    }
    mpq_canonicalize(result);
    return intern_result(job);
}

typedef void LargeOperation(mpq_ptr result, mpq_srcptr a, mpq_srcptr b);

static Number apply_large(Job *job, LargeOperation *operation, Number a, Number b) {
    View room[2];
    operation(result_of(job), view(job, a, &room[0]), view(job, b, &room[1]));
    return intern_result(job);
}

Number number_add(Job *job, Number a, Number b) {
    if (!is_small(a) || !is_small(b)) {
        return apply_large(job, mpq_add, a, b);
    }
    int64_t numerator = numerator_of(a) * denominator_of(b) + numerator_of(b) * denominator_of(a);
    return number_fraction(job, numerator, denominator_of(a) * denominator_of(b));
}

Number number_subtract(Job *job, Number a, Number b) {
    if (!is_small(a) || !is_small(b)) {
        return apply_large(job, mpq_sub, a, b);
    }
    return number_add(job, a, number_negate(job, b));
}

Number number_multiply(Job *job, Number a, Number b) {
    if (a == NUMBER_ONE || b == NUMBER_ONE) {
        return a == NUMBER_ONE ? b : a;
    }
    if (!is_small(a) || !is_small(b)) {
        return apply_large(job, mpq_mul, a, b);
    }
    return number_fraction(job, numerator_of(a) * numerator_of(b),
                           denominator_of(a) * denominator_of(b));
}

Number number_divide(Job *job, Number a, Number nonzero) {
    if (nonzero == NUMBER_ONE) {
        return a;
    }
    if (!is_small(a) || !is_small(nonzero)) {
        return apply_large(job, mpq_div, a, nonzero);
    }
    return number_fraction(job, numerator_of(a) * denominator_of(nonzero),
                           denominator_of(a) * numerator_of(nonzero));
}

Number number_negate(Job *job, Number number) {
    if (is_small(number)) {
        return pack(-numerator_of(number), denominator_of(number));
    }
    mpq_neg(result_of(job), large(job, number)->value);
    return intern_result(job);
}

Number number_abs(Job *job, Number number) {
    return number_sign(job, number) < 0 ? number_negate(job, number) : number;
}

static void large_gcd(mpq_ptr result, mpq_srcptr a, mpq_srcptr b) {
    mpz_gcd(mpq_numref(result), mpq_numref(a), mpq_numref(b));
    mpz_lcm(mpq_denref(result), mpq_denref(a), mpq_denref(b));
}

Number number_gcd(Job *job, Number a, Number b) {
    if (!is_small(a) || !is_small(b)) {
        return apply_large(job, large_gcd, a, b);
    }
    int64_t multiple = denominator_of(a) / gcd(denominator_of(a), denominator_of(b));
    return number_fraction(job, gcd(numerator_of(a), numerator_of(b)),
                           multiple * denominator_of(b));
}

bool number_power(Job *job, Number base, int64_t exponent, Number *result) {
    if (exponent == 0 || number_is_unit(base) || base == NUMBER_ZERO) {
        bool is_one = exponent == 0 || (base == NUMBER_MINUS_ONE && exponent % 2 == 0);
        *result = is_one ? NUMBER_ONE : base;
        return base != NUMBER_ZERO || exponent >= 0;
    }
    if (llabs(exponent) > (int64_t)(NUMBER_MOST_BITS / number_bits(job, base))) {
        return false;
    }
    View room;
    mpq_ptr power = result_of(job);
    mpq_srcptr value = view(job, base, &room);
    mpz_pow_ui(mpq_numref(power), mpq_numref(value), (unsigned long)llabs(exponent));
    mpz_pow_ui(mpq_denref(power), mpq_denref(value), (unsigned long)llabs(exponent));
    if (exponent < 0) {
        mpq_inv(power, power);
    }
    *result = intern_result(job);
    return true;
}

bool number_root(Job *job, Number number, uint32_t degree, Number *result) {
    if (degree % 2 == 0 && number_sign(job, number) < 0) {
        return false;
    }
    View room;
    mpq_ptr root = result_of(job);
    mpq_srcptr value = view(job, number, &room);
    if (!mpz_root(mpq_numref(root), mpq_numref(value), degree) ||
        !mpz_root(mpq_denref(root), mpq_denref(value), degree)) {
        return false;
    }
    *result = intern_result(job);
    return true;
}

int number_sign(Job *job, Number number) {
    if (is_small(number)) {
        return (numerator_of(number) > 0) - (numerator_of(number) < 0);
    }
    return mpq_sgn(large(job, number)->value);
}

int number_compare(Job *job, Number a, Number b) {
    View room[2];
    int order = mpq_cmp(view(job, a, &room[0]), view(job, b, &room[1]));
    return (order > 0) - (order < 0);
}

bool number_is_integer(Job *job, Number number) {
    View room;
    return mpz_cmp_ui(mpq_denref(view(job, number, &room)), 1) == 0;
}

size_t number_bits(Job *job, Number number) {
    View room;
    mpq_srcptr value = view(job, number, &room);
    return mpz_sizeinbase(mpq_numref(value), 2) + mpz_sizeinbase(mpq_denref(value), 2);
}

/* Rounding to odd with spare bits first makes the second rounding, which knows of subnormals,
 * equal to a single one (Boldo and Melquiond). */
static double round_large(mpq_srcptr value, fewop_type type) {
    enum { PRECISION = 64 };
    MPFR_DECL_INIT(odd, PRECISION);
    bool inexact = mpfr_set_q(odd, value, MPFR_RNDZ) != 0;
    if (inexact && mpfr_min_prec(odd) < PRECISION) {
        if (mpq_sgn(value) > 0) {
            mpfr_nextabove(odd);
        } else {
            mpfr_nextbelow(odd);
        }
    }
    return type == FEWOP_TYPE_F32 ? mpfr_get_flt(odd, MPFR_RNDN) : mpfr_get_d(odd, MPFR_RNDN);
}

double number_round(Job *job, Number number, fewop_type type) {
    if (type == FEWOP_TYPE_F32) {
        int32_t integer;
        View room;
        return number_to_int(number, &integer) ? (float)integer
                                               : round_large(view(job, number, &room), type);
    }
    if (is_small(number)) {
        return (double)numerator_of(number) / (double)denominator_of(number);
    }
    LargeNumber *entry = large(job, number);
    if (isnan(entry->rounded)) {
        entry->rounded = round_large(entry->value, type);
    }
    return entry->rounded;
}

int number_to_mpfr(Job *job, Number number, mpfr_ptr result) {
    View room;
    return mpfr_set_q(result, view(job, number, &room), MPFR_RNDN);
}

bool number_is_normal(Job *job, Number number, fewop_type type) {
    if (is_small(number)) {
        return true;
    }
    double size = fabs(number_round(job, number, FEWOP_TYPE_F64));
    return type == FEWOP_TYPE_F32 ? size >= FLT_MIN && size <= FLT_MAX : isnormal(size);
}

void number_residues(Job *job, Number number, Residue *numerator, Residue *denominator) {
    if (is_small(number)) {
        *numerator = residue_of_integer(numerator_of(number));
        *denominator = residue_of_integer(denominator_of(number));
        return;
    }
    mpq_srcptr value = large(job, number)->value;
    *numerator = residue_of_integer((int64_t)mpz_fdiv_ui(mpq_numref(value), RESIDUE_PRIME));
    *denominator = residue_of_integer((int64_t)mpz_fdiv_ui(mpq_denref(value), RESIDUE_PRIME));
}

Residue number_residue(Job *job, Number number) {
    Residue numerator;
    Residue denominator;
    number_residues(job, number, &numerator, &denominator);
    if (denominator == RESIDUE_ONE) {
        return numerator;
    }
    return residue_multiply(numerator, residue_inverse(denominator));
}
