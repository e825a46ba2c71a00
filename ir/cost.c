#include "ir/cost.h"

#include "ir/exact.h"

#include <math.h>
#include <stdlib.h>

/* What one node costs. */
typedef struct Weight {
    double instructions;
    double cycles;
} Weight;

static Weight machine_weight(Operator op) {
    double cycles = OPERATOR_FACTS[op].latency;
    return (Weight){cycles > 0, cycles};
}

static Weight power_weight(int32_t exponent) {
    unsigned size = (unsigned)abs(exponent);
    double steps = size ? 30 - __builtin_clz(size) + __builtin_popcount(size) : 0;
    double cycles = steps * OPERATOR_FACTS[OP_MULTIPLY].latency;
    if (exponent < 0) {
        return (Weight){steps + 1, cycles + OPERATOR_FACTS[OP_DIVIDE].latency};
    }
    return (Weight){steps, cycles};
}

/* Arithmetic on literals alone, such as the 3/4 of 3/4*x, is part of spelling a constant. */
static bool *find_constant_spellings(const Graph *written, Arena *arena) {
    bool *constant = arena_array(arena, bool, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        constant[id] = node_is_literal(node) || operator_has(node.op, TRAIT_MARKER) ||
                       (node.op >= OP_NEGATE && node.op <= OP_DIVIDE);
        for (uint32_t i = 0; constant[id] && i < node_arity(node); i++) {
            constant[id] = constant[node.operand[i]];
        }
    }
    return constant;
}

static Weight written_weight(const Graph *written, NodeId id, const bool *constant) {
    Node node = graph_node(written, id);
    int32_t exponent;
    if (constant[id]) {
        return (Weight){0, 0};
    }
    if (node.op == OP_POW && exact_is_small_exponent(written, node.operand[1], &exponent)) {
        return power_weight(exponent);
    }
    return machine_weight(node.op);
}

static size_t to_count(double count) {
    return (size_t)fmin(count, 0x1p62);
}

static bool is_computed_once(Operator op) {
    return op == OP_ROUNDED || op == OP_PARTIAL || op == OP_EFFECT;
}

static fewop_cost measure(const Graph *graph, bool as_text) {
    Arena *scratch = arena_new(graph->job);
    const bool *constant = as_text ? find_constant_spellings(graph, scratch) : NULL;
    double *copies = arena_zeroed(scratch, double, graph->nodes.count);
    double *depth = arena_zeroed(scratch, double, graph->nodes.count);
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        copies[graph->outputs.items[i]]++;
    }
    if (graph->last_effect != NO_NODE) {
        copies[graph->last_effect]++;
    }
    fewop_cost cost = {0};
    double instructions = 0;
    double fmas = 0;
    for (NodeId id = graph->nodes.count; id-- > 0;) {
        if (copies[id] == 0) {
            continue;
        }
        Node node = graph_node(graph, id);
        Weight weight = as_text ? written_weight(graph, id, constant) : machine_weight(node.op);
        double count = as_text && !is_computed_once(node.op) ? copies[id] : 1;
        count = count < 0x1p62 ? count : 0x1p62;
        double below = depth[id] + weight.cycles;
        instructions += count * weight.instructions;
        fmas += operator_has(node.op, TRAIT_FUSED) ? count : 0;
        cost.work += count * weight.cycles;
        cost.weighted_depth += count * weight.cycles * below;
        cost.critical_path = below > cost.critical_path ? below : cost.critical_path;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            NodeId operand = node.operand[i];
            copies[operand] += count;
            depth[operand] = below > depth[operand] ? below : depth[operand];
        }
    }
    cost.instructions = to_count(instructions);
    cost.fmas = to_count(fmas);
    cost.operations = cost.instructions + cost.fmas;
    cost.weighted_depth = cost.work > 0 ? cost.weighted_depth / cost.work : 0;
    arena_free(scratch);
    return cost;
}

fewop_cost cost_measure(const Graph *machine) {
    return measure(machine, false);
}

fewop_cost cost_measure_written(const Graph *written) {
    return measure(written, true);
}

/* What a graph asks of the processor once its products are fused. */
typedef struct Load {
    double operations;
    double additions;
    double multiplications; /* fused or not: they share their ports */
    double other_instructions;
    double negations;     /* those that are left are instructions, but count as no operation */
    double shared_values; /* read more than once, and so kept in a register or stored */
    double serial_cycles; /* dividers and calls, which do not pipeline */
    double critical_path;
} Load;

static double issue_interval(Operator op) {
    enum { DIVIDE_INTERVAL = 4, SQRT_INTERVAL = 8, CALL_OVERLAP = 3 };
    if (op == OP_DIVIDE || op == OP_SQRT) {
        return op == OP_DIVIDE ? DIVIDE_INTERVAL : SQRT_INTERVAL;
    }
    bool is_call = operator_has(op, TRAIT_LIBRARY) || op == OP_CALL || op == OP_EFFECT;
    return is_call ? (double)OPERATOR_FACTS[op].latency / CALL_OVERLAP : 0;
}

static void add_load(Load *load, Operator op, bool fused, double share) {
    load->negations += op == OP_NEGATE ? share : 0;
    if (OPERATOR_FACTS[op].latency == 0) {
        return;
    }
    load->operations += share * (operator_has(op, TRAIT_FUSED) ? 2 : 1);
    load->serial_cycles += share * issue_interval(op);
    if (op == OP_ADD || op == OP_SUBTRACT) {
        load->additions += fused ? 0 : share;
    } else if (op == OP_MULTIPLY || operator_has(op, TRAIT_FUSED)) {
        load->multiplications += share;
    } else {
        load->other_instructions += share;
    }
}

static double later(double a, double b) {
    return a > b ? a : b;
}

/* When a sum is ready if it takes in an unshared product; infinity if it has none. */
static double fused_ready(const Graph *graph, Node sum, const uint32_t *uses, const double *ready) {
    double best = INFINITY;
    for (uint32_t i = 0; i < 2; i++) {
        NodeId product = sum.operand[i];
        if (graph_op(graph, product) == OP_MULTIPLY && uses[product] == 1) {
            double factors = ready[product] - OPERATOR_FACTS[OP_MULTIPLY].latency;
            double end = later(factors, ready[sum.operand[1 - i]]) + OPERATOR_FACTS[OP_FMA].latency;
            best = end < best ? end : best;
        }
    }
    return best;
}

static Load measure_load(const Graph *graph, const Settings *settings) {
    /* Work on parameters alone is done once for many rows. */
    const double invariant_share = 1.0 / 64;
    Arena *scratch = arena_new(graph->job);
    const uint32_t *uses = graph_count_uses(graph, scratch);
    const bool *invariant =
        graph->signature->is_parameter ? graph_find_invariants(graph, scratch) : NULL;
    double *ready = arena_zeroed(scratch, double, graph->nodes.count);
    Load load = {0};
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        if (!uses[id] || node_arity(node) == 0) {
            continue;
        }
        if (invariant && invariant[id]) {
            add_load(&load, node.op, false, invariant_share);
            continue;
        }
        bool may_fuse = settings->fma && (node.op == OP_ADD || node.op == OP_SUBTRACT);
        ready[id] = may_fuse ? fused_ready(graph, node, uses, ready) : INFINITY;
        bool fused = ready[id] < INFINITY;
        if (!fused) {
            double start = 0;
            for (uint32_t i = 0; i < node_arity(node); i++) {
                start = later(start, ready[node.operand[i]]);
            }
            ready[id] = start + OPERATOR_FACTS[node.op].latency;
        }
        add_load(&load, node.op, fused, 1);
        load.shared_values += uses[id] > 1;
        load.critical_path = later(load.critical_path, ready[id]);
    }
    arena_free(scratch);
    return load;
}

/* Grows with `measure`, but stays below the smallest step of what it is added to. */
static double tie_breaker(double measure) {
    return measure / (1 + measure) / 128;
}

double cost_score(const Graph *machine, const Settings *settings) {
    /* Fitted to kernels on an AMD Zen 3. Two ports multiply and two add, but loads and spills keep
     * the two kinds from overlapping fully, so half of the time goes with the busier pair and half
     * with all instructions. Successive calls overlap all but part of their latency. */
    const double port_cycles = 0.5;
    const double slot_cycles = 0.25;
    const double registers = 16;
    const double exposed_latency = 0.125;
    const double negation_share = 0.125;
    Load load = measure_load(machine, settings);
    double instructions = load.additions + load.multiplications + load.other_instructions;
    double ports = port_cycles * later(load.additions, load.multiplications);
    double slots =
        instructions + negation_share * load.negations + later(load.shared_values - registers, 0);
    double cycles =
        ports / 2 + slot_cycles * slots + load.serial_cycles + exposed_latency * load.critical_path;
    if (settings->goal == FEWOP_GOAL_SPEED) {
        return cycles;
    }
    if (settings->goal == FEWOP_GOAL_OPS) {
        return load.operations + tie_breaker(instructions + tie_breaker(cycles));
    }
    /* A short path is no use if issuing the instructions takes longer. */
    return later(load.critical_path, ports) + tie_breaker(cycles);
}
