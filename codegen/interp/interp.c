/* The interpreter's engines, compiled for each type and, on x86, with and without AVX2 and FMA. */
#include "codegen/interp/interp.h"

#include "codegen/interp/bytecode.h"
#include "runtime/host.h"
#include "runtime/math.h"
#include "runtime/real.h"
#include "runtime/scratch.h"

#define UNLIKELY(condition) __builtin_expect(condition, false)
#define TRUTH(condition) ((condition) ? (Real)1 : (Real)0)

/* ---- What the row engines are made of ---- */

#define LABELS(name, ...) &&name##_0, &&name##_1, &&name##_2, &&name##_3,

/* The compiler drops the reading of an operand that a step lacks. */
#define OPERAND(index) (FORWARDED == (index) ? last : slots[step->operand[index]])

#define PERFORM_FORM(name, forwarded, ...)                                                         \
    name##_##forwarded : {                                                                         \
        enum { FORWARDED = (forwarded) };                                                          \
        __attribute__((unused)) Real a = OPERAND(0);                                               \
        __attribute__((unused)) Real b = OPERAND(1);                                               \
        __attribute__((unused)) Real c = STEP_##name < STEP_UNARY ? OPERAND(2) : 0;                \
        __VA_ARGS__;                                                                               \
        goto *FORM_LABELS[(++step)->form];                                                         \
    }

#define PERFORM(name, ...)                                                                         \
    PERFORM_FORM(name, 0, __VA_ARGS__)                                                             \
    PERFORM_FORM(name, 1, __VA_ARGS__)                                                             \
    PERFORM_FORM(name, 2, __VA_ARGS__)                                                             \
    PERFORM_FORM(name, 3, __VA_ARGS__)

#define COMPUTE(name, value) PERFORM(name, last = (value); slots[step->result] = last)

/* ---- What the block engines are made of ---- */

enum { LANES = 16 }; /* rows to a group */

/* Where a slot's rows are. One value for all rows is one group, with stride 0. */
typedef struct View {
    char *data;
    size_t stride; /* in bytes, from group to group */
} View;

#ifdef __clang__
#define EACH_LANE _Pragma("clang loop vectorize(assume_safety)")
#else
#define EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 8")
#endif

#define COMPUTE_GROUPS(name, value)                                                                \
    case STEP_##name: {                                                                            \
        View x = views[step->operand[0]];                                                          \
        View y = views[step->operand[1]];                                                          \
        View z = views[step->operand[2]];                                                          \
        Real *result = (Real *)views[step->result].data;                                           \
        for (const Real *end = result + groups * LANES; result < end; result += LANES) {           \
            EACH_LANE for (size_t lane = 0; lane < LANES; lane++) {                                \
                __attribute__((unused)) Real a = ((Real *)x.data)[lane];                           \
                __attribute__((unused)) Real b = ((Real *)y.data)[lane];                           \
                __attribute__((unused)) Real c = ((Real *)z.data)[lane];                           \
                result[lane] = (value);                                                            \
            }                                                                                      \
            x.data += x.stride;                                                                    \
            y.data += y.stride;                                                                    \
            z.data += z.stride;                                                                    \
        }                                                                                          \
        break;                                                                                     \
    }

static bool is_varying_input(const Bytecode *code, uint32_t slot) {
    return slot < code->input_count && !(code->is_invariant && code->is_invariant[slot]);
}

static bool is_in_output_column(const Bytecode *code, uint32_t slot) {
    return slot >= code->invariant_end && slot < code->output_end;
}

/* Scratch memory holds the views, a group for each slot before the outputs, and rows_at_once rows
 * for each slot after them. */
static size_t scratch_size(const Bytecode *code, size_t value_size) {
    size_t values = (size_t)code->invariant_end * LANES +
                    (size_t)(code->slot_count - code->output_end) * code->rows_at_once;
    return whole_lines(code->slot_count * sizeof(View)) + values * value_size;
}

static View *lay_out_views(const Bytecode *code, void *scratch, size_t value_size) {
    View *views = scratch;
    char *room = (char *)scratch + whole_lines(code->slot_count * sizeof(View));
    size_t group_size = LANES * value_size;
    uint32_t slot = 0;
    for (; slot < code->invariant_end; slot++, room += group_size) {
        views[slot] = (View){room, is_varying_input(code, slot) ? group_size : 0};
    }
    for (; slot < code->slot_count; slot++) {
        views[slot] = (View){room, group_size};
        room += is_in_output_column(code, slot) ? 0 : code->rows_at_once * value_size;
    }
    return views;
}

static void point_at_columns(const Bytecode *code, View *views, const void *const *in,
                             void *const *out, size_t offset) {
    for (uint32_t i = 0; i < code->input_count; i++) {
        if (views[i].stride) {
            views[i].data = (char *)in[i] + offset;
        }
    }
    for (uint32_t i = 0; i < code->output_count; i++) {
        if (is_in_output_column(code, code->outputs[i])) {
            views[code->outputs[i]].data = (char *)out[i] + offset;
        }
    }
}

/* Those that are an input, a constant or another output too. */
static void copy_other_outputs(const Bytecode *code, const View *views, void *const *out,
                               size_t offset, size_t groups, size_t group_size) {
    for (uint32_t i = 0; i < code->output_count; i++) {
        View view = views[code->outputs[i]];
        char *column = (char *)out[i] + offset;
        for (size_t group = 0; view.data != column && group < groups; group++) {
            memcpy(column + group * group_size, view.data + group * view.stride, group_size);
        }
    }
}

/* ---- The engines ---- */

typedef struct Engine {
    RowFunction *run_row;
    BlockFunction *run_block;
} Engine;

#define ENGINE_FOR(name) name##_baseline
#define ENGINE_ATTRIBUTES
#include "codegen/interp/engines.h"
#undef ENGINE_FOR
#undef ENGINE_ATTRIBUTES

bool interp_has_fma(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#elif defined(FP_FAST_FMA)
    return true;
#else
    return false;
#endif
}

/* A build with AddressSanitizer tests the baseline instead, and compiles in half the time. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
#define ENGINE_FOR(name) name##_avx2
#define ENGINE_ATTRIBUTES __attribute__((target("avx2,fma")))
#include "codegen/interp/engines.h"
#define ENGINES_WITH_FMA engines_avx2
#else
#define ENGINES_WITH_FMA engines_baseline
#endif

static const Engine *best_engine(fewop_type type) {
    const Engine *const engines[] = {engines_baseline, ENGINES_WITH_FMA};
    return &engines[interp_has_fma()][type];
}

/* ---- Making bytecode ---- */

Interpreted interp_scalar(Arena *arena, Store *store, const Program *program,
                          const ScalarRequest *request) {
    ScheduleRequest schedule = {.type = program->type, .window = &program->window};
    Bytecode *code =
        bytecode_lower(arena, store, tape_schedule(arena, program->optimized, &schedule), NULL);
    code->vouches_for_nothing = program->fallback && program->window.exponent <= 0;
    code->request = *request;
    return (Interpreted){.bytecode = code, .run_row = best_engine(program->type)->run_row};
}

/* As many as keep the working values in the first-level cache. */
static uint32_t choose_rows_at_once(const Bytecode *code, size_t value_size) {
    enum { CACHE_BUDGET = 24 << 10, FEWEST = 2 * LANES, MOST = 16 * LANES };
    size_t row_size = (code->slot_count - code->invariant_end + code->input_count) * value_size;
    uint32_t rows = MOST;
    while (rows > FEWEST && rows * row_size > CACHE_BUDGET) {
        rows /= 2;
    }
    return rows;
}

Interpreted interp_packed(Arena *arena, Store *store, const Program *program,
                          const PackedRequest *request) {
    ScheduleRequest schedule = {.type = program->type, .is_invariant = request->is_invariant};
    Bytecode *code =
        bytecode_lower(arena, store, tape_schedule(arena, program->optimized, &schedule), request);
    code->rows_at_once = choose_rows_at_once(code, real_size(program->type));
    return (Interpreted){.bytecode = code,
                         .run_block = best_engine(program->type)->run_block,
                         .scratch_size = scratch_size(code, real_size(program->type)),
                         .rows_per_step = LANES};
}
