/* A libffi closure costs 25 ns a call, more than a small formula takes to interpret, and needs
 * executable memory. So the first thousand row functions get entry points built into the library.
 */
#include "runtime/closure.h"

#include <ffi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* ---- Built-in entry points ---- */

typedef struct BuiltIn {
    RowFunction *_Atomic row; /* NULL while free */
    const void *context;
} BuiltIn;

/* Each entry point is named after its index, in octal. */
// clang-format off
#define EACH_OF_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_OF_64(X, n)                                                                           \
    EACH_OF_8(X, n##0) EACH_OF_8(X, n##1) EACH_OF_8(X, n##2) EACH_OF_8(X, n##3)                    \
    EACH_OF_8(X, n##4) EACH_OF_8(X, n##5) EACH_OF_8(X, n##6) EACH_OF_8(X, n##7)
#define EACH_OF_512(X, n)                                                                          \
    EACH_OF_64(X, n##0) EACH_OF_64(X, n##1) EACH_OF_64(X, n##2) EACH_OF_64(X, n##3)                \
    EACH_OF_64(X, n##4) EACH_OF_64(X, n##5) EACH_OF_64(X, n##6) EACH_OF_64(X, n##7)
#define EACH_BUILT_IN(X) EACH_OF_512(X, 00) EACH_OF_512(X, 01)
// clang-format on

enum { BUILT_IN_COUNT = 1024 };
static BuiltIn built_ins[BUILT_IN_COUNT];

#define DEFINE_ENTRY(index)                                                                        \
    static void enter_##index(const void *in, void *out) {                                         \
        atomic_load_explicit(&built_ins[index].row,                                                \
                             memory_order_relaxed)(in, out, built_ins[index].context);             \
    }
EACH_BUILT_IN(DEFINE_ENTRY)

#define ENTRY_ADDRESS(index) enter_##index,
static void (*const ENTRIES[BUILT_IN_COUNT])(const void *, void *) = {EACH_BUILT_IN(ENTRY_ADDRESS)};

static Closure claim_built_in(RowFunction *row, const void *context) {
    for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
        RowFunction *holder = atomic_load_explicit(&built_ins[i].row, memory_order_relaxed);
        if (!holder && atomic_compare_exchange_strong(&built_ins[i].row, &holder, row)) {
            built_ins[i].context = context;
            return (Closure){.function = (fewop_any_fn)ENTRIES[i], .built_in = &built_ins[i]};
        }
    }
    return (Closure){0};
}

/* ---- libffi ---- */

typedef struct Allocated {
    ffi_closure closure;
    RowFunction *row;
    const void *context;
    ffi_cif interface;
    ffi_type *parameters[];
} Allocated;

/* libffi's allocator races with itself on first use, and a fork could catch its lock held. */
static pthread_mutex_t allocator_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_allocator(void) {
    pthread_mutex_lock(&allocator_lock);
}

static void unlock_allocator(void) {
    pthread_mutex_unlock(&allocator_lock);
}

static void watch_forks(void) {
    pthread_atfork(lock_allocator, unlock_allocator, unlock_allocator);
}

static void release(Allocated *allocated) {
    lock_allocator();
    ffi_closure_free(allocated);
    unlock_allocator();
}

typedef void Receiver(ffi_cif *interface, void *result, void **arguments, void *data);

static void receive_row(ffi_cif *interface, void *result, void **arguments, void *data) {
    const Allocated *allocated = data;
    (void)interface;
    (void)result;
    allocated->row(*(const void **)arguments[0], *(void **)arguments[1], allocated->context);
}

static void receive_positional(ffi_cif *interface, void *result, void **arguments, void *data) {
    const Allocated *allocated = data;
    _Alignas(double) char in[MOST_POSITIONAL_INPUTS * sizeof(double)];
    size_t size = interface->rtype->size;
    for (size_t i = 0; i < interface->nargs; i++) {
        memcpy(in + i * size, arguments[i], size);
    }
    allocated->row(in, result, allocated->context);
}

static Closure allocate(RowFunction *row, const void *context, Receiver *receiver, ffi_type *result,
                        ffi_type *parameter, uint32_t count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    void *entry;
    lock_allocator();
    Allocated *allocated =
        ffi_closure_alloc(sizeof *allocated + count * sizeof(ffi_type *), &entry);
    unlock_allocator();
    if (!allocated) {
        return (Closure){0};
    }
    allocated->row = row;
    allocated->context = context;
    for (uint32_t i = 0; i < count; i++) {
        allocated->parameters[i] = parameter;
    }
    ffi_cif *interface = &allocated->interface;
    if (ffi_prep_cif(interface, FFI_DEFAULT_ABI, count, result, allocated->parameters) != FFI_OK ||
        ffi_prep_closure_loc(&allocated->closure, interface, receiver, allocated, entry) !=
            FFI_OK) {
        release(allocated);
        return (Closure){0};
    }
    return (Closure){.function = (fewop_any_fn)entry, .allocated = allocated};
}

/* ---- Both ---- */

Closure closure_of_row(RowFunction *row, const void *context) {
    Closure closure = claim_built_in(row, context);
    if (closure.function) {
        return closure;
    }
    return allocate(row, context, receive_row, &ffi_type_void, &ffi_type_pointer, 2);
}

Closure closure_of_positional(RowFunction *row, const void *context, fewop_type type,
                              uint32_t input_count) {
    ffi_type *real = type == FEWOP_TYPE_F32 ? &ffi_type_float : &ffi_type_double;
    return allocate(row, context, receive_positional, real, real, input_count);
}

void closure_free(Closure closure) {
    if (closure.built_in) {
        atomic_store(&closure.built_in->row, NULL);
    }
    if (closure.allocated) {
        release(closure.allocated);
    }
}
