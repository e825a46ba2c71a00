#include "tests/support/random_formula.h"

#include "support/array.h"
#include "support/hash.h"

#include <stdio.h>

typedef struct Writer {
    FILE *text;
    uint64_t state;
    FormulaKind kind;
    unsigned named; /* t0 up to this are defined */
} Writer;

/* In a shape, @ stands for a sum, and $ for an input. */
typedef struct Shape {
    FormulaKind kind;
    const char *text;
} Shape;

static const Shape SHAPES[] = {
    {FORMULA_POLYNOMIAL, "(@)"},
    {FORMULA_POLYNOMIAL, "($ + @)"},
    {FORMULA_POLYNOMIAL, "(@ - $)"},
    {FORMULA_POLYNOMIAL, "(@)^2"},
    {FORMULA_POLYNOMIAL, "(-(@))"},
    {FORMULA_RATIONAL, "$/$"},
    {FORMULA_RATIONAL, "(@)/$^2"},
    {FORMULA_RATIONAL, "$/(3*$^7 + @)"},
    {FORMULA_RATIONAL, "($/($*$))"},
    {FORMULA_RATIONAL, "($^7 - @)^-2"},
    {FORMULA_ARITHMETIC, "0.1*$/7"},
    {FORMULA_ARITHMETIC, "sqrt(abs(@))"},
    {FORMULA_ARITHMETIC, "min(@, $)"},
    {FORMULA_ARITHMETIC, "max($, @)"},
    {FORMULA_ARITHMETIC, "fma($, @, $)"},
    {FORMULA_ARITHMETIC, "($ < @ ? @ : $)"},
    {FORMULA_ARITHMETIC, "($ >= $ && !(@ == $) || $ != 1)"},
    {FORMULA_ARITHMETIC, "floor(@)"},
    {FORMULA_ARITHMETIC, "(ceil($) + trunc(@) - round($) + rint($))"},
    {FORMULA_ARITHMETIC, "copysign(sign(@), $)"},
    {FORMULA_LIBRARY, "sin(@)"},
    {FORMULA_LIBRARY, "cos(@)"},
    {FORMULA_LIBRARY, "exp(-abs(@))"},
    {FORMULA_LIBRARY, "log(2 + (@)^2)"},
    {FORMULA_LIBRARY, "tanh(@)"},
    {FORMULA_LIBRARY, "hypot(@, $)"},
    {FORMULA_LIBRARY, "pow(1 + $^2, 0.3*$)"},
};

static unsigned pick(Writer *writer, size_t bound) {
    return random_below(&writer->state, (uint32_t)bound);
}

static void write_input(Writer *writer) {
    (void)fprintf(writer->text, "x%u", pick(writer, RANDOM_FORMULA_INPUTS));
}

static void write_sum(Writer *writer, unsigned size);

static void write_shape(Writer *writer, unsigned size) {
    const Shape *shape;
    do {
        shape = &SHAPES[pick(writer, COUNT_OF(SHAPES))];
    } while (shape->kind > writer->kind);
    for (const char *at = shape->text; *at; at++) {
        if (*at == '@') {
            size = size * 2 / 3;
            write_sum(writer, size);
        } else if (*at == '$') {
            write_input(writer);
        } else {
            (void)fputc(*at, writer->text);
        }
    }
}

static void write_factor(Writer *writer, unsigned size) {
    if (size > 1) {
        write_shape(writer, size);
    } else if (writer->named && pick(writer, 6) == 0) {
        (void)fprintf(writer->text, "t%u", pick(writer, writer->named));
    } else {
        write_input(writer);
        if (pick(writer, 5) == 0) {
            (void)fprintf(writer->text, "^%u", 2 + pick(writer, 3));
        }
    }
}

static void write_term(Writer *writer, unsigned size) {
    static const char *const coefficients[] = {"2", "3", "0.5", "5/4", "6", "1.5"};
    if (pick(writer, 3) == 0) {
        (void)fputs(coefficients[pick(writer, COUNT_OF(coefficients))], writer->text);
        if (pick(writer, 5) == 0) {
            return;
        }
        (void)fputc('*', writer->text);
    }
    for (unsigned others = pick(writer, 3); others > 0; others--) {
        write_factor(writer, 1);
        (void)fputc('*', writer->text);
    }
    write_factor(writer, size);
}

static void write_sum(Writer *writer, unsigned size) {
    unsigned terms = 1 + pick(writer, size < 24 ? 1 + size / 2 : 12);
    for (unsigned i = 0; i < terms; i++) {
        bool negative = pick(writer, 3) == 0;
        (void)fputs(i == 0 ? (negative ? "-" : "") : (negative ? " - " : " + "), writer->text);
        write_term(writer, pick(writer, 1 + 2 * size / terms));
    }
}

char *random_formula(uint64_t seed, FormulaKind kind, unsigned size) {
    char *text = NULL;
    size_t length;
    Writer writer = {open_memstream(&text, &length), seed, kind, 0};
    (void)fputs("input x0, x1, x2, x3, x4, x5;\n", writer.text);
    unsigned locals = pick(&writer, 3);
    unsigned statements = locals + 1 + pick(&writer, 3);
    for (unsigned i = 0; i < statements; i++) {
        (void)fprintf(writer.text, i < locals ? "let t%u = " : "f%u = ", i);
        write_sum(&writer, size / statements);
        (void)fputs(";\n", writer.text);
        writer.named += i < locals;
    }
    (void)fclose(writer.text);
    return text;
}
