#include "codegen/x86/builder.h"

#include "runtime/math.h"

typedef struct Timing {
    uint8_t unit;
    uint8_t latency;
} Timing;

/* A compromise among recent processors. */
static Timing timing_of(unsigned op) {
    switch (op) {
    case X86_ADD:
    case X86_SUBTRACT:
    case X86_CONVERT:
    case X86_ROUND:
        return (Timing){UNIT_ADD, 3};
    case X86_MULTIPLY:
        return (Timing){UNIT_MULTIPLY, 3};
    case X86_FMADD:
    case X86_FMSUB:
    case X86_FNMADD:
    case X86_FNMSUB:
        return (Timing){UNIT_MULTIPLY, 4};
    case X86_DIVIDE:
        return (Timing){UNIT_DIVIDE, 13};
    case X86_SQRT:
        return (Timing){UNIT_DIVIDE, 20};
    case X86_COMPARE:
    case X86_INSERT_128:
    case X86_INSERT_256:
    case X86_BROADCAST:
        return (Timing){UNIT_OTHER, 2};
    case STEP_STASH:
        return (Timing){UNIT_STORE, 8};
    case STEP_OUTPUT:

    case STEP_GUARD:
        return (Timing){UNIT_STORE, 0};
    case STEP_CALL:
    case STEP_CALL_HOST:
        return (Timing){UNIT_CALL, 50};
    default:
        return op >= STEP_CONSTANT && op <= STEP_LANE ? (Timing){UNIT_NONE, 0}
                                                      : (Timing){UNIT_OTHER, 1};
    }
}

Value build_step(Builder *builder, unsigned op, uint32_t data, Value a, Value b, Value c) {
    array_reserve(builder->arena, &builder->steps, 1);
    Timing timing = timing_of(op);
    Step *step = builder_step(builder, builder->steps.count);
    *step = (Step){.op = op,
                   .width = builder->shape.width,
                   .unit = timing.unit,
                   .latency = timing.latency,
                   .arity = (a != NO_ID) + (b != NO_ID) + (c != NO_ID),
                   .is_invariant = builder->is_packed && op != STEP_COLUMN && op != STEP_OUTPUT,
                   .data = data,
                   .operand = {a, b, c, 0}};
    for (uint32_t i = 0; step->is_invariant && i < step->arity; i++) {
        step->is_invariant = builder_step(builder, step->operand[i])->is_invariant;
    }
    if (builder->shape.width > builder->widest) {
        builder->widest = builder->shape.width;
    }
    return builder->steps.count++;
}

uint32_t builder_memo(Builder *builder, MemoKind kind, uint64_t key) {
    Memo memo = {key, kind * WIDTH_COUNT + builder->shape.width, NO_ID};
    uint64_t hash = hash_mix(memo.kind, key);
    IdProbe probe = id_table_probe(&builder->memo_table, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (builder->memos.items[id].key == key && builder->memos.items[id].kind == memo.kind) {
            return id;
        }
    }
    id_table_insert(builder->arena, &builder->memo_table, hash, builder->memos.count);
    array_push(builder->arena, &builder->memos, memo);
    return builder->memos.count - 1;
}

/* ---- Constants ---- */

uint64_t builder_bits_of(const Builder *builder, double value) {
    uint64_t bits = 0;
    if (builder->shape.is_double) {
        memcpy(&bits, &value, sizeof value);
    } else {
        float single = (float)value;
        memcpy(&bits, &single, sizeof single);
    }
    return bits;
}

uint64_t builder_sign_bit(const Builder *builder) {
    return UINT64_C(1) << (builder->shape.is_double ? 63 : 31);
}

Value build_bits(Builder *builder, uint64_t bits) {
    uint32_t memo = builder_memo(builder, MEMO_CONSTANT, bits);
    if (builder->memos.items[memo].value == NO_ID) {
        Value constant = build_unary(builder, STEP_CONSTANT, 0, NO_ID);
        builder_step(builder, constant)->operand[0] = (uint32_t)bits;
        builder_step(builder, constant)->operand[1] = (uint32_t)(bits >> 32);
        builder->memos.items[memo].value = constant;
    }
    return builder->memos.items[memo].value;
}

Value build_constant(Builder *builder, double value) {
    return build_bits(builder, builder_bits_of(builder, value));
}

uint32_t builder_pool_add(Builder *builder, const void *bytes, uint32_t size) {
    static const char ZEROS[64];
    buffer_append(&builder->pool, ZEROS, -builder->pool.count & (size - 1));
    buffer_append(&builder->pool, bytes, size);
    return builder->pool.count - size;
}

Value build_vector(Builder *builder, const uint64_t *lanes) {
    char bytes[64];
    uint32_t element = shape_element(builder->shape);
    for (uint32_t i = 0; i < shape_lanes(builder->shape); i++) {
        memcpy(bytes + i * element, &lanes[i], element);
    }
    uint32_t offset = builder_pool_add(builder, bytes, shape_bytes(builder->shape));
    return build_unary(builder, STEP_VECTOR, offset, NO_ID);
}

Value build_abs(Builder *builder, Value a) {
    return build(builder, X86_AND, a, build_bits(builder, builder_sign_bit(builder) - 1));
}

Value build_sign_of(Builder *builder, Value a) {
    return build(builder, X86_AND, a, build_bits(builder, builder_sign_bit(builder)));
}

/* ---- Between scalars and vectors ---- */

int32_t builder_reserve_stash(Builder *builder, uint32_t size) {
    uint32_t alignment = size & -size & 127 ? size & -size : 64;
    builder->stash_size = (builder->stash_size + size + alignment - 1) & -alignment;
    if (builder->stash_size > INT32_MAX / 4) {
        job_fail(arena_job(builder->arena), FEWOP_TOO_LARGE, "the formula makes too many calls");
    }
    return -(int32_t)builder->stash_size;
}

static Value build_splat(Builder *builder, Value scalar) {
    const Step *step = builder_step(builder, scalar);
    if (step->op == STEP_CONSTANT) {
        return build_bits(builder, step_bits(step));
    }
    uint32_t memo = builder_memo(builder, MEMO_SPLAT, scalar);
    if (builder->memos.items[memo].value == NO_ID) {
        builder->memos.items[memo].value = build_unary(builder, X86_BROADCAST, 0, scalar);
    }
    return builder->memos.items[memo].value;
}

/* Joins neighbours, level by level. A half that repeats its neighbour is made once. */
static Value build_shuffles(Builder *builder, const Value *lanes) {
    Shape shape = builder->shape;
    Value parts[16];
    uint32_t count = shape_lanes(shape);
    memcpy(parts, lanes, count * sizeof *lanes);
    for (uint32_t bytes = shape_element(shape); count > 1; bytes *= 2, count /= 2) {
        builder->shape.width = bytes < 16 ? WIDTH_128 : bytes == 16 ? WIDTH_256 : WIDTH_512;
        Instruction op = bytes < 16    ? X86_UNPACK_LOW
                         : bytes == 16 ? X86_INSERT_128
                                       : X86_INSERT_256;
        uint32_t data = bytes < 16 ? bytes : 1;
        Value low = NO_ID;
        Value high = NO_ID;
        for (uint32_t i = 0; i < count / 2; i++) {
            bool is_repeated = parts[2 * i] == low && parts[2 * i + 1] == high;
            low = parts[2 * i];
            high = parts[2 * i + 1];
            parts[i] = is_repeated ? parts[i - 1] : build_step(builder, op, data, low, high, NO_ID);
        }
    }
    return parts[0];
}

Value build_gather(Builder *builder, const Value *lanes) {
    uint64_t bits[16];
    bool is_constant = true;
    bool is_uniform = true;
    for (uint32_t i = 0; i < shape_lanes(builder->shape); i++) {
        const Step *lane = builder_step(builder, lanes[i]);
        bits[i] = step_bits(lane);
        is_constant &= lane->op == STEP_CONSTANT;
        is_uniform &= lanes[i] == lanes[0];
    }
    if (is_uniform) {
        return build_splat(builder, lanes[0]);
    }
    return is_constant ? build_vector(builder, bits) : build_shuffles(builder, lanes);
}

/* Through memory: one store serves all lanes, and their users read them there for free. */
Value build_lane(Builder *builder, Value vector, uint32_t lane) {
    Shape shape = builder->shape;
    Step step = *builder_step(builder, vector);
    Value result;
    if (step.op == STEP_CONSTANT) {
        builder->shape.width = WIDTH_SCALAR;
        result = build_bits(builder, step_bits(&step));
    } else {
        builder->shape.width = step.width;
        uint32_t memo = builder_memo(builder, MEMO_STASH, vector);
        if (builder->memos.items[memo].value == NO_ID) {
            int32_t offset = builder_reserve_stash(builder, shape_bytes(builder->shape));
            builder->memos.items[memo].value = build_unary(builder, STEP_STASH, offset, vector);
        }
        Value stash = builder->memos.items[memo].value;
        uint32_t offset = builder_step(builder, stash)->data + lane * shape_element(shape);
        builder->shape.width = WIDTH_SCALAR;
        result = build_unary(builder, STEP_LANE, offset, stash);
    }
    builder->shape = shape;
    return result;
}

Value build_repair(Builder *builder, Operator op, Value result, Value probe, double limit, Value a,
                   Value b) {
    if (builder->repairs.count == 0) {
        builder->repair_vectors = builder_reserve_stash(builder, 3 * sizeof(Lanes));
    }
    array_push(builder->arena, &builder->repairs, (Repair){op, build_constant(builder, limit)});
    Value repair = build_step(builder, STEP_REPAIR, builder->repairs.count - 1, result, probe, a);
    if (b != NO_ID) {
        Step *step = builder_step(builder, repair);
        step->operand[step->arity++] = b;
    }
    return repair;
}

/* ---- Whole routines ---- */

Builder builder_new(Arena *arena, const Target *target, fewop_type type) {
    return (Builder){.arena = arena,
                     .target = target,
                     .type = type,
                     .shape = {type == FEWOP_TYPE_F64, WIDTH_SCALAR},
                     .pool = {.arena = arena}};
}

Order builder_order(const Builder *builder) {
    const Step *steps = builder->steps.items;
    Order order = order_by_need(builder->arena, steps, builder->steps.count, &builder->roots);
    order_add_branches(builder->arena, steps, builder->steps.count, &builder->roots, &order);
    return order;
}

void builder_interleave(const Builder *builder, Order *order) {
    enum { SHORT_ROUTINE = 200 };
    /* A long routine has parallel work nearby anyway, and is short of registers. */
    uint32_t sixteenths = order->count < SHORT_ROUTINE ? 5 : 3;
    order_interleave(builder->arena, builder->steps.items, builder->steps.count,
                     builder->target->registers * sixteenths / 16, order);
}
