/* Annealing a circuit.
 *
 * The gates take turns. Each is offered one random rewrite by the associative and distributive
 * laws, which add no cancellation. Most such rewrites cost the same and are taken, so the circuit
 * wanders through its equivalent shapes; whenever a value that a rewrite needs turns out to exist
 * elsewhere, a gate is saved. One that costs more is taken by chance, the less often the cooler it
 * gets (Metropolis). Half of the budget goes to resubstitution, which makes the far jumps.
 */
#include "factorize/anneal.h"

#include "factorize/resubstitute.h"

enum { MOST_BRANCHES = 64 };

/* A part of the target's expression, unfolded as a tree. Its two operands are neighbours. */
typedef struct Branch {
    Wire wire;
    uint8_t kind; /* GATE_ATOM if it is not unfolded */
    uint8_t operands;
    uint8_t parent;
} Branch;

typedef struct Annealer {
    Circuit *circuit;
    uint64_t random;
    uint64_t work;
    int64_t allowance;
} Annealer;

/* A linear congruence: the quickest, and its high bits are good enough here. */
static uint64_t draw_bits(Annealer *annealer) {
    annealer->random = annealer->random * UINT64_C(6364136223846793005) + GOLDEN_RATIO_BITS;
    return annealer->random;
}

static uint32_t draw(Annealer *annealer, uint32_t bound) {
    return (draw_bits(annealer) >> 32) * bound >> 32;
}

static Wire combine(Circuit *circuit, GateKind kind, Wire a, Wire b) {
    return kind == GATE_ADD ? circuit_add(circuit, a, b) : circuit_multiply(circuit, a, b);
}

/* (p + q) + b = p + (q + b), the same for products, and (p + q)*b = p*b + q*b. */
static Wire rotate(Annealer *annealer, Wire target) {
    Circuit *circuit = annealer->circuit;
    uint32_t sides = draw(annealer, 4);
    GateKind kind = circuit_gate(circuit, target)->kind;
    Wire a = circuit_operand(circuit, target, sides % 2);
    Wire b = circuit_operand(circuit, target, !(sides % 2));
    if (circuit_gate(circuit, a)->kind != kind && circuit_gate(circuit, a)->kind != GATE_ADD) {
        Wire other = a;
        a = b;
        b = other;
    }
    Gate inner = *circuit_gate(circuit, a);
    if (inner.kind != kind && inner.kind != GATE_ADD) {
        return WIRE_ZERO;
    }
    Wire p = circuit_operand(circuit, a, sides / 2);
    Wire q = circuit_operand(circuit, a, !(sides / 2));
    /* Most of these would only add a gate: see that before drafting it. */
    if ((inner.uses > 1 || inner.kind != kind) && annealer->allowance < MULTIPLICATION_PRICE / 2 &&
        circuit_find(circuit, gate_combine(kind, circuit_value(circuit, q),
                                           circuit_value(circuit, b))) == WIRE_ZERO &&
        circuit_gate(circuit, b)->kind != GATE_CONSTANT &&
        !circuit_gate(circuit, b)->is_invariant) {
        return WIRE_ZERO;
    }
    if (inner.kind == kind) {
        return combine(circuit, kind, p, combine(circuit, kind, q, b));
    }
    Wire first = circuit_multiply(circuit, p, b);
    return circuit_add(circuit, first, circuit_multiply(circuit, q, b));
}

/* Unfolds the target, breadth first, through gates of one kind or of both (GATE_FREE), into at
 * most `most` branches. A shared gate opens with a chance in sixteen. */
static uint32_t unfold(Annealer *annealer, Branch *tree, Wire target, GateKind kind, uint32_t most,
                       uint32_t shared_chance) {
    const Circuit *circuit = annealer->circuit;
    tree[0].wire = target;
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++) {
        const Gate *gate = circuit_gate(circuit, tree[i].wire);
        bool opens = count + 2 <= most && (kind ? gate->kind == kind : gate_is_operation(gate)) &&
                     (i == 0 || gate->uses == 1 || draw(annealer, 16) < shared_chance);
        tree[i].kind = opens ? gate->kind : GATE_ATOM;
        tree[i].operands = count;
        for (uint32_t side = 0; opens && side < 2; side++) {
            tree[count++] = (Branch){circuit_operand(circuit, tree[i].wire, side), 0, 0, i};
        }
    }
    annealer->work += count;
    return count;
}

/* Brings two operands of one long sum or product together, if possible two whose result exists. */
static Wire regroup(Annealer *annealer, Wire target) {
    Circuit *circuit = annealer->circuit;
    GateKind kind = circuit_gate(circuit, target)->kind;
    Branch tree[MOST_BRANCHES];
    uint32_t count = unfold(annealer, tree, target, kind, 15, 5);
    uint8_t leaves[MOST_BRANCHES];
    uint32_t leaf_count = 0;
    for (uint32_t i = 1; i < count; i++) {
        leaves[leaf_count] = i;
        leaf_count += tree[i].kind == GATE_ATOM;
    }
    if (leaf_count < 3) {
        return WIRE_ZERO;
    }
    uint32_t first = leaves[draw(annealer, leaf_count)];
    uint32_t second = 0;
    Residue value = circuit_value(circuit, tree[first].wire);
    for (uint32_t i = 0, next = draw(annealer, leaf_count); i < leaf_count; i++) {
        uint32_t other = leaves[next];
        next = next + 1 < leaf_count ? next + 1 : 0;
        if (tree[other].parent != tree[first].parent) {
            second = other;
            Residue pair = gate_combine(kind, value, circuit_value(circuit, tree[other].wire));
            if (circuit_find(circuit, pair) != WIRE_ZERO) {
                break;
            }
        }
    }
    annealer->work += leaf_count;
    /* The first leaves its place, and joins the second in its. */
    Wire neutral = kind == GATE_ADD ? WIRE_ZERO : WIRE_ONE;
    tree[second].wire = combine(circuit, kind, tree[first].wire, tree[second].wire);
    tree[first].wire = neutral;
    uint64_t changed = UINT64_C(1) << tree[first].parent | UINT64_C(1) << tree[second].parent;
    for (uint32_t i = count; i-- > 0;) {
        if (changed >> i & 1) {
            const Branch *operands = &tree[tree[i].operands];
            tree[i].wire = combine(circuit, kind, operands[0].wire, operands[1].wire);
            changed |= i ? UINT64_C(1) << tree[i].parent : 0;
        }
    }
    return tree[0].wire;
}

static bool is_marked(uint64_t marks, uint32_t branch) {
    return marks >> branch & 1;
}

/* Marks the branches on the ways from the target down to a factor. In a product, one side is
 * enough. None are marked if only one side of a sum has the factor: that side's turn will come. */
static uint64_t trace_factor(Annealer *annealer, const Branch *tree, uint32_t count, Wire factor) {
    const uint64_t both_sides = 3;
    uint64_t marks = 0;
    for (uint32_t i = count; i-- > 1;) {
        uint64_t holds = tree[i].wire / 2 == factor / 2 || is_marked(marks, i);
        marks |= holds << i | holds << tree[i].parent;
    }
    annealer->work += count / 2;
    if (tree->kind == GATE_ADD && (marks >> 1 & both_sides) != both_sides) {
        return 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t left = tree[i].operands;
        if (tree[i].kind == GATE_ATOM) {
            continue;
        }
        if (!is_marked(marks, i) || tree[i].wire / 2 == factor / 2) {
            marks &= ~(both_sides << left);
        } else if (tree[i].kind == GATE_MULTIPLY && (marks >> left & both_sides) == both_sides) {
            marks &= ~(UINT64_C(1) << (left + draw(annealer, 2)));
        }
    }
    return marks;
}

/* target = factor*quotient + remainder, for some factor inside it. This takes out a common factor,
 * and in a Horner form it exchanges two variables in this one branch. */
static Wire divide(Annealer *annealer, Wire target) {
    enum { TRIES = 6, FEWEST = 7, MORE = 48, SHARED_CHANCE = 20 };
    Circuit *circuit = annealer->circuit;
    Branch tree[MOST_BRANCHES];
    uint32_t most = FEWEST + draw(annealer, MORE);
    uint32_t count = unfold(annealer, tree, target, GATE_FREE, most, draw(annealer, SHARED_CHANCE));
    Wire factor = WIRE_ZERO;
    uint64_t marks = 0;
    for (uint32_t tries = 0; count > 3 && tries < TRIES && !marks; tries++) {
        Branch chosen = tree[3 + draw(annealer, count - 3)];
        if (tree[chosen.parent].kind == GATE_MULTIPLY) {
            factor = chosen.wire & ~1;
            marks = trace_factor(annealer, tree, count, factor);
        }
    }
    if (!marks) {
        return WIRE_ZERO;
    }
    Wire quotient[MOST_BRANCHES];
    Wire remainder[MOST_BRANCHES];
    for (uint32_t i = count; i-- > 0;) {
        uint32_t left = tree[i].operands;
        if (!is_marked(marks, i)) {
            quotient[i] = WIRE_ZERO;
            remainder[i] = tree[i].wire;
        } else if (tree[i].wire / 2 == factor / 2) {
            quotient[i] = tree[i].wire ^ factor;
            remainder[i] = WIRE_ZERO;
        } else if (tree[i].kind == GATE_ADD) {
            quotient[i] = circuit_add(circuit, quotient[left], quotient[left + 1]);
            remainder[i] = circuit_add(circuit, remainder[left], remainder[left + 1]);
        } else {
            uint32_t side = !is_marked(marks, left);
            Wire other = tree[left + !side].wire;
            quotient[i] = circuit_multiply(circuit, quotient[left + side], other);
            remainder[i] = circuit_multiply(circuit, remainder[left + side], other);
        }
    }
    return circuit_add(circuit, circuit_multiply(circuit, factor, quotient[0]), remainder[0]);
}

/* c*p + b = c*(p + b/c), for a constant c. */
static Wire rescale(Annealer *annealer, Wire target) {
    Circuit *circuit = annealer->circuit;
    uint32_t side = draw(annealer, 2);
    Wire a = circuit_operand(circuit, target, side);
    Wire b = circuit_operand(circuit, target, !side);
    if (circuit_gate(circuit, target)->kind != GATE_ADD ||
        circuit_gate(circuit, a)->kind != GATE_MULTIPLY) {
        return WIRE_ZERO;
    }
    Wire constant = circuit_operand(circuit, a, 0);
    if (circuit_gate(circuit, constant)->kind != GATE_CONSTANT) {
        return WIRE_ZERO;
    }
    Wire scaled =
        circuit_multiply(circuit, circuit_divide_constants(circuit, WIRE_ONE, constant), b);
    Wire sum = circuit_add(circuit, circuit_operand(circuit, a, 1), scaled);
    return circuit_multiply(circuit, constant, sum);
}

typedef Wire Rewrite(Annealer *annealer, Wire target);

static void offer_rewrite(Annealer *annealer, uint32_t id, double temperature) {
    static Rewrite *const REWRITES[] = {rotate, rotate, rotate, regroup, regroup,
                                        divide, divide, divide, divide,  rescale};
    Circuit *circuit = annealer->circuit;
    circuit->target = id;
    annealer->allowance = draw_allowance(temperature, draw_bits(annealer));
    Wire draft = REWRITES[draw(annealer, COUNT_OF(REWRITES))](annealer, 2 * id);
    annealer->work += 4 + 10 * circuit->drafted.count;
    circuit_try(circuit, draft, annealer->allowance);
    circuit->target = NO_ID;
}

void anneal(Circuit *circuit, Budget *budget, double heat, uint64_t seed) {
    /* It cools only this far, below which nothing moves, and ends with a quench. */
    const double coolest = 0.55;
    const double quench = 0.04;
    enum { TURNS_AT_ONCE = 64 };
    Annealer annealer = {.circuit = circuit, .random = seed};
    double total = (double)budget_left(budget);
    uint64_t next_pass = 0;
    for (uint32_t id = 0; budget_spend(budget, annealer.work);) {
        double left = (double)budget_left(budget) / total;
        double temperature = left < quench ? 0 : heat * (coolest + (1 - coolest) * left);
        if (budget->spent >= next_pass) {
            uint64_t before = budget->spent;
            resubstitute(circuit, budget, temperature, random_next(&seed));
            next_pass = 2 * budget->spent - before;
        }
        annealer.work = TURNS_AT_ONCE;
        for (uint32_t turn = 0; turn < TURNS_AT_ONCE; turn++) {
            id = id + 1 < circuit->gates.count ? id + 1 : 0;
            if (gate_is_operation(&circuit->gates.items[id])) {
                offer_rewrite(&annealer, id, temperature);
            }
        }
    }
}
