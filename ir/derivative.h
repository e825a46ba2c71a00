#ifndef FEWOP_IR_DERIVATIVE_H
#define FEWOP_IR_DERIVATIVE_H

#include "ir/graph.h"

/* Extends a written graph and its signature: after the outputs that it has, an output
 * d<output>_d<input> for each of them and each input slot of `slots`, output by output. */
void derivative_add_jacobian(Graph *written, const uint32_t *slots, uint32_t count);

#endif
