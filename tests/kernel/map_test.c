/* fewop_map gives the scalar call's bits, however the columns are laid out. */
#include "runtime/real.h"
#include "tests/kernel/harness.h"

/* With outputs that are an input, a constant and another output. */
static const char FORMULA[] = "input a, b, c, d, e;"
                              "f = a*b + c*d/e; g = b < c ? sqrt(b)*e : d - a*a;"
                              "h = a; i = 2.5; j = f; k = (d + e)*(d - e)";
enum { INPUTS = 5, OUTPUTS = 6, COLUMNS = INPUTS + OUTPUTS };
static const double UNTOUCHED = -77;

/* Where each column lies in one array, in values. */
typedef struct Layout {
    ptrdiff_t start[COLUMNS];
    ptrdiff_t stride[COLUMNS];
    size_t size;
} Layout;

static Layout by_columns(size_t rows, size_t gap) {
    Layout layout = {.size = COLUMNS * (rows + gap) + gap + 1};
    for (size_t i = 0; i < COLUMNS; i++) {
        layout.start[i] = (ptrdiff_t)(gap + i * (rows + gap));
        layout.stride[i] = 1;
    }
    return layout;
}

static Layout by_rows(size_t rows, size_t width) {
    Layout layout = {.size = rows * width + COLUMNS};
    for (size_t i = 0; i < COLUMNS; i++) {
        layout.start[i] = (ptrdiff_t)i;
        layout.stride[i] = (ptrdiff_t)width;
    }
    return layout;
}

static Layout in_place(Layout layout) {
    for (size_t i = 0; i < INPUTS; i++) {
        layout.start[INPUTS + i] = layout.start[(i + 1) % INPUTS];
    }
    return layout;
}

static Layout reversed(Layout layout, size_t rows) {
    for (size_t i = 0; rows && i < COLUMNS; i += 2) {
        layout.start[i] += (ptrdiff_t)(rows - 1) * layout.stride[i];
        layout.stride[i] *= -1;
    }
    return layout;
}

static Layout with_invariants(Layout layout, unsigned set) {
    for (size_t i = 0; i < INPUTS; i++) {
        layout.stride[i] = set >> i & 1 ? 0 : layout.stride[i];
    }
    return layout;
}

/* The whole array is compared, so a stray store shows too. */
static void check_layout(const fewop_kernel *kernel, size_t rows, Layout layout,
                         size_t byte_shift) {
    fewop_type type = fewop_kernel_type(kernel);
    ptrdiff_t size = (ptrdiff_t)real_size(type);
    double *before = random_values(rows, layout.size, 0.5, 2);
    double *expected =
        memcpy(malloc(layout.size * sizeof(double)), before, layout.size * sizeof(double));
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        double values[COLUMNS];
        for (size_t i = 0; i < INPUTS; i++) {
            values[i] = before[layout.start[i] + row * layout.stride[i]];
        }
        call(kernel, values, values + INPUTS);
        for (size_t i = INPUTS; i < COLUMNS; i++) {
            expected[layout.start[i] + row * layout.stride[i]] = values[i];
        }
    }
    char *array = malloc(layout.size * size + byte_shift);
    for (size_t i = 0; i < layout.size; i++) {
        real_write(array, i, type, before[i]);
    }
    memmove(array + byte_shift, array, layout.size * size);
    fewop_column columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        columns[i] =
            (fewop_column){array + byte_shift + layout.start[i] * size, layout.stride[i] * size};
    }
    cr_assert_eq(fewop_map_strided(kernel, rows, columns, columns + INPUTS), FEWOP_OK);
    memmove(array, array + byte_shift, layout.size * size);
    for (size_t i = 0; i < layout.size; i++) {
        before[i] = real_read(array, i, type);
    }
    char context[64];
    (void)snprintf(context, sizeof context, "%zu rows on tier %d", rows, fewop_kernel_isa(kernel));
    assert_same_bits(before, expected, layout.size, context);
    free(array);
    free(expected);
    free(before);
}

static void check_layouts(const fewop_kernel *kernel, size_t rows) {
    check_layout(kernel, rows, by_columns(rows, 1 + rows % 3), 0);
    check_layout(kernel, rows, in_place(by_columns(rows, 1)), 0);
    check_layout(kernel, rows, by_columns(rows, 16 - rows % 16), 8 * (rows % 8));
    check_layout(kernel, rows, by_columns(rows, 0), 3);
    check_layout(kernel, rows, by_rows(rows, COLUMNS + rows % 2), 0);
    check_layout(kernel, rows, in_place(by_rows(rows, COLUMNS)), 1);
    check_layout(kernel, rows, reversed(by_rows(rows, COLUMNS), rows), 0);
    check_layout(kernel, rows, reversed(by_columns(rows, 0), rows), 0);
    check_layout(kernel, rows, with_invariants(in_place(by_columns(rows, 1)), rows % 32), 0);
}

Test(map, every_row_count_and_layout) {
    static const size_t LONG[] = {127, 256, 257, 515, 4096, 4099};
    FOR_EACH_TIER_AND_TYPE(options) {
        fewop_kernel *kernel = compile(FORMULA, &options);
        for (size_t rows = 0; rows <= 70; rows++) {
            double *in = random_values(rows, rows * INPUTS, 0.5, 2);
            assert_map_matches_calls(kernel, rows, in, FORMULA);
            check_layouts(kernel, rows);
            free(in);
        }
        for (size_t i = 0; i < sizeof LONG / sizeof *LONG; i++) {
            check_layouts(kernel, LONG[i]);
        }
        fewop_free(kernel);
    }
}

Test(map, threads_share_the_rows) {
    enum { ROWS = 70001 };
    FOR_EACH_TIER(options) {
        options.threads = 3;
        fewop_kernel *kernel = compile(FORMULA, &options);
        check_layout(kernel, ROWS, with_invariants(in_place(by_columns(ROWS, 1)), 2), 0);
        check_layout(kernel, ROWS, by_rows(ROWS, COLUMNS), 0);
        fewop_free(kernel);
    }
}

Test(map, arrays_large_enough_to_stream) {
    enum { ROWS = 1500003, LENGTH = ROWS + 5 };
    fewop_kernel *kernel = compile("f = 2*x + 1; g = x - 1", NULL);
    double *array = malloc(3 * sizeof(double[LENGTH]) + sizeof(double[8]));
    for (size_t shift = 1; shift < 8; shift += 3) {
        double *x = array + shift;
        double *out[] = {x + LENGTH, x + 2 * LENGTH};
        for (size_t row = 0; row < ROWS; row++) {
            x[row] = (double)row;
        }
        memset(out[0], 0, 2 * sizeof(double[LENGTH])); /* new pages would not stream */
        out[0][-1] = out[0][ROWS] = out[1][ROWS] = UNTOUCHED;
        cr_assert_eq(fewop_map(kernel, ROWS, (const double *[]){x}, out), FEWOP_OK);
        size_t wrong = 0;
        for (size_t row = 0; row < ROWS; row++) {
            wrong += out[0][row] != 2 * x[row] + 1 || out[1][row] != x[row] - 1;
        }
        cr_assert_eq(wrong, 0);
        cr_assert(out[0][-1] == UNTOUCHED && out[0][ROWS] == UNTOUCHED &&
                  out[1][ROWS] == UNTOUCHED);
    }
    free(array);
    fewop_free(kernel);
}

Test(map, more_sets_of_invariant_inputs_than_get_their_own_code) {
    enum { WIDTH = 7, ROWS = 40 };
    fewop_kernel *kernel = compile("a + 2*b + 4*c + 8*d + 16*e + 32*f + 64*g", NULL);
    double x[ROWS] = {1};
    for (unsigned set = 0; set < 1U << WIDTH; set++) {
        double out[ROWS];
        fewop_column in[WIDTH];
        for (size_t i = 0; i < WIDTH; i++) {
            in[i] = (fewop_column){x, set >> i & 1 ? 0 : sizeof(double)};
        }
        cr_assert_eq(fewop_map_strided(kernel, ROWS, in, &(fewop_column){out, sizeof(double)}), 0);
        cr_assert(out[0] == 127 && out[1] == set && out[ROWS - 1] == set);
    }
    fewop_free(kernel);
}

Test(map, many_columns_in_place) {
    enum { WIDTH = 300, ROWS = 100 };
    static char text[WIDTH * 32];
    static double table[WIDTH][ROWS];
    static double *columns[WIDTH];
    for (size_t i = 0, length = 0; i < WIDTH; i++) {
        length += sprintf(text + length, "f%zu = x%zu + 1;", i, i);
    }
    fewop_kernel *kernel = compile(text, NULL);
    const double *in[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        in[i] = table[i];
        columns[i] = table[WIDTH - 1 - i];
        table[i][0] = table[i][ROWS - 1] = (double)i;
    }
    cr_assert_eq(fewop_map(kernel, ROWS, in, columns), FEWOP_OK);
    for (size_t i = 0; i < WIDTH; i++) {
        cr_assert(table[i][0] == WIDTH - i && table[i][ROWS - 1] == WIDTH - i && table[i][1] == 1);
    }
    columns[7]++;
    cr_assert_eq(fewop_map(kernel, ROWS - 1, in, columns), FEWOP_BAD_ARGUMENT);
    fewop_free(kernel);
}

Test(map, many_outputs_whole_pages_apart) {
    enum { WIDTH = 12, ROWS = 512 };
    static double table[1 + WIDTH][ROWS] = {{[0] = 1, [ROWS - 1] = 2}};
    fewop_kernel *kernel = compile("for i = 1..12 { f[i] = i*x }", NULL);
    double *out[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        out[i] = table[1 + i];
    }
    cr_assert_eq(fewop_output_count(kernel), WIDTH);
    cr_assert_eq(fewop_map(kernel, ROWS, (const double *[]){table[0]}, out), FEWOP_OK);
    for (size_t i = 1; i <= WIDTH; i++) {
        cr_assert(table[i][0] == i && table[i][1] == 0 && table[i][ROWS - 1] == 2 * i);
    }
    fewop_free(kernel);
}

Test(map, a_formula_without_inputs) {
    FOR_EACH_TIER(options) {
        double out[3] = {0};
        fewop_kernel *kernel = compile("1 + 2", &options);
        cr_assert_eq(fewop_map(kernel, 2, NULL, (double *[]){out}), FEWOP_OK);
        cr_assert(out[0] == 3 && out[1] == 3 && out[2] == 0);
        fewop_free(kernel);
    }
}

Test(map, bad_arguments_change_nothing) {
    fewop_kernel *kernel = compile("2*x", NULL);
    double x[4] = {1, 2, 3, 4};
    const double *in[] = {x};
    cr_assert_eq(fewop_map(NULL, 3, in, (double *[]){x}), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map(kernel, 3, NULL, (double *[]){x}), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map(kernel, 3, in, NULL), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map(kernel, 3, in, (double *[]){NULL}), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map(kernel, 3, in, (double *[]){x + 1}), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map(kernel, SIZE_MAX, in, (double *[]){x}), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map_f32(kernel, 3, (void *)in, (void *)in), FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map_strided(kernel, 3, &(fewop_column){x, 8}, &(fewop_column){x + 3, 0}),
                 FEWOP_BAD_ARGUMENT);
    cr_assert_eq(fewop_map(kernel, 0, NULL, NULL), FEWOP_OK);
    assert_same_bits(x, (double[]){1, 2, 3, 4}, 4, "the columns");
    fewop_free(kernel);
}
