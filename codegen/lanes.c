/* Packs the independent calls and divisions of one row, and the look-alike arithmetic under them.
 *
 * A node's level is the most such costly nodes on a path down from it. Those of one level cannot
 * depend on each other, so any of them may share a vector. From each such pack a tree grows toward
 * the inputs, as in Larsen and Amarasinghe's superword parallelism, while the operands have one
 * operator and no other user. The cost is that of a sort.
 */
#include "codegen/lanes.h"

#include "support/sort.h"

enum { SHAPE_DEPTH = 4 };

typedef struct Seed {
    uint32_t level;
    Operator op;
    uint64_t shape; /* equal for operands that look alike */
    NodeId argument;
    NodeId node;
    NodeId partner;
} Seed;

typedef struct Planner {
    Arena *arena;
    const Graph *graph;
    const LaneRequest *request;
    uint32_t *level;
    ARRAY(Seed) seeds;
    LanePlan plan;
} Planner;

typedef struct Placed {
    uint32_t stage;
    NodeId node;
} Placed;

static bool seed_is_before(const Seed *a, const Seed *b) {
    if (a->level != b->level || a->op != b->op) {
        return a->level != b->level ? a->level < b->level : a->op < b->op;
    }
    return a->shape != b->shape ? a->shape < b->shape : a->argument < b->argument;
}

DEFINE_SORT(sort_seeds, Seed, seed_is_before(a, b))
DEFINE_SORT(sort_by_stage, Placed, a->stage < b->stage)

static NodeId operand_of(const Graph *graph, NodeId id, uint32_t index) {
    return graph_unmarked(graph, graph_node(graph, id).operand[index]);
}

/* Per node, whether every row needs it: packing the others would undo a branch. */
static bool *find_certain(Arena *arena, const Graph *graph) {
    bool *is_certain = arena_zeroed(arena, bool, graph->nodes.count);
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        is_certain[graph->outputs.items[i]] = true;
    }
    for (NodeId id = graph->nodes.count; id-- > 0;) {
        Node node = graph_node(graph, id);
        uint32_t arity = node.op == OP_SELECT ? 1 : OPERATOR_FACTS[node.op].arity;
        for (uint32_t i = 0; is_certain[id] && i < arity; i++) {
            is_certain[node.operand[i]] = true;
        }
    }
    return is_certain;
}

static bool is_absorbable(const Planner *planner, NodeId operand) {
    const LaneRequest *request = planner->request;
    for (;; operand = graph_node(planner->graph, operand).operand[0]) {
        if (request->uses[operand] != 1 || (request->is_watched && request->is_watched[operand])) {
            return false;
        }
        Operator op = graph_op(planner->graph, operand);
        if (!operator_has(op, TRAIT_MARKER)) {
            return is_ring_operator(op);
        }
    }
}

static uint64_t shape_under(const Planner *planner, NodeId id) {
    uint64_t shape = 0;
    for (uint32_t depth = 0; depth < SHAPE_DEPTH; depth++) {
        Node node = graph_node(planner->graph, id);
        uint32_t index = OPERATOR_FACTS[node.op].arity;
        while (index && !is_absorbable(planner, node.operand[index - 1])) {
            index--;
        }
        id = index ? operand_of(planner->graph, id, index - 1) : id;
        shape = shape << 16 | (index ? graph_op(planner->graph, id) << 2 | index : 0);
    }
    return shape;
}

static void find_seeds(Planner *planner) {
    const Graph *graph = planner->graph;
    const bool *is_certain = find_certain(planner->arena, graph);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        uint32_t level = 0;
        for (uint32_t i = 0; i < OPERATOR_FACTS[node.op].arity; i++) {
            level =
                planner->level[node.operand[i]] > level ? planner->level[node.operand[i]] : level;
        }
        if (is_certain[id] && planner->request->fewest[node.op]) {
            Operator op = node.op == OP_COS ? OP_SIN : node.op;
            array_push(planner->arena, &planner->seeds,
                       (Seed){++level, op, shape_under(planner, id), operand_of(graph, id, 0), id,
                              NO_NODE});
        }
        planner->level[id] = level;
    }
    sort_seeds(planner->arena, planner->seeds.items, planner->seeds.count);
}

static void pair_sines_with_cosines(Planner *planner) {
    Seed *seeds = planner->seeds.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < planner->seeds.count; i++) {
        Seed *last = kept ? &seeds[kept - 1] : NULL;
        if (last && last->op == OP_SIN && seeds[i].op == OP_SIN && last->partner == NO_NODE &&
            last->argument == seeds[i].argument) {
            last->partner = seeds[i].node;
        } else {
            seeds[kept++] = seeds[i];
        }
    }
    planner->seeds.count = kept;
}

static void add_pack(Planner *planner, Pack pack) {
    for (uint32_t lane = 0; lane < pack.count; lane++) {
        planner->plan.pack_of[pack.members[lane]] = planner->plan.packs.count;
        if (pack.partners[lane] != NO_NODE) {
            planner->plan.pack_of[pack.partners[lane]] = planner->plan.packs.count;
        }
    }
    pack.operands[0] = pack.operands[1] = pack.operands[2] = NO_ID;
    array_push(planner->arena, &planner->plan.packs, pack);
}

/* How many of a pack's operands take shuffles to gather: constants and copies of one value do not.
 */
static uint32_t count_gathers(const Graph *graph, const Pack *pack) {
    uint32_t gathers = 0;
    for (uint32_t i = 0; i < OPERATOR_FACTS[pack->op].arity; i++) {
        bool is_constant = true;
        bool is_uniform = true;
        for (uint32_t lane = 0; lane < pack->count; lane++) {
            NodeId operand = operand_of(graph, pack->members[lane], i);
            is_constant &= graph_op(graph, operand) == OP_CONSTANT;
            is_uniform &= operand == operand_of(graph, pack->members[0], i);
        }
        gathers += !is_constant && !is_uniform;
    }
    return gathers;
}

static void grow_operand(Planner *planner, uint32_t user, uint32_t index) {
    const Graph *graph = planner->graph;
    const Pack *above = &planner->plan.packs.items[user];
    Pack pack = {.op = graph_op(graph, operand_of(graph, above->members[0], index)),
                 .count = above->count};
    for (uint32_t lane = 0; lane < pack.count; lane++) {
        pack.members[lane] = operand_of(graph, above->members[lane], index);
        pack.partners[lane] = NO_NODE;
        if (!is_absorbable(planner, graph_node(graph, above->members[lane]).operand[index]) ||
            graph_op(graph, pack.members[lane]) != pack.op) {
            return;
        }
    }
    /* It saves as many instructions as a gather takes, and replaces one. */
    if (count_gathers(graph, &pack) <= 2) {
        planner->plan.packs.items[user].operands[index] = planner->plan.packs.count;
        add_pack(planner, pack);
    }
}

static void add_tree(Planner *planner, const Seed *seeds, uint32_t count) {
    Pack pack = {.op = seeds[0].op, .count = count};
    for (uint32_t lane = 0; lane < count; lane++) {
        pack.members[lane] = seeds[lane].node;
        pack.partners[lane] = seeds[lane].partner;
    }
    uint32_t root = planner->plan.packs.count;
    add_pack(planner, pack);
    for (uint32_t id = root; count > 1 && id < planner->plan.packs.count; id++) {
        for (uint32_t i = 0; i < OPERATOR_FACTS[planner->plan.packs.items[id].op].arity; i++) {
            grow_operand(planner, id, i);
        }
    }
    planner->plan.packs.items[root].end = planner->plan.packs.count;
}

static void add_trees(Planner *planner) {
    const Seed *seeds = planner->seeds.items;
    for (uint32_t first = 0, end = 0; first < planner->seeds.count; first = end) {
        uint32_t results = 0;
        while (end < planner->seeds.count && end - first < planner->request->lanes &&
               seeds[end].level == seeds[first].level && seeds[end].op == seeds[first].op) {
            results += seeds[end++].partner == NO_NODE ? 1 : 2;
        }
        if (results >= planner->request->fewest[seeds[first].op]) {
            add_tree(planner, seeds + first, end - first);
        }
    }
}

/* At each level, the roots of trees come first, and then what is computed from them. */
static void order_by_level(Planner *planner) {
    LanePlan *plan = &planner->plan;
    Placed *placed = arena_array(planner->arena, Placed, plan->order.count);
    for (uint32_t i = 0; i < plan->order.count; i++) {
        NodeId id = plan->order.items[i];
        bool is_root = plan->pack_of[id] != NO_ID && plan->packs.items[plan->pack_of[id]].end;
        placed[i] = (Placed){2 * planner->level[id] - is_root, id};
    }
    sort_by_stage(planner->arena, placed, plan->order.count);
    for (uint32_t i = 0; i < plan->order.count; i++) {
        plan->order.items[i] = placed[i].node;
    }
}

LanePlan lanes_plan(Arena *arena, const Graph *graph, const LaneRequest *request) {
    Planner planner = {.arena = arena, .graph = graph, .request = request};
    IdArray *order = &planner.plan.order;
    uint32_t costly = 0;
    array_reserve(arena, order, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        if (request->uses[id]) {
            order->items[order->count++] = id;
            costly += request->fewest[graph_op(graph, id)] != 0;
        }
    }
    if (costly < 2) {
        return planner.plan;
    }
    planner.level = arena_array(arena, uint32_t, graph->nodes.count);
    planner.plan.pack_of = arena_ids(arena, graph->nodes.count);
    find_seeds(&planner);
    pair_sines_with_cosines(&planner);
    add_trees(&planner);
    if (planner.plan.packs.count) {
        order_by_level(&planner);
    }
    return planner.plan;
}
