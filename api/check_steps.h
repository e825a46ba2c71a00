/* A written graph as a list of steps over registers, each of which is free again after its last
 * reader. A number of thousands of bits per node would not fit in memory. */
#ifndef FEWOP_API_CHECK_STEPS_H
#define FEWOP_API_CHECK_STEPS_H

#include "ir/graph.h"

/* Markers are gone. A CALL's operands are its arguments; an EFFECT's end with its condition. */
typedef struct Step {
    Operator op;
    NodeId node;     /* for a call, its FUNCTION */
    uint32_t result; /* never one of the operands' registers */
    uint32_t first_operand;
    uint32_t operand_count;
} Step;

typedef struct Steps {
    ARRAY(Step) list;
    IdArray operands; /* registers */
    IdArray outputs;  /* registers */
    uint32_t register_count;
    uint32_t most_operands;
} Steps;

/* In the job's arena. Linear time. */
Steps steps_of(const Graph *written);

#endif
