/* The machine-form graph that balance writes, and the trees that it makes of sums and products. */
#ifndef FEWOP_FACTORIZE_BALANCE_TREE_H
#define FEWOP_FACTORIZE_BALANCE_TREE_H

#include "ir/graph.h"
#include "ir/settings.h"

/* A value whose sign is not applied yet: a later sum takes it for free. */
typedef struct Signed {
    NodeId node;
    bool negative;
} Signed;

/* A term or a factor. A term may be the product of `node` and `times`, not yet made. */
typedef struct Operand {
    int64_t ready; /* in cycles; far below zero for work on constants and parameters alone */
    uint32_t order;
    NodeId node;
    NodeId times;
    bool negative;
} Operand;

typedef ARRAY(Operand) OperandArray;

typedef struct Trees {
    Graph *machine;
    Arena *arena;
    const Settings *settings;
    ARRAY(int64_t) ready; /* per node, as far as it was needed */
    OperandArray heap;
    OperandArray products;
} Trees;

int64_t trees_ready(Trees *trees, NodeId id);
Operand trees_operand(Trees *trees, Signed value);
NodeId trees_multiply(Trees *trees, NodeId a, NodeId b);

/* Makes the product that a term stands for. */
Signed trees_complete(Trees *trees, Operand term);

/* One or more factors as a term: all but the last multiplication are made. */
Operand trees_product(Trees *trees, const Operand *factors, uint32_t count);

Signed trees_sum(Trees *trees, const Operand *terms, uint32_t count);

#endif
