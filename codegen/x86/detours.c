/* Quick tests in the main path, and the code for when they fail, which stands out of its way. A
 * detour returns with every register as it was, so the allocator need not know of it. */
#include "codegen/x86/emitter.h"

#include "runtime/math.h"

#include <math.h>

/* ---- One value against the window ---- */

static uint64_t edge_bits(const Emitter *emitter, int direction) {
    return builder_bits_of(emitter->builder, ldexp(1, direction * emitter->window_exponent));
}

static void load_bits(Emitter *emitter, unsigned number) {
    encode_vector(&emitter->assembler, X86_TO_INTEGER, emitter->builder->shape, number, 0,
                  in_register(RAX), 0);
}

/* The word with the exponent is doubled to lose its sign, and tested by one unsigned comparison.
 * That takes three instructions on the integer side, which is otherwise idle. */
uint32_t emit_window_test(Emitter *emitter, Operand operand) {
    Assembler *assembler = &emitter->assembler;
    unsigned shift = emitter->builder->shape.is_double ? 32 : 0;
    if (operand.is_memory) {
        encode_integer(assembler, INTEGER_LOAD, false, RAX,
                       in_memory(operand.base, operand.offset + (int32_t)shift / 8));
    } else {
        load_bits(emitter, operand.base);
        if (shift) {
            encode_shift(assembler, SHIFT_RIGHT, RAX, shift);
        }
    }
    uint32_t least = 2 * (uint32_t)(edge_bits(emitter, -1) >> shift);
    uint32_t greatest = 2 * (uint32_t)(edge_bits(emitter, 1) >> shift);
    encode_double_and_add(assembler, (int32_t)-least);
    encode_immediate(assembler, IMMEDIATE_COMPARE, false, in_register(RAX),
                     (int32_t)(greatest - least));
    return encode_jump(assembler, JUMP_NOT_BELOW);
}

uint32_t emit_finite_test(Emitter *emitter, unsigned number) {
    bool is_double = emitter->builder->shape.is_double;
    Operand infinity = pool_word(emitter, 2 * builder_bits_of(emitter->builder, INFINITY));
    load_bits(emitter, number);
    encode_integer(&emitter->assembler, INTEGER_ADD, is_double, RAX, in_register(RAX));
    encode_integer(&emitter->assembler, INTEGER_COMPARE, is_double, RAX, infinity);
    return encode_jump(&emitter->assembler, JUMP_NOT_BELOW);
}

unsigned emit_watch(Emitter *emitter, Value value) {
    unsigned result = register_with_copy(emitter, emitter->steps[value].operand[0]);
    Detour detour = {value, emit_window_test(emitter, in_register(result)), {in_register(result)}};
    array_push(emitter->builder->arena, &emitter->detours, detour);
    return result;
}

/* Zero, NaN and the upper edge itself are in the window after all. */
static void emit_watch_detour(Emitter *emitter, const Detour *detour, const Operand *bounds) {
    Assembler *assembler = &emitter->assembler;
    bool is_double = emitter->builder->shape.is_double;
    load_bits(emitter, detour->operands[0].base);
    encode_integer(assembler, INTEGER_ADD, is_double, RAX, in_register(RAX));
    encode_jump_to(assembler, JUMP_ZERO, detour->jump);
    encode_integer(assembler, INTEGER_COMPARE, is_double, RAX, bounds[0]);
    encode_jump_to(assembler, JUMP_ABOVE, detour->jump);
    encode_integer(assembler, INTEGER_COMPARE, is_double, RAX, bounds[1]);
    encode_jump_to(assembler, JUMP_ZERO, detour->jump);
    array_push(emitter->builder->arena, &emitter->cold_jumps, encode_jump(assembler, JUMP_ALWAYS));
}

/* ---- Lanes that a function's fast path does not cover ---- */

unsigned emit_repair(Emitter *emitter, Value value) {
    Assembler *assembler = &emitter->assembler;
    const Step *step = &emitter->steps[value];
    Shape shape = step_shape(emitter, step);
    Value limit = emitter->builder->repairs.items[step->data].limit;
    Detour detour = {.step = value};
    for (uint32_t i = 2; i < step->arity; i++) {
        if (emitter->steps[step->operand[i]].unit == UNIT_NONE) {
            register_with(emitter, step->operand[i]);
        }
        detour.operands[i - 1] = value_operand(emitter, step->operand[i], shape_bytes(shape));
    }
    unsigned probe = register_with(emitter, step->operand[1]);
    unsigned result = register_with_copy(emitter, step->operand[0]);
    detour.operands[0] = in_register(result);
    unsigned mask = NO_REGISTER;
    if (assembler->isa == FEWOP_ISA_SSE2) {
        mask = register_take(emitter);
        value_load(emitter, limit, mask);
        encode_vector(assembler, X86_COMPARE, shape, mask, 0, in_register(probe), IS_LESS);
    } else {
        if (assembler->isa == FEWOP_ISA_AVX2) {
            mask = value_is_spent(emitter, step->operand[1]) ? probe : register_take(emitter);
        }
        encode_vector(assembler, X86_COMPARE, shape, mask == NO_REGISTER ? MASK_REGISTER : mask,
                      probe, value_operand(emitter, limit, shape_bytes(shape)), IS_GREATER);
    }
    emit_read_signs(emitter, shape, mask, false);
    detour.jump = encode_jump(assembler, JUMP_NOT_ZERO);
    array_push(emitter->builder->arena, &emitter->detours, detour);
    return result;
}

static void move_all_vectors(Emitter *emitter, Instruction move, Shape shape) {
    for (unsigned number = 0; number < emitter->builder->target->registers; number++) {
        encode_vector(&emitter->assembler, move, shape, number, 0,
                      in_memory(RSP, (int32_t)(number * shape_bytes(shape))), 0);
    }
}

/* A subroutine that calls math_repair with the request in EAX, and preserves all registers. */
static void emit_repair_routine(Emitter *emitter, int32_t vectors) {
    static const Register SAVED[] = {RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX};
    Assembler *assembler = &emitter->assembler;
    Shape shape = {true, emitter->builder->widest};
    for (size_t i = 0; i < COUNT_OF(SAVED); i++) {
        encode_push(assembler, SAVED[i]);
    }
    encode_integer(assembler, INTEGER_ADDRESS, true, RDI, frame_address(emitter, vectors));
    encode_integer(assembler, INTEGER_LOAD, false, RSI, in_register(RAX));
    encode_integer(assembler, INTEGER_LOAD, true, RBX, in_register(RSP));
    encode_immediate(assembler, IMMEDIATE_SUBTRACT, true, in_register(RSP),
                     (int32_t)(emitter->builder->target->registers * shape_bytes(shape)));
    encode_immediate(assembler, IMMEDIATE_AND, true, in_register(RSP), -64);
    move_all_vectors(emitter, X86_STORE, shape);
    encode_clean_upper(assembler);
    encode_call(assembler, pool_word(emitter, (uintptr_t)math_repair));
    move_all_vectors(emitter, X86_LOAD, shape);
    encode_integer(assembler, INTEGER_LOAD, true, RSP, in_register(RBX));
    for (size_t i = COUNT_OF(SAVED); i-- > 0;) {
        encode_pop(assembler, SAVED[i]);
    }
    encode_return(assembler);
}

static void emit_repair_detour(Emitter *emitter, const Detour *detour, int32_t vectors,
                               uint32_t routine) {
    Assembler *assembler = &emitter->assembler;
    const Step *step = &emitter->steps[detour->step];
    Shape shape = step_shape(emitter, step);
    unsigned result = detour->operands[0].base;
    for (uint32_t i = 0; i + 1 < step->arity; i++) {
        Operand operand = detour->operands[i];
        if (operand.is_memory) {
            encode_vector(assembler, X86_LOAD, shape, result, 0, operand, 0);
        }
        encode_vector(assembler, X86_STORE, shape, operand.is_memory ? result : operand.base, 0,
                      frame_address(emitter, vectors + (int32_t)(i * sizeof(Lanes))), 0);
    }
    int32_t request = emitter->builder->repairs.items[step->data].op << REPAIR_OPERATOR_SHIFT;
    encode_immediate(assembler, IMMEDIATE_OR, false, in_register(RAX),
                     request | (shape.is_double ? 0 : REPAIR_IS_FLOAT));
    encode_jump_to(assembler, JUMP_AND_RETURN, routine);
    encode_vector(assembler, X86_LOAD, shape, result, 0, frame_address(emitter, vectors), 0);
    encode_jump_to(assembler, JUMP_ALWAYS, detour->jump);
}

void emit_detours(Emitter *emitter) {
    Builder *builder = emitter->builder;
    uint32_t routine = emitter->assembler.code.count;
    int32_t vectors = builder->repair_vectors;
    if (builder->repairs.count) {
        emit_repair_routine(emitter, vectors);
    }
    Operand bounds[2] = {0};
    if (emitter->detours.count && emitter->window_exponent) {
        bounds[0] = pool_word(emitter, 2 * builder_bits_of(builder, INFINITY));
        bounds[1] = pool_word(emitter, 2 * edge_bits(emitter, 1));
    }
    for (uint32_t i = 0; i < emitter->detours.count; i++) {
        const Detour *detour = &emitter->detours.items[i];
        encode_link_here(&emitter->assembler, detour->jump);
        if (emitter->steps[detour->step].op == STEP_REPAIR) {
            emit_repair_detour(emitter, detour, vectors, routine);
        } else {
            emit_watch_detour(emitter, detour, bounds);
        }
    }
}
