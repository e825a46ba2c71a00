#include "cli/inputs.h"

static int compare_in_any_case(const void *a, const void *b) {
    return strcasecmp(((const NamedSlot *)a)->name, ((const NamedSlot *)b)->name);
}

static int compare_names(const void *a, const void *b) {
    int order = compare_in_any_case(a, b);
    return order ? order : strcmp(((const NamedSlot *)a)->name, ((const NamedSlot *)b)->name);
}

size_t inputs_find_in_any_case(const Inputs *inputs, const char *name) {
    const NamedSlot *all = inputs->by_name;
    const NamedSlot *found =
        bsearch(&(NamedSlot){.name = name}, all, inputs->count, sizeof *all, compare_in_any_case);
    if (!found || (found > all && compare_in_any_case(found - 1, found) == 0) ||
        (found + 1 < all + inputs->count && compare_in_any_case(found + 1, found) == 0)) {
        return NO_SLOT;
    }
    return found->slot;
}

static size_t find_spelled(const Inputs *inputs, const char *name) {
    if (inputs->dialect && strncmp(inputs->dialect, "fortran", strlen("fortran")) == 0) {
        return inputs_find_in_any_case(inputs, name);
    }
    const NamedSlot *found = bsearch(&(NamedSlot){.name = name}, inputs->by_name, inputs->count,
                                     sizeof *inputs->by_name, compare_names);
    return found ? found->slot : NO_SLOT;
}

/* The library knows that \[Alpha] is a letter, and that m[1, 2] is one name. So it spells a list's
 * names, as the inputs of a kernel that does nothing. NULL if the list is not one of names. */
static fewop_kernel *spell_names(const Inputs *inputs, const char *list) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.from = inputs->dialect;
    options.inputs = list;
    options.isa = FEWOP_ISA_INTERP;
    fewop_kernel *kernel;
    fewop_compile("0", 1, &options, &kernel, NULL);
    return kernel;
}

size_t inputs_find(const Inputs *inputs, const char *name) {
    size_t slot = find_spelled(inputs, name);
    fewop_kernel *names = slot == NO_SLOT ? spell_names(inputs, name) : NULL;
    if (names && fewop_input_count(names) == 1) {
        slot = find_spelled(inputs, fewop_input_name(names, 0));
    }
    fewop_free(names);
    return slot;
}

bool *inputs_among(const Inputs *inputs, const char *list) {
    bool *is_named = memory_zeroed(inputs->count, sizeof(bool));
    fewop_kernel *names = list ? spell_names(inputs, list) : NULL;
    for (size_t i = 0; names && i < fewop_input_count(names); i++) {
        size_t slot = find_spelled(inputs, fewop_input_name(names, i));
        if (slot != NO_SLOT) {
            is_named[slot] = true;
        }
    }
    fewop_free(names);
    return is_named;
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

bool assignment_parse(Assignment *assignment, const char *text, fewop_type type) {
    const char *equals = strrchr(text, '=');
    assignment->name = memory_format("%.*s", (int)(equals - text), text);
    return value_parse(equals + 1, type, &assignment->value) ||
           report_error("the value of '%s' is '%s', which is not a number", assignment->name,
                        equals + 1);
}

static bool assign(Inputs *inputs, const Assignment *assignment) {
    size_t slot = inputs_require(inputs, assignment->name);
    if (slot == NO_SLOT) {
        return false;
    }
    if (inputs->is_given[slot]) {
        return report_error("'%s' is given twice", assignment->name);
    }
    inputs->is_given[slot] = true;
    inputs->values[slot] = assignment->value;
    return true;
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
    qsort(inputs->by_name, count, sizeof *inputs->by_name, compare_names);
    bool ok = true;
    for (size_t i = 0; ok && i < run->assignments.count; i++) {
        Assignment assignment;
        ok = assignment_parse(&assignment, run->assignments.items[i],
                              fewop_kernel_type(run->kernel)) &&
             assign(inputs, &assignment);
        free(assignment.name);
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
