/* A kernel's inputs by name, with the values that NAME=VALUE arguments give them. */
#ifndef FEWOP_CLI_INPUTS_H
#define FEWOP_CLI_INPUTS_H

#include "cli/run.h"

#include <stdint.h>

#define NO_SLOT SIZE_MAX

typedef struct NamedSlot {
    const char *name;
    size_t slot;
} NamedSlot;

typedef struct Inputs {
    const fewop_kernel *kernel;
    const char *dialect;
    size_t count;
    NamedSlot *by_name;
    bool *is_given;
    double *values; /* of those given, rounded to the kernel's type */
} Inputs;

/* Takes run->kernel and run->assignments. Call inputs_free whatever it returns. */
bool inputs_assign(Inputs *inputs, const Run *run);
void inputs_free(Inputs *inputs);

/* The slot of a name, spelled in any way that the formula's dialect allows, or NO_SLOT. */
size_t inputs_find(const Inputs *inputs, const char *name);

/* The slot of the only input that has this name but for its letters' case, or NO_SLOT. */
size_t inputs_find_in_any_case(const Inputs *inputs, const char *name);

/* inputs_find, with a report for NO_SLOT. */
size_t inputs_require(const Inputs *inputs, const char *name);

/* Per input, whether a list such as "a,b", or NULL, names it. To be freed. */
bool *inputs_among(const Inputs *inputs, const char *list);

/* A NameList of the inputs for which `is_left_out`, if not NULL, is false. To be freed. */
char *inputs_list(const Inputs *inputs, const bool *is_left_out);

/* inputs->values in the kernel's type. To be freed. */
void *inputs_typed_values(const Inputs *inputs);

/* A number, or a formula without inputs such as pi/4. Reports nothing. */
bool value_parse(const char *text, fewop_type type, double *value);

typedef struct Assignment {
    char *name; /* to be freed, whatever assignment_parse returns */
    double value;
} Assignment;

/* Takes NAME=VALUE, which must have its equals sign. */
bool assignment_parse(Assignment *assignment, const char *text, fewop_type type);

/* Arrays of the kernel's type. */
static inline size_t type_size(fewop_type type) {
    return type == FEWOP_TYPE_F32 ? sizeof(float) : sizeof(double);
}

static inline double typed_load(const void *items, fewop_type type, size_t index) {
    return type == FEWOP_TYPE_F32 ? ((const float *)items)[index] : ((const double *)items)[index];
}

static inline void typed_store(void *items, fewop_type type, size_t index, double value) {
    if (type == FEWOP_TYPE_F32) {
        ((float *)items)[index] = (float)value;
    } else {
        ((double *)items)[index] = value;
    }
}

#endif
