/* Fails each of the library's own allocations in turn: the call must report it or get by without,
 * and leave nothing behind. The linker sends the library's malloc and its kin here. */
#include "fewop.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static atomic_long countdown; /* the allocation that takes it to zero fails */
static atomic_long live;

static bool must_fail(void) {
    return atomic_fetch_sub(&countdown, 1) == 1;
}

static void *counted(void *memory) {
    live += memory != NULL;
    return memory;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);

void *__wrap_malloc(size_t size) {
    return must_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return must_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
    if (!memory) {
        return __wrap_malloc(size);
    }
    return must_fail() ? NULL : __real_realloc(memory, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return must_fail() ? NULL : counted(__real_aligned_alloc(alignment, size));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = __wrap_aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
    return *memory ? 0 : ENOMEM;
}

void __wrap_free(void *memory) {
    live -= memory != NULL;
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier)

static const char FORMULA[] = "def square(t) = t*t;\n"
                              "let r = sqrt(square(x) + y^2);\n"
                              "f = r > 0 ? sin(r)/r : 1;\n"
                              "g = x^3*y + 3*x^2*y^2 + 3*x*y^3 + y^4 + 123456789012.5*x/r + y/r;\n";

static fewop_status optimize(const fewop_options *options) {
    fewop_text text = {0};
    fewop_status status = fewop_optimize(FORMULA, strlen(FORMULA), options, &text, NULL, NULL);
    fewop_free_text(&text);
    return status;
}

static fewop_status explain(const fewop_options *options) {
    fewop_text text = {0};
    fewop_status status = fewop_explain(FORMULA, strlen(FORMULA), options, &text, NULL);
    fewop_free_text(&text);
    return status;
}

static fewop_status rewrite(const fewop_options *options) {
    static const char source[] = "void f(int n, double a, double *u) {\n/* fewop begin */\n"
                                 "for (int i = 0; i < n; i++) u[i] = a*a*u[i] + a*a*3.0;\n"
                                 "/* fewop end */\n}\n";
    fewop_text text = {0};
    fewop_text notes = {0};
    fewop_status status = fewop_rewrite(source, strlen(source), options, &text, &notes, NULL);
    fewop_free_text(&text);
    fewop_free_text(&notes);
    return status;
}

static fewop_status use_kernel(const fewop_options *options) {
    enum { ROWS = 40 };
    static const double x[ROWS] = {1, 1e300};
    static const double y[ROWS] = {2, 1e-300};
    double f[ROWS];
    double g[ROWS];
    fewop_kernel *kernels[3] = {NULL};
    fewop_text saved = {0};
    fewop_verdict verdict = {0};
    fewop_status status = fewop_compile(FORMULA, strlen(FORMULA), options, &kernels[0], NULL);
    if (!status) {
        status = fewop_map(kernels[0], ROWS, (const double *[]){x, y}, (double *[]){f, g});
    }
    if (!status) {
        status = fewop_save(kernels[0], &saved, NULL);
    }
    if (!status) {
        status = fewop_load(saved.bytes, saved.length, options, &kernels[1], NULL);
    }
    if (!status) {
        status = fewop_specialize(kernels[1], &(fewop_constant){"y", 2}, 1, &kernels[2], NULL);
    }
    if (!status) {
        status = fewop_check(FORMULA, strlen(FORMULA), options, kernels[0],
                             &(fewop_points){.count = 2}, &verdict, NULL);
    }
    fewop_free_text(&verdict.report);
    fewop_free_text(&saved);
    for (int i = 0; i < 3; i++) {
        fewop_free(kernels[i]);
    }
    return status;
}

static bool sweep(const char *name, fewop_status (*use)(const fewop_options *),
                  const fewop_options *options) {
    /* A first run makes what the process keeps for good, such as the pool of code pages. */
    countdown = 0;
    fewop_status status = use(options);
    long kept = live;
    long refusals = 0;
    long failing = 0;
    while ((status == FEWOP_OK || status == FEWOP_OUT_OF_MEMORY) && live <= kept &&
           countdown <= 0) {
        countdown = ++failing;
        status = use(options);
        refusals += status == FEWOP_OUT_OF_MEMORY;
    }
    (void)printf("%s: %ld allocations, %ld refusals, status %d, %ld leaked\n", name, failing - 1,
                 refusals, status, live - kept);
    return status == FEWOP_OK && live <= kept && refusals > 0;
}

int main(void) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    bool holds = sweep("kernel", use_kernel, &options);
    options.effort = 1;
    holds &= sweep("explain", explain, &options);
    options.isa = FEWOP_ISA_INTERP;
    holds &= sweep("interpreter", use_kernel, &options);
    options.to = "c";
    options.jacobian = "x, y";
    holds &= sweep("optimize", optimize, &options);
    options = FEWOP_OPTIONS_INIT;
    options.from = "c";
    holds &= sweep("rewrite", rewrite, &options);
    return !holds;
}
