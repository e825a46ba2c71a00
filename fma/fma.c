/* Fuses products into the sums that read them.
 *
 * Input and output: machine form. Cost: linear. Source: the greedy extraction of EOLE (Zory and
 * Coelho). Fusing saves an instruction and a cycle of work. Of a sum's two sides, which are a term
 * and the rest of the sum, the one is fused that gives the result sooner. */
#include "fma/fma.h"

#include "fma/fused.h"

typedef struct Fuser {
    const Graph *machine;
    Graph *fused;
    NodeId *map;
    const uint32_t *uses;
    const bool *invariant; /* NULL without parameters */
    int64_t *ready;
    int64_t *deadline; /* for the goal `latency`: when a node must be ready */
} Fuser;

/* A sum seen as (+-)product + (+-)addend. */
typedef struct Fusion {
    NodeId product;
    NodeId addend;
    bool negates_product;
    bool negates_addend;
    int64_t ready;
} Fusion;

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t ready_unfused(const int64_t *ready, Node node) {
    int64_t start = 0;
    for (uint32_t i = 0; i < node_arity(node); i++) {
        start = later(start, ready[node.operand[i]]);
    }
    return start + OPERATOR_FACTS[node.op].latency;
}

static int64_t *find_deadlines(const Fuser *fuser, Arena *arena) {
    const Graph *machine = fuser->machine;
    int64_t critical_path = 0;
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        fuser->ready[id] = ready_unfused(fuser->ready, graph_node(machine, id));
        critical_path = later(critical_path, fuser->uses[id] ? fuser->ready[id] : 0);
    }
    int64_t *depth = arena_zeroed(arena, int64_t, machine->nodes.count);
    int64_t *deadline = arena_array(arena, int64_t, machine->nodes.count);
    for (NodeId id = machine->nodes.count; id-- > 0;) {
        Node node = graph_node(machine, id);
        deadline[id] = critical_path - depth[id];
        for (uint32_t i = 0; fuser->uses[id] && i < node_arity(node); i++) {
            NodeId operand = node.operand[i];
            depth[operand] = later(depth[operand], depth[id] + OPERATOR_FACTS[node.op].latency);
        }
    }
    return deadline;
}

static Fusion fusion_of_side(const Fuser *fuser, NodeId id, uint32_t side) {
    const Graph *machine = fuser->machine;
    Node sum = graph_node(machine, id);
    Fusion fusion = {sum.operand[side], sum.operand[1 - side], sum.op == OP_SUBTRACT && side == 1,
                     sum.op == OP_SUBTRACT && side == 0, INT64_MAX};
    bool is_shared = fuser->uses[fusion.product] > 1;
    if (graph_op(machine, fusion.product) == OP_NEGATE) {
        fusion.product = graph_node(machine, fusion.product).operand[0];
        fusion.negates_product = !fusion.negates_product;
        is_shared = is_shared || fuser->uses[fusion.product] > 1;
    }
    if (graph_op(machine, fusion.addend) == OP_NEGATE) {
        fusion.addend = graph_node(machine, fusion.addend).operand[0];
        fusion.negates_addend = !fusion.negates_addend;
    }
    Node product = graph_node(machine, fusion.product);
    /* A product of parameters is made once, ahead of the rows. */
    bool is_hoisted = fuser->invariant && fuser->invariant[fusion.product] && !fuser->invariant[id];
    if (product.op != OP_MULTIPLY || is_hoisted || fusion.product == fusion.addend) {
        return fusion;
    }
    Node fused = {OP_FMADD, {product.operand[0], product.operand[1], fusion.addend}};
    int64_t ready = ready_unfused(fuser->ready, fused);
    bool pays = !is_shared;
    if (fuser->deadline) {
        /* On the critical path, the work saved must make up for the delay. */
        int64_t unfused = ready_unfused(fuser->ready, sum);
        int64_t saved = OPERATOR_FACTS[OP_MULTIPLY].latency + OPERATOR_FACTS[OP_ADD].latency -
                        OPERATOR_FACTS[OP_FMADD].latency;
        pays = !is_shared && ready <= later(unfused + saved, fuser->deadline[id]);
    }
    fusion.ready = pays ? ready : INT64_MAX;
    return fusion;
}

static NodeId fuse_node(const Fuser *fuser, NodeId id) {
    Node node = graph_node(fuser->machine, id);
    fuser->ready[id] = ready_unfused(fuser->ready, node);
    if (node.op == OP_ADD || node.op == OP_SUBTRACT) {
        Fusion left = fusion_of_side(fuser, id, 0);
        Fusion right = fusion_of_side(fuser, id, 1);
        Fusion best = left.ready < right.ready ? left : right;
        if (best.ready < INT64_MAX) {
            Node product = graph_node(fuser->machine, best.product);
            fuser->ready[id] = best.ready;
            node = (Node){fused_operator(best.negates_product, best.negates_addend),
                          {product.operand[0], product.operand[1], best.addend}};
        }
    }
    return graph_add(fuser->fused, node_mapped(node, fuser->map));
}

Graph *fma_extract(const Graph *machine, const Settings *settings, NodeId *map) {
    Arena *scratch = arena_new(machine->job);
    uint32_t count = machine->nodes.count;
    Fuser fuser = {.machine = machine,
                   .fused = graph_new_like(machine),
                   .map = map ? map : arena_array(scratch, NodeId, count),
                   .uses = graph_count_uses(machine, scratch),
                   .ready = arena_array(scratch, int64_t, count)};
    if (machine->signature->is_parameter) {
        fuser.invariant = graph_find_invariants(machine, scratch);
    }
    if (settings->goal == FEWOP_GOAL_LATENCY) {
        fuser.deadline = find_deadlines(&fuser, scratch);
    }
    for (NodeId id = 0; id < count; id++) {
        fuser.map[id] = fuser.uses[id] ? fuse_node(&fuser, id) : NO_NODE;
    }
    graph_copy_roots(fuser.fused, machine, fuser.map);
    arena_free(scratch);
    return fuser.fused;
}

static NodeId split_node(Graph *split, Node node) {
    NodeId product = graph_binary(split, OP_MULTIPLY, node.operand[0], node.operand[1]);
    NodeId addend = node.operand[2];
    if (node.op == OP_FNMADD) {
        return graph_binary(split, OP_SUBTRACT, addend, product);
    }
    if (node.op == OP_FNMSUB) {
        product = graph_unary(split, OP_NEGATE, product);
    }
    return graph_binary(split, fused_negates_addend(node.op) ? OP_SUBTRACT : OP_ADD, product,
                        addend);
}

Graph *fma_split(const Graph *machine, NodeId *map) {
    Graph *split = graph_new_like(machine);
    map = map ? map : arena_array(split->arena, NodeId, machine->nodes.count);
    for (NodeId id = 0; id < machine->nodes.count; id++) {
        Node node = node_mapped(graph_node(machine, id), map);
        map[id] = fused_is_extracted(node.op) ? split_node(split, node) : graph_add(split, node);
    }
    graph_copy_roots(split, machine, map);
    return split;
}
