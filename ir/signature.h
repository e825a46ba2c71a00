/* What a formula shows the outside: its slots and the host functions that it calls. All graphs of
 * one formula share one signature, which lives in the job's arena. */
#ifndef FEWOP_IR_SIGNATURE_H
#define FEWOP_IR_SIGNATURE_H

#include "support/names.h"

typedef struct HostBinding HostBinding; /* how to make the call: see runtime/ */

typedef struct HostFunction {
    const char *name;
    uint32_t arity; /* as the formula calls it, without the user pointer */
    bool pure;
    /* Per argument, then for the result, 'd' for a double, 'f' for a float or 'i' for an int;
     * NULL when all are doubles. Printers declare the function by it. */
    const char *types;
    size_t offset; /* of the first call in the text */

    /* Both NULL for a function that only the printed code's linker will know. */
    const HostBinding *binding;
    double (*invoke)(const HostBinding *binding, const double *arguments);
} HostFunction;

typedef struct Signature {
    Names inputs;
    Names outputs;
    const bool *is_parameter; /* per input; NULL when there are none */
    ARRAY(HostFunction) functions;
} Signature;

static inline bool signature_is_parameter(const Signature *signature, uint32_t slot) {
    return signature->is_parameter && signature->is_parameter[slot];
}

#endif
