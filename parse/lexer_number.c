/* Numbers, however a dialect spells them, in the one spelling of Tree.literals. */
#include "parse/lexer.h"

enum { MOST_SMALL_DIGITS = 9 };

static bool is_hexadecimal(char byte) {
    return is_one_of(lower_case(byte), "0123456789abcdef");
}

/* Python and Julia group digits by underscores, and C by primes. */
static const char *copy_digits(Tree *tree, const char *at) {
    Grammar grammar = tree->dialect->grammar;
    char separator = grammar == GRAMMAR_C ? '\'' : '_';
    while (true) {
        const char *start = at;
        while (is_digit(*at)) {
            at++;
        }
        buffer_append(&tree->literals, start, (size_t)(at - start));
        if (at == start || *at != separator || !is_digit(at[1]) || grammar == GRAMMAR_FORTRAN) {
            return at;
        }
        at++;
    }
}

static bool starts_exponent(const char *at) {
    return is_digit(at[*at == '+' || *at == '-']);
}

static const char *copy_exponent(Tree *tree, const char *at) {
    buffer_byte(&tree->literals, 'e');
    if (!is_digit(*at)) {
        buffer_byte(&tree->literals, *at++);
    }
    return copy_digits(tree, at);
}

/* False for a dot that starts an operator: 1..n, 2./x, 1.eq.x */
static bool is_decimal_point(const Dialect *dialect, const char *at) {
    if (*at != '.') {
        return false;
    }
    if (dialect->grammar != GRAMMAR_FORTRAN) {
        return !is_one_of(at[1], dialect->infix[TOKEN_DOT_STAR].action ? ".*/^'" : ".");
    }
    const char *word_end = at + 1;
    while (is_letter(*word_end)) {
        word_end++;
    }
    return word_end == at + 1 || *word_end != '.';
}

/* 1.5`, 1.5`20. and 1.5``20 say how precise the number is. */
static const char *skip_precision(const char *at) {
    at += at[1] == '`' ? 2 : 1;
    while (is_digit(*at) || *at == '.') {
        at++;
    }
    return at;
}

static const char *read_exponent(Tree *tree, Token *token, const char *at) {
    const Dialect *dialect = tree->dialect;
    bool has_marks = dialect_has(dialect, DIALECT_PRECISION_MARKS);
    if (has_marks && *at == '`') {
        at = skip_precision(at);
    }
    if (has_marks && at[0] == '*' && at[1] == '^' && starts_exponent(at + 2)) {
        return copy_exponent(tree, at + 2);
    }
    if (!is_one_of(lower_case(*at), dialect->exponents) || !starts_exponent(at + 1)) {
        return at;
    }
    if (has_marks && token->flags & FLAG_INTEGER) {
        source_fail(&tree->source, token->offset,
                    "Mathematica reads this as a product with the name '%c': write an exponent as "
                    "in 1*^-3, or put in a blank",
                    *at);
    }
    token->flags = 0;
    return copy_exponent(tree, at + 1);
}

static const char *read_decimal(Tree *tree, Token *token, const char *at) {
    at = copy_digits(tree, at);
    if (is_decimal_point(tree->dialect, at)) {
        token->flags = 0;
        buffer_byte(&tree->literals, '.');
        at = copy_digits(tree, at + 1);
    }
    return read_exponent(tree, token, at);
}

static const char *read_hexadecimal(Tree *tree, Token *token, const char *start) {
    const char *at = start + 2;
    for (bool has_point = false; is_hexadecimal(*at) || (*at == '.' && !has_point); at++) {
        has_point |= *at == '.';
    }
    buffer_text(&tree->literals, "0x");
    buffer_append(&tree->literals, start + 2, (size_t)(at - start - 2));
    if (lower_case(*at) == 'p' && starts_exponent(at + 1)) {
        token->flags = 0;
        uint32_t letter = tree->literals.count;
        at = copy_exponent(tree, at + 1);
        tree->literals.items[letter] = 'p';
    }
    return at;
}

static const char *read_suffixes(const Dialect *dialect, Token *token, const char *at) {
    if (is_one_of(*at, dialect->imaginary_suffixes) && !is_alphanumeric(at[1])) {
        token->flags |= FLAG_IMAGINARY;
        return at + 1;
    }
    if (*at == '_' && dialect->grammar == GRAMMAR_FORTRAN) {
        while (is_alphanumeric(*at)) {
            at++;
        }
    }
    for (; is_one_of(lower_case(*at), dialect->number_suffixes); at++) {
        token->flags &= lower_case(*at) == 'f' ? ~FLAG_INTEGER : UINT16_MAX;
    }
    return at;
}

/* Most numbers are a few digits with nothing after them. */
static const char *read_small(const Dialect *dialect, Token *token, const char *start) {
    uint32_t base = *start == '0' && dialect->grammar == GRAMMAR_C ? 8 : 10;
    const char *at = start;
    token->value = 0;
    for (; at - start < MOST_SMALL_DIGITS && is_digit(*at) && (uint32_t)(*at - '0') < base; at++) {
        token->value = token->value * base + (uint32_t)(*at - '0');
    }
    bool goes_on = is_alphanumeric(*at) || *at == '.' || *at == '`' || *at == '\'' ||
                   (at[0] == '*' && at[1] == '^');
    return goes_on ? start : at;
}

void lexer_read_number(Tree *tree, Token *token) {
    const Dialect *dialect = tree->dialect;
    const char *text = tree->source.text.items;
    const char *start = text + token->offset;
    const char *end = read_small(dialect, token, start);
    token->kind = token->word = TOKEN_NUMBER;
    token->flags = FLAG_INTEGER;
    if (end != start) {
        token->flags |= FLAG_SMALL;
    } else {
        bool has_hexadecimal = dialect->grammar == GRAMMAR_C || dialect->grammar == GRAMMAR_FEWOP;
        token->value = tree->literals.count;
        end = has_hexadecimal && start[0] == '0' && lower_case(start[1]) == 'x' &&
                      is_hexadecimal(start[start[2] == '.' ? 3 : 2])
                  ? read_hexadecimal(tree, token, start)
                  : read_decimal(tree, token, start);
        buffer_byte(&tree->literals, '\0');
        end = read_suffixes(dialect, token, end);
    }
    token->end = (uint32_t)(end - text);
}
