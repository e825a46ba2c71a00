/* A tape in, bytecode out, in linear time.
 *
 * A slot is reused as soon as its value has been read for the last time. An arithmetic operation
 * that alone reads the one before it joins that one's step, which halves the dispatches.
 */
#include "codegen/interp/bytecode.h"

#include "runtime/real.h"

typedef struct OpenBranch {
    uint32_t skip; /* the step */
    uint32_t end;  /* the instruction */
} OpenBranch;

typedef struct Lowering {
    Arena *arena;
    const Tape *tape;
    Bytecode code;
    uint32_t *slot;  /* per instruction, or NO_ID */
    uint32_t *reads; /* per instruction, how many are still to come */
    bool *is_watched;
    uint32_t first_reusable; /* slot */
    IdArray free_slots;
    ARRAY(Step) steps;
    IdArray calls;
    ARRAY(OpenBranch) open_branches;
    uint32_t next_branch;
    uint32_t previous; /* the instruction that the last step computes, if no jump lands after it */
} Lowering;

#define SAME_NAME(name, ...) [OP_##name] = STEP_##name + 1,
/* The opcode plus one, for the operators that have one of their own. */
static const uint8_t OWN_OPCODES[OPERATOR_COUNT] = {[OP_FMA] = STEP_FMADD + 1,
                                                    SAME_NAME(ADD, ) SAME_NAME(SUBTRACT, )
                                                        SAME_NAME(MULTIPLY, ) SAME_NAME(DIVIDE, )
                                                            SINGLE_STEPS(SAME_NAME)};

static bool is_arithmetic(Operator op) {
    return op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY || op == OP_DIVIDE;
}

static bool is_computed(Operator op) {
    return operator_has(op, TRAIT_VALUE) || op == OP_CALL || op == OP_EFFECT;
}

/* ---- Slots ---- */

static void count_reads(Lowering *lowering) {
    const Tape *tape = lowering->tape;
    uint32_t *reads = lowering->reads;
    for (uint32_t i = 0; i < tape->count; i++) {
        Node node = tape->instructions[i];
        if (operator_has(node.op, TRAIT_VALUE)) {
            for (uint32_t k = 0; k < OPERATOR_FACTS[node.op].arity; k++) {
                reads[node.operand[k]]++;
            }
        } else if (is_computed(node.op)) {
            Node list = tape->instructions[node.operand[0]];
            for (; list.op == OP_ARGUMENT; list = tape->instructions[list.operand[0]]) {
                reads[list.operand[1]]++;
            }
            if (node.op == OP_EFFECT) {
                reads[node.operand[1]]++;
            }
        }
    }
    for (uint32_t i = 0; i < tape->branch_count; i++) {
        reads[tape->branches[i].condition]++;
    }
    for (uint32_t i = 0; i < lowering->code.output_count; i++) {
        reads[tape->outputs[i]]++;
    }
}

static void place_leaves(Lowering *lowering, Store *store) {
    const Tape *tape = lowering->tape;
    Bytecode *code = &lowering->code;
    double *constants = arena_zeroed(lowering->arena, double, tape->count + CONSTANT_CHUNK);
    for (uint32_t i = 0; i < tape->count; i++) {
        Node node = tape->instructions[i];
        if (node.op == OP_INPUT) {
            lowering->slot[i] = node.operand[0];
        } else if (node.op == OP_CONSTANT) {
            lowering->slot[i] = code->input_count + code->constant_count;
            real_write(constants, code->constant_count++, tape->type, node_constant(node));
        }
    }
    code->constants =
        store_duplicate(arena_job(lowering->arena), store, constants,
                        code->constant_count * real_size(tape->type) + CONSTANT_CHUNK);
    code->slot_count = code->input_count + code->constant_count;
}

/* Invariant values must last from block to block, and outputs are computed in their columns. */
static void place_lasting_values(Lowering *lowering) {
    const Tape *tape = lowering->tape;
    Bytecode *code = &lowering->code;
    for (uint32_t i = 0; i < tape->invariant_count; i++) {
        if (is_computed(tape->instructions[i].op)) {
            lowering->slot[i] = code->slot_count++;
        }
    }
    code->invariant_end = code->slot_count;
    for (uint32_t i = 0; i < code->output_count; i++) {
        if (lowering->slot[tape->outputs[i]] == NO_ID) {
            lowering->slot[tape->outputs[i]] = code->slot_count++;
        }
    }
    code->output_end = code->slot_count;
}

static void release_slot(Lowering *lowering, uint32_t slot) {
    if (slot >= lowering->first_reusable) {
        array_push(lowering->arena, &lowering->free_slots, slot);
    }
}

static uint32_t read_slot(Lowering *lowering, uint32_t instruction) {
    if (--lowering->reads[instruction] == 0) {
        release_slot(lowering, lowering->slot[instruction]);
    }
    return lowering->slot[instruction];
}

static uint32_t write_slot(Lowering *lowering, uint32_t instruction) {
    if (lowering->slot[instruction] == NO_ID) {
        lowering->slot[instruction] = lowering->free_slots.count ? array_pop(&lowering->free_slots)
                                                                 : lowering->code.slot_count++;
    }
    return lowering->slot[instruction];
}

/* ---- Steps ---- */

static Step *add_step(Lowering *lowering, Opcode opcode, const uint32_t *operands, uint32_t count) {
    Step step = {0};
    uint32_t forwarded = NONE_FORWARDED;
    for (uint32_t k = count; k-- > 0;) {
        step.operand[k] = read_slot(lowering, operands[k]);
        forwarded = operands[k] == lowering->previous ? k : forwarded;
    }
    step.form = opcode * FORMS + forwarded;
    array_push(lowering->arena, &lowering->steps, step);
    lowering->previous = NO_ID;
    return &array_last(&lowering->steps);
}

static Follower follower_of(Operator op, bool is_first_operand) {
    switch (op) {
    case OP_ADD:
        return THEN_ADD;
    case OP_MULTIPLY:
        return THEN_MULTIPLY;
    case OP_SUBTRACT:
        return is_first_operand ? THEN_SUBTRACT : THEN_SUBTRACT_FROM;
    default:
        return is_first_operand ? THEN_DIVIDE : THEN_DIVIDE_INTO;
    }
}

/* Makes `node` the second half of the last step, where it can be. */
static Step *join_last_step(Lowering *lowering, Node node) {
    uint32_t previous = lowering->previous;
    bool is_first = node.operand[0] == previous;
    if (previous == NO_ID || !is_arithmetic(node.op) || lowering->reads[previous] != 1 ||
        !(is_first || node.operand[1] == previous)) {
        return NULL;
    }
    Step *last = &array_last(&lowering->steps);
    Operator previous_op = lowering->tape->instructions[previous].op;
    if (!is_arithmetic(previous_op) || step_opcode(last) + 1 != OWN_OPCODES[previous_op]) {
        return NULL;
    }
    last->form += follower_of(node.op, is_first) * FORMS;
    last->operand[2] = read_slot(lowering, node.operand[is_first]);
    read_slot(lowering, previous);
    return last;
}

static Step *add_operation(Lowering *lowering, Node node) {
    uint32_t arity = OPERATOR_FACTS[node.op].arity;
    if (OWN_OPCODES[node.op]) {
        Step *joined = join_last_step(lowering, node);
        return joined ? joined : add_step(lowering, OWN_OPCODES[node.op] - 1, node.operand, arity);
    }
    Step *step = add_step(lowering, arity == 1 ? STEP_UNARY : STEP_BINARY, node.operand, arity);
    step->operand[1] = step->operand[arity - 1];
    step->operand[2] = node.op;
    return step;
}

static Step *add_call(Lowering *lowering, Node node) {
    const Node *instructions = lowering->tape->instructions;
    uint32_t arity = 0;
    Node list = instructions[node.operand[0]];
    for (; list.op == OP_ARGUMENT; list = instructions[list.operand[0]]) {
        arity++;
    }
    uint32_t start = lowering->calls.count;
    array_reserve(lowering->arena, &lowering->calls, 1 + arity);
    lowering->calls.count += 1 + arity;
    lowering->calls.items[start] = list.operand[0];
    for (list = instructions[node.operand[0]]; arity; list = instructions[list.operand[0]]) {
        lowering->calls.items[start + arity--] = read_slot(lowering, list.operand[1]);
    }
    bool is_effect = node.op == OP_EFFECT;
    Step *step =
        add_step(lowering, is_effect ? STEP_EFFECT : STEP_CALL, &node.operand[1], is_effect);
    step->operand[2] = start;
    return step;
}

static void add_instruction(Lowering *lowering, uint32_t instruction) {
    Node node = lowering->tape->instructions[instruction];
    Step *step = operator_has(node.op, TRAIT_VALUE) ? add_operation(lowering, node)
                                                    : add_call(lowering, node);
    step->result = write_slot(lowering, instruction);
    lowering->previous = instruction;
    if (lowering->is_watched[instruction]) {
        lowering->reads[instruction]++;
        add_step(lowering, STEP_WATCH, &instruction, 1);
        lowering->previous = instruction;
    } else if (lowering->reads[instruction] == 0) {
        release_slot(lowering, step->result);
    }
}

/* ---- Branches ---- */

static void close_branches(Lowering *lowering, uint32_t instruction) {
    while (lowering->open_branches.count &&
           array_last(&lowering->open_branches).end <= instruction) {
        uint32_t skip = array_pop(&lowering->open_branches).skip;
        lowering->steps.items[skip].operand[2] = lowering->steps.count - skip - 1;
        lowering->previous = NO_ID;
    }
}

static void open_branches(Lowering *lowering, uint32_t instruction) {
    const Tape *tape = lowering->tape;
    for (; lowering->next_branch < tape->branch_count; lowering->next_branch++) {
        const Branch *branch = &tape->branches[lowering->next_branch];
        if (branch->first > instruction) {
            return;
        }
        array_push(lowering->arena, &lowering->open_branches,
                   (OpenBranch){lowering->steps.count, branch->end});
        add_step(lowering, branch->when_holds ? STEP_SKIP_UNLESS : STEP_SKIP_IF, &branch->condition,
                 1);
    }
}

/* ---- The whole ---- */

static void add_range(Lowering *lowering, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        close_branches(lowering, i);
        open_branches(lowering, i);
        if (is_computed(lowering->tape->instructions[i].op)) {
            add_instruction(lowering, i);
        }
    }
    close_branches(lowering, NO_ID);
    add_step(lowering, STEP_END, NULL, 0);
}

static void take_window(Lowering *lowering, Store *store) {
    const Window *window = &lowering->tape->window;
    Bytecode *code = &lowering->code;
    uint32_t *inputs = arena_array(lowering->arena, uint32_t, window->count);
    for (uint32_t i = 0; i < window->count; i++) {
        Node node = lowering->tape->instructions[window->watched[i]];
        lowering->is_watched[window->watched[i]] = true;
        if (node.op == OP_INPUT) {
            inputs[code->watched_input_count++] = node.operand[0];
        }
    }
    code->watched_inputs =
        store_copy(arena_job(lowering->arena), store, inputs, code->watched_input_count);
    code->least = ldexp(1, -window->exponent);
    code->most = ldexp(1, window->exponent);
}

Bytecode *bytecode_lower(Arena *arena, Store *store, const Tape *tape,
                         const PackedRequest *packed) {
    Job *job = arena_job(arena);
    Lowering lowering = {.arena = arena,
                         .tape = tape,
                         .code = {.functions = tape->signature->functions.items,
                                  .input_count = tape->signature->inputs.list.count,
                                  .output_count = tape->signature->outputs.list.count},
                         .slot = arena_ids(arena, tape->count),
                         .reads = arena_zeroed(arena, uint32_t, tape->count),
                         .is_watched = arena_zeroed(arena, bool, tape->count),
                         .previous = NO_ID};
    Bytecode *code = &lowering.code;
    count_reads(&lowering);
    place_leaves(&lowering, store);
    take_window(&lowering, store);
    if (packed) {
        place_lasting_values(&lowering);
    }
    lowering.first_reusable = code->slot_count;
    if (packed) {
        add_range(&lowering, 0, tape->invariant_count);
        code->first_varying_step = lowering.steps.count;
        code->is_invariant = store_copy(job, store, packed->is_invariant,
                                        packed->is_invariant ? code->input_count : 0);
    }
    add_range(&lowering, packed ? tape->invariant_count : 0, tape->count);

    uint32_t *outputs = store_allocate(job, store, code->output_count * sizeof *outputs);
    for (uint32_t i = 0; i < code->output_count; i++) {
        outputs[i] = lowering.slot[tape->outputs[i]];
    }
    code->outputs = outputs;
    code->steps = store_copy(job, store, lowering.steps.items, lowering.steps.count);
    code->calls = store_copy(job, store, lowering.calls.items, lowering.calls.count);
    return store_copy(job, store, code, 1);
}
