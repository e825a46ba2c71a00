/* docs/api.md covers the header, and its code comes from the examples, which the tests run. */
#include "tests/kernel/harness.h"
#include "tests/support/files.h"

Test(docs, every_line_of_code_is_from_an_example) {
    char *examples[] = {read_file("examples/embed.c"), read_file("examples/callback.c"),
                        read_file("examples/sweep.c"), read_file("examples/ode.c")};
    enum { COUNT = sizeof examples / sizeof *examples };
    char *page = read_file("docs/api.md");
    bool is_code = false;
    size_t checked = 0;
    for (char *rest = page, *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "```", 3) == 0) {
            is_code = strcmp(line, "```c") == 0;
        } else if (is_code) {
            bool found = false;
            for (size_t i = 0; i < COUNT; i++) {
                found |= strstr(examples[i], line + strspn(line, " ")) != NULL;
            }
            cr_expect(found, "no example has: %s", line);
            checked++;
        }
    }
    cr_assert_gt(checked, 0);
    free(page);
    for (size_t i = 0; i < COUNT; i++) {
        free(examples[i]);
    }
}

Test(docs, every_function_is_described) {
    char *header = read_file("include/fewop.h");
    char *page = read_file("docs/api.md");
    for (char *rest = header, *line; (line = strsep(&rest, "\n"));) {
        char *end = strchr(line, '(');
        if (strncmp(line, "FEWOP_API ", 10) == 0 && end) {
            end[1] = '\0';
            const char *name = strrchr(line, ' ');
            name += strspn(name, " *");
            cr_expect_not_null(strstr(page, name), "docs/api.md lacks %s)", name);
        }
    }
    free(page);
    free(header);
}
