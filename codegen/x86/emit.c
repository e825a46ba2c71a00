/* Writes each step's instructions, choosing the form that needs the fewest loads and copies. Every
 * function here returns the register of the step's value, or NO_REGISTER. */
#include "codegen/x86/emitter.h"

#include "runtime/host.h"

static bool has_vex(const Emitter *emitter) {
    return emitter->assembler.isa != FEWOP_ISA_SSE2;
}

static bool has_masks(const Emitter *emitter) {
    return emitter->assembler.isa == FEWOP_ISA_AVX512;
}

static uint32_t read_size(Instruction instruction, Shape shape) {
    bool is_widened = shape.width == WIDTH_SCALAR && !(ENCODINGS[instruction].traits & HAS_SCALAR);
    return is_widened ? 16 : shape_bytes(shape);
}

/* Of two operands that commute, whether the second is the better one to have in a register. */
static bool prefers_second(const Emitter *emitter, Value first, Value second) {
    if (value_is_in_register(emitter, first) != value_is_in_register(emitter, second)) {
        return value_is_in_register(emitter, second);
    }
    if (!value_is_in_register(emitter, first)) {
        return emitter->locations[second].next_use < emitter->locations[first].next_use;
    }
    /* The short VEX prefix has no bit for a high last operand. */
    return has_vex(emitter) ? emitter->locations[second].number >= 8
                            : value_is_spent(emitter, second);
}

static unsigned emit_binary(Emitter *emitter, Value value) {
    const Step *step = &emitter->steps[value];
    Shape shape = step_shape(emitter, step);
    Value a = step->operand[0];
    Value b = step->operand[1];
    if (ENCODINGS[step->op].traits & SWAPS && prefers_second(emitter, a, b)) {
        a = b;
        b = step->operand[0];
    }
    uint32_t size = read_size(step->op, shape);
    if (step->op == X86_UNPACK_LOW || step->op == X86_INSERT_128 || step->op == X86_INSERT_256) {
        shape.is_double |= step->data == sizeof(double);
        register_with(emitter, b);
    }
    unsigned source = has_vex(emitter) || a == b ? register_with(emitter, a) : 0;
    value_prepare(emitter, b, size);
    unsigned target =
        has_vex(emitter) ? register_for_result(emitter, step) : register_with_copy(emitter, a);
    bool is_masked = step->op == X86_COMPARE && has_masks(emitter);
    encode_vector(&emitter->assembler, step->op, shape, is_masked ? MASK_REGISTER : target, source,
                  value_operand(emitter, b, size), step->data);
    if (is_masked) {
        encode_vector(&emitter->assembler, X86_FROM_MASK, shape, target, 0,
                      in_register(MASK_REGISTER), 0);
        emitter->mask_holder = value;
    }
    return target;
}

/* The result replaces an operand: best a spent one, next one that has to be loaded anyway. */
static uint32_t choose_replaced(const Emitter *emitter, const Step *step) {
    uint32_t best = 2;
    uint64_t best_merit = 0;
    for (uint32_t i = 3; i-- > 0;) {
        Value operand = step->operand[i];
        if (value_is_spent(emitter, operand)) {
            return i;
        }
        uint64_t merit = (uint64_t)!value_is_in_register(emitter, operand) << 32 |
                         emitter->locations[operand].next_use;
        if (merit > best_merit) {
            best = i;
            best_merit = merit;
        }
    }
    return best;
}

static unsigned emit_fused(Emitter *emitter, const Step *step) {
    enum { ORDER_132, ORDER_213, ORDER_231 };
    Shape shape = step_shape(emitter, step);
    uint32_t replaced = choose_replaced(emitter, step);
    Value middle = step->operand[replaced == 0 ? 1 : 0];
    Value last = step->operand[replaced == 2 ? 1 : 2];
    unsigned order = replaced == 2 ? ORDER_231 : ORDER_213;
    if (prefers_second(emitter, middle, last)) {
        Value first = middle;
        middle = last;
        last = first;
        order = replaced == 2 ? ORDER_231 : ORDER_132;
    }
    unsigned source = register_with(emitter, middle);
    value_prepare(emitter, last, shape_bytes(shape));
    unsigned target = register_with_copy(emitter, step->operand[replaced]);
    encode_vector(&emitter->assembler, step->op + order, shape, target, source,
                  value_operand(emitter, last, shape_bytes(shape)), 0);
    return target;
}

/* A scalar form merges into its target, so working in place avoids a false dependency. */
static unsigned emit_unary(Emitter *emitter, const Step *step) {
    Shape shape = step_shape(emitter, step);
    if (step->op == X86_CONVERT) {
        shape.is_double = step->data == sizeof(double);
    }
    Value a = step->operand[0];
    unsigned source = has_vex(emitter) ? register_with(emitter, a) : register_with_copy(emitter, a);
    unsigned target = has_vex(emitter) ? register_for_result(emitter, step) : source;
    if (step->op == X86_SHIFT) {
        encode_vector(&emitter->assembler, X86_SHIFT, shape, step->data >> 8, target,
                      in_register(source), step->data & 0xFF);
    } else {
        encode_vector(&emitter->assembler, step->op, shape, target, 0, in_register(source),
                      step->data);
    }
    return target;
}

void emit_splat(Emitter *emitter, Shape shape, unsigned number, Operand operand) {
    Assembler *assembler = &emitter->assembler;
    if (has_vex(emitter)) {
        bool is_pair = shape.is_double && shape.width == WIDTH_128;
        encode_vector(assembler, is_pair ? X86_DUPLICATE : X86_BROADCAST, shape, number, 0, operand,
                      0);
        return;
    }
    encode_vector(assembler, X86_LOAD, (Shape){shape.is_double, WIDTH_SCALAR}, number, 0, operand,
                  0);
    for (uint32_t lanes = shape_lanes(shape); lanes > 1; lanes /= 2) {
        encode_vector(assembler, X86_UNPACK_LOW, shape, number, 0, in_register(number), 0);
    }
}

static unsigned emit_broadcast(Emitter *emitter, const Step *step) {
    Shape shape = step_shape(emitter, step);
    unsigned target = register_for_result(emitter, step);
    emit_splat(emitter, shape, target,
               value_operand(emitter, step->operand[0], shape_element(shape)));
    return target;
}

static unsigned emit_blend(Emitter *emitter, const Step *step) {
    Assembler *assembler = &emitter->assembler;
    Shape shape = step_shape(emitter, step);
    uint32_t size = read_size(X86_BLEND, shape);
    Value if_set = step->operand[1];
    bool is_mask_ready = emitter->mask_holder == step->operand[0];
    unsigned mask = is_mask_ready ? 0 : register_with(emitter, step->operand[0]);
    unsigned if_clear = register_with(emitter, step->operand[2]);
    if (!has_vex(emitter)) {
        unsigned target = register_with_copy(emitter, if_set);
        encode_vector(assembler, X86_XOR, shape, target, 0, in_register(if_clear), 0);
        encode_vector(assembler, X86_AND, shape, target, 0, in_register(mask), 0);
        encode_vector(assembler, X86_XOR, shape, target, 0, in_register(if_clear), 0);
        return target;
    }
    if (has_masks(emitter) && !is_mask_ready) {
        encode_vector(assembler, X86_TO_MASK, shape, MASK_REGISTER, 0, in_register(mask), 0);
        emitter->mask_holder = step->operand[0];
    }
    value_prepare(emitter, if_set, size);
    unsigned target = register_for_result(emitter, step);
    encode_vector(assembler, has_masks(emitter) ? X86_MASK_BLEND : X86_BLEND, shape, target,
                  if_clear, value_operand(emitter, if_set, size), mask << 4);
    return target;
}

static unsigned emit_store(Emitter *emitter, const Step *step) {
    Shape shape = step_shape(emitter, step);
    unsigned source = register_with(emitter, step->operand[0]);
    Instruction instruction = X86_STORE;
    Operand address;
    if (step->op == STEP_STASH) {
        shape.is_double |= shape.width == WIDTH_SCALAR; /* a host function's argument */
        address = frame_address(emitter, (int32_t)step->data);
    } else if (emitter->builder->is_packed) {
        instruction = emitter->is_streaming ? X86_STREAM : X86_STORE;
        address = column_address(emitter, step);
    } else {
        emitter_note(emitter, emitter->signature->outputs.list.items[step->data], 0);
        address = in_memory(emitter->out, step->data * shape_element(shape) - emitter->out_bias);
    }
    encode_vector(&emitter->assembler, instruction, shape, source, 0, address, 0);
    return NO_REGISTER;
}

/* ---- Calls and branches ---- */

void emit_read_signs(Emitter *emitter, Shape shape, unsigned number, bool inverted) {
    Assembler *assembler = &emitter->assembler;
    int32_t all = (1 << shape_lanes(shape)) - 1;
    emitter->column_in_rax = NO_ID;
    if (number < 16 && shape.width != WIDTH_512) {
        encode_vector(assembler, X86_SIGNS, shape, RAX, 0, in_register(number), 0);
    } else {
        if (number != NO_REGISTER) {
            encode_vector(assembler, X86_TO_MASK, shape, MASK_REGISTER, 0, in_register(number), 0);
        }
        encode_read_mask(assembler);
        emitter->mask_holder = NO_ID;
    }
    if (inverted) {
        encode_immediate(assembler, IMMEDIATE_XOR, false, in_register(RAX), all);
    }
    encode_immediate(assembler, IMMEDIATE_AND, false, in_register(RAX), all);
}

/* The callee may leave the upper halves dirty only if it takes wide vectors. */
static void emit_call_to(Emitter *emitter, const Step *step, const char *name, uintptr_t address) {
    if (step->width < WIDTH_256) {
        encode_clean_upper(&emitter->assembler);
    }
    emitter_note(emitter, name, 0);
    encode_call(&emitter->assembler, pool_word(emitter, address));
}

static unsigned emit_call(Emitter *emitter, const Step *step) {
    const Callee *callee = &emitter->builder->callees.items[step->data];
    registers_pass_arguments(emitter, step);
    emit_call_to(emitter, step, callee->name, (uintptr_t)callee->address);
    return 0;
}

/* Where two paths join, either may have dirtied the upper halves. */
static void join(Emitter *emitter, uint32_t jump) {
    encode_link_here(&emitter->assembler, jump);
    emitter->assembler.is_upper_dirty = emitter->builder->widest >= WIDTH_256;
}

static unsigned emit_host_call(Emitter *emitter, const Step *step) {
    Assembler *assembler = &emitter->assembler;
    const Callee *callee = &emitter->builder->callees.items[step->data];
    const HostFunction *host = callee->host;
    const Shape one_double = {true, WIDTH_SCALAR};
    bool is_effect = step->arity > 1;
    unsigned condition = is_effect ? register_with(emitter, step->operand[1]) : 0;
    registers_save(emitter);
    registers_forget(emitter);
    uint32_t skip = 0;
    if (is_effect) {
        emit_read_signs(emitter, step_shape(emitter, step), condition, false);
        encode_vector(assembler, X86_XOR, one_double, 0, 0, in_register(0), 0);
        skip = encode_jump(assembler, JUMP_ZERO);
    }
    if (host->binding && host->binding->is_direct) {
        for (uint32_t i = 0; i < host->arity; i++) {
            Operand argument = frame_address(emitter, callee->arguments + (int32_t)i * 8);
            encode_vector(assembler, X86_LOAD, one_double, i, 0, argument, 0);
        }
        encode_set(assembler, RDI, (uintptr_t)host->binding->user_data);
        emit_call_to(emitter, step, host->name, (uintptr_t)host->binding->address);
    } else {
        encode_set(assembler, RDI, (uintptr_t)host->binding);
        encode_integer(assembler, INTEGER_ADDRESS, true, RSI,
                       frame_address(emitter, callee->arguments));
        emit_call_to(emitter, step, host->name, (uintptr_t)host->invoke);
    }
    if (is_effect) {
        join(emitter, skip);
    }
    return 0;
}

static unsigned emit_guard(Emitter *emitter, const Step *step) {
    unsigned fails = register_with(emitter, step->operand[0]);
    emit_read_signs(emitter, step_shape(emitter, step), fails, false);
    array_push(emitter->builder->arena, &emitter->cold_jumps,
               encode_jump(&emitter->assembler, JUMP_NOT_ZERO));
    return NO_REGISTER;
}

/* At both bounds of a branch every live value is in memory, so the two paths agree where they join.
 * What a skipped side would have left there is read only in lanes that a blend discards. */
static void pass_branch_bounds(Emitter *emitter) {
    IdArray *open = &emitter->open_branches;
    while (open->count && open->items[open->count - 2] == emitter->position) {
        registers_save(emitter);
        registers_forget(emitter);
        join(emitter, array_last(open));
        open->count -= 2;
    }
    const Order *order = &emitter->order;
    while (emitter->next_branch < order->branch_count &&
           order->branches[emitter->next_branch].first == emitter->position) {
        Branch branch = order->branches[emitter->next_branch++];
        emitter->locked = 0;
        unsigned mask = register_with(emitter, branch.condition);
        registers_save(emitter);
        emit_read_signs(emitter, step_shape(emitter, &emitter->steps[branch.condition]), mask,
                        !branch.when_holds);
        array_push(emitter->builder->arena, open, branch.end);
        array_push(emitter->builder->arena, open, encode_jump(&emitter->assembler, JUMP_ZERO));
    }
}

static unsigned emit_step(Emitter *emitter, Value value) {
    const Step *step = &emitter->steps[value];
    switch (step->op) {
    case X86_FMADD:
    case X86_FMSUB:
    case X86_FNMADD:
    case X86_FNMSUB:
        return emit_fused(emitter, step);
    case X86_SQRT:
    case X86_ROUND:
    case X86_CONVERT:
    case X86_SHIFT:
        return emit_unary(emitter, step);
    case X86_COPY:
        return register_with_copy(emitter, step->operand[0]);
    case X86_BROADCAST:
        return emit_broadcast(emitter, step);
    case X86_BLEND:
        return emit_blend(emitter, step);
    case STEP_STASH:
    case STEP_OUTPUT:
        return emit_store(emitter, step);
    case STEP_CALL:
        return emit_call(emitter, step);
    case STEP_CALL_HOST:
        return emit_host_call(emitter, step);
    case STEP_REPAIR:
        return emit_repair(emitter, value);
    case STEP_WATCH:

        return emit_watch(emitter, value);
    case STEP_GUARD:
        return emit_guard(emitter, step);
    default:
        return emit_binary(emitter, value);
    }
}

void emit_steps(Emitter *emitter, uint32_t end) {
    for (; emitter->position < end; emitter->position++) {
        if (emitter->order.branch_count) {
            pass_branch_bounds(emitter);
        }
        Value value = emitter->order.steps[emitter->position];
        if (emitter->steps[value].unit != UNIT_NONE) {
            registers_begin_step(emitter, &emitter->steps[value]);
            registers_end_step(emitter, value, emit_step(emitter, value));
        }
    }
}

Emitter emitter_new(Builder *builder, Order order, const Signature *signature) {
    enum { BYTES_PER_STEP = 8, SPARE_BYTES = 256 };
    Emitter emitter = {.builder = builder,
                       .steps = builder->steps.items,
                       .order = order,
                       .assembler = {{.arena = builder->arena}, builder->target->isa, false},
                       .signature = signature};
    array_reserve(builder->arena, &emitter.assembler.code,
                  (size_t)order.count * BYTES_PER_STEP + SPARE_BYTES);
    registers_start(&emitter);
    return emitter;
}

void emit_pool(Assembler *assembler, const Builder *builder, uint32_t link) {
    if (link) {
        encode_padding(assembler, builder->widest > WIDTH_128 ? 64 : 16);
        encode_link(assembler, link, assembler->code.count + BIAS);
        buffer_append(&assembler->code, builder->pool.items, builder->pool.count);
    }
}
