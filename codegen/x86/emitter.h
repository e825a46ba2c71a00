/* The state of one pass that allocates registers and writes instructions. */
#ifndef FEWOP_CODEGEN_X86_EMITTER_H
#define FEWOP_CODEGEN_X86_EMITTER_H

#include "codegen/x86/builder.h"
#include "codegen/x86/routine.h"

enum {
    NO_REGISTER = 0xFF,
    /* Base registers point this far into their memory, so that short offsets reach twice as much.
     */
    BIAS = 128
};

/* Where a value is. It may be in a register and in memory at once. */
typedef struct Location {
    uint32_t next_use; /* a position, or NO_ID */
    uint32_t uses_left;
    uint32_t offset; /* of its slot in the frame, or of a constant in the pool */
    uint8_t size;    /* there; 0 while it has no such place */
    uint8_t number;  /* of its register */
    bool is_kept;    /* from one turn of the loop to the next */
} Location;

/* Code for a rare case, written after the rest. */
typedef struct Detour {
    Value step;
    uint32_t jump;       /* that leads to it, and after which it returns */
    Operand operands[3]; /* a watched value; or a repair's result and arguments */
} Detour;

typedef struct Emitter {
    Builder *builder;
    const Step *steps;
    Order order;
    Assembler assembler;
    const Signature *signature;
    Notes *notes; /* NULL unless this is for a listing */

    /* General registers. RAX is free for any instruction's own use. */
    Register in, out, pool, frame, row;
    int32_t in_bias, out_bias;
    uint8_t *column_registers; /* per input, then per output; RAX where there is none */
    uint32_t column_in_rax;    /* or NO_ID */
    bool is_streaming;

    Location *locations;                   /* per step */
    uint32_t (*later_uses)[STEP_OPERANDS]; /* per position: each operand's next use after it */
    uint32_t position;
    Value holders[32];
    uint32_t usable; /* these three have a bit per vector register */
    uint32_t free;
    uint32_t locked;   /* for the current step */
    Value mask_holder; /* the value whose signs are in the mask register */
    IdArray free_slots[WIDTH_COUNT];
    uint32_t slots_size;

    int window_exponent;
    IdArray cold_jumps;
    ARRAY(Detour) detours;
    uint32_t next_branch;
    IdArray open_branches; /* pairs of an end position and the jump to there */
} Emitter;

/* ---- registers.c ---- */

void registers_start(Emitter *emitter);
void registers_begin_step(Emitter *emitter, const Step *step);

/* Releases what the step used last. Its value is now in `number`, unless that is NO_REGISTER. */
void registers_end_step(Emitter *emitter, Value value, unsigned number);

static inline bool value_is_in_register(const Emitter *emitter, Value value) {
    return emitter->locations[value].number != NO_REGISTER;
}

/* Whether the current step may overwrite the value's register. */
bool value_is_spent(const Emitter *emitter, Value value);

/* These give a register that stays put until the step ends: any; one that has the value; one that
 * has the value and may be overwritten; and one for the result, perhaps a spent operand's. */
unsigned register_take(Emitter *emitter);
unsigned register_with(Emitter *emitter, Value value);
unsigned register_with_copy(Emitter *emitter, Value value);
unsigned register_for_result(Emitter *emitter, const Step *step);

/* Readies a value to be the operand that may be in memory, of an instruction that reads `size`
 * bytes. Ask for the operand itself last, just before the instruction: it may use RAX. */
void value_prepare(Emitter *emitter, Value value, uint32_t size);
Operand value_operand(Emitter *emitter, Value value, uint32_t size);

void value_load(Emitter *emitter, Value value, unsigned number);
Operand column_address(Emitter *emitter, const Step *step);

void registers_save(Emitter *emitter);   /* every live value gets a place in memory */
void registers_forget(Emitter *emitter); /* after registers_save */
void registers_pass_arguments(Emitter *emitter, const Step *call);

/* Between the invariant steps and the loop: keeps up to `count` invariants in registers. */
void registers_enter_loop(Emitter *emitter, uint32_t count);

static inline Operand frame_address(const Emitter *emitter, int32_t offset) {
    return in_memory(emitter->frame, offset - BIAS);
}

static inline Operand pool_address(const Emitter *emitter, uint32_t offset) {
    return in_memory(emitter->pool, (int32_t)offset - BIAS);
}

static inline Operand pool_word(Emitter *emitter, uint64_t word) {
    return pool_address(emitter, builder_pool_add(emitter->builder, &word, sizeof word));
}

static inline Shape step_shape(const Emitter *emitter, const Step *step) {
    return (Shape){emitter->builder->shape.is_double, step->width};
}

static inline void emitter_note(Emitter *emitter, const char *name, uint64_t bits) {
    if (emitter->notes) {
        array_push(emitter->builder->arena, &emitter->notes->list,
                   (Note){emitter->assembler.code.count, name, bits});
    }
}

/* ---- emit.c ---- */

Emitter emitter_new(Builder *builder, Order order, const Signature *signature);
void emit_pool(Assembler *assembler, const Builder *builder, uint32_t link); /* if link is not 0 */
void emit_steps(Emitter *emitter, uint32_t end); /* from the current position on */

/* Puts the signs of a register's lanes in EAX, and sets the zero flag if none is set. With
 * `inverted`, those that are clear. NO_REGISTER stands for the mask register. */
void emit_read_signs(Emitter *emitter, Shape shape, unsigned number, bool inverted);

/* Fills a register with the scalar `operand`. */
void emit_splat(Emitter *emitter, Shape shape, unsigned number, Operand operand);

/* ---- detours.c ---- */

/* These two return the jump that is taken if the test fails. The first fails zero and NaN too. */
uint32_t emit_window_test(Emitter *emitter, Operand operand);
uint32_t emit_finite_test(Emitter *emitter, unsigned number);

unsigned emit_watch(Emitter *emitter, Value value);
unsigned emit_repair(Emitter *emitter, Value value);
void emit_detours(Emitter *emitter);

#endif
