#include "runtime/host.h"

#include "ir/operator.h"

/* ---- Calling ---- */

typedef union HostValue {
    double as_double;
    float as_float;
    int as_int;
    ffi_sarg as_widened_int; /* how libffi returns an int */
    void *as_pointer;
} HostValue;

static double invoke_through_libffi(const HostBinding *binding, const double *arguments) {
    HostValue values[HOST_MOST_ARGUMENTS + 1];
    void *addresses[HOST_MOST_ARGUMENTS + 1];
    for (uint32_t i = 0; i < binding->interface.nargs; i++) {
        const ffi_type *type = binding->parameters[i];
        if (type == &ffi_type_pointer) {
            values[i].as_pointer = binding->user_data;
        } else if (type == &ffi_type_double) {
            values[i].as_double = *arguments++;
        } else if (type == &ffi_type_float) {
            values[i].as_float = (float)*arguments++;
        } else {
            values[i].as_int = operator_to_integer(*arguments++);
        }
        addresses[i] = &values[i];
    }
    HostValue result;
    ffi_call((ffi_cif *)&binding->interface, binding->address, &result, addresses);
    if (binding->interface.rtype == &ffi_type_double) {
        return result.as_double;
    }
    if (binding->interface.rtype == &ffi_type_float) {
        return result.as_float;
    }
    return (int)result.as_widened_int;
}

/* The commonest signatures, which spare the interpreter libffi's 25 ns: doubles, then perhaps the
 * user pointer. */
enum { MOST_PLAIN = 3 };

static double invoke_plain(const HostBinding *binding, const double *x) {
    fewop_any_fn address = binding->address;
    switch (binding->interface.nargs) {
    case 0:
        return ((double (*)(void))address)();
    case 1:
        return ((double (*)(double))address)(x[0]);
    case 2:
        return ((double (*)(double, double))address)(x[0], x[1]);
    default:
        return ((double (*)(double, double, double))address)(x[0], x[1], x[2]);
    }
}

static double invoke_plain_with_pointer(const HostBinding *binding, const double *x) {
    fewop_any_fn address = binding->address;
    void *data = binding->user_data;
    switch (binding->pointer_position) {
    case 0:
        return ((double (*)(void *))address)(data);
    case 1:
        return ((double (*)(double, void *))address)(x[0], data);
    case 2:
        return ((double (*)(double, double, void *))address)(x[0], x[1], data);
    default:
        return ((double (*)(double, double, double, void *))address)(x[0], x[1], x[2], data);
    }
}

/* ---- Signatures ---- */

/* In the letters of HostFunction.types. */
typedef struct Prototype {
    char types[HOST_MOST_ARGUMENTS + 2];
    uint32_t arity;
    uint32_t pointer_position;
} Prototype;

static bool accept(const char **at, const char *word) {
    const char *start = *at + strspn(*at, " \t");
    size_t length = strlen(word);
    if (strncmp(start, word, length) != 0) {
        return false;
    }
    *at = start + length;
    return true;
}

/* The type's letter, or 0. */
static char accept_number_type(const char **at) {
    if (accept(at, "double")) {
        return 'd';
    }
    if (accept(at, "float")) {
        return 'f';
    }
    return accept(at, "int") ? 'i' : '\0';
}

/* These two return what is wrong, or NULL. */
static const char *read_parameter(const char **at, Prototype *prototype) {
    char type = accept_number_type(at);
    if (type && prototype->arity == HOST_MOST_ARGUMENTS) {
        return "a callback can take at most 32 numbers";
    }
    if (type) {
        prototype->types[prototype->arity++] = type;
        return NULL;
    }
    if (!accept(at, "void") || !accept(at, "*")) {
        return "each parameter must be double, float, int or void *";
    }
    if (prototype->pointer_position != NO_ID) {
        return "only one parameter can be the user pointer";
    }
    prototype->pointer_position = prototype->arity;
    return NULL;
}

static const char *read_prototype(const char *at, Prototype *prototype) {
    char result = accept_number_type(&at);
    if (!result || !accept(&at, "(")) {
        return "it must start with double(, float( or int(";
    }
    const char *after_void = at;
    if (accept(&after_void, "void") && accept(&after_void, ")")) {
        at = after_void;
    } else if (!accept(&at, ")")) {
        do {
            const char *fault = read_parameter(&at, prototype);
            if (fault) {
                return fault;
            }
        } while (accept(&at, ","));
        if (!accept(&at, ")")) {
            return "a parameter's type must be followed by ',' or ')'";
        }
    }
    prototype->types[prototype->arity] = result;
    return at[strspn(at, " \t")] ? "nothing may follow the ')'" : NULL;
}

/* ---- Bindings ---- */

static ffi_type *type_of_letter(char letter) {
    if (letter == 'd') {
        return &ffi_type_double;
    }
    return letter == 'f' ? &ffi_type_float : &ffi_type_sint;
}

static size_t binding_size(uint32_t parameter_count) {
    return sizeof(HostBinding) + parameter_count * sizeof(ffi_type *);
}

size_t host_binding_size(const HostBinding *binding) {
    return binding_size(binding->interface.nargs);
}

const HostBinding *host_binding_copy(const HostBinding *binding, void *room) {
    HostBinding *copy = memcpy(room, binding, host_binding_size(binding));
    copy->interface.arg_types = copy->parameters;
    return copy;
}

static void bind(Job *job, HostFunction *function, const fewop_callback *callback,
                 const Prototype *prototype) {
    uint32_t arity = prototype->arity;
    uint32_t position = prototype->pointer_position;
    uint32_t count = arity + (position != NO_ID);
    HostBinding *binding = arena_allocate(job->arena, 1, binding_size(count));
    *binding = (HostBinding){.address = callback->address,
                             .user_data = callback->user_data,
                             .is_direct = !function->types && arity <= HOST_MOST_DIRECT,
                             .pointer_position = position};
    const char *letter = prototype->types;
    for (uint32_t i = 0; i < count; i++) {
        binding->parameters[i] = i == position ? &ffi_type_pointer : type_of_letter(*letter++);
    }
    if (ffi_prep_cif(&binding->interface, FFI_DEFAULT_ABI, count, type_of_letter(*letter),
                     binding->parameters) != FFI_OK) {
        job_fail(job, FEWOP_UNSUPPORTED, "libffi cannot call '%s'", function->name);
    }
    function->binding = binding;
    function->invoke = invoke_through_libffi;
    if (binding->is_direct && arity <= MOST_PLAIN && position >= arity) {
        function->invoke = position == NO_ID ? invoke_plain : invoke_plain_with_pointer;
    }
}

static HostFunction host_function(Job *job, const fewop_callback *callback) {
    Prototype prototype = {.pointer_position = NO_ID};
    const char *fault = read_prototype(callback->signature, &prototype);
    if (fault) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "bad signature for '%s': %s: \"%s\"", callback->name,
                 fault, callback->signature);
    }
    HostFunction function = {
        .name = callback->name, .arity = prototype.arity, .pure = callback->pure};
    if (strspn(prototype.types, "d") <= prototype.arity) {
        function.types = arena_string(job->arena, prototype.types, prototype.arity + 1);
    }
    if (callback->address) {
        bind(job, &function, callback, &prototype);
    }
    return function;
}

HostFunction *host_functions(Job *job, const fewop_callback *callbacks, size_t count) {
    HostFunction *functions = arena_array(job->arena, HostFunction, count);
    Names names = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = callbacks[i].name;
        if (!name || !*name || !callbacks[i].signature) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "callback %zu needs a name and a signature", i);
        }
        if (names_add(job->arena, &names, name, strlen(name)) != i) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "two callbacks are named '%s'", name);
        }
        functions[i] = host_function(job, &callbacks[i]);
    }
    return functions;
}
