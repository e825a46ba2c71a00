/* Scalar code: the frame around one row's steps, and the way out to the cold function.
 *
 *     prologue | steps | epilogue | detours | cold exit | constants
 *
 * Only the steps tell how large the frame is. So they are written first, and the prologue last.
 */
#include "codegen/x86/emitter.h"
#include "codegen/x86/lower.h"

#include <stdlib.h>

enum {
    PAGE = 4096,
    LARGEST_STACK_FRAME = 2 * PAGE, /* a larger one is allocated, so that any thread has room */
    FEWEST_STEPS_TO_INTERLEAVE = 96 /* the processor sees through fewer by itself */
};

/* Code that makes calls keeps its bases where they survive. */
static const Register SAVED[] = {RBX, R14, R15, RBP};

typedef struct Frame {
    bool makes_calls;
    bool is_allocated;
    uint32_t size; /* with room to align it */
    uint32_t alignment;
    uint32_t stack_size;
} Frame;

static Frame plan_frame(const Emitter *emitter) {
    const Builder *builder = emitter->builder;
    Frame frame = {.makes_calls = builder->callees.count > 0};
    frame.alignment = builder->widest > WIDTH_128 ? 8U << builder->widest : 16;
    uint32_t stashes = (builder->stash_size + frame.alignment - 1) & -frame.alignment;
    frame.size = (stashes + emitter->slots_size + 15) & -16U;
    frame.size += frame.size ? frame.alignment - 16 : 0;
    frame.is_allocated = frame.size > LARGEST_STACK_FRAME;
    /* With the return address and four saved registers or none, 8 more bytes align the stack. */
    frame.stack_size = frame.is_allocated                ? 24
                       : frame.size || frame.makes_calls ? frame.size + 8
                                                         : 0;
    return frame;
}

static void move(Assembler *assembler, Register target, Register source, int32_t offset) {
    if (offset) {
        encode_integer(assembler, INTEGER_ADDRESS, true, target, in_memory(source, offset));
    } else if (target != source) {
        encode_integer(assembler, INTEGER_LOAD, true, target, in_register(source));
    }
}

static void emit_go_cold(Assembler *assembler, const ScalarRequest *request) {
    encode_set(assembler, RDX, (uintptr_t)request->context);
    encode_set(assembler, RAX, (uintptr_t)request->cold);
    encode_tail_call(assembler, in_register(RAX));
}

/* Calls malloc or free with RAX, on an aligned stack, and keeps RDI and RSI. */
static void emit_memory_call(Assembler *assembler, uintptr_t function) {
    encode_push(assembler, RDI);
    encode_push(assembler, RSI);
    move(assembler, RDI, RAX, 0);
    encode_set(assembler, RAX, function);
    encode_call(assembler, in_register(RAX));
    encode_pop(assembler, RSI);
    encode_pop(assembler, RDI);
}

static void emit_unwind(Assembler *assembler, const Frame *frame) {
    encode_clean_upper(assembler);
    if (frame->is_allocated) {
        encode_integer(assembler, INTEGER_LOAD, true, RAX, in_memory(RSP, 0));
        emit_memory_call(assembler, (uintptr_t)free);
    }
    if (frame->stack_size) {
        encode_immediate(assembler, IMMEDIATE_ADD, true, in_register(RSP), frame->stack_size);
    }
    for (size_t i = COUNT_OF(SAVED); frame->makes_calls && i-- > 0;) {
        encode_pop(assembler, SAVED[i]);
    }
}

static void emit_allocation(Assembler *assembler, const Frame *frame,
                            const ScalarRequest *request) {
    encode_set(assembler, RAX, frame->size);
    emit_memory_call(assembler, (uintptr_t)malloc);
    encode_integer(assembler, INTEGER_STORE, true, RAX, in_memory(RSP, 0));
    encode_immediate(assembler, IMMEDIATE_COMPARE, true, in_register(RAX), 0);
    uint32_t granted = encode_jump(assembler, JUMP_NOT_ZERO);
    emit_unwind(assembler, frame);
    emit_go_cold(assembler, request);
    encode_link_here(assembler, granted);
}

/* Returns where to link the pool's address, or 0. */
static uint32_t emit_prologue(Assembler *assembler, const Emitter *emitter, const Frame *frame,
                              const ScalarRequest *request) {
    for (size_t i = 0; frame->makes_calls && i < COUNT_OF(SAVED); i++) {
        encode_push(assembler, SAVED[i]);
    }
    /* Touch each page in turn, so as not to step over the stack's guard. */
    for (int32_t depth = PAGE; depth <= (int32_t)frame->stack_size; depth += PAGE) {
        encode_integer(assembler, INTEGER_LOAD, false, RAX, in_memory(RSP, -depth));
    }
    if (frame->stack_size) {
        encode_immediate(assembler, IMMEDIATE_SUBTRACT, true, in_register(RSP), frame->stack_size);
    }
    if (frame->is_allocated) {
        emit_allocation(assembler, frame, request);
    }
    if (frame->size) {
        uint32_t stashes =
            (emitter->builder->stash_size + frame->alignment - 1) & -frame->alignment;
        move(assembler, emitter->frame, frame->is_allocated ? RAX : RSP,
             (int32_t)(stashes + frame->alignment - 16 + BIAS));
        if (frame->alignment > 16) {
            encode_immediate(assembler, IMMEDIATE_AND, true, in_register(emitter->frame),
                             -(int32_t)frame->alignment);
        }
    }
    move(assembler, emitter->in, RDI, emitter->in_bias);
    move(assembler, emitter->out, RSI, emitter->out_bias);
    return emitter->builder->pool.count ? encode_relative_address(assembler, emitter->pool) : 0;
}

/* They overlap if out + its size - 1 - in, taken as unsigned, is below the two sizes less one. */
static void emit_overlap_test(Emitter *emitter, uint32_t in_size, uint32_t out_size) {
    Assembler *assembler = &emitter->assembler;
    move(assembler, RAX, emitter->out,
         (int32_t)out_size - 1 - emitter->out_bias + emitter->in_bias);
    encode_integer(assembler, INTEGER_SUBTRACT, true, RAX, in_register(emitter->in));
    encode_immediate(assembler, IMMEDIATE_COMPARE, true, in_register(RAX),
                     (int32_t)(in_size + out_size - 1));
    array_push(emitter->builder->arena, &emitter->cold_jumps, encode_jump(assembler, JUMP_BELOW));
}

/* Locks the outputs that are yet to be stored in registers, and returns the jumps to the late
 * tests. These stand last, since an integer load of an input delays a later vector load of it. */
static IdArray emit_quick_tests(Emitter *emitter) {
    const Builder *builder = emitter->builder;
    emitter->locked = 0;
    for (uint32_t i = emitter->position; i < emitter->order.count; i++) {
        Value output = emitter->steps[emitter->order.steps[i]].operand[0];
        unsigned number = register_with(emitter, output);
        emitter->locked |= 1U << number;
    }
    IdArray jumps = {0};
    for (uint32_t i = 0; i < builder->quick_slots.count; i++) {
        uint32_t offset = builder->quick_slots.items[i] * shape_element(builder->shape);
        Operand input = in_memory(emitter->in, (int32_t)offset - emitter->in_bias);
        array_push(builder->arena, &jumps, emit_window_test(emitter, input));
    }
    for (uint32_t rest = builder->tests_outputs ? emitter->locked : 0; rest; rest &= rest - 1) {
        array_push(builder->arena, &jumps,
                   emit_finite_test(emitter, (unsigned)__builtin_ctz(rest)));
    }
    return jumps;
}

/* A little routine of its own, in the registers that hold no output, which returns to the stores.
 */
static void emit_late_tests(Emitter *emitter, IdArray jumps, uint32_t output_registers) {
    Builder *builder = emitter->builder;
    for (uint32_t i = 0; i < jumps.count; i++) {
        encode_link_here(&emitter->assembler, jumps.items[i]);
    }
    emitter->order =
        order_by_need(builder->arena, emitter->steps, builder->steps.count, &builder->late_tests);
    emitter->position = 0;
    emitter->assembler.is_upper_dirty = false;
    registers_start(emitter);
    emitter->free = emitter->usable &= ~output_registers;
    emit_steps(emitter, emitter->order.count);
    /* The main path may have no reason to do this. The low lanes stay. */
    encode_clean_upper(&emitter->assembler);
    encode_jump_to(&emitter->assembler, JUMP_ALWAYS, array_last(&jumps));
}

static Frame emit_body(Emitter *emitter, const ScalarRequest *request) {
    Assembler *assembler = &emitter->assembler;
    uint32_t element = shape_element(emitter->builder->shape);
    uint32_t in_size = emitter->signature->inputs.list.count * element;
    uint32_t out_size = emitter->signature->outputs.list.count * element;
    emitter->in_bias = in_size > BIAS ? BIAS : 0;
    emitter->out_bias = out_size > BIAS ? BIAS : 0;
    if (out_size > FEW_OUTPUTS * element && in_size && request->cold) {
        emit_overlap_test(emitter, in_size, out_size);
    }
    IdArray late_jumps = {0};
    if (emitter->builder->late_tests.count) {
        uint32_t held = out_size <= FEW_OUTPUTS * element ? out_size / element : 0;
        emit_steps(emitter, emitter->order.count - held);
        late_jumps = emit_quick_tests(emitter);
    }
    uint32_t output_registers = emitter->locked;
    emit_steps(emitter, emitter->order.count);
    Frame frame = plan_frame(emitter);
    emit_unwind(assembler, &frame);
    encode_return(assembler);
    if (late_jumps.count) {
        emit_late_tests(emitter, late_jumps, output_registers);
    }
    emit_detours(emitter);
    for (uint32_t i = 0; i < emitter->cold_jumps.count; i++) {
        encode_link_here(assembler, emitter->cold_jumps.items[i]);
    }
    if (emitter->cold_jumps.count) {
        move(assembler, RDI, emitter->in, -emitter->in_bias);
        move(assembler, RSI, emitter->out, -emitter->out_bias);
        assembler->is_upper_dirty = emitter->builder->widest >= WIDTH_256;
        emit_unwind(assembler, &frame);
        emit_go_cold(assembler, request);
    }
    return frame;
}

Code x86_emit_noted(const Target *target, Arena *arena, const Program *program,
                    const ScalarRequest *request, Notes *notes) {
    Assembler whole = {.code = {.arena = arena}, .isa = target->isa};
    if (program->fallback && program->window.exponent <= 0) {
        emit_go_cold(&whole, request);
        return (Code){.bytes = whole.code};
    }
    Builder builder =
        builder_new(notes ? arena : arena_new(arena_job(arena)), target, program->type);
    lower_scalar(&builder, program);
    Order order = builder_order(&builder);
    if (order.count >= FEWEST_STEPS_TO_INTERLEAVE) {
        builder_interleave(&builder, &order);
    }
    Emitter emitter = emitter_new(&builder, order, program->optimized->signature);
    bool makes_calls = builder.callees.count > 0;
    emitter.in = makes_calls ? RBX : RDI;
    emitter.out = makes_calls ? R14 : RSI;
    emitter.pool = makes_calls ? R15 : RDX;
    emitter.frame = makes_calls ? RBP : RCX;
    emitter.window_exponent = program->window.exponent;
    emitter.notes = notes;
    Frame frame = emit_body(&emitter, request);

    const Buffer *body = &emitter.assembler.code;
    array_reserve(arena, &whole.code, (size_t)body->count + builder.pool.count + 2 * BIAS);
    uint32_t pool_link = emit_prologue(&whole, &emitter, &frame, request);
    for (uint32_t i = 0; notes && i < notes->list.count; i++) {
        notes->list.items[i].offset += whole.code.count;
    }
    buffer_append(&whole.code, body->items, body->count);
    if (notes) {
        notes->code_size = whole.code.count;
    }
    emit_pool(&whole, &builder, pool_link);
    arena_free(notes ? NULL : builder.arena);
    return (Code){.bytes = whole.code};
}

Code x86_emit_scalar(const Target *target, Arena *arena, const Program *program,
                     const ScalarRequest *request) {
    return x86_emit_noted(target, arena, program, request, NULL);
}

/* The first eight arguments arrive in registers, and the others in 8 bytes of stack each. */
Code x86_emit_positional(const Target *target, Arena *arena, fewop_type type, uint32_t input_count,
                         fewop_any_fn scalar) {
    enum { IN_REGISTERS = 8 };
    Assembler assembler = {.code = {.arena = arena}, .isa = target->isa};
    Shape shape = {type == FEWOP_TYPE_F64, WIDTH_SCALAR};
    int32_t result = (int32_t)(input_count * shape_element(shape));
    int32_t size = (result + 15) / 16 * 16 + 8;
    encode_immediate(&assembler, IMMEDIATE_SUBTRACT, true, in_register(RSP), size);
    for (uint32_t i = 0; i < input_count; i++) {
        if (i >= IN_REGISTERS) {
            Operand argument = in_memory(RSP, size + 8 * (int32_t)(1 + i - IN_REGISTERS));
            encode_vector(&assembler, X86_LOAD, shape, 0, 0, argument, 0);
        }
        encode_vector(&assembler, X86_STORE, shape, i < IN_REGISTERS ? i : 0, 0,
                      in_memory(RSP, (int32_t)(i * shape_element(shape))), 0);
    }
    move(&assembler, RDI, RSP, 0);
    move(&assembler, RSI, RSP, result);
    encode_set(&assembler, RAX, (uintptr_t)scalar);
    encode_call(&assembler, in_register(RAX));
    encode_vector(&assembler, X86_LOAD, shape, 0, 0, in_memory(RSP, result), 0);
    encode_immediate(&assembler, IMMEDIATE_ADD, true, in_register(RSP), size);
    encode_return(&assembler);
    return (Code){.bytes = assembler.code};
}
