/* Where each value of a tape lives in the printed text.
 *
 * A value that is read once stands inside its reader, as long as the statement stays short. The
 * others get a variable. The tape may be cut into segments, each printed as a routine of its own;
 * what crosses from one to another gets a slot in an array. Linear time.
 */
#ifndef FEWOP_CODEGEN_TEXT_PLAN_H
#define FEWOP_CODEGEN_TEXT_PLAN_H

#include "codegen/tape.h"
#include "codegen/text/expression.h"

typedef enum Home {
    HOME_INLINE,
    HOME_VARIABLE,
    HOME_OUTER_VARIABLE, /* assigned in a branch, and read after it */
    HOME_SLOT
} Home;

typedef struct Value {
    uint32_t uses;
    uint32_t last_use;     /* the last instruction that reads it; the tape's count for an output */
    uint32_t first_output; /* the others follow through Plan.next_output */
    uint32_t slot;
    uint8_t home;
    bool needs_variable;
    bool is_watched;
    uint8_t summed; /* a Summed */
} Value;

typedef struct PlanRequest {
    bool is_guarded;
    bool prepares;         /* the invariant instructions form a routine of their own */
    uint32_t largest_part; /* in instructions; 0 for no limit */
    /* Per output, whether assigning it may change an input, so that it must wait until the end; or
     * NULL. */
    const bool *is_late;
} PlanRequest;

typedef struct Plan {
    const Tape *tape;
    PlanRequest request;
    Value *values;
    uint32_t *next_output;
    ARRAY(Branch) branches; /* those that are printed */
    IdArray segment_ends;
    uint32_t preparing_segments; /* so many at the start hold the invariant instructions */
    /* The array holds the guard's flag, then what the preparing segments leave; then, if several
     * segments follow them, the outputs and what passes between those. */
    uint32_t prepared_count;
    uint32_t slot_count;
    bool has_rounded_product; /* that a compiler might fuse */
} Plan;

enum { FLAG_SLOT = 0 }; /* not zero once a watched value was outside the window */

Plan *plan_tape(const Naming *naming, const Tape *tape, const PlanRequest *request);

/* Replaces `operands` by the values that an instruction reads: for a host call its arguments, then
 * the condition of an EFFECT. Returns the host function's index, or NO_ID. */
uint32_t plan_operands(Arena *arena, const Tape *tape, uint32_t instruction, IdArray *operands);

static inline bool plan_is_split(const Plan *plan) {
    return plan->segment_ends.count > plan->preparing_segments + 1;
}

/* Whether compiled languages test the window: unless it covers 1e-30 to 1e30. */
static inline bool window_needs_test(const Program *program) {
    return program->fallback && program->window.exponent < 100;
}

/* FUNCTION and ARGUMENT only link a call to its arguments. */
static inline bool is_call_link(Operator op) {
    return op == OP_FUNCTION || op == OP_ARGUMENT;
}

#endif
