/* Steps for x86: each is about one instruction, on values that have no registers yet. */
#ifndef FEWOP_CODEGEN_X86_BUILDER_H
#define FEWOP_CODEGEN_X86_BUILDER_H

#include "codegen/order.h"
#include "codegen/target.h"
#include "codegen/x86/encode.h"

/* A step's op is an Instruction, with `data` for its immediate, or one of these. */
enum StepOp {
    /* Values in memory. */
    STEP_CONSTANT = INSTRUCTION_COUNT, /* the same bits in each lane, kept in operand[0] and [1] */
    STEP_VECTOR,                       /* at offset `data` of the pool */
    STEP_INPUT,                        /* from slot `data` of the row, on */
    STEP_COLUMN,                       /* this step's rows of input `data`: see COLUMN_COPY */
    STEP_PARAMETER,                    /* the one value of input `data` */
    STEP_LANE,                         /* (stash): at `data` in the frame */
    /* Stores. */
    STEP_STASH,  /* (value, [earlier stash]): to `data` in the frame */
    STEP_OUTPUT, /* (value): to slot or column `data` */
    /* Calls of the Callee `data`. */
    STEP_CALL,      /* (up to three arguments) */
    STEP_CALL_HOST, /* (last stash, [condition, earlier effect]) */
    /* (result, probe, a, [b]): the result, but for lanes where the probe is above a limit, which
     * get the library's value. `data` is a Repair. */
    STEP_REPAIR,
    STEP_WATCH, /* (scalar): the same, and goes cold if that is outside the window */
    STEP_GUARD  /* (vector): goes cold if any sign is set */
};

/* In a loop that is unrolled, this operand of a column or an output says which copy it is in. */
enum { COLUMN_COPY = STEP_OPERANDS - 1 };

typedef uint32_t Value; /* a step's index */

typedef struct Callee {
    const char *name;
    fewop_any_fn address;
    const HostFunction *host;
    int32_t arguments; /* of a host function: where in the frame they are stashed */
} Callee;

typedef struct Repair {
    Operator op;
    Value limit;
} Repair;

/* A value that is made only once. */
typedef struct Memo {
    uint64_t key;
    uint32_t kind;
    Value value;
} Memo;

typedef enum MemoKind { MEMO_CONSTANT, MEMO_SPLAT, MEMO_STASH, MEMO_MASK, MEMO_CIRCLE } MemoKind;

typedef struct Builder {
    Arena *arena;
    const Target *target;
    fewop_type type;
    Shape shape;     /* of the steps being made */
    bool may_expand; /* library functions inline, also for one lane */
    bool is_packed;  /* all lanes are rows */
    ARRAY(Step) steps;
    IdArray roots;
    /* The full test of the inputs, where it runs only if a quick test at the end of the row fails:
     * of these slots, and perhaps of whether the outputs are finite. */
    IdArray late_tests;
    IdArray quick_slots;
    bool tests_outputs;
    ARRAY(Callee) callees;
    ARRAY(Repair) repairs;
    ARRAY(Memo) memos;
    IdTable memo_table;
    Buffer pool;            /* of constants */
    uint32_t stash_size;    /* stashes lie below offset 0 of the frame, and spilled values above */
    int32_t repair_vectors; /* the stash for math_repair */
    Width widest;
} Builder;

static inline Step *builder_step(const Builder *builder, Value value) {
    return &builder->steps.items[value];
}

static inline uint64_t step_bits(const Step *constant) {
    return (uint64_t)constant->operand[1] << 32 | constant->operand[0];
}

Builder builder_new(Arena *arena, const Target *target, fewop_type type);
Order builder_order(const Builder *builder);
void builder_interleave(const Builder *builder, Order *order);

/* Operands end at the first NO_ID. */
Value build_step(Builder *builder, unsigned op, uint32_t data, Value a, Value b, Value c);

static inline Value build_unary(Builder *builder, unsigned op, uint32_t data, Value a) {
    return build_step(builder, op, data, a, NO_ID, NO_ID);
}

static inline Value build(Builder *builder, Instruction op, Value a, Value b) {
    return build_step(builder, op, 0, a, b, NO_ID);
}

static inline Value build_fused(Builder *builder, Instruction op, Value a, Value b, Value c) {
    return build_step(builder, op, 0, a, b, c);
}

/* All bits set in the lanes where it holds. */
static inline Value build_compare(Builder *builder, Predicate predicate, Value a, Value b) {
    return build_step(builder, X86_COMPARE, predicate, a, b, NO_ID);
}

/* With VEX, the mask's sign alone decides. */
static inline Value build_blend(Builder *builder, Value mask, Value if_set, Value if_clear) {
    return build_step(builder, X86_BLEND, 0, mask, if_set, if_clear);
}

static inline Value build_shift(Builder *builder, unsigned direction, Value a, unsigned count) {
    return build_unary(builder, X86_SHIFT, direction << 8 | count, a);
}

/* The memo of this kind and key at the current width. A new one's value is NO_ID, to be set. */
uint32_t builder_memo(Builder *builder, MemoKind kind, uint64_t key);

uint64_t builder_bits_of(const Builder *builder, double value);
uint64_t builder_sign_bit(const Builder *builder);
Value build_bits(Builder *builder, uint64_t bits);
Value build_constant(Builder *builder, double value);
Value build_vector(Builder *builder, const uint64_t *lanes);
Value build_abs(Builder *builder, Value a);
Value build_sign_of(Builder *builder, Value a); /* the sign bit alone */

/* Appends `size` bytes to the pool, aligned to that, and returns their offset. */
uint32_t builder_pool_add(Builder *builder, const void *bytes, uint32_t size);
int32_t builder_reserve_stash(Builder *builder, uint32_t size);

/* A vector of the current width from its lanes, and a lane of any vector. */
Value build_gather(Builder *builder, const Value *lanes);
Value build_lane(Builder *builder, Value vector, uint32_t lane);

Value build_repair(Builder *builder, Operator op, Value result, Value probe, double limit, Value a,
                   Value b);

#endif
