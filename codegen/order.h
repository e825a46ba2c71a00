/* Scheduling. It sees only steps, which the tape and each target make from their own operations. */
#ifndef FEWOP_CODEGEN_ORDER_H
#define FEWOP_CODEGEN_ORDER_H

#include "codegen/tape.h"

/* The part of the processor that a step keeps busy. */
typedef enum Unit {
    UNIT_NONE, /* a value that is already in memory */
    UNIT_ADD,
    UNIT_MULTIPLY,
    UNIT_DIVIDE,
    UNIT_OTHER,
    UNIT_STORE, /* makes no value */
    UNIT_CALL,  /* overwrites every register */
    UNIT_COUNT
} Unit;

enum { STEP_OPERANDS = 4 };

/* Steps lie in one array, operands before their users. */
typedef struct Step {
    uint8_t op; /* this, `width` and `data` mean nothing to the scheduler */
    uint8_t width;
    uint8_t unit;
    uint8_t latency;
    uint8_t arity;
    bool is_invariant;
    bool is_select; /* its operands are a condition, the side where that holds, and the other */
    bool is_last;   /* a root that must follow all steps but others like it */
    uint32_t data;
    uint32_t operand[STEP_OPERANDS];
} Step;

/* The live steps, invariant ones first. A branch's condition is a step, and its bounds positions.
 */
typedef struct Order {
    uint32_t *steps;
    uint32_t count;
    uint32_t invariant_count;
    Branch *branches;
    uint32_t branch_count;
} Order;

/* An order that keeps few values alive, and meets the roots in turn. It has no branches. */
Order order_by_need(Arena *arena, const Step *steps, uint32_t count, const IdArray *roots);

/* Gathers the costly sides of selects into branches. `count` is that of all steps. */
void order_add_branches(Arena *arena, const Step *steps, uint32_t count, const IdArray *roots,
                        Order *order);

/* Fills the waits of each chain with later work, which may hold `registers` more values alive. */
void order_interleave(Arena *arena, const Step *steps, uint32_t count, uint32_t registers,
                      Order *order);

#endif
