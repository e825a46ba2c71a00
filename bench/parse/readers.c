/* Megabytes a second that each reader takes, from text to graph, on a random polynomial's terms in
 * its own style; and the time for one small formula. Medians. */
#include "parse/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STATEMENTS = 2000, TERMS = 50, RUNS = 5, SMALL_CALLS = 20000 };

typedef struct Style {
    const char *dialect;
    const char *start;
    const char *term; /* a coefficient, two variables, an exponent and another variable */
    const char *end;
} Style;

static const Style STYLES[] = {
    {"fewop", "f%d = 1", " + %u*a%u*b%u^%u*cos(q%u)", ";\n"},
    {"sympy", "f%d = 1", " + %u*a%u*b%u**%u*cos(q%u)", "\n"},
    {"mathematica", "f%d = 1", " + %u a%u b%u^%u Cos[q%u]", ";\n"},
    {"maple", "f%d := 1", "+%u*a%u*b%u^%u*cos(q%u)", ";\n"},
    {"maxima", "f%d: 1", "+%u*a%u*b%u^%u*cos(q%u)", "$\n"},
    {"matlab", "f%d = 1", "+%u.0.*a%u.*b%u.^%u.*cos(q%u)", ";\n"},
    {"julia", "f%d = 1", " + %u * a%u .* b%u .^ %u .* cos(q%u)", "\n"},
    {"form", "f%d = 1", "\n       + %u*a%u*b%u^%u*cos_(q%u)", ";\n"},
    {"c", "f%d = 1", " + %u*a%u*pow(b%u, %u)*cos(q[%u])", ";\n"},
    {"fortran", "f%d = 1", " &\n      + %u*a%u*b%u**%u*cos(q(%u))", "\n"},
    {"fortran77", "      f%d = 1", "\n     & + %u*A%u*B%u**%u*DCOS(Q%u)", "\n"},
    {"mathex", "f%d = 1", " + %u*a%u*b%u**%u*cos(q%u)", "\n"},
};

typedef struct Text {
    const char *dialect;
    const char *bytes;
    size_t length;
} Text;

static void read_text(Job *job, void *context) {
    const Text *text = context;
    parse_formula(job, text->bytes, text->length, &(ParseOptions){.dialect = text->dialect});
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double seconds_to_read(Text text, int calls) {
    double seconds[RUNS];
    for (int run = 0; run < RUNS; run++) {
        double start = now();
        for (int call = 0; call < calls; call++) {
            fewop_error error;
            if (job_run(read_text, &text, &error)) {
                (void)fprintf(stderr, "%s: %s\n", text.dialect, error.message);
                exit(1);
            }
        }
        seconds[run] = (now() - start) / calls;
    }
    qsort(seconds, RUNS, sizeof *seconds, compare);
    return seconds[RUNS / 2];
}

static size_t write_text(char *bytes, const Style *style) {
    uint64_t seed = 1;
    char *end = bytes;
    for (int statement = 0; statement < STATEMENTS; statement++) {
        end += sprintf(end, style->start, statement);
        for (int term = 0; term < TERMS; term++) {
            uint64_t bits = random_next(&seed);
            end += sprintf(end, style->term, (unsigned)(2 + bits % 200),
                           (unsigned)(bits >> 16 & 15), (unsigned)(bits >> 24 & 15),
                           (unsigned)(2 + (bits >> 32 & 3)), (unsigned)(1 + (bits >> 40 & 7)));
        }
        end = stpcpy(end, style->end);
    }
    return (size_t)(end - bytes);
}

int main(void) {
    static const char SMALL[] = "un = 2*u - up - v*(60*u - 16*(a+b+c+d) + e+f+g+h);";
    static char bytes[STATEMENTS * TERMS * 50];
    double slowest = 1e9;
    printf("dialect\tMB\tMB/s\n");
    for (size_t i = 0; i < COUNT_OF(STYLES); i++) {
        Text text = {STYLES[i].dialect, bytes, write_text(bytes, &STYLES[i])};
        double rate = (double)text.length / 1e6 / seconds_to_read(text, 1);
        printf("%s\t%.1f\t%.0f\n", text.dialect, (double)text.length / 1e6, rate);
        slowest = rate < slowest ? rate : slowest;
    }
    printf("\nformula\tmicroseconds\nONDE24, 36 tokens\t%.2f\n",
           1e6 * seconds_to_read((Text){"fewop", SMALL, sizeof SMALL - 1}, SMALL_CALLS));
    printf("\ntarget\tslowest reader, MB/s\t%.0f\t>=\t20\n", slowest);
    return 0;
}
