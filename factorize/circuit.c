#include "factorize/circuit.h"

#include <math.h>

/* A constant takes a load, and one that is not round costs exactness on round inputs. */
enum { ROUND_CONSTANT_PRICE = 2, OTHER_CONSTANT_PRICE = 12, INVARIANT_PRICE = 3 };

static Prices prices_for(const Settings *settings) {
    if (settings->goal == FEWOP_GOAL_OPS) {
        return (Prices){100, settings->fma ? 97 : 100, 0};
    }
    /* A fused addition takes no time, but priced so, the annealer multiplies sums out and does not
     * find its way back. */
    return (Prices){80, settings->fma ? 40 : 80, 30};
}

Circuit *circuit_new(const Terms *terms, size_t expected_gates) {
    Arena *arena = arena_new(terms->job);
    Circuit *circuit = arena_array(arena, Circuit, 1);
    *circuit = (Circuit){.arena = arena,
                         .terms = terms,
                         .prices = prices_for(terms->settings),
                         .may_cancel = terms->settings->math == FEWOP_MATH_FAST,
                         .free = NO_ID,
                         .target = NO_ID};
    size_t buckets = 64;
    while (buckets < (expected_gates < 1 << 15 ? 8 : 2) * expected_gates) {
        buckets *= 2;
    }
    circuit->buckets = arena_ids(arena, buckets);
    circuit->bucket_mask = buckets - 1;
    array_reserve(arena, &circuit->gates, expected_gates);
    array_reserve(arena, &circuit->constants, expected_gates);
    circuit_gate(circuit, circuit_constant(circuit, NUMBER_ONE))->uses = 1;
    return circuit;
}

void circuit_free(Circuit *circuit) {
    arena_free(circuit->arena);
}

IdArray circuit_order(const Circuit *circuit, Arena *arena) {
    IdArray order = {0};
    IdArray stack = {0};
    bool *is_listed = arena_zeroed(arena, bool, circuit->gates.count);
    array_reserve(arena, &order, circuit->gates.count);
    for (uint32_t start = 0; start < circuit->gates.count; start++) {
        if (!is_listed[start] && circuit->gates.items[start].kind != GATE_FREE) {
            array_push(arena, &stack, start);
        }
        while (stack.count) {
            const Gate *gate = &circuit->gates.items[array_last(&stack)];
            if (gate_is_operation(gate) && !is_listed[gate->operand[0] / 2]) {
                array_push(arena, &stack, gate->operand[0] / 2);
            } else if (gate_is_operation(gate) && !is_listed[gate->operand[1] / 2]) {
                array_push(arena, &stack, gate->operand[1] / 2);
            } else {
                is_listed[array_last(&stack)] = true;
                order.items[order.count++] = array_pop(&stack);
            }
        }
    }
    return order;
}

/* ---- Drafting ---- */

static Wire draft_gate(Circuit *circuit, Gate gate) {
    uint32_t id = circuit->free;
    if (id == NO_ID) {
        array_reserve(circuit->arena, &circuit->gates, 1);
        array_reserve(circuit->arena, &circuit->constants, 1);
        id = circuit->gates.count++;
        circuit->constants.count++;
    } else {
        circuit->free = circuit->gates.items[id].next;
    }
    uint32_t *bucket = circuit_bucket(circuit, gate.value);
    gate.next = *bucket;
    *bucket = id;
    circuit->gates.items[id] = gate;
    array_push(circuit->arena, &circuit->drafted, id);
    return 2 * id;
}

static void free_gate(Circuit *circuit, uint32_t id) {
    Gate *gate = &circuit->gates.items[id];
    uint32_t *link = circuit_bucket(circuit, gate->value);
    while (*link != id) {
        link = &circuit->gates.items[*link].next;
    }
    *link = gate->next;
    gate->kind = GATE_FREE;
    gate->next = circuit->free;
    circuit->free = id;
}

Wire circuit_atom(Circuit *circuit, Variable variable, uint32_t index, bool is_invariant) {
    /* Uneven weights leave few gates of one degree, and so short searches for cycles. But a
     * rewrite that cancels needs all terms of one true degree to count alike. */
    Residue value = residue_random(variable);
    return draft_gate(circuit, (Gate){.value = value,
                                      .absolute = residue_random(~(uint64_t)variable),
                                      .operand = {variable},
                                      .uses = 1,
                                      .degree = circuit->may_cancel ? 1 : 4096 + value % 4096,
                                      .newest_atom = index,
                                      .kind = GATE_ATOM,
                                      .is_invariant = is_invariant});
}

static Wire find_constant(const Circuit *circuit, Residue value) {
    Wire found = circuit_find(circuit, value);
    return found != WIRE_ZERO && circuit_gate(circuit, found)->kind == GATE_CONSTANT ? found
                                                                                     : WIRE_ZERO;
}

static Wire draft_constant(Circuit *circuit, Residue value, Constant constant, Wire a, Wire b) {
    uint8_t cost = is_round_value(constant.size) ? ROUND_CONSTANT_PRICE : OTHER_CONSTANT_PRICE;
    Wire wire = draft_gate(circuit, (Gate){.value = value,
                                           .absolute = value,
                                           .operand = {a, b},
                                           .kind = GATE_CONSTANT,
                                           .cost = cost,
                                           .is_invariant = true});
    circuit->constants.items[wire / 2] = constant;
    return wire;
}

Wire circuit_constant(Circuit *circuit, Number number) {
    if (number_is_unit(number) && circuit->gates.count) {
        return WIRE_ONE + (number != NUMBER_ONE);
    }
    Job *job = circuit->terms->job;
    Constant constant = {.number = number_abs(job, number)};
    Residue value = number_residue(job, constant.number);
    Wire wire = find_constant(circuit, value);
    if (wire == WIRE_ZERO) {
        constant.size = terms_value(circuit->terms, constant.number);
        wire = draft_constant(circuit, value, constant, WIRE_ONE, WIRE_ONE);
    }
    return wire ^ (constant.number != number);
}

static Residue inverse_of(Circuit *circuit, Wire constant) {
    Residue *inverse = &circuit->constants.items[constant / 2].inverse;
    if (!*inverse) {
        *inverse = residue_inverse(circuit_gate(circuit, constant)->value);
    }
    return *inverse;
}

/* WIRE_ZERO if the result is out of range. */
static Wire fold_constants(Circuit *circuit, Wire a, Wire b, bool is_quotient) {
    Residue factor = is_quotient ? inverse_of(circuit, b) : circuit_gate(circuit, b)->value;
    Residue value = residue_multiply(circuit_gate(circuit, a)->value, factor);
    Wire wire = find_constant(circuit, value);
    if (wire == WIRE_ZERO) {
        double left = circuit->constants.items[a / 2].size;
        double right = circuit->constants.items[b / 2].size;
        Constant constant = {NUMBER_ZERO, 0, is_quotient ? left / right : left * right,
                             is_quotient};
        if (!terms_allow_size(circuit->terms, constant.size)) {
            return WIRE_ZERO;
        }
        wire = draft_constant(circuit, value, constant, a, b);
    }
    return wire ^ ((a ^ b) & 1);
}

Wire circuit_divide_constants(Circuit *circuit, Wire a, Wire b) {
    Wire quotient = fold_constants(circuit, a, b, true);
    circuit->has_failed |= quotient == WIRE_ZERO;
    return quotient;
}

/* Unless the mode allows cancellation, a gate that cancels in another way will not do. */
static Wire find_operation(const Circuit *circuit, GateKind kind, Residue value, Wire a, Wire b) {
    Wire found = circuit_find(circuit, value);
    bool will_do = found == WIRE_ZERO || circuit->may_cancel ||
                   circuit_gate(circuit, found)->absolute ==
                       gate_combine(kind, circuit_gate(circuit, a)->absolute,
                                    circuit_gate(circuit, b)->absolute);
    return will_do ? found : WIRE_ZERO;
}

static Wire draft_operation(Circuit *circuit, GateKind kind, Residue value, Wire a, Wire b) {
    const Gate *left = circuit_gate(circuit, a);
    const Gate *right = circuit_gate(circuit, b);
    bool is_sum = kind == GATE_ADD;
    uint64_t degree = left->degree > right->degree ? left->degree : right->degree;
    degree = is_sum ? degree : (uint64_t)left->degree + right->degree;
    bool is_invariant = left->is_invariant && right->is_invariant;
    uint8_t cost = is_sum ? circuit->prices.addition : MULTIPLICATION_PRICE;
    circuit->has_failed |= degree == 0; /* on constants that do not fold */
    return draft_gate(
        circuit, (Gate){.value = value,
                        .absolute = gate_combine(kind, left->absolute, right->absolute),
                        .operand = {a, b},
                        .degree = degree < UINT32_MAX ? degree : UINT32_MAX,
                        .newest_atom = left->newest_atom > right->newest_atom ? left->newest_atom
                                                                              : right->newest_atom,
                        .kind = kind,
                        .cost = is_invariant ? INVARIANT_PRICE : cost,
                        .is_invariant = is_invariant});
}

Wire circuit_add(Circuit *circuit, Wire a, Wire b) {
    if (a == WIRE_ZERO || b == WIRE_ZERO) {
        return a == WIRE_ZERO ? b : a;
    }
    Residue value = residue_add(circuit_value(circuit, a), circuit_value(circuit, b));
    Wire found = find_operation(circuit, GATE_ADD, value, a, b);
    return found != WIRE_ZERO || !value ? found : draft_operation(circuit, GATE_ADD, value, a, b);
}

/* Moves a constant that `b` is a multiple of into the constant `a`. */
static void gather_constants(Circuit *circuit, Wire *a, Wire *b) {
    for (uint32_t side = 0; side < 2 && circuit_gate(circuit, *b)->kind == GATE_MULTIPLY; side++) {
        Wire inner = circuit_operand(circuit, *b, side);
        if (circuit_gate(circuit, inner)->kind == GATE_CONSTANT) {
            Wire product = fold_constants(circuit, *a, inner, false);
            if (product != WIRE_ZERO) {
                *a = product;
                *b = circuit_operand(circuit, *b, !side);
            }
            return;
        }
    }
}

Wire circuit_multiply(Circuit *circuit, Wire a, Wire b) {
    if (a == WIRE_ZERO || b == WIRE_ZERO) {
        return WIRE_ZERO;
    }
    if (a / 2 == WIRE_ONE || b / 2 == WIRE_ONE) {
        return a ^ b;
    }
    Residue value = residue_multiply(circuit_value(circuit, a), circuit_value(circuit, b));
    Wire found = find_operation(circuit, GATE_MULTIPLY, value, a, b);
    if (found != WIRE_ZERO) {
        return found;
    }
    if (circuit_gate(circuit, b)->kind == GATE_CONSTANT) {
        Wire other = a;
        a = b;
        b = other;
    }
    if (circuit_gate(circuit, b)->kind == GATE_CONSTANT) {
        found = fold_constants(circuit, a, b, false);
    } else if (circuit_gate(circuit, a)->kind == GATE_CONSTANT) {
        gather_constants(circuit, &a, &b);
    }
    return found != WIRE_ZERO ? found : draft_operation(circuit, GATE_MULTIPLY, value, a, b);
}

/* ---- Keeping the cost ---- */

static bool is_lone_product(const Gate *gate) {
    return gate->kind == GATE_MULTIPLY && gate->uses == 1 && !gate->is_invariant;
}

static void update_fusion(Circuit *circuit, uint32_t id) {
    Gate *gate = &circuit->gates.items[id];
    bool is_fused = gate->kind == GATE_ADD && gate->uses &&
                    (is_lone_product(circuit_gate(circuit, gate->operand[0])) ||
                     is_lone_product(circuit_gate(circuit, gate->operand[1])));
    circuit->cost +=
        (gate->is_fused - is_fused) * (circuit->prices.addition - circuit->prices.fused_addition);
    gate->is_fused = is_fused;
}

/* Makes gate `user` read `wire`, or stop reading it if `step` is -1. A gate that so comes to life,
 * or dies, does the same to its operands. */
static void connect(Circuit *circuit, uint32_t user, Wire wire, int step) {
    IdArray *stack = &circuit->stack;
    while (true) {
        uint32_t id = wire / 2;
        Gate *gate = &circuit->gates.items[id];
        uint32_t others = gate->uses - (step < 0);
        uint32_t other_user = step < 0 ? gate->users ^ user : gate->users;
        gate->uses += step;
        gate->users ^= user;
        if (others == 1 && gate_is_operation(gate) && !gate->is_invariant) {
            circuit->cost += step * circuit->prices.sharing;
        }
        if (others < 2 && gate->kind == GATE_MULTIPLY) {
            update_fusion(circuit, others ? other_user : user);
        }
        if (others == 0) {
            circuit->cost += step * gate->cost;
            if (step < 0) {
                array_push(circuit->arena, &circuit->dropped, id);
            }
            if (gate_is_operation(gate)) {
                circuit->operations += step;
                update_fusion(circuit, id);
                array_push(circuit->arena, stack, id);
                user = id;
                wire = gate->operand[0];
                continue;
            }
        }
        if (!stack->count) {
            return;
        }
        user = array_pop(stack);
        wire = circuit->gates.items[user].operand[1];
    }
}

/* Exchanges the target's definition with that of `other`, which nothing reads. */
static void exchange(Circuit *circuit, Gate *other) {
    uint32_t id = circuit->target;
    Gate *gate = &circuit->gates.items[id];
    Gate old = *gate;
    gate->kind = other->kind;
    gate->cost = other->cost;
    other->kind = old.kind;
    other->cost = old.cost;
    circuit->cost += gate->cost - old.cost;
    for (int side = 0; side < 2; side++) {
        gate->operand[side] = other->operand[side];
        other->operand[side] = old.operand[side];
    }
    circuit->dropped.count = 0;
    connect(circuit, id, gate->operand[0], 1);
    connect(circuit, id, gate->operand[1], 1);
    connect(circuit, id, old.operand[0], -1);
    connect(circuit, id, old.operand[1], -1);
    update_fusion(circuit, id);
    if (gate->uses == 1 && gate->kind != old.kind) {
        update_fusion(circuit, gate->users);
    }
}

/* Whether a draft may read the target. A long search counts as a yes. */
static bool may_cycle(Circuit *circuit, Wire draft) {
    enum { MOST_STEPS = 256 };
    const Gate *target = &circuit->gates.items[circuit->target];
    const Gate *top = circuit_gate(circuit, draft);
    if (top->degree > target->degree || top->newest_atom > target->newest_atom) {
        return true;
    }
    Wire pending[MOST_STEPS + 2];
    pending[0] = draft;
    for (uint32_t count = 1, steps = 0; count;) {
        const Gate *gate = circuit_gate(circuit, pending[--count]);
        if (gate == target || steps++ == MOST_STEPS) {
            return true;
        }
        if (gate_is_operation(gate) && gate->degree == target->degree) {
            pending[count++] = gate->operand[0];
            pending[count++] = gate->operand[1];
        }
    }
    return false;
}

/* Works out the drafted constants exactly. False if one grows too long. */
static bool settle_constants(Circuit *circuit) {
    Job *job = circuit->terms->job;
    for (uint32_t i = 0; i < circuit->drafted.count; i++) {
        const Gate *gate = &circuit->gates.items[circuit->drafted.items[i]];
        Constant *constant = &circuit->constants.items[circuit->drafted.items[i]];
        if (gate->kind == GATE_CONSTANT && constant->number == NUMBER_ZERO) {
            Number a = circuit->constants.items[gate->operand[0] / 2].number;
            Number b = circuit->constants.items[gate->operand[1] / 2].number;
            constant->number =
                constant->is_quotient ? number_divide(job, a, b) : number_multiply(job, a, b);
            constant->size = terms_value(circuit->terms, constant->number);
            circuit->has_failed |= !terms_allow(circuit->terms, constant->number);
        }
    }
    return !circuit->has_failed;
}

static void free_unused(Circuit *circuit, IdArray *list) {
    while (list->count) {
        uint32_t id = array_pop(list);
        if (!circuit->gates.items[id].uses && circuit->gates.items[id].kind != GATE_FREE) {
            free_gate(circuit, id);
        }
    }
}

static void end_draft(Circuit *circuit) {
    free_unused(circuit, &circuit->drafted);
    free_unused(circuit, &circuit->dropped);
    circuit->has_failed = false;
}

void circuit_finish(Circuit *circuit) {
    settle_constants(circuit);
    for (uint32_t i = 0; i < circuit->roots.count; i++) {
        if (circuit->roots.items[i].wire != WIRE_ZERO) {
            connect(circuit, WIRE_ONE, circuit->roots.items[i].wire, 1);
        }
    }
    end_draft(circuit);
}

static bool adopt(Circuit *circuit, Wire draft, int64_t allowance) {
    Gate *top = circuit_gate(circuit, draft);
    const Gate *target = &circuit->gates.items[circuit->target];
    if (top->uses || !gate_is_operation(top) || circuit_value(circuit, draft) != target->value ||
        (top->absolute != target->absolute && !circuit->may_cancel) || may_cycle(circuit, draft)) {
        return false;
    }
    Wire operands[] = {circuit_operand(circuit, draft, 0), circuit_operand(circuit, draft, 1)};
    memcpy(top->operand, operands, sizeof operands);
    int64_t limit = circuit->cost + allowance;
    exchange(circuit, top);
    if (circuit->cost <= limit && settle_constants(circuit)) {
        return true;
    }
    exchange(circuit, top);
    return false;
}

bool circuit_try(Circuit *circuit, Wire draft, int64_t allowance) {
    bool is_kept = draft != WIRE_ZERO && !circuit->has_failed && adopt(circuit, draft, allowance);
    end_draft(circuit);
    return is_kept;
}
