/* The shortest embedding: compile a formula, and call it. */
#include <fewop.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    const char *text = "sqrt(x^2 + y^2)";
    fewop_kernel *kernel;
    fewop_error error;
    if (fewop_compile(text, strlen(text), NULL, &kernel, &error) != FEWOP_OK) {
        fprintf(stderr, "%zu:%zu: %s\n", error.line, error.column, error.message);
        return 1;
    }
    double result;
    fewop_function(kernel)((double[]){3, 4}, &result);
    printf("%g\n", result);
    fewop_free(kernel);
    return 0;
}
