/* This thread's overflow and underflow flags. <fenv.h> takes ten times as long on x86, because it
 * handles the x87 unit too. */
#ifndef FEWOP_RUNTIME_FLAGS_H
#define FEWOP_RUNTIME_FLAGS_H

#ifdef __x86_64__
#include <xmmintrin.h>

enum { OVERFLOW_FLAG = _MM_EXCEPT_OVERFLOW, RANGE_FLAGS = OVERFLOW_FLAG | _MM_EXCEPT_UNDERFLOW };

/* Lowers both flags, and returns those that were up. */
static inline unsigned range_flags_take(void) {
    unsigned status = _mm_getcsr();
    if (status & RANGE_FLAGS) {
        _mm_setcsr(status & ~(unsigned)RANGE_FLAGS);
    }
    return status & RANGE_FLAGS;
}

/* Leaves exactly `flags` up, as range_flags_take returned them. */
static inline void range_flags_restore(unsigned flags) {
    unsigned status = _mm_getcsr();
    if ((status & RANGE_FLAGS) != flags) {
        _mm_setcsr((status & ~(unsigned)RANGE_FLAGS) | flags);
    }
}

#else
#include <fenv.h>

enum { OVERFLOW_FLAG = FE_OVERFLOW, RANGE_FLAGS = OVERFLOW_FLAG | FE_UNDERFLOW };

static inline unsigned range_flags_take(void) {
    int flags = fetestexcept(RANGE_FLAGS);
    if (flags) {
        feclearexcept(flags);
    }
    return (unsigned)flags;
}

static inline void range_flags_restore(unsigned flags) {
    range_flags_take();
    if (flags) {
        feraiseexcept((int)flags);
    }
}

#endif
#endif
