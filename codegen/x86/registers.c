/* Register allocation in one forward pass, as the instructions are written.
 *
 * The value that gives up its register is the one needed last (Belady, 1966). It is stored only
 * then, and only once; inputs and constants never are. A value in memory is mostly used right
 * there, since a load costs an instruction and a register. Slots are reused, the latest first.
 */
#include "codegen/x86/emitter.h"

void registers_start(Emitter *emitter) {
    Arena *arena = emitter->builder->arena;
    uint32_t count = emitter->builder->steps.count;
    Location *locations = emitter->locations = arena_array(arena, Location, count);
    for (Value value = 0; value < count; value++) {
        locations[value] = (Location){.next_use = NO_ID, .number = NO_REGISTER};
    }
    emitter->later_uses = arena_allocate(arena, emitter->order.count, sizeof *emitter->later_uses);
    for (uint32_t position = emitter->order.count; position-- > 0;) {
        const Step *step = &emitter->steps[emitter->order.steps[position]];
        for (uint32_t i = step->arity; i-- > 0;) {
            Location *operand = &locations[step->operand[i]];
            emitter->later_uses[position][i] = operand->next_use;
            operand->next_use = position;
            operand->uses_left++;
        }
    }
    emitter->free = emitter->usable = UINT32_MAX >> (32 - emitter->builder->target->registers);
    emitter->mask_holder = emitter->column_in_rax = NO_ID;
}

/* ---- Memory ---- */

/* In f32, a scalar on its way to a function of doubles is one too. */
static Shape value_shape(const Emitter *emitter, const Step *step) {
    Shape shape = step_shape(emitter, step);
    shape.is_double |= step->width == WIDTH_SCALAR && step->unit != UNIT_NONE;
    return shape;
}

static bool is_in_memory(const Emitter *emitter, Value value) {
    return emitter->steps[value].unit == UNIT_NONE || emitter->locations[value].size;
}

static void save(Emitter *emitter, Value value) {
    if (is_in_memory(emitter, value)) {
        return;
    }
    Location *location = &emitter->locations[value];
    Shape shape = value_shape(emitter, &emitter->steps[value]);
    IdArray *free_slots = &emitter->free_slots[shape.width];
    location->size = shape_bytes(shape);
    if (free_slots->count) {
        location->offset = array_pop(free_slots);
    } else {
        location->offset = (emitter->slots_size + location->size - 1) & -location->size;
        emitter->slots_size = location->offset + location->size;
    }
    encode_vector(&emitter->assembler, X86_STORE, shape, location->number, 0,
                  frame_address(emitter, (int32_t)location->offset), 0);
}

/* Constants enter the pool as they are first used, repeated to fill the `size` that is read. */
static Operand constant_address(Emitter *emitter, Value value, uint32_t size) {
    Location *location = &emitter->locations[value];
    uint32_t element = shape_element(emitter->builder->shape);
    bool is_broadcast = size > element && emitter->assembler.isa == FEWOP_ISA_AVX512;
    uint64_t bits = step_bits(&emitter->steps[value]);
    size = is_broadcast ? element : size;
    if (location->size < size) {
        uint64_t word = element == 4 ? bits << 32 | bits : bits;
        uint64_t words[] = {word, word, word, word};
        location->offset = builder_pool_add(emitter->builder, words, size);
        location->size = size;
    }
    emitter_note(emitter, NULL, bits);
    Operand operand = pool_address(emitter, location->offset);
    operand.is_broadcast = is_broadcast;
    return operand;
}

Operand column_address(Emitter *emitter, const Step *step) {
    bool is_output = step->op == STEP_OUTPUT;
    uint32_t column = step->data + (is_output ? emitter->signature->inputs.list.count : 0);
    Operand operand = in_memory(emitter->column_registers[column], 0);
    if (operand.base == RAX && emitter->column_in_rax != column) {
        emitter->column_in_rax = column;
        int32_t offset = (int32_t)step->data * 8 - BIAS;
        encode_integer(&emitter->assembler, INTEGER_LOAD, true, RAX,
                       in_memory(is_output ? emitter->out : emitter->in, offset));
    }
    if (step->op != STEP_PARAMETER) {
        operand.index = emitter->row;
        operand.offset = step->operand[COLUMN_COPY] * shape_bytes(step_shape(emitter, step));
    }
    return operand;
}

static Operand value_address(Emitter *emitter, Value value, uint32_t size) {
    const Step *step = &emitter->steps[value];
    switch (step->op) {
    case STEP_CONSTANT:
        return constant_address(emitter, value, size);
    case STEP_VECTOR:
        return pool_address(emitter, step->data);
    case STEP_INPUT:
        emitter_note(emitter, emitter->signature->inputs.list.items[step->data], 0);
        return in_memory(emitter->in,
                         step->data * shape_element(emitter->builder->shape) - emitter->in_bias);
    case STEP_COLUMN:
    case STEP_PARAMETER:
        return column_address(emitter, step);
    case STEP_LANE:
        return frame_address(emitter, (int32_t)step->data);
    default:
        return frame_address(emitter, (int32_t)emitter->locations[value].offset);
    }
}

void value_load(Emitter *emitter, Value value, unsigned number) {
    Assembler *assembler = &emitter->assembler;
    const Step *step = &emitter->steps[value];
    Shape shape = value_shape(emitter, step);
    unsigned current = emitter->locations[value].number;
    bool is_uniform = step->op == STEP_CONSTANT || step->op == STEP_PARAMETER;
    if (current != NO_REGISTER) {
        encode_vector(assembler, X86_COPY, shape, number, 0, in_register(current), 0);
    } else if (step->op == STEP_CONSTANT && step_bits(step) == 0) {
        encode_vector(assembler, X86_XOR, (Shape){0}, number, number, in_register(number), 0);
    } else if (is_uniform && shape.width != WIDTH_SCALAR &&
               (step->op == STEP_PARAMETER || assembler->isa != FEWOP_ISA_SSE2)) {
        emit_splat(emitter, shape, number, value_address(emitter, value, shape_element(shape)));
    } else {
        Operand address = value_address(emitter, value, shape_bytes(shape));
        encode_vector(assembler, X86_LOAD, shape, number, 0, address, 0);
    }
}

/* ---- Registers ---- */

static void hold(Emitter *emitter, Value value, unsigned number) {
    emitter->holders[number] = value;
    emitter->locations[value].number = number;
    emitter->free &= ~(1U << number);
}

static void drop(Emitter *emitter, unsigned number) {
    emitter->locations[emitter->holders[number]].number = NO_REGISTER;
    emitter->free |= 1U << number;
}

static void evict(Emitter *emitter, unsigned number) {
    save(emitter, emitter->holders[number]);
    drop(emitter, number);
}

/* A value that needs no store counts as twice as far from its next use. */
static uint64_t eviction_merit(const Emitter *emitter, Value value) {
    uint64_t distance = emitter->locations[value].next_use - emitter->position;
    return distance << is_in_memory(emitter, value);
}

static unsigned find_victim(const Emitter *emitter) {
    unsigned victim = 0;
    uint64_t best = 0;
    for (uint32_t rest = emitter->usable & ~emitter->locked; rest; rest &= rest - 1) {
        unsigned number = (unsigned)__builtin_ctz(rest);
        uint64_t merit = eviction_merit(emitter, emitter->holders[number]);
        if (merit >= best) {
            victim = number;
            best = merit;
        }
    }
    return victim;
}

static unsigned lock(Emitter *emitter, unsigned number) {
    emitter->locked |= 1U << number;
    return number;
}

unsigned register_take(Emitter *emitter) {
    uint32_t free = emitter->free & ~emitter->locked;
    if (free) {
        return lock(emitter, (unsigned)__builtin_ctz(free));
    }
    unsigned victim = find_victim(emitter);
    evict(emitter, victim);
    return lock(emitter, victim);
}

unsigned register_with(Emitter *emitter, Value value) {
    if (!value_is_in_register(emitter, value)) {
        unsigned number = register_take(emitter);
        value_load(emitter, value, number);
        hold(emitter, value, number);
    }
    return emitter->locations[value].number;
}

bool value_is_spent(const Emitter *emitter, Value value) {
    const Location *location = &emitter->locations[value];
    return location->next_use == NO_ID && location->number != NO_REGISTER &&
           emitter->usable >> location->number & 1;
}

unsigned register_with_copy(Emitter *emitter, Value value) {
    if (value_is_spent(emitter, value)) {
        return emitter->locations[value].number;
    }
    unsigned number = register_take(emitter);
    value_load(emitter, value, number);
    return number;
}

unsigned register_for_result(Emitter *emitter, const Step *step) {
    for (uint32_t i = 0; i < step->arity; i++) {
        if (value_is_spent(emitter, step->operand[i])) {
            return emitter->locations[step->operand[i]].number;
        }
    }
    return register_take(emitter);
}

static bool can_fold(const Emitter *emitter, const Step *step, uint32_t size) {
    bool may_be_unaligned = step->op == STEP_COLUMN || step->op == STEP_INPUT;
    return step->op == STEP_CONSTANT ||
           (size <= shape_bytes(step_shape(emitter, step)) && step->op != STEP_PARAMETER &&
            !(size == 16 && may_be_unaligned && emitter->assembler.isa == FEWOP_ISA_SSE2));
}

void value_prepare(Emitter *emitter, Value value, uint32_t size) {
    enum { SOON = 100 };
    const Location *location = &emitter->locations[value];
    if (location->number != NO_REGISTER) {
        return;
    }
    bool is_worth_loading = location->uses_left && location->next_use - emitter->position <= SOON &&
                            emitter->free & ~emitter->locked;
    if (is_worth_loading || !can_fold(emitter, &emitter->steps[value], size)) {
        register_with(emitter, value);
    }
}

Operand value_operand(Emitter *emitter, Value value, uint32_t size) {
    unsigned number = emitter->locations[value].number;
    return number == NO_REGISTER ? value_address(emitter, value, size) : in_register(number);
}

/* ---- Steps ---- */

void registers_begin_step(Emitter *emitter, const Step *step) {
    emitter->locked = 0;
    for (uint32_t i = 0; i < step->arity; i++) {
        Location *operand = &emitter->locations[step->operand[i]];
        operand->next_use = emitter->later_uses[emitter->position][i];
        operand->uses_left--;
        if (operand->number != NO_REGISTER) {
            lock(emitter, operand->number);
        }
    }
}

void registers_end_step(Emitter *emitter, Value value, unsigned number) {
    const Step *step = &emitter->steps[value];
    for (uint32_t i = 0; i < step->arity; i++) {
        const Step *operand = &emitter->steps[step->operand[i]];
        Location *location = &emitter->locations[step->operand[i]];
        if (location->next_use != NO_ID) {
            continue;
        }
        if (value_is_spent(emitter, step->operand[i])) {
            drop(emitter, location->number);
        }
        if (location->size && operand->unit != UNIT_NONE && !location->is_kept) {
            array_push(emitter->builder->arena, &emitter->free_slots[operand->width],
                       location->offset);
            location->size = 0;
        }
    }
    if (number != NO_REGISTER && emitter->locations[value].next_use != NO_ID) {
        hold(emitter, value, number);
    }
}

void registers_save(Emitter *emitter) {
    for (uint32_t rest = emitter->usable & ~emitter->free; rest; rest &= rest - 1) {
        Value value = emitter->holders[__builtin_ctz(rest)];
        if (emitter->locations[value].next_use != NO_ID) {
            save(emitter, value);
        }
    }
}

void registers_forget(Emitter *emitter) {
    for (uint32_t rest = emitter->usable & ~emitter->free; rest; rest &= rest - 1) {
        drop(emitter, (unsigned)__builtin_ctz(rest));
    }
    emitter->mask_holder = emitter->column_in_rax = NO_ID;
}

void registers_pass_arguments(Emitter *emitter, const Step *call) {
    registers_save(emitter);
    for (uint32_t i = 0; i < call->arity; i++) {
        /* An earlier argument is about to overwrite it. */
        if (emitter->locations[call->operand[i]].number < i) {
            evict(emitter, emitter->locations[call->operand[i]].number);
        }
    }
    for (uint32_t i = 0; i < call->arity; i++) {
        if (emitter->locations[call->operand[i]].number != i) {
            value_load(emitter, call->operand[i], i);
        }
    }
    registers_forget(emitter);
}

void registers_enter_loop(Emitter *emitter, uint32_t count) {
    const Order *order = &emitter->order;
    registers_save(emitter);
    registers_forget(emitter);
    for (uint32_t position = 0; position < order->invariant_count; position++) {
        emitter->locations[order->steps[position]].is_kept = true;
    }
    for (; count; count--) {
        Value best = NO_ID;
        uint32_t most = 0;
        for (uint32_t position = 0; position < order->invariant_count; position++) {
            Value value = order->steps[position];
            const Location *location = &emitter->locations[value];
            if (location->uses_left > most && location->number == NO_REGISTER) {
                best = value;
                most = location->uses_left;
            }
        }
        if (best == NO_ID) {
            return;
        }
        unsigned number = 31 - (unsigned)__builtin_clz(emitter->usable);
        value_load(emitter, best, number);
        hold(emitter, best, number);
        emitter->usable &= ~(1U << number);
    }
}
