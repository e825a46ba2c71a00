#include "runtime/math.h"

#include <math.h>
#include <string.h>

fewop_any_fn math_float_function(Operator op) {
    static const fewop_any_fn FUNCTIONS[OPERATOR_COUNT] = {
        [OP_SIN] = (fewop_any_fn)sinf, [OP_COS] = (fewop_any_fn)cosf,
        [OP_EXP] = (fewop_any_fn)expf, [OP_EXP2] = (fewop_any_fn)exp2f,
        [OP_LOG] = (fewop_any_fn)logf, [OP_LOG2] = (fewop_any_fn)log2f,
        [OP_POW] = (fewop_any_fn)powf, [OP_NEXTAFTER] = (fewop_any_fn)nextafterf,
        [OP_FMA] = (fewop_any_fn)fmaf};
    return FUNCTIONS[op];
}

void math_repair(Lanes *vectors, uint32_t request) {
    Operator op = (uint8_t)(request >> REPAIR_OPERATOR_SHIFT);
    for (uint32_t lanes = (uint16_t)request; lanes; lanes &= lanes - 1) {
        int i = __builtin_ctz(lanes);
        if (request & REPAIR_IS_FLOAT) {
            vectors[0].f32[i] =
                (float)operator_apply(op, FEWOP_TYPE_F32, vectors[1].f32[i], vectors[2].f32[i], 0);
        } else {
            vectors[0].f64[i] =
                operator_apply(op, FEWOP_TYPE_F64, vectors[1].f64[i], vectors[2].f64[i], 0);
        }
    }
}

#ifdef __x86_64__

/* SLEEF's deterministic functions, in which no lane's result depends on its neighbours. sleef.h
 * declares them only when the compiler itself targets their tier.
 * X(operator, name, accuracy, limit in f32, limit in f64) */
// clang-format off
#define SLEEF_FUNCTIONS(X)                                                                         \
    X(POW,   pow,   u10, 0,    0)     X(EXP,   exp,   u10, 0,    0)                                \
    X(EXP2,  exp2,  u10, 0,    0)     X(EXPM1, expm1, u10, 88,   709)                              \
    X(LOG,   log,   u10, 0,    0)     X(LOG2,  log2,  u10, 0,    0)                                \
    X(LOG10, log10, u10, 0,    0)     X(LOG1P, log1p, u10, 1e37, 1e306)                            \
    X(CBRT,  cbrt,  u10, 0,    0)     X(HYPOT, hypot, u05, 0,    0)                                \
    X(SIN,   sin,   u10, 0,    0)     X(COS,   cos,   u10, 0,    0)                                \
    X(TAN,   tan,   u10, 0,    0)     X(ASIN,  asin,  u10, 0,    0)                                \
    X(ACOS,  acos,  u10, 0,    0)     X(ATAN,  atan,  u10, 0,    0)                                \
    X(ATAN2, atan2, u10, 0,    0)     X(SINH,  sinh,  u10, 88,   709)                              \
    X(COSH,  cosh,  u10, 88,   709)   X(TANH,  tanh,  u10, 0,    0)                                \
    X(ASINH, asinh, u10, 1e18, 1e153) X(ACOSH, acosh, u10, 1e18, 1e153)                            \
    X(ATANH, atanh, u10, 0,    0)     X(ERF,   erf,   u10, 0,    0)

#define SLEEF_VARIANTS(Y, name, accuracy)                                                          \
    Y(Sleef_cinz_##name##f4_##accuracy##sse2)     Y(Sleef_cinz_##name##d2_##accuracy##sse2)        \
    Y(Sleef_finz_##name##f8_##accuracy##avx2)     Y(Sleef_finz_##name##d4_##accuracy##avx2)        \
    Y(Sleef_finz_##name##f16_##accuracy##avx512f) Y(Sleef_finz_##name##d8_##accuracy##avx512f)
// clang-format on

#define DECLARATION(symbol) void symbol(void);
#define DECLARATIONS(op, name, accuracy, ...) SLEEF_VARIANTS(DECLARATION, name, accuracy)
SLEEF_FUNCTIONS(DECLARATIONS)

typedef struct SleefFunction {
    fewop_any_fn variants[6];
    double limits[2];
} SleefFunction;

#define ADDRESS(symbol) symbol,
#define ENTRY(op, name, accuracy, ...)                                                             \
    [OP_##op] = {{SLEEF_VARIANTS(ADDRESS, name, accuracy)}, {__VA_ARGS__}},
static const SleefFunction SLEEF[OPERATOR_COUNT] = {SLEEF_FUNCTIONS(ENTRY)};

VectorFunction math_vector_function(Operator op, fewop_type type, unsigned bytes) {
    bool is_double = type == FEWOP_TYPE_F64;
    if (bytes == 16 && !is_double && (op == OP_ERF || op == OP_ATAN2)) {
        return (VectorFunction){0}; /* without FMA they pass 1 ULP near underflow */
    }
    return (VectorFunction){SLEEF[op].variants[bytes / 32 * 2 + is_double],
                            SLEEF[op].limits[is_double]};
}

/* Floats and doubles travel in the same registers, and a function of one ignores the second. */
#define DEFINE_LOOP(name, bytes, tier)                                                             \
    __attribute__((target(tier))) static void name(fewop_any_fn address, const char *a,            \
                                                   const char *b, char *out, size_t size) {        \
        typedef double Vector __attribute__((vector_size(bytes), aligned(1), may_alias));          \
        for (size_t i = 0; i < size; i += bytes) {                                                 \
            *(Vector *)(out + i) = ((Vector(*)(Vector, Vector))address)(*(const Vector *)(a + i),  \
                                                                        *(const Vector *)(b + i)); \
        }                                                                                          \
    }
DEFINE_LOOP(loop_sse2, 16, "sse2")
DEFINE_LOOP(loop_avx2, 32, "avx2")
DEFINE_LOOP(loop_avx512, 64, "avx512f")

unsigned math_widest_vector(void) {
    __builtin_cpu_init(); /* these tests include the system's support for the registers */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
        return 16;
    }
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
    return has_avx512 ? 64 : 32;
}

static void repair_beyond(double limit, Operator op, bool is_float, Lanes *vectors) {
    uint32_t request = op << REPAIR_OPERATOR_SHIFT | (is_float ? REPAIR_IS_FLOAT : 0);
    for (unsigned i = 0; i < (is_float ? 16U : 8U); i++) {
        request |= (uint32_t)(fabs(is_float ? vectors[1].f32[i] : vectors[1].f64[i]) > limit) << i;
    }
    math_repair(vectors, request);
}

bool math_apply(Operator op, fewop_type type, const void *a, const void *b, void *out,
                size_t count) {
    unsigned bytes = math_widest_vector();
    VectorFunction function = math_vector_function(op, type, bytes);
    if (!function.address) {
        return false;
    }
    __typeof__(&loop_sse2) loop = bytes == 64 ? loop_avx512 : bytes == 32 ? loop_avx2 : loop_sse2;
    size_t size = count * (type == FEWOP_TYPE_F32 ? sizeof(float) : sizeof(double));
    if (function.limit == 0) {
        loop(function.address, a, OPERATOR_FACTS[op].arity == 2 ? b : a, out, size);
        return true;
    }
    Lanes vectors[3] = {0};
    const char *argument = (const char *)&vectors[1];
    for (size_t i = 0; i < size; i += sizeof(Lanes)) {
        memcpy(&vectors[1], (const char *)a + i, sizeof(Lanes));
        loop(function.address, argument, argument, (char *)vectors, sizeof(Lanes));
        repair_beyond(function.limit, op, type == FEWOP_TYPE_F32, vectors);
        memcpy((char *)out + i, vectors, sizeof(Lanes));
    }
    return true;
}

#else

bool math_apply(Operator op, fewop_type type, const void *a, const void *b, void *out,
                size_t count) {
    (void)op, (void)type, (void)a, (void)b, (void)out, (void)count;
    return false;
}

#endif
