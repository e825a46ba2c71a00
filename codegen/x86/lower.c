/* Walks a graph and makes its steps: for one row, with its guard and its lanes, or for a vector of
 * rows. Linear time. */
#include "codegen/x86/lower.h"

#include "codegen/lanes.h"
#include "runtime/math.h"

enum {
    /* From this many nodes on, a call's spills cost more than an expansion adds to compile time. */
    FEWEST_NODES_TO_EXPAND = 150,
    /* Other instructions that run in the time of one division. */
    INSTRUCTIONS_PER_DIVISION = 12,
    /* So many leave registers enough for the late tests, which must not spill. */
    MOST_OUTPUTS_HELD = 4,
    /* So many single tests cost less than wide loads can: those wait until the caller's stores to
       the row have left the store queue. */
    MOST_QUICK_SLOTS = 11
};

typedef struct Lowering {
    Builder *builder;
    const Graph *graph;
    const uint32_t *uses;
    Value *values;            /* per node */
    const bool *is_invariant; /* per input */
    bool *is_watched;         /* per node; NULL without a window */
    Guard guard;              /* of inner values */
    IdArray input_tests;
    LanePlan plan;
    Value *vectors; /* per pack */
} Lowering;

static Value lower_input(const Lowering *lowering, NodeId id, uint32_t slot) {
    Builder *builder = lowering->builder;
    if (!builder->is_packed) {
        return build_unary(builder, STEP_INPUT, slot, NO_ID);
    }
    bool is_invariant = lowering->is_invariant && lowering->is_invariant[slot];
    Value leaf = build_unary(builder, is_invariant ? STEP_PARAMETER : STEP_COLUMN, slot, NO_ID);
    /* Columns often lie a power of two apart, and evict each other: read each just once. */
    return is_invariant || lowering->uses[id] > 1 ? build_unary(builder, X86_COPY, 0, leaf) : leaf;
}

static Value lower_call(const Lowering *lowering, Node call) {
    const Graph *graph = lowering->graph;
    Node link = graph_node(graph, call.operand[0]);
    while (link.op == OP_ARGUMENT) {
        link = graph_node(graph, link.operand[0]);
    }
    const HostFunction *host = &graph->signature->functions.items[link.operand[0]];
    Value *arguments = arena_array(lowering->builder->arena, Value, host->arity);
    link = call;
    for (uint32_t i = host->arity; i-- > 0;) {
        link = graph_node(graph, link.operand[0]);
        arguments[i] = lowering->values[link.operand[1]];
    }
    bool is_effect = call.op == OP_EFFECT;
    return lower_host_call(lowering->builder, host, arguments,
                           is_effect ? lowering->values[call.operand[1]] : NO_ID,
                           is_effect ? lowering->values[call.operand[2]] : NO_ID);
}

static Value lower_node(const Lowering *lowering, NodeId id) {
    Node node = graph_node(lowering->graph, id);
    switch (node.op) {
    case OP_INPUT:
        return lower_input(lowering, id, node.operand[0]);
    case OP_CONSTANT:
        return build_constant(lowering->builder, node_constant(node));
    case OP_FUNCTION:
    case OP_ARGUMENT:
        return NO_ID;
    case OP_CALL:
    case OP_EFFECT:
        return lower_call(lowering, node);
    default:
        node = node_mapped(node, lowering->values);
        return operator_has(node.op, TRAIT_MARKER)
                   ? node.operand[0]
                   : lower_operator(lowering->builder, node.op, node.operand);
    }
}

static void lower_outputs(const Lowering *lowering, bool are_last) {
    Builder *builder = lowering->builder;
    const Graph *graph = lowering->graph;
    if (graph->last_effect != NO_NODE) {
        array_push(builder->arena, &builder->roots, lowering->values[graph->last_effect]);
    }
    for (uint32_t slot = 0; slot < graph->outputs.count; slot++) {
        Value value = lowering->values[graph->outputs.items[slot]];
        if (are_last && builder_step(builder, value)->op == STEP_INPUT) {
            value = build_unary(builder, X86_COPY, 0, value);
        }
        Value store = build_unary(builder, STEP_OUTPUT, slot, value);
        builder_step(builder, store)->is_last = are_last;
        array_push(builder->arena, &builder->roots, store);
    }
}

static Lowering start_lowering(Builder *builder, const Graph *graph) {
    array_reserve(builder->arena, &builder->steps, (size_t)graph->nodes.count + 16);
    return (Lowering){.builder = builder,
                      .graph = graph,
                      .uses = graph_count_uses(graph, builder->arena),
                      .values = arena_ids(builder->arena, graph->nodes.count)};
}

void lower_packed(Builder *builder, const Graph *graph, const bool *is_invariant) {
    Lowering lowering = start_lowering(builder, graph);
    lowering.is_invariant = is_invariant;
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        if (lowering.uses[id]) {
            lowering.values[id] = lower_node(&lowering, id);
        }
    }
    lower_outputs(&lowering, false);
}

/* ---- Lanes within one row ---- */

static LanePlan plan_lanes(const Lowering *lowering) {
    const Builder *builder = lowering->builder;
    const Target *target = builder->target;
    LaneRequest request = {.lanes = target->vector_bytes / shape_element(builder->shape),
                           .uses = lowering->uses,
                           .is_watched = lowering->is_watched};
    uint32_t live = 0;
    uint32_t divisions = 0;
    for (NodeId id = 0; target->has_fma && id < lowering->graph->nodes.count; id++) {
        Operator op = graph_op(lowering->graph, id);
        if (!lowering->uses[id] || !operator_has(op, TRAIT_VALUE)) {
            continue;
        }
        live++;
        divisions += op == OP_DIVIDE || op == OP_SQRT;
        if (function_is_expanded(op)) {
            request.fewest[op] = request.fewest[op == OP_COS ? OP_SIN : op] = op == OP_POW ? 3 : 2;
        } else if (math_vector_function(op, builder->type, target->vector_bytes).address) {
            request.fewest[op] = 4;
        }
    }
    if (divisions >= 4 && divisions * INSTRUCTIONS_PER_DIVISION > live) {
        request.fewest[OP_DIVIDE] = request.fewest[OP_SQRT] = 2;
    }
    lowering->builder->may_expand = live >= FEWEST_NODES_TO_EXPAND;
    return lanes_plan(builder->arena, lowering->graph, &request);
}

/* Spare lanes repeat the last, so that they meet no case that the others do not. */
static void pack_operands(const Lowering *lowering, const Pack *pack, Value *operands) {
    for (uint32_t i = 0; i < OPERATOR_FACTS[pack->op].arity; i++) {
        if (pack->operands[i] != NO_ID) {
            operands[i] = lowering->vectors[pack->operands[i]];
            continue;
        }
        Value lanes[MOST_LANES] = {0};
        for (uint32_t lane = 0; lane < shape_lanes(lowering->builder->shape); lane++) {
            NodeId member = pack->members[lane < pack->count ? lane : pack->count - 1];
            lanes[lane] = lowering->values[graph_node(lowering->graph, member).operand[i]];
        }
        bool is_scalar = lowering->builder->shape.width == WIDTH_SCALAR;
        operands[i] = is_scalar ? lanes[0] : build_gather(lowering->builder, lanes);
    }
}

/* Gives their values to those of the pack's nodes that have this operator. */
static void lower_root(Lowering *lowering, const Pack *pack, Operator op, const Value *operands) {
    Builder *builder = lowering->builder;
    Value vector = NO_ID;
    uint32_t watched = 0;
    for (uint32_t i = 0; i < 2 * pack->count; i++) {
        uint32_t lane = i / 2;
        NodeId id = i % 2 ? pack->partners[lane] : pack->members[lane];
        if (id == NO_NODE || graph_op(lowering->graph, id) != op) {
            continue;
        }
        vector = vector == NO_ID ? lower_operator(builder, op, operands) : vector;
        lowering->values[id] = pack->count == 1 ? vector : build_lane(builder, vector, lane);
        if (pack->count > 1 && lowering->is_watched && lowering->is_watched[id]) {
            lowering->is_watched[id] = false;
            watched |= 1U << lane;
        }
    }
    if (watched) {
        guard_watch_vector(builder, &lowering->guard, vector, watched);
    }
}

static void lower_tree(Lowering *lowering, uint32_t root) {
    Builder *builder = lowering->builder;
    const Pack *packs = lowering->plan.packs.items;
    bool could_expand = builder->may_expand;
    builder->may_expand = true;
    while (shape_lanes(builder->shape) < packs[root].count) {
        builder->shape.width++;
    }
    Value operands[3] = {0};
    for (uint32_t id = packs[root].end - 1; id > root; id--) {
        pack_operands(lowering, &packs[id], operands);
        lowering->vectors[id] = lower_operator(builder, packs[id].op, operands);
    }
    pack_operands(lowering, &packs[root], operands);
    lower_root(lowering, &packs[root], packs[root].op, operands);
    if (packs[root].op == OP_SIN) {
        lower_root(lowering, &packs[root], OP_COS, operands);
    }
    builder->may_expand = could_expand;
    builder->shape.width = WIDTH_SCALAR;
}

/* ---- One row ---- */

static bool is_polynomial(const Lowering *lowering) {
    for (NodeId id = 0; id < lowering->graph->nodes.count; id++) {
        Operator op = graph_op(lowering->graph, id);
        if (lowering->uses[id] && op != OP_INPUT && op != OP_CONSTANT &&
            !operator_has(op, TRAIT_MARKER) && !is_ring_operator(op)) {
            return false;
        }
    }
    return true;
}

/* A polynomial that overflows has an output that is not finite, so the main path tests its inputs
 * only for being too small. A last one or two are not worth a vector. */
static void watch_for_underflow(Lowering *lowering, bool *is_input_watched, IdArray slots) {
    Builder *builder = lowering->builder;
    uint32_t spare = slots.count % (builder->target->vector_bytes / shape_element(builder->shape));
    for (uint32_t i = 0; spare <= 2 && i < spare; i++) {
        array_push(builder->arena, &builder->quick_slots, array_pop(&slots));
        is_input_watched[array_last(&builder->quick_slots)] = false;
    }
    Guard guard = {.exponent = lowering->guard.exponent, .skips_largest = true};
    builder->roots = (IdArray){0};
    builder->tests_outputs = true;
    guard_watch_inputs(builder, &guard, is_input_watched,
                       lowering->graph->signature->inputs.list.count);
    guard_finish(builder, &guard);
    lowering->input_tests = builder->roots;
}

static void watch_window(Lowering *lowering, const Window *window) {
    Builder *builder = lowering->builder;
    const Graph *graph = lowering->graph;
    uint32_t input_count = graph->signature->inputs.list.count;
    bool *is_input_watched = arena_zeroed(builder->arena, bool, input_count);
    IdArray slots = {0};
    lowering->is_watched = arena_zeroed(builder->arena, bool, graph->nodes.count);
    for (uint32_t i = 0; i < window->count; i++) {
        NodeId id = graph_unmarked(graph, window->watched[i]);
        if (graph_op(graph, id) == OP_INPUT) {
            is_input_watched[graph_node(graph, id).operand[0]] = true;
            array_push(builder->arena, &slots, graph_node(graph, id).operand[0]);
        } else {
            lowering->is_watched[id] = true;
        }
    }
    Guard guard = lowering->guard = (Guard){.exponent = window->exponent};
    guard_watch_inputs(builder, &guard, is_input_watched, input_count);
    guard_finish(builder, &guard);

    uint32_t held = graph->outputs.count <= FEW_OUTPUTS ? graph->outputs.count : 0;
    bool outputs_vouch = window->shows_in_outputs && held && held < slots.count;
    if (held <= MOST_OUTPUTS_HELD && (outputs_vouch || slots.count <= MOST_QUICK_SLOTS)) {
        builder->late_tests = builder->roots;
        builder->quick_slots = outputs_vouch ? (IdArray){0} : slots;
        builder->tests_outputs = outputs_vouch;
    } else if (held && held <= MOST_OUTPUTS_HELD && is_polynomial(lowering)) {
        builder->late_tests = builder->roots;
        watch_for_underflow(lowering, is_input_watched, slots);
    } else {
        lowering->input_tests = builder->roots;
    }
    builder->roots = (IdArray){0};
}

void lower_scalar(Builder *builder, const Program *program) {
    Lowering lowering = start_lowering(builder, program->optimized);
    if (program->window.count) {
        watch_window(&lowering, &program->window);
    }
    lowering.plan = plan_lanes(&lowering);
    const LanePlan *plan = &lowering.plan;
    lowering.vectors = arena_array(builder->arena, Value, plan->packs.count);
    for (uint32_t i = 0; i < plan->order.count; i++) {
        NodeId id = plan->order.items[i];
        uint32_t pack = plan->packs.count ? plan->pack_of[id] : NO_ID;
        if (pack == NO_ID) {
            lowering.values[id] = lower_node(&lowering, id);
        } else if (plan->packs.items[pack].end && lowering.values[id] == NO_ID) {
            lower_tree(&lowering, pack);
        }
        if (lowering.is_watched && lowering.is_watched[id]) {
            lowering.values[id] = build_unary(builder, STEP_WATCH, 0, lowering.values[id]);
        }
    }
    guard_finish(builder, &lowering.guard);
    lower_outputs(&lowering, lowering.graph->outputs.count <= FEW_OUTPUTS);
    for (uint32_t i = 0; i < lowering.input_tests.count; i++) {
        array_push(builder->arena, &builder->roots, lowering.input_tests.items[i]);
    }
}
