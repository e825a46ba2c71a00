/* Bytecode: steps that read and write numbered slots. The slots are the inputs, then the constants,
 * then the working values. */
#ifndef FEWOP_CODEGEN_INTERP_BYTECODE_H
#define FEWOP_CODEGEN_INTERP_BYTECODE_H

#include "codegen/target.h"
#include "runtime/store.h"

/* X(name, its value from the operands a, b and c). MATH names a function of the right type. */
// clang-format off
#define FORMULA_STEPS(X)                                                                           \
    ARITHMETIC_STEPS(X, ADD, a + b)                                                                \
    ARITHMETIC_STEPS(X, SUBTRACT, a - b)                                                           \
    ARITHMETIC_STEPS(X, MULTIPLY, a * b)                                                           \
    ARITHMETIC_STEPS(X, DIVIDE, a / b)                                                             \
    SINGLE_STEPS(X)

/* An operation, alone or followed by a second one, in the order of enum Follower. */
#define ARITHMETIC_STEPS(X, name, value)                                                           \
    X(name, value)                                                                                 \
    X(name##_ADD, (value) + c)                                                                     \
    X(name##_SUBTRACT, (value) - c)                                                                \
    X(name##_MULTIPLY, (value) * c)                                                                \
    X(name##_DIVIDE, (value) / c)                                                                  \
    X(name##_SUBTRACT_FROM, c - (value))                                                           \
    X(name##_DIVIDE_INTO, c / (value))

/* Each has the name of its Operator. */
#define SINGLE_STEPS(X)                                                                            \
    X(NEGATE, -a)                                                                                  \
    X(FMADD, MATH(fma)(a, b, c))                                                                   \
    X(FMSUB, MATH(fma)(a, b, -c))                                                                  \
    X(FNMADD, MATH(fma)(-a, b, c))                                                                 \
    X(FNMSUB, MATH(fma)(-a, b, -c))                                                                \
    X(SQRT, MATH(sqrt)(a))                                                                         \
    X(ABS, MATH(fabs)(a))                                                                          \
    X(MIN, ((a < b) | (b != b)) ? a : b)                                                           \
    X(MAX, ((a > b) | (b != b)) ? a : b)                                                           \
    X(COPYSIGN, MATH(copysign)(a, b))                                                              \
    X(FLOOR, MATH(floor)(a))                                                                       \
    X(CEIL, MATH(ceil)(a))                                                                         \
    X(TRUNC, MATH(trunc)(a))                                                                       \
    X(RINT, MATH(rint)(a))                                                                         \
    X(LESS, TRUTH(a < b))                                                                          \
    X(LESS_EQUAL, TRUTH(a <= b))                                                                   \
    X(EQUAL, TRUTH(a == b))                                                                        \
    X(NOT_EQUAL, TRUTH(a != b))                                                                    \
    X(AND, TRUTH((a != 0) & (b != 0)))                                                             \
    X(OR, TRUTH((a != 0) | (b != 0)))                                                              \
    X(NOT, TRUTH(a == 0))                                                                          \
    X(SELECT, a != 0 ? b : c)

/* Steps whose last operand is no slot, but the `detail`. */
#define OTHER_STEPS(X)                                                                             \
    X(UNARY, the Operator to apply to a)                                                           \
    X(BINARY, the Operator to apply to a and b)                                                    \
    X(CALL, where the function and its arguments stand in `calls`)                                 \
    X(EFFECT, as for CALL; calls only if a holds)                                                  \
    X(SKIP_IF, how many steps to skip if a holds)                                                  \
    X(SKIP_UNLESS, likewise if it fails)                                                           \
    X(WATCH, none; tests a against the window)                                                     \
    X(END, none)
// clang-format on

#define OPCODE(name, ...) STEP_##name,
typedef enum Opcode { FORMULA_STEPS(OPCODE) OTHER_STEPS(OPCODE) } Opcode;
#undef OPCODE

typedef enum Follower {
    THEN_ADD = 1,
    THEN_SUBTRACT,
    THEN_MULTIPLY,
    THEN_DIVIDE,
    THEN_SUBTRACT_FROM,
    THEN_DIVIDE_INTO
} Follower;

/* Each opcode has a form for each operand that can be the previous step's result, which the scalar
 * interpreter keeps in a register, and a form that reads only slots. */
enum { NONE_FORWARDED = 3, FORMS = 4 };

typedef struct Step {
    uint32_t form; /* opcode * FORMS + the forwarded operand */
    uint32_t result;
    uint32_t operand[3];
} Step;

static inline Opcode step_opcode(const Step *step) {
    return (Opcode)(step->form / FORMS);
}

static inline uint32_t step_detail(const Step *step) {
    return step->operand[2];
}

/* The constants are padded, so that they can be copied so many bytes at a time. */
enum { CONSTANT_CHUNK = 64 };

typedef struct Bytecode {
    const Step *steps;     /* the invariant ones and an END, if packed; the others and an END */
    const void *constants; /* of the program's type */
    const uint32_t *calls; /* per call, the function's index and a slot per argument */
    const uint32_t *outputs;
    const HostFunction *functions;
    uint32_t input_count;
    uint32_t constant_count;
    uint32_t slot_count;
    uint32_t output_count;

    /* Scalar only. */
    const uint32_t *watched_inputs;
    uint32_t watched_input_count;
    double least; /* the window */
    double most;
    bool vouches_for_nothing;
    ScalarRequest request;

    /* Packed only. */
    const bool *is_invariant; /* per input; may be NULL */
    uint32_t first_varying_step;
    uint32_t
        invariant_end;   /* the slots from the constants up to here hold one value for all rows */
    uint32_t output_end; /* the slots from there up to here hold nothing but an output */
    uint32_t rows_at_once;
} Bytecode;

/* For packed bytecode, `packed` is the request that the tape was scheduled for; else NULL. */
Bytecode *bytecode_lower(Arena *arena, Store *store, const Tape *tape, const PackedRequest *packed);

#endif
