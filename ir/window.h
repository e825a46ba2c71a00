#ifndef FEWOP_IR_WINDOW_H
#define FEWOP_IR_WINDOW_H

#include "ir/program.h"

/* The window of a regrouped machine-form graph, before the fma stage, in the graph's arena. It
 * watches nothing if no step can overflow or underflow where the written form does not. */
Window window_find(const Graph *machine, fewop_type type);

/* The same window on the graph that a pass has made. A value that maps to NO_NODE goes. */
Window window_carry(Arena *arena, Window window, const NodeId *map);

#endif
