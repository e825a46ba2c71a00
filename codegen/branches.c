/* Finds the steps that only one side of a select needs, and makes each costly side contiguous.
 *
 * Sides form a tree of regions, and a step belongs to the innermost region that holds all of its
 * uses. Selects on one condition share their regions if they have the same rank, the number of
 * selects on the longest path below them: then none of them feeds another's side. With steps in the
 * order of rank, a region can stand just before its first select. The cost is linear.
 */
#include "codegen/order.h"

#include "support/sort.h"

enum {
    /* A side with fewer cycles of latency in all costs less than a mispredicted jump. */
    COSTLY_SIDE = 48,
    /* Sides nested more deeply are computed with the one around them. */
    DEEPEST_REGION = 64,
    OUTERMOST = 0
};

typedef struct Region {
    uint32_t parent;
    uint32_t depth;
    uint32_t condition;
    uint32_t rank;
    uint32_t cost;   /* with the regions inside */
    uint32_t size;   /* likewise, in steps */
    uint32_t keeper; /* itself if it is costly, else the nearest costly region around it */
    uint32_t next;   /* the position of its next step; NO_ID until it has a place */
} Region;

typedef struct Forest {
    Arena *arena;
    const Step *steps;
    ARRAY(Region) regions; /* after the outermost, in pairs: where the condition holds, and fails */
    IdTable pairs;
    uint32_t *region; /* per step */
    uint32_t *sides;  /* per select, its first region, or NO_ID */
    uint32_t *rank;
} Forest;

typedef struct Ranked {
    uint64_t rank;
    uint32_t step;
} Ranked;

DEFINE_SORT(sort_by_rank, Ranked, a->rank < b->rank)
DEFINE_SORT(sort_branches, Branch, a->first < b->first || (a->first == b->first && a->end > b->end))

static uint32_t common_region(const Region *regions, uint32_t a, uint32_t b) {
    while (a != b) {
        if (regions[a].depth > regions[b].depth) {
            a = regions[a].parent;
        } else {
            b = regions[b].parent;
        }
    }
    return a;
}

static uint32_t find_sides(Forest *forest, uint32_t select) {
    Region side = {.parent = forest->region[select],
                   .condition = forest->steps[select].operand[0],
                   .rank = forest->rank[select],
                   .next = NO_ID};
    side.depth = forest->regions.items[side.parent].depth + 1;
    if (side.depth > DEEPEST_REGION) {
        return NO_ID;
    }
    uint64_t hash = hash_mix(hash_mix(side.parent, side.condition), side.rank);
    IdProbe probe = id_table_probe(&forest->pairs, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        const Region *found = &forest->regions.items[id];
        if (found->parent == side.parent && found->condition == side.condition &&
            found->rank == side.rank) {
            return id;
        }
    }
    id_table_insert(forest->arena, &forest->pairs, hash, forest->regions.count);
    array_push(forest->arena, &forest->regions, side);
    array_push(forest->arena, &forest->regions, side);
    return forest->regions.count - 2;
}

static void assign_regions(Forest *forest, const Order *order) {
    for (uint32_t position = order->count; position-- > order->invariant_count;) {
        uint32_t id = order->steps[position];
        const Step *step = &forest->steps[id];
        if (step->arity == 0) {
            forest->region[id] = OUTERMOST;
        }
        uint32_t sides = step->is_select ? find_sides(forest, id) : NO_ID;
        forest->sides[id] = sides;
        Region *regions = forest->regions.items;
        regions[forest->region[id]].cost += step->latency;
        regions[forest->region[id]].size++;
        for (uint32_t i = 0; i < step->arity; i++) {
            uint32_t use = i > 0 && sides != NO_ID ? sides + i - 1 : forest->region[id];
            uint32_t *known = &forest->region[step->operand[i]];
            *known = *known == NO_ID ? use : common_region(regions, *known, use);
        }
    }
}

/* Returns how many regions are worth a branch. */
static uint32_t keep_costly_regions(Forest *forest) {
    Region *regions = forest->regions.items;
    for (uint32_t id = forest->regions.count - 1; id > OUTERMOST; id--) {
        regions[regions[id].parent].cost += regions[id].cost;
        regions[regions[id].parent].size += regions[id].size;
    }
    uint32_t kept = 0;
    for (uint32_t id = OUTERMOST + 1; id < forest->regions.count; id++) {
        bool is_costly = regions[id].cost >= COSTLY_SIDE;
        regions[id].keeper = is_costly ? id : regions[regions[id].parent].keeper;
        kept += is_costly;
    }
    return kept;
}

/* Gives a position to a step of region `home`, after reserving those of its own costly sides. */
static void lay_out_step(Forest *forest, uint32_t id, Region *home, Order *order) {
    for (uint32_t i = 0; forest->sides[id] != NO_ID && i < 2; i++) {
        Region *side = &forest->regions.items[forest->sides[id] + i];
        if (side->keeper == forest->sides[id] + i && side->next == NO_ID) {
            side->next = home->next;
            home->next += side->size;
            order->branches[order->branch_count++] =
                (Branch){side->condition, i == 0, side->next, home->next};
        }
    }
    order->steps[home->next++] = id;
}

static void lay_out(Forest *forest, Order *order) {
    uint32_t count = order->count - order->invariant_count;
    Region *regions = forest->regions.items;
    Ranked *ranked = arena_array(forest->arena, Ranked, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = order->steps[order->invariant_count + i];
        /* Outer regions go first, since their selects decide where the inner ones lie. */
        uint64_t depth = regions[regions[forest->region[id]].keeper].depth;
        uint32_t rank = forest->steps[id].is_last ? NO_ID : forest->rank[id];
        ranked[i] = (Ranked){depth << 32 | rank, id};
    }
    sort_by_rank(forest->arena, ranked, count);
    regions[OUTERMOST].next = order->invariant_count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = ranked[i].step;
        lay_out_step(forest, id, &regions[regions[forest->region[id]].keeper], order);
    }
    sort_branches(forest->arena, order->branches, order->branch_count);
}

static bool may_branch(const Step *steps, const Order *order) {
    uint32_t cost = 0;
    for (uint32_t position = order->invariant_count; position < order->count; position++) {
        const Step *step = &steps[order->steps[position]];
        if (step->is_select && cost >= COSTLY_SIDE) {
            return true;
        }
        cost += step->latency;
    }
    return false;
}

void order_add_branches(Arena *arena, const Step *steps, uint32_t count, const IdArray *roots,
                        Order *order) {
    if (!may_branch(steps, order)) {
        return;
    }
    Forest forest = {.arena = arena,
                     .steps = steps,
                     .region = arena_ids(arena, count),
                     .sides = arena_ids(arena, count),
                     .rank = arena_zeroed(arena, uint32_t, count)};
    for (uint32_t id = 0; id < count; id++) {
        for (uint32_t i = 0; i < steps[id].arity; i++) {
            uint32_t rank = forest.rank[steps[id].operand[i]] + steps[id].is_select;
            forest.rank[id] = rank > forest.rank[id] ? rank : forest.rank[id];
        }
    }
    array_push(arena, &forest.regions, (Region){0});
    for (uint32_t i = 0; i < roots->count; i++) {
        forest.region[roots->items[i]] = OUTERMOST;
    }
    assign_regions(&forest, order);
    uint32_t kept = keep_costly_regions(&forest);
    if (kept) {
        order->branches = arena_array(arena, Branch, kept);
        lay_out(&forest, order);
    }
}
