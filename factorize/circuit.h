/* Circuits: a formula as two-input additions and multiplications, each known by its value.
 *
 * A gate's value is its fingerprint modulo a prime, with the atoms as unrelated unknowns, so that
 * asking for a sum or a product finds any gate that computes it, in whatever way. Signs ride on
 * the wires. A rewrite drafts another way to compute one gate, and circuit_try keeps it if the
 * cost allows. Reference counts keep that cost current in a few steps.
 */
#ifndef FEWOP_FACTORIZE_CIRCUIT_H
#define FEWOP_FACTORIZE_CIRCUIT_H

#include "factorize/terms.h"

/* Twice a gate's index, plus one if negated. */
typedef uint32_t Wire;
#define WIRE_ONE UINT32_C(0)
#define WIRE_ZERO NO_ID

typedef enum GateKind { GATE_FREE, GATE_ATOM, GATE_CONSTANT, GATE_ADD, GATE_MULTIPLY } GateKind;

typedef struct Gate {
    Residue value;
    Residue absolute; /* the value if every sign were a plus */
    Wire operand[2];  /* an atom's variable; the two constants that a new constant comes from */
    uint32_t uses;
    uint32_t users; /* the exclusive or of their indices: the user, if there is just one */
    uint32_t next;  /* in its bucket, or in the free list */
    /* Neither ever falls from an operand to its user, which rules out most cycles at a glance. */
    uint32_t degree; /* with a weight for each atom */
    uint32_t newest_atom;
    uint8_t kind;
    uint8_t cost;
    bool is_fused;
    bool is_invariant;
} Gate;

/* A constant gate is positive. */
typedef struct Constant {
    Number number; /* zero until the draft that made it is kept */
    Residue inverse;
    double size;
    bool is_quotient;
} Constant;

/* In hundredths of a multiplication. */
typedef struct Prices {
    uint8_t addition;
    uint8_t fused_addition;
    uint8_t sharing; /* of a value that is read again, and so needs a register or a store */
} Prices;

enum { MULTIPLICATION_PRICE = 100 };

typedef struct Root {
    Variable variable;
    Wire wire;
} Root;

typedef struct Circuit {
    Arena *arena; /* the circuit's own, which holds this struct too */
    const Terms *terms;
    Prices prices;
    bool may_cancel;
    int64_t cost;
    uint32_t operations;
    ARRAY(Gate) gates;
    ARRAY(Constant) constants; /* by gate */
    ARRAY(Root) roots;
    uint32_t *buckets;
    uint32_t bucket_mask;
    uint32_t free;

    uint32_t target; /* the gate that is being drafted anew, which no lookup finds */
    bool has_failed;
    IdArray drafted, dropped, stack;
} Circuit;

/* The table must outlive the circuit. */
Circuit *circuit_of_terms(const Terms *terms);
Terms *circuit_to_terms(const Circuit *circuit);
void circuit_free(Circuit *circuit);

/* The live gates, each after those that it reads. The constant one is the first. */
IdArray circuit_order(const Circuit *circuit, Arena *arena);

/* Each finds the value or drafts a gate for it. They take WIRE_ZERO too. */
Wire circuit_add(Circuit *circuit, Wire a, Wire b);
Wire circuit_multiply(Circuit *circuit, Wire a, Wire b);
Wire circuit_divide_constants(Circuit *circuit, Wire a, Wire b);

/* For building: a leaf; and the end of the first draft, which keeps all that the roots read. */
Wire circuit_atom(Circuit *circuit, Variable variable, uint32_t index, bool is_invariant);
Wire circuit_constant(Circuit *circuit, Number number);
Circuit *circuit_new(const Terms *terms, size_t expected_gates);
void circuit_finish(Circuit *circuit);

/* Ends a draft of circuit->target. `draft` becomes the target's definition if it has its value,
 * cancels as the mode allows, makes no cycle and raises the cost by at most `allowance`. */
bool circuit_try(Circuit *circuit, Wire draft, int64_t allowance);

/* An allowance for annealing: about exponentially distributed, with a mean of `temperature`. It
 * uses no library function, whose last bit could differ between machines. */
static inline int64_t draw_allowance(double temperature, uint64_t random) {
    const double log_of_two = 0.693;
    return (int64_t)(temperature * log_of_two *
                     (__builtin_clzll(random | 1) + (double)(random >> 20 & 0xFF) / 256));
}

static inline Gate *circuit_gate(const Circuit *circuit, Wire wire) {
    return &circuit->gates.items[wire / 2];
}

static inline bool gate_is_operation(const Gate *gate) {
    return gate->kind >= GATE_ADD;
}

static inline Residue gate_combine(GateKind kind, Residue a, Residue b) {
    return kind == GATE_ADD ? residue_add(a, b) : residue_multiply(a, b);
}

static inline Residue circuit_value(const Circuit *circuit, Wire wire) {
    Residue value = circuit_gate(circuit, wire)->value;
    return wire % 2 ? RESIDUE_PRIME - value : value;
}

/* An operand of an operation, such that the two give the wire's value with its sign. */
static inline Wire circuit_operand(const Circuit *circuit, Wire wire, uint32_t side) {
    const Gate *gate = circuit_gate(circuit, wire);
    return gate->operand[side] ^ (wire & (gate->kind == GATE_ADD || side));
}

static inline uint32_t *circuit_bucket(const Circuit *circuit, Residue value) {
    Residue negated = RESIDUE_PRIME - value;
    return &circuit->buckets[(value < negated ? value : negated) >> 16 & circuit->bucket_mask];
}

/* The wire that has this value, or WIRE_ZERO. */
static inline Wire circuit_find(const Circuit *circuit, Residue value) {
    for (uint32_t id = *circuit_bucket(circuit, value); id != NO_ID;) {
        const Gate *gate = &circuit->gates.items[id];
        if ((gate->value == value || gate->value == RESIDUE_PRIME - value) &&
            id != circuit->target) {
            return 2 * id + (gate->value != value);
        }
        id = gate->next;
    }
    return WIRE_ZERO;
}

#endif
