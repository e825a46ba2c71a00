/* Each operator as steps, with the bits of operator_apply, at any width and on any tier. */
#include "codegen/x86/lower.h"

#include "runtime/math.h"

#include <math.h>

static Value build_negate(Builder *builder, Value a) {
    return build(builder, X86_XOR, a, build_bits(builder, builder_sign_bit(builder)));
}

/* ---- Conditions ---- */

static Value boolean_of(Builder *builder, Value mask) {
    return build_step(builder, X86_AND, true, mask, build_constant(builder, 1), NO_ID);
}

/* Where a condition holds. An AND marked by boolean_of already has that as its operand. */
static Value mask_of(Builder *builder, Value condition) {
    const Step *step = builder_step(builder, condition);
    if (step->op == X86_AND && step->data) {
        return step->operand[0];
    }
    uint32_t memo = builder_memo(builder, MEMO_MASK, condition);
    if (builder->memos.items[memo].value == NO_ID) {
        Value mask = build_compare(builder, IS_NOT_EQUAL, condition, build_bits(builder, 0));
        builder->memos.items[memo].value = mask;
    }
    return builder->memos.items[memo].value;
}

static Value lower_select(Builder *builder, Value condition, Value holds, Value fails) {
    if (holds == fails) {
        return holds;
    }
    Value select = build_blend(builder, mask_of(builder, condition), holds, fails);
    builder_step(builder, select)->is_select = true;
    return select;
}

static Value lower_logic(Builder *builder, Instruction op, Value a, Value b) {
    Value first = mask_of(builder, a);
    return boolean_of(builder, build(builder, op, first, mask_of(builder, b)));
}

/* The instruction gives b if either is NaN, and the operator gives a if b is. */
static Value lower_extreme(Builder *builder, Instruction op, Value a, Value b) {
    Value extreme = build(builder, op, a, b);
    const Step *step = builder_step(builder, b);
    uint64_t size_bits = builder_sign_bit(builder) - 1;
    if (step->op == STEP_CONSTANT &&
        (step_bits(step) & size_bits) <= builder_bits_of(builder, INFINITY)) {
        return extreme;
    }
    return build_blend(builder, build_compare(builder, IS_UNORDERED, b, b), a, extreme);
}

static Value with_sign_of(Builder *builder, Value size, Value a) {
    return build(builder, X86_OR, size, build_sign_of(builder, a));
}

static Value lower_sign(Builder *builder, Value a) {
    Value zero = build_bits(builder, 0);
    Value has_size = build_compare(builder, IS_LESS, zero, build_abs(builder, a));
    return build_blend(builder, has_size, with_sign_of(builder, build_constant(builder, 1), a), a);
}

/* ---- Rounding ---- */

typedef enum Rounding { TO_NEAREST, DOWNWARD, UPWARD, TOWARD_ZERO } Rounding;

static Value lower_rounding(Builder *builder, Rounding rounding, Value a) {
    enum { QUIETLY = 8 };
    if (builder->target->isa != FEWOP_ISA_SSE2) {
        return build_unary(builder, X86_ROUND, rounding | QUIETLY, a);
    }
    /* Adding the least number that has no fraction rounds one off. Larger sizes get a 0 instead. */
    Value size = build_abs(builder, a);
    Value whole = build_constant(builder, builder->shape.is_double ? 0x1p52 : 0x1p23);
    Value shift = build(builder, X86_AND, build_compare(builder, IS_LESS, size, whole), whole);
    Value result = build(builder, X86_SUBTRACT, build(builder, X86_ADD, size, shift), shift);
    Value exact = size;
    if (rounding == DOWNWARD || rounding == UPWARD) {
        result = with_sign_of(builder, result, a);
        exact = a;
    }
    if (rounding == UPWARD) {
        Value excess = boolean_of(builder, build_compare(builder, IS_LESS, result, exact));
        result = build(builder, X86_ADD, result, excess);
    } else if (rounding != TO_NEAREST) {
        Value excess = boolean_of(builder, build_compare(builder, IS_LESS, exact, result));
        result = build(builder, X86_SUBTRACT, result, excess);
    }
    return with_sign_of(builder, result, a);
}

/* Just under a half, so that the sum cannot round up from just under a half. */
static Value lower_round(Builder *builder, Value a) {
    Value half = build_bits(builder, builder_bits_of(builder, 0.5) - 1);
    Value sum = build(builder, X86_ADD, a, with_sign_of(builder, half, a));
    return lower_rounding(builder, TOWARD_ZERO, sum);
}

/* ---- Calls ---- */

/* Widens a float to a double or back: `from` is the size that it has. */
static Value convert(Builder *builder, Value scalar, uint32_t from) {
    return builder->shape.is_double ? scalar : build_unary(builder, X86_CONVERT, from, scalar);
}

static Value build_call(Builder *builder, Operator op, fewop_any_fn address,
                        const Value *operands) {
    array_push(builder->arena, &builder->callees,
               (Callee){.name = OPERATOR_FACTS[op].name, .address = address});
    uint32_t arity = OPERATOR_FACTS[op].arity;
    return build_step(builder, STEP_CALL, builder->callees.count - 1, operands[0],
                      arity > 1 ? operands[1] : NO_ID, arity > 2 ? operands[2] : NO_ID);
}

static Value call_scalar(Builder *builder, Operator op, const Value operands[3]) {
    if (!builder->shape.is_double && math_float_function(op)) {
        return build_call(builder, op, math_float_function(op), operands);
    }
    Value doubles[3] = {0};
    for (uint32_t i = 0; i < COUNT_OF(doubles) && i < OPERATOR_FACTS[op].arity; i++) {
        doubles[i] = convert(builder, operands[i], sizeof(float));
    }
    fewop_any_fn address = op == OP_FMA ? (fewop_any_fn)fma : OPERATOR_FACTS[op].function;
    return convert(builder, build_call(builder, op, address, doubles), sizeof(double));
}

static Value call_host_scalar(Builder *builder, const HostFunction *host, const Value *arguments,
                              Value condition, Value earlier) {
    int32_t offset = builder_reserve_stash(builder, host->arity * sizeof(double));
    Value last = NO_ID;
    for (uint32_t i = 0; i < host->arity; i++) {
        Value argument = convert(builder, arguments[i], sizeof(float));
        last = build_step(builder, STEP_STASH, offset + i * sizeof(double), argument, last, NO_ID);
    }
    array_push(builder->arena, &builder->callees, (Callee){host->name, NULL, host, offset});
    uint32_t callee = builder->callees.count - 1;
    last = last == NO_ID ? build_bits(builder, 0) : last;
    Value mask = condition == NO_ID ? NO_ID : mask_of(builder, condition);
    Value result = build_step(builder, STEP_CALL_HOST, callee, last, mask, earlier);
    return convert(builder, result, sizeof(double));
}

/* A host function, or else a library function, on each lane in turn. */
static Value call_by_lanes(Builder *builder, Operator op, const HostFunction *host,
                           const Value *operands, uint32_t arity) {
    Shape shape = builder->shape;

    Value *scalars = arena_zeroed(builder->arena, Value, arity + 3);
    Value results[16];
    builder->shape.width = WIDTH_SCALAR;
    for (uint32_t lane = 0; lane < shape_lanes(shape); lane++) {
        for (uint32_t i = 0; i < arity; i++) {
            scalars[i] = build_lane(builder, operands[i], lane);
        }
        results[lane] = host ? call_host_scalar(builder, host, scalars, NO_ID, NO_ID)
                             : call_scalar(builder, op, scalars);
    }
    builder->shape = shape;
    return build_gather(builder, results);
}

Value lower_host_call(Builder *builder, const HostFunction *host, const Value *arguments,
                      Value condition, Value earlier) {
    if (builder->shape.width == WIDTH_SCALAR) {
        return call_host_scalar(builder, host, arguments, condition, earlier);
    }
    return call_by_lanes(builder, OP_CALL, host, arguments, host->arity);
}

static Value lower_library(Builder *builder, Operator op, const Value *operands) {
    /* Inline code and calls lane by lane are long, which only pays while there are few. */
    enum { MOST_AT_LENGTH = 2048 };
    bool is_scalar = builder->shape.width == WIDTH_SCALAR;
    bool has_room = builder->repairs.count + builder->callees.count < MOST_AT_LENGTH;
    if (has_room && builder->target->has_fma && function_is_expanded(op) &&
        (!is_scalar || (builder->may_expand && op != OP_POW))) {
        return function_expand(builder, op, operands);
    }
    if (is_scalar) {
        return call_scalar(builder, op, operands);
    }
    bool is_binary = OPERATOR_FACTS[op].arity == 2;
    VectorFunction function = math_vector_function(op, builder->type, shape_bytes(builder->shape));
    if (!function.address && (has_room || op == OP_FMA)) {
        return call_by_lanes(builder, op, NULL, operands, op == OP_FMA ? 3 : 1 + is_binary);
    }
    if (!function.address) {
        Value second = is_binary ? operands[1] : NO_ID;
        Value every_lane = build_constant(builder, 2);
        return build_repair(builder, op, build_bits(builder, 0), every_lane, 1, operands[0],
                            second);
    }
    Value result = build_call(builder, op, function.address, operands);
    if (function.limit == 0) {
        return result;
    }
    Value size = build_abs(builder, operands[0]);
    return build_repair(builder, op, result, size, function.limit, operands[0], NO_ID);
}

static Value lower_fused(Builder *builder, Instruction op, const Value *operands) {
    if (builder->target->has_fma) {
        return build_fused(builder, op, operands[0], operands[1], operands[2]);
    }
    Value signed_operands[3] = {operands[0], operands[1], operands[2]};
    if (op == X86_FNMADD || op == X86_FNMSUB) {
        signed_operands[0] = build_negate(builder, operands[0]);
    }
    if (op == X86_FMSUB || op == X86_FNMSUB) {
        signed_operands[2] = build_negate(builder, operands[2]);
    }
    return lower_library(builder, OP_FMA, signed_operands);
}

Value lower_operator(Builder *builder, Operator op, const Value *operands) {
    /* The instruction, predicate or rounding, where that is all that differs. */
    static const uint8_t VARIANTS[OPERATOR_COUNT] = {[OP_ADD] = X86_ADD,
                                                     [OP_SUBTRACT] = X86_SUBTRACT,
                                                     [OP_MULTIPLY] = X86_MULTIPLY,
                                                     [OP_DIVIDE] = X86_DIVIDE,
                                                     [OP_FMA] = X86_FMADD,
                                                     [OP_FMADD] = X86_FMADD,
                                                     [OP_FMSUB] = X86_FMSUB,
                                                     [OP_FNMADD] = X86_FNMADD,
                                                     [OP_FNMSUB] = X86_FNMSUB,
                                                     [OP_MIN] = X86_MIN,
                                                     [OP_MAX] = X86_MAX,
                                                     [OP_AND] = X86_AND,
                                                     [OP_OR] = X86_OR,
                                                     [OP_LESS] = IS_LESS,
                                                     [OP_LESS_EQUAL] = IS_LESS_EQUAL,
                                                     [OP_EQUAL] = IS_EQUAL,
                                                     [OP_NOT_EQUAL] = IS_NOT_EQUAL,
                                                     [OP_FLOOR] = DOWNWARD,
                                                     [OP_CEIL] = UPWARD,
                                                     [OP_TRUNC] = TOWARD_ZERO,
                                                     [OP_RINT] = TO_NEAREST};
    Value a = operands[0];
    Value b = operands[1];
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return build(builder, VARIANTS[op], a, b);
    case OP_FMA:
    case OP_FMADD:
    case OP_FMSUB:
    case OP_FNMADD:
    case OP_FNMSUB:
        return lower_fused(builder, VARIANTS[op], operands);
    case OP_NEGATE:
        return build_negate(builder, a);
    case OP_SQRT:
        return build_unary(builder, X86_SQRT, 0, a);
    case OP_ABS:
        return build_abs(builder, a);
    case OP_MIN:
    case OP_MAX:
        return lower_extreme(builder, VARIANTS[op], a, b);
    case OP_SIGN:
        return lower_sign(builder, a);
    case OP_COPYSIGN:
        return with_sign_of(builder, build_abs(builder, a), b);
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_RINT:
        return lower_rounding(builder, VARIANTS[op], a);
    case OP_ROUND:
        return lower_round(builder, a);
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return boolean_of(builder, build_compare(builder, VARIANTS[op], a, b));
    case OP_AND:
    case OP_OR:
        return lower_logic(builder, VARIANTS[op], a, b);
    case OP_NOT:
        return boolean_of(builder, build_compare(builder, IS_EQUAL, a, build_bits(builder, 0)));
    case OP_SELECT:
        return lower_select(builder, a, b, operands[2]);
    default:
        return lower_library(builder, op, operands);
    }
}
