/* The ways to call a kernel, and to misuse them. */
#include "codegen/target.h"
#include "tests/kernel/harness.h"

Test(embedding, names_and_facts) {
    FOR_EACH_TIER_AND_TYPE(options) {
        fewop_kernel *kernel = compile("area = w*h; edge = 2*w + 2*h + 0*z", &options);
        cr_assert(fewop_input_count(kernel) == 3 && fewop_output_count(kernel) == 2);
        cr_assert_str_eq(fewop_input_name(kernel, 2), "z");
        cr_assert_str_eq(fewop_output_name(kernel, 1), "edge");
        cr_assert(!fewop_input_name(kernel, 3) && !fewop_output_name(kernel, 2));
        cr_assert(fewop_kernel_isa(kernel) == options.isa &&
                  fewop_kernel_type(kernel) == options.type);
        cr_assert_eq(fewop_function(kernel) == NULL, options.type == FEWOP_TYPE_F32);
        cr_assert_eq(fewop_function_f32(kernel) == NULL, options.type == FEWOP_TYPE_F64);
        cr_assert_eq(fewop_kernel_statistics(kernel).before.operations, 6);
        fewop_free(kernel);
    }
}

Test(embedding, outputs_may_overlap_inputs) {
    enum { COUNT = 40 };
    char text[COUNT * 32];
    for (int i = 0, length = 0; i < COUNT; i++) {
        length += sprintf(text + length, "f%d = x%d + x%d;", i, i, i ? i - 1 : 0);
    }
    FOR_EACH_TIER(options) {
        fewop_kernel *kernel = compile(text, &options);
        for (int shift = 0; shift <= 2; shift++) {
            double *values = random_values(1, COUNT + 2, 0, 1);
            double expected[COUNT];
            fewop_function(kernel)(values + 1, expected);
            fewop_function(kernel)(values + 1, values + shift);
            assert_same_bits(values + shift, expected, COUNT, "overlapping");
            free(values);
        }
        fewop_free(kernel);
    }
}

/* More than there are built-in entry points, so that the last ones come from libffi. */
Test(embedding, thousands_of_live_kernels) {
    enum { COUNT = 1200 };
    static fewop_kernel *kernels[COUNT];
    FOR_EACH_TIER(options) {
        for (int i = 0; i < COUNT; i++) {
            char text[32];
            (void)snprintf(text, sizeof text, "x + %d", i);
            kernels[i] = compile(text, &options);
            cr_assert_eq(fewop_function(kernels[i]), fewop_function(kernels[i]));
        }
        for (int i = 0; i < COUNT; i++) {
            double x = 0.5;
            fewop_function(kernels[i])(&x, &x);
            assert_same_bits(&x, &(double){i + 0.5}, 1, "one of many");
            fewop_free(kernels[i]);
        }
    }
}

Test(embedding, positional_functions) {
    typedef double Ten(double, double, double, double, double, double, double, double, double,
                       double);
    FOR_EACH_TIER(options) {
        fewop_any_fn function;
        fewop_kernel *kernel = compile("a - 2*b + c + d + e + f + g + h + 100*i + j/4", &options);
        cr_assert_eq(fewop_positional_function(kernel, &function, NULL), FEWOP_OK);
        cr_assert_eq(((Ten *)function)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 932.5);
        fewop_free(kernel);
        options.type = FEWOP_TYPE_F32;
        kernel = compile("x/y", &options);
        cr_assert_eq(fewop_positional_function(kernel, &function, NULL), FEWOP_OK);
        cr_assert_eq(((float (*)(float, float))function)(1, 3), 1.0F / 3);
        fewop_free(kernel);
        options.type = FEWOP_TYPE_F64;
    }
}

Test(embedding, bound_variables) {
    FOR_EACH_TIER(options) {
        double x = 1;
        double v = 2;
        double other = 0;
        const fewop_variable variables[] = {{"other", &other}, {"v", &v}, {"x", &x}};
        fewop_kernel *kernel = compile("x = x + v; energy = v*v/2", &options);
        fewop_binding *binding;
        cr_assert_eq(fewop_bind(kernel, variables, 3, &binding, NULL), FEWOP_OK);
        cr_assert(fewop_evaluate(binding) == 2 && x == 3);
        v = 4;
        cr_assert(fewop_evaluate(binding) == 8 && x == 7 && other == 0);
        fewop_unbind(binding);
        fewop_error error;
        cr_assert_eq(fewop_bind(kernel, variables, 2, &binding, &error), FEWOP_BAD_INPUT);
        cr_assert(!binding && strstr(error.message, "'x'"));
        fewop_free(kernel);
    }
}

Test(embedding, bound_floats) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.type = FEWOP_TYPE_F32;
    float values[] = {3, 0};
    fewop_kernel *kernel = compile("y = x/2", &options);
    fewop_binding *binding;
    const fewop_variable variables[] = {{"x", values}, {"y", values + 1}};
    cr_assert_eq(fewop_bind(kernel, variables, 2, &binding, NULL), FEWOP_OK);
    cr_assert(fewop_evaluate(binding) == 1.5 && values[1] == 1.5F);
    fewop_unbind(binding);
    fewop_free(kernel);
}

Test(embedding, specializing_does_the_parameters_work_once) {
    const fewop_constant values[] = {{"b", 0.25}, {"a", 1.5}};
    FOR_EACH_TIER_AND_TYPE(options) {
        options.parameters = "a, b";
        fewop_kernel *general = compile("(a > b ? sqrt(a)/b : b)*x + (a*b/(a + b))*y", &options);
        fewop_kernel *kernel;
        cr_assert_eq(fewop_specialize(general, values, 2, &kernel, NULL), FEWOP_OK);
        double expected;
        double got;
        call(general, (double[]){1.5, 0.25, 3, 7}, &expected);
        fewop_free(general);
        call(kernel, (double[]){3, 7}, &got);
        assert_same_bits(&got, &expected, 1, "specialized");
        cr_assert_str_eq(fewop_input_name(kernel, 1), "y");
        cr_assert_eq(fewop_kernel_statistics(kernel).after.operations, 3);
        cr_assert_eq(fewop_specialize(kernel, values, 1, &general, NULL), FEWOP_BAD_ARGUMENT);
        fewop_free(kernel);
    }
}

Test(embedding, a_tier_that_the_processor_lacks) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    for (options.isa = FEWOP_ISA_SSE2; options.isa <= FEWOP_ISA_AVX512; options.isa++) {
        const Target *target = target_find(options.isa);
        fewop_kernel *kernel;
        cr_assert_eq(fewop_compile("x", 1, &options, &kernel, NULL),
                     target && target->is_available() ? FEWOP_OK : FEWOP_UNSUPPORTED);
        fewop_free(kernel);
    }
}

Test(embedding, null_and_bad_arguments) {
    fewop_kernel *kernel = compile("f = x; g = y", NULL);
    fewop_kernel *other = kernel;
    fewop_any_fn function;
    fewop_binding *binding;
    fewop_text saved;
    fewop_error error;
    double x;
    const fewop_status outcomes[] = {
        fewop_compile("x", 1, NULL, NULL, &error),
        fewop_compile(NULL, 1, NULL, &other, NULL),
        fewop_compile("x", 1, &(fewop_options){0}, &other, NULL),
        fewop_positional_function(kernel, &function, NULL),
        fewop_positional_function(NULL, &function, NULL),
        fewop_positional_function(kernel, NULL, NULL),
        fewop_bind(NULL, NULL, 0, &binding, NULL),
        fewop_bind(kernel, NULL, 1, &binding, NULL),
        fewop_bind(kernel, &(fewop_variable){"x", NULL}, 1, &binding, NULL),
        fewop_bind(kernel, (fewop_variable[]){{"x", &x}, {"x", &x}}, 2, &binding, NULL),
        fewop_specialize(NULL, NULL, 0, &other, NULL),
        fewop_specialize(kernel, &(fewop_constant){NULL, 0}, 1, &other, NULL),
        fewop_save(NULL, &saved, NULL),
        fewop_save(kernel, NULL, NULL),
        fewop_load(NULL, 9, NULL, &other, NULL),
        fewop_map_strided(NULL, 1, NULL, NULL)};
    for (size_t i = 0; i < sizeof outcomes / sizeof *outcomes; i++) {
        cr_assert_eq(outcomes[i], FEWOP_BAD_ARGUMENT, "call %zu", i);
    }
    cr_assert(!other && !function && !binding && !saved.bytes && error.message[0]);
    cr_assert(!fewop_input_count(NULL) && !fewop_output_name(NULL, 0) && !fewop_function(NULL));
    cr_assert(isnan(fewop_evaluate(NULL)));
    fewop_unbind(NULL);
    fewop_free(NULL);
    fewop_free(kernel);
}

Test(embedding, a_kernel_can_be_replaced_by_its_specialization) {
    fewop_kernel *general = compile("a*x", NULL);
    fewop_kernel *kernel = general;
    cr_assert_eq(fewop_specialize(kernel, &(fewop_constant){"a", 2}, 1, &kernel, NULL), FEWOP_OK);
    cr_assert_eq(fewop_input_count(kernel), 1);
    fewop_free(general);
    fewop_free(kernel);
}
