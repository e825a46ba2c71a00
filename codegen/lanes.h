/* Lanes within one row: which nodes of a graph to compute side by side in one vector. */
#ifndef FEWOP_CODEGEN_LANES_H
#define FEWOP_CODEGEN_LANES_H

#include "ir/graph.h"

enum { MOST_LANES = 16 };

/* Nodes of one operator, none of which depends on another. */
typedef struct Pack {
    Operator op; /* OP_SIN stands for sines and cosines */
    uint32_t count;
    NodeId members[MOST_LANES];
    NodeId
        partners[MOST_LANES]; /* the cosine of a member's argument, beside its sine; or NO_NODE */
    uint32_t operands[3];     /* a later pack, or NO_ID where the lanes are gathered one by one */
    uint32_t end;             /* the packs from here to there make a tree; 0 below its root */
} Pack;

typedef struct LanePlan {
    ARRAY(Pack) packs;
    uint32_t *pack_of; /* per node, or NO_ID; NULL if there are no packs */
    /* All live nodes. The operands of a tree come before any member of its root. */
    IdArray order;
} LanePlan;

typedef struct LaneRequest {
    uint32_t lanes;
    const uint32_t *uses;   /* from graph_count_uses */
    const bool *is_watched; /* per node; may be NULL */
    /* Per operator, how many lanes make a vector call pay; 0 if none do. */
    uint8_t fewest[OPERATOR_COUNT];
} LaneRequest;

static inline bool is_ring_operator(Operator op) {
    return op == OP_NEGATE || op == OP_ADD || op == OP_SUBTRACT || op == OP_MULTIPLY ||
           operator_has(op, TRAIT_FUSED);
}

LanePlan lanes_plan(Arena *arena, const Graph *graph, const LaneRequest *request);

#endif
