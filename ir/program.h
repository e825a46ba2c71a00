/* The optimizer's result, which every back end starts from. */
#ifndef FEWOP_IR_PROGRAM_H
#define FEWOP_IR_PROGRAM_H

#include "ir/graph.h"

/* Regrouping can overflow or underflow where the written order does not. It cannot while every
 * watched value is zero, NaN, or between 2^-exponent and 2^exponent in size, both included. The
 * watched values are inputs, and inner values such as exp(x) that no window on the inputs bounds.
 * With exponent 0 or less, the window vouches for nothing. */
typedef struct Window {
    const NodeId *watched; /* live nodes, in ascending order */
    uint32_t count;
    int exponent;
    /* Only overflow can do harm, and it makes an output infinite or NaN. So a row whose outputs are
     * all finite needs no test. False is always safe. */
    bool shows_in_outputs;
} Window;

/* Both graphs are in machine form with CONSTANTs only, and may hold dead nodes. */
typedef struct Program {
    fewop_type type;
    const Graph *optimized;
    /* The formula as written, for rows that overflow or underflow in `optimized`. NULL, and the
     * window empty, when no guard is needed. A formula with impure calls never needs one. */
    const Graph *fallback;
    Window window;
} Program;

#endif
