/* Calls to the host program's functions. */
#ifndef FEWOP_RUNTIME_HOST_H
#define FEWOP_RUNTIME_HOST_H

#include "ir/signature.h"

#include <ffi.h>

enum { HOST_MOST_ARGUMENTS = 32, HOST_MOST_DIRECT = 8 };

/* Any function can be called as HostFunction.invoke(binding, arguments). In f32 too, arguments and
 * result pass as doubles. */
struct HostBinding {
    fewop_any_fn address;
    void *user_data;
    /* The function returns a double and takes at most HOST_MOST_DIRECT doubles, and perhaps the
     * user pointer. Machine code calls `address` itself, with user_data as the first integer. */
    bool is_direct;

    uint32_t pointer_position; /* among the C function's parameters, or NO_ID */
    ffi_cif interface;
    ffi_type *parameters[]; /* as many as interface.nargs */
};

/* A HostFunction per callback, in the job's arena. A callback without an address gets no binding.
 * Fails on a bad name or signature. */
HostFunction *host_functions(Job *job, const fewop_callback *callbacks, size_t count);

size_t host_binding_size(const HostBinding *binding);

/* Copies a binding to `room`, which has host_binding_size bytes. */
const HostBinding *host_binding_copy(const HostBinding *binding, void *room);

#endif
