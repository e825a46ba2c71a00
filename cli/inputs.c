#include "cli/inputs.h"

static int compare_names(const void *a, const void *b) {
    return strcmp(((const NamedSlot *)a)->name, ((const NamedSlot *)b)->name);
}

static bool is_fortran(const Inputs *inputs) {
    return inputs->dialect && strncmp(inputs->dialect, "fortran", strlen("fortran")) == 0;
}

static int compare_names_in_any_case(const void *a, const void *b) {
    return strcasecmp(((const NamedSlot *)a)->name, ((const NamedSlot *)b)->name);
}

typedef int Comparison(const void *a, const void *b);

static Comparison *name_order(const Inputs *inputs) {
    return is_fortran(inputs) ? compare_names_in_any_case : compare_names;
}

static size_t find_spelled(const Inputs *inputs, const char *name) {
    const NamedSlot *found = bsearch(&(NamedSlot){.name = name}, inputs->by_name, inputs->count,
                                     sizeof *inputs->by_name, name_order(inputs));
    return found ? found->slot : NO_SLOT;
}

size_t inputs_find(const Inputs *inputs, const char *name) {
    size_t slot = find_spelled(inputs, name);
    if (slot != NO_SLOT) {
        return slot;
    }
    /* The library knows that \[Alpha] is a letter, and m[1, 2] is m[1,2]: let it spell the name. */
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.from = inputs->dialect;
    options.inputs = name;
    options.isa = FEWOP_ISA_INTERP;
    fewop_kernel *speller;
    if (fewop_compile("0", 1, &options, &speller, NULL) == FEWOP_OK &&
        fewop_input_count(speller) == 1) {
        slot = find_spelled(inputs, fewop_input_name(speller, 0));
    }
    fewop_free(speller);
    return slot;
}

char *inputs_list(const Inputs *inputs, const bool *is_left_out) {
    NameList list = {0};
    for (size_t slot = 0; slot < inputs->count; slot++) {
        if (!(is_left_out && is_left_out[slot])) {
            name_list_add(&list, fewop_input_name(inputs->kernel, slot));
        }
    }
    return name_list_finish(&list);
}

size_t inputs_require(const Inputs *inputs, const char *name) {
    size_t slot = inputs_find(inputs, name);
    if (slot == NO_SLOT) {
        char *list = inputs_list(inputs, NULL);
        report_error("'%s' is not an input of the formula, which reads %s", name,
                     *list ? list : "none");
        free(list);
    }
    return slot;
}

bool value_parse(const char *text, fewop_type type, double *value) {
    char *end;
    *value = type == FEWOP_TYPE_F32 ? strtof(text, &end) : strtod(text, &end);
    if (end != text && !*end) {
        return true;
    }
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.math = FEWOP_MATH_STRICT;
    fewop_kernel *kernel;
    bool ok = fewop_compile(text, strlen(text), &options, &kernel, NULL) == FEWOP_OK &&
              fewop_input_count(kernel) == 0 && fewop_output_count(kernel) == 1 &&
              fewop_map(kernel, 1, NULL, &value) == FEWOP_OK;
    fewop_free(kernel);
    *value = type == FEWOP_TYPE_F32 ? (float)*value : *value;
    return ok;
}

static bool assign(Inputs *inputs, const char *name, const char *value) {
    size_t slot = inputs_require(inputs, name);
    if (slot == NO_SLOT) {
        return false;
    }
    if (inputs->is_given[slot]) {
        return report_error("'%s' is given twice", name);
    }
    inputs->is_given[slot] = true;
    return value_parse(value, fewop_kernel_type(inputs->kernel), &inputs->values[slot]) ||
           report_error("the value of '%s' is '%s', which is not a number", name, value);
}

bool inputs_assign(Inputs *inputs, const Run *run) {
    size_t count = fewop_input_count(run->kernel);
    *inputs = (Inputs){.kernel = run->kernel,
                       .dialect = run->inputs[0].options.from,
                       .count = count,
                       .by_name = memory_zeroed(count, sizeof(NamedSlot)),
                       .is_given = memory_zeroed(count, sizeof(bool)),
                       .values = memory_zeroed(count, sizeof(double))};
    for (size_t slot = 0; slot < count; slot++) {
        inputs->by_name[slot] = (NamedSlot){fewop_input_name(run->kernel, slot), slot};
    }
    qsort(inputs->by_name, count, sizeof *inputs->by_name, name_order(inputs));
    bool ok = true;
    for (size_t i = 0; ok && i < run->assignments.count; i++) {
        char *name = memory_format("%s", run->assignments.items[i]);
        char *equals = strrchr(name, '=');
        *equals = '\0';
        ok = assign(inputs, name, equals + 1);
        free(name);
    }
    return ok;
}

void *inputs_typed_values(const Inputs *inputs) {
    fewop_type type = fewop_kernel_type(inputs->kernel);
    void *values = memory_zeroed(inputs->count, type_size(type));
    for (size_t slot = 0; slot < inputs->count; slot++) {
        typed_store(values, type, slot, inputs->values[slot]);
    }
    return values;
}

void inputs_free(Inputs *inputs) {
    free(inputs->by_name);
    free(inputs->is_given);
    free(inputs->values);
}
