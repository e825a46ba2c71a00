/* Saved kernels load on every tier and in every later version, and damaged ones are refused. */
#include "api/saved.h"
#include "tests/kernel/harness.h"
#include "tests/support/files.h"
#include "tests/support/random_formula.h"

static fewop_text save(const fewop_kernel *kernel) {
    fewop_text saved;
    cr_assert_eq(fewop_save(kernel, &saved, NULL), FEWOP_OK);
    return saved;
}

static fewop_kernel *load(fewop_text saved, const fewop_options *options) {
    fewop_kernel *kernel;
    fewop_error error;
    cr_assert_eq(fewop_load(saved.bytes, saved.length, options, &kernel, &error), FEWOP_OK, "%s",
                 error.message);
    return kernel;
}

Test(saved, the_same_tier_gives_the_same_bits_and_bytes) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        char *text = random_formula(seed, FORMULA_LIBRARY, 10 + 5 * seed);
        double *in = random_values(seed, RANDOM_FORMULA_INPUTS, -2, 2);
        FOR_EACH_TIER_AND_TYPE(options) {
            options.effort = 1;
            options.parameters = "x2";
            fewop_kernel *kernel = compile(text, &options);
            fewop_text saved = save(kernel);
            fewop_options only_the_tier = FEWOP_OPTIONS_INIT;
            only_the_tier.isa = options.isa;
            fewop_kernel *loaded = load(saved, &only_the_tier);
            double out[2][4];
            call(kernel, in, out[0]);
            call(loaded, in, out[1]);
            assert_same_bits(out[1], out[0], fewop_output_count(kernel), text);
            fewop_text again = save(loaded);
            cr_assert(again.length == saved.length &&
                      memcmp(again.bytes, saved.bytes, saved.length) == 0);
            fewop_free_text(&again);
            fewop_free_text(&saved);
            fewop_free(loaded);
            fewop_free(kernel);
        }
        free(in);
        free(text);
    }
}

static size_t count_fmas(fewop_kernel *kernel) {
    size_t count = fewop_kernel_statistics(kernel).after.fmas;
    fewop_free(kernel);
    return count;
}

Test(saved, multiply_adds_are_those_of_the_loading_tier) {
    const char *text = "f = a*b + c; g = fma(b, c, a)";
    for (int no_fma = 0; no_fma <= 1; no_fma++) {
        FOR_EACH_TIER(origin) {
            origin.no_fma = no_fma;
            fewop_kernel *kernel = compile(text, &origin);
            fewop_text saved = save(kernel);
            fewop_free(kernel);
            FOR_EACH_TIER(options) {
                size_t loaded = count_fmas(load(saved, &options));
                fewop_options direct = origin;
                direct.isa = options.isa;
                cr_assert_eq(loaded, count_fmas(compile(text, &direct)));
            }
            fewop_free_text(&saved);
        }
    }
}

static double twice(double x) {
    return 2 * x;
}

static double add_up(int step, void *total) {
    return *(double *)total += step;
}

static double total;
static const fewop_callback CALLBACKS[] = {
    {"twice", "double(double)", (fewop_any_fn)twice, NULL, true},
    {"add_up", "double(int, void *)", (fewop_any_fn)add_up, &total, false}};

static fewop_options with_callbacks(fewop_options options) {
    options.callbacks = CALLBACKS;
    options.callback_count = 2;
    return options;
}

Test(saved, callbacks_must_be_given_again) {
    fewop_options options = with_callbacks(FEWOP_OPTIONS_INIT);
    fewop_kernel *kernel = compile("twice(x)", &options);
    fewop_text saved = save(kernel);
    fewop_free(kernel);
    fewop_error error;
    cr_assert_eq(fewop_load(saved.bytes, saved.length, NULL, &kernel, &error), FEWOP_BAD_ARGUMENT);
    cr_assert_not_null(strstr(error.message, "'twice'"));
    options.callbacks = &(fewop_callback){"twice", "double(int)", (fewop_any_fn)twice, NULL, true};
    options.callback_count = 1;
    cr_assert_eq(fewop_load(saved.bytes, saved.length, &options, &kernel, NULL),
                 FEWOP_BAD_ARGUMENT);
    fewop_free_text(&saved);
}

static void seal(fewop_text saved) {
    size_t end = saved.length - SAVED_WORD;
    uint64_t checksum = saved_checksum(saved.bytes, end);
    for (int i = 0; i < SAVED_WORD; i++) {
        saved.bytes[end + i] = (char)(checksum >> 8 * i);
    }
}

/* With its checksum made right, a changed kernel is refused or is a sound one, if another. */
static void change_each_byte(const char *text) {
    fewop_options options = with_callbacks(FEWOP_OPTIONS_INIT);
    fewop_kernel *kernel = compile(text, &options);
    fewop_text saved = save(kernel);
    fewop_free(kernel);
    size_t sound = 0;
    for (size_t i = 0; i < saved.length - SAVED_WORD; i++) {
        cr_assert_eq(fewop_load(saved.bytes, i, &options, &kernel, NULL), FEWOP_BAD_INPUT);
        for (int bit = 0; bit < 8; bit++) {
            saved.bytes[i] = (char)(saved.bytes[i] ^ 1 << bit);
            cr_assert_neq(fewop_load(saved.bytes, saved.length, &options, &kernel, NULL), FEWOP_OK);
            seal(saved);
            options.isa = bit % 2 ? FEWOP_ISA_INTERP : FEWOP_ISA_NATIVE;
            fewop_status status = fewop_load(saved.bytes, saved.length, &options, &kernel, NULL);
            cr_assert_neq(status, FEWOP_INTERNAL_ERROR);
            if (status == FEWOP_OK) {
                double values[8] = {1e30, 2e30, 3};
                call(kernel, values, values + 4);
                map_table(kernel, 1, values, values + 4);
                fewop_free(kernel);
                sound++;
            }
            saved.bytes[i] = (char)(saved.bytes[i] ^ 1 << bit);
            seal(saved);
        }
    }
    cr_assert_gt(sound, 0);
    fewop_free_text(&saved);
}

Test(saved, damage_is_refused) {
    change_each_byte("f = x*y*y + x*z*y + 2*x; g = x < y ? exp(z)*sin(x) : twice(y)");
    change_each_byte("f = add_up(x) + (y > 0 ? add_up(twice(z)) : 1); g = x");
}

Test(saved, a_later_format_is_named_as_such) {
    const char later[] = SAVED_MAGIC "\x02";
    fewop_kernel *kernel;
    fewop_error error;
    cr_assert_eq(fewop_load(later, sizeof later, NULL, &kernel, &error), FEWOP_UNSUPPORTED);
    cr_assert_not_null(strstr(error.message, "format 2"));
}

/* The files in tests/kernel/saved must never be made again: users have others like them. */
static fewop_kernel *load_file(const char *path, const fewop_options *options) {
    static char bytes[8192];
    FILE *file = fopen(path, "rb");
    cr_assert_not_null(file);
    size_t length = fread(bytes, 1, sizeof bytes, file);
    (void)fclose(file);
    return load((fewop_text){bytes, length}, options);
}

Test(saved, version_1_with_every_operator_still_loads) {
    enum { MOST_OUTPUTS = 100 };
    const double points[][3] = {{0.375, 2.5, 7}, {0x1p-1000, 0x1p600, 0x1p-100}};
    char *text = read_file("tests/kernel/saved/operators.expr");
    FOR_EACH_TIER(options) {
        fewop_kernel *kernel = load_file(SOURCE_DIR "/tests/kernel/saved/operators.v1", &options);
        for (size_t point = 0; point < 2; point++) {
            double got[MOST_OUTPUTS];
            double expected[MOST_OUTPUTS];
            call(kernel, points[point], got);
            evaluate_as_written(text, &options, points[point], expected);
            for (size_t i = 0; i < fewop_output_count(kernel); i++) {
                cr_assert(same_bits(got[i], expected[i]) || fabs(got[i] / expected[i] - 1) < 1e-14,
                          "%s is %.17g", fewop_output_name(kernel, i), got[i]);
            }
        }
        fewop_free(kernel);
    }
    free(text);
}

/* In f32: f = add_up(x) + twice(y)/3 */
Test(saved, version_1_with_callbacks_still_loads) {
    FOR_EACH_TIER(tier) {
        fewop_options options = with_callbacks(tier);
        fewop_kernel *kernel = load_file(SOURCE_DIR "/tests/kernel/saved/callbacks.v1", &options);
        float value;
        total = 10;
        fewop_function_f32(kernel)((float[]){2, 6}, &value);
        cr_assert(value == 16 && total == 12);
        cr_assert_str_eq(fewop_input_name(kernel, 1), "y");
        fewop_free(kernel);
    }
}
