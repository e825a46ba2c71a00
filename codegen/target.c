#include "codegen/target.h"

#include "codegen/x86/routine.h"
#include "runtime/math.h"

#ifdef __x86_64__

static bool has_sse2(void) {
    return true;
}

static bool has_avx2(void) {
    return math_widest_vector() >= 32;
}

static bool has_avx512(void) {
    return math_widest_vector() >= 64;
}

#define X86_FUNCTIONS x86_emit_scalar, x86_emit_packed, x86_emit_positional, x86_print_listing

/* The best first. */
static const Target TARGETS[] = {
    {FEWOP_ISA_AVX512, "avx512", 64, 32, true, has_avx512, X86_FUNCTIONS},
    {FEWOP_ISA_AVX2, "avx2", 32, 16, true, has_avx2, X86_FUNCTIONS},
    {FEWOP_ISA_SSE2, "sse2", 16, 16, false, has_sse2, X86_FUNCTIONS}};

const Target *target_find(fewop_isa isa) {
    bool takes_best = isa == FEWOP_ISA_NATIVE || isa == FEWOP_ISA_DEFAULT;
    for (size_t i = 0; i < COUNT_OF(TARGETS); i++) {
        if (takes_best ? TARGETS[i].is_available() : TARGETS[i].isa == isa) {
            return &TARGETS[i];
        }
    }
    return NULL;
}

#else

const Target *target_find(fewop_isa isa) {
    (void)isa;
    return NULL;
}

#endif
