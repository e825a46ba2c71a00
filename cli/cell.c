#include "cli/cell.h"

#include <csv.h>
#include <float.h>
#include <math.h>
#include <stdint.h>

enum { MOST_EXACT_DIGITS = 19, MOST_EXACT_POWER = 27, MOST_EXPONENT_DIGITS = 4, GROUP_SIZE = 3 };

static const char MINUS_SIGN[] = "\xE2\x88\x92";
static const char *const SPACES[] = {" ", "\t", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", NULL};
static const char *const MISSING[] = {"", "nan", "na", "n/a", "#n/a", "null", NULL};
static const char *const INFINITE[] = {"inf", "infinity", NULL};

typedef struct Span {
    const char *at;
    const char *end;
} Span;

/* digits * 10^exponent, while digit_count is at most MOST_EXACT_DIGITS. */
typedef struct Decimal {
    uint64_t digits;
    size_t digit_count;
    ptrdiff_t exponent;
    bool is_negative;
    bool has_point;
    bool could_be_grouped;
} Decimal;

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool take(Span *span, char byte) {
    bool is_there = span->at < span->end && *span->at == byte;
    span->at += is_there;
    return is_there;
}

static bool take_text(Span *span, const char *text) {
    size_t length = strlen(text);
    bool is_there = (size_t)(span->end - span->at) >= length && !memcmp(span->at, text, length);
    span->at += is_there ? length : 0;
    return is_there;
}

static bool take_space(Span *span) {
    for (const char *const *space = SPACES; *space; space++) {
        if (take_text(span, *space)) {
            return true;
        }
    }
    return false;
}

static inline bool take_sign(Span *span) {
    char sign = span->at < span->end ? *span->at : '\0';
    span->at += (sign == '+') | (sign == '-'); /* signs are random, so without a branch */
    return sign == '-';
}

static size_t take_digits(Span *span, uint64_t *digits) {
    const char *start = span->at;
    const char *at = start;
    uint64_t value = *digits;
    for (; at < span->end && is_digit(*at); at++) {
        value = value * 10 + (uint64_t)(*at - '0');
    }
    *digits = value;
    span->at = at;
    return (size_t)(at - start);
}

static size_t count_leading_zeros(Span span) {
    size_t count = 0;
    for (; span.at < span.end && (*span.at == '0' || *span.at == '.'); span.at++) {
        count += *span.at == '0';
    }
    return count;
}

/* The plain spelling: [+-]digits[.digits][e[+-]digits]. */
static bool scan_plain(Span span, Decimal *decimal) {
    *decimal = (Decimal){.is_negative = take_sign(&span)};
    size_t zeros = count_leading_zeros(span);
    size_t whole = take_digits(&span, &decimal->digits);
    decimal->has_point = take(&span, '.');
    size_t fraction = take_digits(&span, &decimal->digits);
    decimal->digit_count = whole + fraction - zeros;
    decimal->exponent = -(ptrdiff_t)fraction;
    decimal->could_be_grouped =
        whole && whole <= GROUP_SIZE && !zeros && fraction == GROUP_SIZE && span.at == span.end;
    if (take(&span, 'e') || take(&span, 'E')) {
        bool is_negative = take_sign(&span);
        uint64_t exponent = 0;
        size_t count = take_digits(&span, &exponent);
        if (!count) {
            return false;
        }
        if (count > MOST_EXPONENT_DIGITS) {
            decimal->digit_count = SIZE_MAX;
        } else {
            decimal->exponent += is_negative ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
        }
    }
    return whole + fraction && span.at == span.end;
}

static long double round_to(fewop_type type, long double value) {
    return type == FEWOP_TYPE_F32 ? (long double)(float)value : (long double)(double)value;
}

static const long double POWERS[MOST_EXACT_POWER + 1] = {
    1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
    1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
    1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

/* Several times faster than strtod. The digits and the power are exact in a long double, so their
 * product is rounded once; rounding it again is harmless unless it lies just halfway. */
static bool convert_quickly(const Decimal *decimal, fewop_type type, double *value) {
    ptrdiff_t power = decimal->exponent;
    if (LDBL_MANT_DIG < 64 || decimal->digit_count > MOST_EXACT_DIGITS ||
        labs(power) > MOST_EXACT_POWER) {
        return false;
    }
    long double digits = (long double)decimal->digits;
    long double wide = power < 0 ? digits / POWERS[-power] : digits * POWERS[power];
    long double rounded = round_to(type, wide);
    long double mirrored = wide + (wide - rounded);
    *value = copysign((double)rounded, 0.5 - decimal->is_negative);
    return (wide == rounded) | (round_to(type, mirrored) != mirrored);
}

static bool is_among(Span span, const char *const *words) {
    size_t length = (size_t)(span.end - span.at);
    for (; *words; words++) {
        if (strlen(*words) == length && strncasecmp(span.at, *words, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool read_word(Span span, double *value) {
    Span after_sign = span;
    bool is_negative = take_sign(&after_sign);
    if (is_among(after_sign, INFINITE)) {
        *value = is_negative ? -INFINITY : INFINITY;
        return true;
    }
    *value = NAN;
    return is_among(after_sign.at < span.end ? after_sign : span, MISSING);
}

/* The last mark is the decimal one, unless it comes more than once. */
static Mark find_mark(Span span) {
    Mark last = MARK_NONE;
    size_t counts[2] = {0, 0};
    for (const char *at = span.at; at < span.end; at++) {
        if (*at == '.' || *at == ',') {
            last = *at == '.' ? MARK_POINT : MARK_COMMA;
            counts[last]++;
        }
    }
    if (last != MARK_NONE && counts[last] > 1) {
        return last == MARK_POINT ? MARK_COMMA : MARK_POINT;
    }
    return last;
}

static size_t count_digits(Span span) {
    return take_digits(&span, &(uint64_t){0});
}

/* Drops spaces and what groups thousands, and spells signs, the mark and Fortran's exponent
 * plainly. Whatever else there is stays, for scan_plain to refuse. */
static bool respell(Span span, Mark mark, Bytes *plain) {
    size_t start = plain->count;
    size_t group = 0; /* digits since the start or the last separator */
    bool is_whole_part = true;
    while (span.at < span.end) {
        Span ahead = span;
        bool is_space = take_space(&ahead);
        if (is_space || take(&ahead, mark == MARK_COMMA ? '.' : ',') || take(&ahead, '\'')) {
            bool separates = is_whole_part && group && group <= GROUP_SIZE &&
                             count_digits(ahead) == GROUP_SIZE &&
                             (group > 1 || plain->items[plain->count - 1] != '0');
            while (is_space && take_space(&ahead)) {
            }
            if (!separates && !(is_space && (plain->count == start || ahead.at == ahead.end))) {
                return false;
            }
            group = 0;
            span = ahead;
            continue;
        }
        char byte = take_text(&span, MINUS_SIGN) ? '-' : *span.at++;
        bool is_exponent = (byte == 'd' || byte == 'D') && plain->count > start;
        is_whole_part &= is_digit(byte) || (plain->count == start && (byte == '-' || byte == '+'));
        group += is_digit(byte);
        byte = is_exponent ? 'e' : byte;
        list_push(plain, byte == ',' ? '.' : byte);
    }
    return true;
}

static Span span_since(Bytes *bytes, size_t start) {
    list_reserve(bytes, 1);
    bytes->items[bytes->count] = '\0';
    return (Span){bytes->items + start, bytes->items + bytes->count};
}

bool cell_read_number(const char *text, size_t length, fewop_type type, Mark mark,
                      CellNumber *number, Bytes *plain) {
    Span span = {text, text + length};
    size_t start = plain->count;
    Decimal decimal;
    *number = (CellNumber){.mark = MARK_POINT};
    if (mark != MARK_COMMA && scan_plain(span, &decimal)) {
        bytes_append(plain, text, length);
    } else {
        number->mark = mark == MARK_NONE ? find_mark(span) : mark;
        if (!respell(span, number->mark, plain)) {
            return false;
        }
        if (!scan_plain(span_since(plain, start), &decimal)) {
            number->mark = MARK_NONE;
            return read_word(span_since(plain, start), &number->value);
        }
    }
    number->mark = decimal.has_point ? number->mark : MARK_NONE;
    number->is_doubtful = decimal.could_be_grouped && mark == MARK_NONE;
    if (!convert_quickly(&decimal, type, &number->value)) {
        const char *spelled = span_since(plain, start).at;
        number->value = type == FEWOP_TYPE_F32 ? strtof(spelled, NULL) : strtod(spelled, NULL);
    }
    return true;
}

static bool would_run(Bytes *scratch, const char *text, size_t length) {
    Span span = {text, text + length};
    while (take(&span, ' ') || take(&span, '\t') || take(&span, '\r') || take(&span, '\n')) {
    }
    if (span.at == span.end || !*span.at || !strchr("=+-@", *span.at)) {
        return false;
    }
    size_t count = scratch->count;
    bool is_number =
        cell_read_number(text, length, FEWOP_TYPE_F64, MARK_NONE, &(CellNumber){0}, scratch);
    scratch->count = count;
    return !is_number;
}

static bool needs_quotes(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (text[i] == ',' || text[i] == ';' || text[i] == '"' || (unsigned char)text[i] < ' ') {
            return true;
        }
    }
    return length && (text[0] == ' ' || text[length - 1] == ' ');
}

void cell_write_text(Bytes *row, const char *text, size_t length) {
    bool needs_apostrophe = would_run(row, text, length);
    if (needs_apostrophe) {
        list_push(row, '\'');
    }
    if (!needs_quotes(text, length)) {
        bytes_append(row, text, length);
        return;
    }
    size_t room = 2 * length + 2;
    list_reserve(row, room);
    char *quoted = row->items + row->count;
    row->count += csv_write(quoted, room, text, length);
    if (needs_apostrophe) { /* it belongs inside the quotes */
        quoted[-1] = '"';
        quoted[0] = '\'';
    }
}
