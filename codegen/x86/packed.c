/* Packed code: the invariant steps, then a loop over vectors of rows.
 *
 * A short formula is one chain that leaves the processor waiting, so its loop takes several vectors
 * at a turn, step by step together. Registers that the loop leaves over hold invariants.
 */
#include "codegen/x86/emitter.h"
#include "codegen/x86/lower.h"

enum { MOST_COPIES = 4, LONGEST_UNROLLED = 640, LONG_CHAIN = 48, SPARE_REGISTERS = 2 };

static const Register SAVED[] = {RBX, RBP, R12, R13, R14, R15};
static const Register FOR_COLUMNS[] = {RCX, RDX, RSI, RDI, R8, R9, R10, R11};
static const Register END = R14;

static bool takes_register(const Step *step) {
    return !step->is_invariant && step->unit != UNIT_NONE && step->unit != UNIT_STORE;
}

/* The most values of the loop that are alive at once. */
static uint32_t measure_pressure(const Builder *builder, const Order *order) {
    bool *is_alive = arena_zeroed(builder->arena, bool, builder->steps.count);
    uint32_t alive = 0;
    uint32_t most = 1;
    for (uint32_t position = order->count; position-- > order->invariant_count;) {
        const Step *step = builder_step(builder, order->steps[position]);
        alive -= is_alive[order->steps[position]];
        for (uint32_t i = 0; i < step->arity; i++) {
            if (!is_alive[step->operand[i]] &&
                takes_register(builder_step(builder, step->operand[i]))) {
                is_alive[step->operand[i]] = true;
                alive++;
            }
        }
        most = alive > most ? alive : most;
    }
    return most;
}

/* The cycles of the loop's longest chain. */
static uint32_t measure_latency(const Builder *builder, const Order *order) {
    uint32_t *done = arena_zeroed(builder->arena, uint32_t, builder->steps.count);
    uint32_t longest = 0;
    for (uint32_t position = order->invariant_count; position < order->count; position++) {
        const Step *step = builder_step(builder, order->steps[position]);
        uint32_t start = 0;
        for (uint32_t i = 0; i < step->arity; i++) {
            start = done[step->operand[i]] > start ? done[step->operand[i]] : start;
        }
        done[order->steps[position]] = start + step->latency;
        longest = start + step->latency > longest ? start + step->latency : longest;
    }
    return longest;
}

static uint32_t choose_copies(const Builder *builder, const Order *order) {
    uint32_t length = order->count - order->invariant_count;
    if (builder->callees.count || order->branch_count || 2 * length > LONGEST_UNROLLED) {
        return 1;
    }
    uint32_t pressure = measure_pressure(builder, order);
    /* Waiting for a long chain costs more than some spills do. */
    uint32_t latency = measure_latency(builder, order);
    bool waits = latency >= LONG_CHAIN && 2 * latency >= length;
    uint32_t room = builder->target->registers * (waits ? 3 : 1);
    uint32_t copies = MOST_COPIES;
    while (copies > 1 &&
           (copies * length > LONGEST_UNROLLED || copies * pressure + SPARE_REGISTERS > room)) {
        copies /= 2;
    }
    return copies;
}

/* Replaces each step of the loop by its copies, side by side. */
static void unroll(Builder *builder, Order *order, uint32_t copies) {
    Value *first_copy = arena_array(builder->arena, Value, builder->steps.count);
    uint32_t *steps = arena_array(builder->arena, uint32_t, (size_t)order->count * copies);
    uint32_t count = order->invariant_count;
    memcpy(steps, order->steps, count * sizeof *steps);
    for (uint32_t position = order->invariant_count; position < order->count; position++) {
        first_copy[order->steps[position]] = builder->steps.count;
        for (uint32_t copy = 0; copy < copies; copy++) {
            Step step = *builder_step(builder, order->steps[position]);
            for (uint32_t i = 0; i < step.arity; i++) {
                if (!builder_step(builder, step.operand[i])->is_invariant) {
                    step.operand[i] = first_copy[step.operand[i]] + copy;
                }
            }
            if (step.op == STEP_COLUMN || step.op == STEP_OUTPUT) {
                step.operand[COLUMN_COPY] = copy;
            }
            steps[count++] = builder->steps.count;
            array_push(builder->arena, &builder->steps, step);
        }
    }
    order->steps = steps;
    order->count = count;
}

/* Returns where to link the pool's address. `frame_link` is for the frame's offset in the scratch.
 */
static uint32_t emit_prologue(Emitter *emitter, uint32_t *frame_link) {
    Assembler *assembler = &emitter->assembler;
    for (size_t i = 0; i < COUNT_OF(SAVED); i++) {
        encode_push(assembler, SAVED[i]);
    }
    encode_push(assembler, RAX); /* aligns the stack */
    encode_integer(assembler, INTEGER_ADDRESS, true, emitter->in, in_memory(RDI, BIAS));
    encode_integer(assembler, INTEGER_ADDRESS, true, emitter->out, in_memory(RSI, BIAS));
    encode_integer(assembler, INTEGER_LOAD, true, emitter->row, in_register(RDX));
    encode_integer(assembler, INTEGER_LOAD, true, END, in_register(RCX));
    encode_shift(assembler, SHIFT_LEFT, emitter->row, emitter->builder->shape.is_double ? 3 : 2);
    encode_shift(assembler, SHIFT_LEFT, END, emitter->builder->shape.is_double ? 3 : 2);
    encode_integer(assembler, INTEGER_ADDRESS, true, emitter->frame, in_memory(R8, INT32_MAX));
    *frame_link = assembler->code.count;
    return encode_relative_address(assembler, emitter->pool);
}

/* The first columns that the loop meets keep their addresses in registers. */
static void emit_column_addresses(Emitter *emitter) {
    size_t taken = 0;
    for (uint32_t position = emitter->position;
         position < emitter->order.count && taken < COUNT_OF(FOR_COLUMNS); position++) {
        const Step *step = &emitter->steps[emitter->order.steps[position]];
        bool is_output = step->op == STEP_OUTPUT;
        uint32_t column = step->data + (is_output ? emitter->signature->inputs.list.count : 0);
        if ((is_output || step->op == STEP_COLUMN) && emitter->column_registers[column] == RAX) {
            emitter->column_registers[column] = FOR_COLUMNS[taken];
            Operand address =
                in_memory(is_output ? emitter->out : emitter->in, step->data * 8 - BIAS);
            encode_integer(&emitter->assembler, INTEGER_LOAD, true, FOR_COLUMNS[taken++], address);
        }
    }
}

static void emit_loop(Emitter *emitter, uint32_t copies) {
    Assembler *assembler = &emitter->assembler;
    const Builder *builder = emitter->builder;
    uint32_t for_invariants = 0;
    if (builder->callees.count == 0) {
        /* One step can lock six registers. */
        uint32_t needed = measure_pressure(builder, &emitter->order) + SPARE_REGISTERS;
        needed = needed < 6 ? 6 : needed;
        for_invariants =
            needed < builder->target->registers ? builder->target->registers - needed : 0;
        emit_column_addresses(emitter);
    }
    registers_enter_loop(emitter, for_invariants);
    emitter->column_in_rax = NO_ID;
    encode_padding(assembler, 32);
    uint32_t top = assembler->code.count;
    assembler->is_upper_dirty = builder->widest >= WIDTH_256;
    emit_steps(emitter, emitter->order.count);
    encode_immediate(assembler, IMMEDIATE_ADD, true, in_register(emitter->row),
                     (int32_t)(copies * builder->target->vector_bytes));
    encode_integer(assembler, INTEGER_COMPARE, true, emitter->row, in_register(END));
    encode_jump_to(assembler, JUMP_BELOW, top);
}

static void emit_epilogue(Emitter *emitter) {
    Assembler *assembler = &emitter->assembler;
    if (emitter->is_streaming) {
        encode_store_fence(assembler);
    }
    encode_clean_upper(assembler);
    encode_pop(assembler, RAX);
    for (size_t i = COUNT_OF(SAVED); i-- > 0;) {
        encode_pop(assembler, SAVED[i]);
    }
    encode_return(assembler);
}

Code x86_emit_packed(const Target *target, Arena *arena, const Program *program,
                     const PackedRequest *request) {
    Builder builder = builder_new(arena_new(arena_job(arena)), target, program->type);
    builder.is_packed = true;
    while (shape_bytes(builder.shape) < target->vector_bytes) {
        builder.shape.width++;
    }
    lower_packed(&builder, program->optimized, request->is_invariant);
    Order order = builder_order(&builder);
    uint32_t copies = choose_copies(&builder, &order);
    if (copies > 1) {
        unroll(&builder, &order, copies);
    }
    if (copies < MOST_COPIES) {
        builder_interleave(&builder, &order);
    }

    const Signature *signature = program->optimized->signature;
    Emitter emitter = emitter_new(&builder, order, signature);
    emitter.assembler.code = (Buffer){.arena = arena};
    emitter.in = R12;
    emitter.out = R13;
    emitter.pool = R15;
    emitter.frame = RBP;
    emitter.row = RBX;
    emitter.is_streaming = request->streaming;
    emitter.column_registers = arena_zeroed(
        builder.arena, uint8_t, signature->inputs.list.count + signature->outputs.list.count);
    uint32_t frame_link;
    uint32_t pool_link = emit_prologue(&emitter, &frame_link);
    emit_steps(&emitter, order.invariant_count);
    emit_loop(&emitter, copies);
    emit_epilogue(&emitter);
    emit_detours(&emitter);
    emit_pool(&emitter.assembler, &builder, pool_link);
    uint32_t stashes = (builder.stash_size + 63) & -64U;
    encode_link(&emitter.assembler, frame_link, frame_link + stashes + BIAS);
    arena_free(builder.arena);
    return (Code){.bytes = emitter.assembler.code,
                  .scratch_size = (stashes + emitter.slots_size + 63) & -64U,
                  .rows_per_step = copies * shape_lanes(builder.shape)};
}
