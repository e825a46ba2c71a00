#include "cli/eval_table.h"

static bool require_all_given(const Inputs *inputs) {
    char *missing = inputs_list(inputs, inputs->is_given);
    bool ok = !*missing || report_error("no value for %s: give each input as NAME=VALUE", missing);
    free(missing);
    return ok;
}

static bool evaluate_point(const Inputs *inputs, FILE *file) {
    if (!require_all_given(inputs)) {
        return false;
    }
    const fewop_kernel *kernel = inputs->kernel;
    fewop_type type = fewop_kernel_type(kernel);
    void *in = inputs_typed_values(inputs);
    void *out = memory_zeroed(fewop_output_count(kernel), type_size(type));
    if (type == FEWOP_TYPE_F32) {
        fewop_function_f32(kernel)(in, out);
    } else {
        fewop_function(kernel)(in, out);
    }
    for (size_t slot = 0; slot < fewop_output_count(kernel); slot++) {
        char digits[FEWOP_NUMBER_SIZE];
        fewop_format_number(typed_load(out, type, slot), type, digits);
        fprintf(file, "%s = %s\n", fewop_output_name(kernel, slot), digits);
    }
    free(in);
    free(out);
    return true;
}

bool command_eval(Run *run) {
    Inputs inputs = {0};
    bool ok = run_compile(run) && inputs_assign(&inputs, run);
    if (ok && run_option(run, OPTION_CSV)) {
        ok = evaluate_table(run, &inputs);
    } else if (ok) {
        ok = evaluate_point(&inputs, run->output.file);
    }
    inputs_free(&inputs);
    return ok;
}
