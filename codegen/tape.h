/* The tape: a formula's instructions in the order in which they run. Printers, the interpreter and
 * the emitter all read it. */
#ifndef FEWOP_CODEGEN_TAPE_H
#define FEWOP_CODEGEN_TAPE_H

#include "ir/program.h"

/* Instructions first to end - 1 are needed only where the value `condition`, computed before them,
 * holds (or fails, without `when_holds`); outside, only a SELECT on that condition reads them.
 * Skipping them is optional: an EFFECT tests its own condition. */
typedef struct Branch {
    uint32_t condition;
    bool when_holds;
    uint32_t first;
    uint32_t end;
} Branch;

typedef struct Tape {
    fewop_type type;
    const Signature *signature;
    /* Live machine-form nodes, without markers and NUMBERs. Operands are earlier instructions. */
    const Node *instructions;
    uint32_t count;
    uint32_t invariant_count; /* so many at the start depend on no input that varies */
    const uint32_t *outputs;  /* an instruction per output of the signature */
    const Branch *branches;   /* by `first`, outer before inner; they nest and never cross */
    uint32_t branch_count;
    Window window; /* its watched values are instructions */
} Tape;

typedef struct ScheduleRequest {
    fewop_type type;
    const Window *window;     /* on the graph; may be NULL */
    const bool *is_invariant; /* per input, whether to hoist the work on it; may be NULL */
} ScheduleRequest;

/* A graph of a Program in, a tape in `arena` out. The tape refers to the graph's signature, but not
 * to the graph, which is only read and may belong to a job that has ended. */
Tape *tape_schedule(Arena *arena, const Graph *machine, const ScheduleRequest *request);

#endif
