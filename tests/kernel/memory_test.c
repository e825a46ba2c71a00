/* Each allocation of a kernel's life fails in turn. The call that meets the failure says so, and
 * succeeds when repeated. AddressSanitizer's run of this test finds any leak. */
#include "tests/kernel/harness.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static _Thread_local size_t countdown; /* the allocation that takes it to 0 fails */

static bool should_fail(void) {
    return countdown && --countdown == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void *__real_malloc(size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);

void *__wrap_malloc(size_t size) {
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return should_fail() ? NULL : __real_aligned_alloc(alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier)

#define ASSERT_RECOVERS(call)                                                                      \
    do {                                                                                           \
        fewop_status status = (call);                                                              \
        if (status != FEWOP_OK && (status != FEWOP_OUT_OF_MEMORY || (call) != FEWOP_OK)) {         \
            countdown = 0;                                                                         \
            cr_assert_fail("%s gave %d", #call, status);                                           \
        }                                                                                          \
    } while (0)

static fewop_status evaluate_to(const fewop_binding *binding, double expected) {
    double value = fewop_evaluate(binding);
    if (isnan(value)) {
        return FEWOP_OUT_OF_MEMORY;
    }
    return value == expected ? FEWOP_OK : FEWOP_INTERNAL_ERROR;
}

/* Returns whether every row came out right. */
static bool live_a_life(const fewop_options *options) {
    enum { ROWS = 600 };
    static const char TEXT[] = "input x, y, z; y*x*x + z*x*x*y";
    static double table[ROWS][2];
    double x = 0x1p600;
    double y = 0x1p-900;
    for (size_t row = 0; row < ROWS; row++) {
        table[row][0] = x;
    }
    fewop_kernel *compiled;
    fewop_kernel *loaded;
    fewop_kernel *kernel;
    fewop_text saved;
    fewop_any_fn function;
    fewop_binding *binding;
    fewop_variable variables[] = {{"x", &x}, {"y", &y}};
    fewop_column columns[] = {{table, sizeof *table}, {&y, 0}, {&table[0][1], sizeof *table}};
    ASSERT_RECOVERS(fewop_compile(TEXT, strlen(TEXT), options, &compiled, NULL));
    ASSERT_RECOVERS(fewop_save(compiled, &saved, NULL));
    ASSERT_RECOVERS(fewop_load(saved.bytes, saved.length, options, &loaded, NULL));
    ASSERT_RECOVERS(fewop_specialize(loaded, &(fewop_constant){"z", 0}, 1, &kernel, NULL));
    ASSERT_RECOVERS(fewop_positional_function(kernel, &function, NULL));
    ASSERT_RECOVERS(fewop_bind(kernel, variables, 2, &binding, NULL));
    ASSERT_RECOVERS(evaluate_to(binding, 0x1p300));
    ASSERT_RECOVERS(fewop_map_strided(kernel, ROWS, columns, columns + 2));
    bool is_right = fewop_function(kernel) != NULL;
    fewop_unbind(binding);
    fewop_free_text(&saved);
    fewop_free(kernel);
    fewop_free(loaded);
    fewop_free(compiled);
    return is_right && table[0][1] == 0x1p300 && table[ROWS - 1][1] == 0x1p300;
}

Test(memory, every_allocation_may_fail) {
    FOR_EACH_TIER(options) {
        options.effort = 1;
        size_t failing = 0;
        for (bool has_failed = true; has_failed;) {
            countdown = ++failing;
            bool is_right = live_a_life(&options);
            has_failed = countdown == 0;
            countdown = 0;
            cr_assert(is_right, "allocation %zu on tier %d", failing, options.isa);
        }
        cr_assert_gt(failing, 20);
    }
#ifdef __SANITIZE_ADDRESS__
    cr_assert_eq(__lsan_do_recoverable_leak_check(), 0);
#endif
}
