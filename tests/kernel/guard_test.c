/* The range guard. The kernels here are put together from two different formulas, so that each
 * result shows which form it came from. */
#include "api/kernel.h"
#include "api/pipeline.h"
#include "ir/exact.h"
#include "runtime/flags.h"
#include "tests/kernel/harness.h"
#include "tests/support/files.h"

#include <float.h>

typedef struct Forms {
    const char *optimized;
    const char *fallback;
    int exponent; /* of the window, on every input and every exp */
    fewop_options options;
    fewop_kernel *kernel;
} Forms;

static const Graph *read_form(Job *job, const char *text, const fewop_options *options) {
    return exact_as_written(formula_read(job, text, strlen(text), options, NULL, 0), options->type);
}

static void join_forms(Job *job, void *context) {
    Forms *forms = context;
    const Graph *optimized = read_form(job, forms->optimized, &forms->options);
    IdArray watched = {0};
    for (NodeId id = 0; id < optimized->nodes.count; id++) {
        if (graph_op(optimized, id) == OP_INPUT || graph_op(optimized, id) == OP_EXP) {
            array_push(job->arena, &watched, id);
        }
    }
    Program program = {forms->options.type, optimized,
                       read_form(job, forms->fallback, &forms->options),
                       (Window){watched.items, watched.count, forms->exponent, false}};
    kernel_create(job, &program, &forms->options, &forms->kernel);
}

static fewop_kernel *guarded(const char *optimized, int exponent, fewop_options options) {
    Forms forms = {optimized, "input x, y; f = -1; g = y", exponent, options, NULL};
    cr_assert_eq(kernel_run(join_forms, &forms, &forms.kernel, NULL), FEWOP_OK);
    return forms.kernel;
}

static const char PRODUCT[] = "input x, y; f = x*y; g = x";
enum { KINDS = 8 };

/* x, y, then f and g. */
static void fill_row(size_t kind, fewop_type type, double *in, double *out) {
    double huge = ldexp(1, type == FEWOP_TYPE_F32 ? 100 : 1000);
    const double rows[KINDS][4] = {{3, 5, 15, 3},
                                   {0, huge, 0, 0},
                                   {NAN, 2, NAN, NAN},
                                   {huge, 1 / huge, 1, huge},
                                   {INFINITY, 2, INFINITY, INFINITY},
                                   {huge, huge, -1, huge},
                                   {1 / huge, -1 / huge, -1, -1 / huge},
                                   {-huge, 0x1p40, -1, 0x1p40}};
    memcpy(in, rows[kind], 2 * sizeof *in);
    memcpy(out, rows[kind] + 2, 2 * sizeof *out);
}

Test(guard, only_rows_that_leave_the_range_are_redone) {
    FOR_EACH_TIER_AND_TYPE(options) {
        for (int exponent = 0; exponent <= 20; exponent += 20) {
            fewop_kernel *kernel = guarded(PRODUCT, exponent, options);
            for (size_t kind = 0; kind < KINDS; kind++) {
                double row[2];
                double expected[2];
                fill_row(kind, options.type, row, expected);
                call(kernel, row, row);
                assert_same_bits(row, expected, 2, "a call in place");
            }
            fewop_free(kernel);
        }
    }
}

/* Rows of every kind, or one in `rarity` among ordinary ones. */
static void check_mixed_rows(const fewop_kernel *kernel, size_t rows, unsigned rarity) {
    double *draws = random_values(rows, rows, 0, KINDS * rarity);
    double *in = calloc(6 * rows, sizeof *in);
    double *expected = in + 2 * rows;
    double *got = in + 4 * rows;
    for (size_t row = 0; row < rows; row++) {
        fill_row(draws[row] < KINDS ? (size_t)draws[row] : 0, fewop_kernel_type(kernel),
                 in + 2 * row, expected + 2 * row);
    }
    map_table(kernel, rows, in, got);
    assert_same_bits(got, expected, 2 * rows, "mixed rows");
    if (fewop_kernel_type(kernel) == FEWOP_TYPE_F64) {
        double *columns[] = {got, got + rows};
        for (size_t i = 0; i < 2 * rows; i++) {
            columns[i % 2][i / 2] = in[i];
        }
        cr_assert_eq(fewop_map(kernel, rows, (void *)columns, columns), FEWOP_OK);
        for (size_t i = 0; i < 2 * rows; i++) {
            in[i] = columns[i % 2][i / 2];
        }
        assert_same_bits(in, expected, 2 * rows, "mixed rows in place");
    }
    free(in);
    free(draws);
}

Test(guard, a_row_depends_on_no_neighbour_position_or_thread) {
    FOR_EACH_TIER_AND_TYPE(options) {
        options.threads = 4;
        fewop_kernel *kernel = guarded(PRODUCT, 20, options);
        for (size_t rows = 1; rows <= 70; rows++) {
            check_mixed_rows(kernel, rows, 1 + rows % 3);
        }
        check_mixed_rows(kernel, 9001, 1);
        check_mixed_rows(kernel, 300003, 3000);
        fewop_free(kernel);
    }
}

Test(guard, an_invariant_input_can_leave_the_range) {
    enum { ROWS = 50 };
    FOR_EACH_TIER(options) {
        fewop_kernel *kernel = guarded("input x, y; f = y*y*x; g = x*y", 20, options);
        double x[ROWS] = {[7] = 1e300};
        double f[ROWS];
        double g[ROWS];
        fewop_column out[] = {{f, 8}, {g, 8}};
        double y = 1e100;
        cr_assert_eq(fewop_map_strided(kernel, ROWS, (fewop_column[]){{x, 8}, {&y, 0}}, out), 0);
        cr_assert(f[6] == 0 && f[7] == -1 && g[7] == y && f[8] == 0);
        y = 1e200;
        cr_assert_eq(fewop_map_strided(kernel, ROWS, (fewop_column[]){{x, 8}, {&y, 0}}, out), 0);
        cr_assert(f[0] == -1 && f[ROWS - 1] == -1);
        fewop_free(kernel);
    }
}

Test(guard, inner_values_are_watched_and_an_underflow_inside_the_window_stands) {
    const double in[] = {600, 600, -2000, 0, -600, 1, -600, -600};
    FOR_EACH_TIER(options) {
        fewop_kernel *kernel = guarded("input x, y; f = exp(x)*exp(y) > 0; g = x", 20, options);
        double out[8];
        map_table(kernel, 4, in, out);
        assert_same_bits(out, (double[]){-1, 600, 0, -2000, 1, -600, -1, -600}, 8, "exp");
        assert_map_matches_calls(kernel, 4, in, "exp");
        fewop_free(kernel);
    }
}

Test(guard, the_callers_flags_do_not_count_and_are_kept) {
    FOR_EACH_TIER(options) {
        fewop_kernel *kernel = guarded(PRODUCT, 20, options);
        for (size_t i = 0; i < 2 * KINDS; i++) {
            double in[2];
            double expected[2];
            double out[2][2];
            fill_row(i / 2, FEWOP_TYPE_F64, in, expected);
            volatile double large = i % 2 ? DBL_MAX : 1;
            range_flags_take();
            large *= large;
            unsigned flags = range_flags_take();
            cr_assert_eq(flags != 0, i % 2);
            range_flags_restore(flags);
            call(kernel, in, out[0]);
            cr_assert_eq(range_flags_take() & flags, flags);
            range_flags_restore(flags);
            map_table(kernel, 1, in, out[1]);
            cr_assert_eq(range_flags_take(), flags);
            assert_same_bits(out[0], expected, 2, "a call");
            assert_same_bits(out[1], expected, 2, "a map");
        }
        fewop_free(kernel);
    }
}

static double value_after_fixing_y(const fewop_kernel *kernel, double x, double y) {
    fewop_kernel *fixed;
    cr_assert_eq(fewop_specialize(kernel, &(fewop_constant){"y", y}, 1, &fixed, NULL), FEWOP_OK);
    double out[2];
    call(fixed, &x, out);
    assert_map_matches_calls(fixed, 1, &x, "specialized");
    fewop_free(fixed);
    return out[0];
}

Test(guard, survives_saving_and_specializing) {
    FOR_EACH_TIER(options) {
        fewop_kernel *kernel = guarded("input x, y; f = y*y*x; g = x", 20, options);
        fewop_text saved;
        cr_assert_eq(fewop_save(kernel, &saved, NULL), FEWOP_OK);
        fewop_free(kernel);
        cr_assert_eq(fewop_load(saved.bytes, saved.length, NULL, &kernel, NULL), FEWOP_OK);
        cr_assert_eq(value_after_fixing_y(kernel, 2, 3), 18);
        cr_assert_eq(value_after_fixing_y(kernel, 1e308, 3), -1);
        cr_assert_eq(value_after_fixing_y(kernel, 1, 0x1p510), 0x1p1020);
        cr_assert_eq(value_after_fixing_y(kernel, 1000, 0x1p510), -1);
        cr_assert_eq(value_after_fixing_y(kernel, 1, 1e200), -1);
        fewop_free_text(&saved);
        fewop_free(kernel);
    }
}

static void check_rounding_case(const fewop_kernel *kernel, const Table *table) {
    enum { MOST_SLOTS = 32 };
    double in[MOST_SLOTS];
    double out[2][MOST_SLOTS];
    for (size_t i = 0; i < fewop_input_count(kernel); i++) {
        in[i] = table_value(table->cell[3], fewop_input_name(kernel, i));
    }
    call(kernel, in, out[0]);
    map_table(kernel, 1, in, out[1]);
    double expected = strtod(table->cell[4], NULL);
    for (size_t k = 0; k < 2; k++) {
        double got = out[k][fewop_output_count(kernel) - 1];
        cr_expect(got == expected || same_bits(got, expected) || fabs(got / expected - 1) <= 1e-9,
                  "%s on tier %d: %.17g", table->cell[0], fewop_kernel_isa(kernel), got);
    }
}

/* A kernel that was made without FMAs gains them on loading, under the same rules. */
Test(guard, the_rounding_cases_hold_on_every_tier_and_after_moving) {
    for (Table table = table_open("tests/cases/rounding.tsv"); table_next(&table);) {
        FOR_EACH_TIER(options) {
            fewop_kernel *kernel = compile(table.cell[2], &options);
            check_rounding_case(kernel, &table);
            fewop_text saved;
            cr_assert_eq(fewop_save(kernel, &saved, NULL), FEWOP_OK);
            fewop_free(kernel);
            FOR_EACH_TIER(elsewhere) {
                cr_assert_eq(fewop_load(saved.bytes, saved.length, &elsewhere, &kernel, NULL), 0);
                check_rounding_case(kernel, &table);
                fewop_free(kernel);
            }
            fewop_free_text(&saved);
        }
    }
}
