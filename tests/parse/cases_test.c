#include "tests/parse/reading.h"
#include "tests/support/files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_value(const char *what, const char *equal_sign, const char *expected) {
    double wanted = strtod(expected, NULL);
    double value = equal_sign ? strtod(equal_sign + 1, NULL) : INFINITY;
    cr_expect(isnan(wanted) ? isnan(value) : fabs(value - wanted) <= 1e-9 * fabs(wanted),
              "%s: %.17g, not %s", what, value, expected);
}

Test(cases, real_output_of_other_tools) {
    for (Table table = table_open("tests/cases/dialects/expected.tsv"); table_next(&table);) {
        char path[200];
        char key[50];
        const char *output = table.cell[3];
        (void)snprintf(path, sizeof path, "tests/cases/dialects/%s", table.cell[0]);
        (void)snprintf(key, sizeof key, "%s=", output);
        char *text = read_file(path);
        const char *report = read_and_evaluate(table.cell[1], text, table.cell[2]);
        const char *found = strcmp(output, "[1]") == 0 ? strrchr(report, '=')
                            : *output == '['           ? report
                                                       : strstr(report, key);
        expect_value(report, found ? strchr(found, '=') : NULL, table.cell[4]);
        free(text);
    }
}

Test(cases, pitfalls) {
    for (Table table = table_open("tests/cases/pitfalls.tsv"); table_next(&table);) {
        expect_value(table.cell[0],
                     strrchr(read_and_evaluate(table.cell[2], table.cell[3], table.cell[4]), '='),
                     table.cell[5]);
    }
}

/* In cases.txt, a case is a line "== dialect values", its text, and a line "=> report". A report
 * that ends in "..." is the start of an error. */
static void check_cases(bool with_windows_lines) {
    char *all = read_file("tests/parse/cases.txt");
    for (char *header = strstr(all, "\n== "); header;) {
        char *dialect = header + 4;
        char *text = strchr(dialect, '\n');
        char *expected = strstr(text, "\n=> ");
        char *end = strchr(expected + 1, '\n');
        header = strstr(end, "\n== ");
        char *values = dialect + strcspn(dialect, " \n");
        char changed[4096] = "\xEF\xBB\xBF";
        char *next = changed + 3;
        for (const char *at = text + 1; at < expected; *next++ = *at++) {
            if (*at == '\n') {
                *next++ = '\r';
            }
        }
        bool has_values = *values == ' ';
        *values = *text = *expected = *end = '\0';
        const char *report = read_and_evaluate(
            dialect, with_windows_lines ? changed : text + (text < expected), values + has_values);
        expected += 4;
        size_t length = strcmp(end - 3, "...") == 0 ? strlen(expected) - 3 : strlen(expected) + 1;
        cr_expect(strncmp(report, expected, length) == 0, "%s\n%s\n  gives %s\n  not   %s", dialect,
                  text + 1, report, expected);
    }
    free(all);
}

Test(cases, every_dialect) {
    check_cases(false);
}

Test(cases, with_byte_order_mark_and_crlf) {
    check_cases(true);
}
