/* From term tables to circuits and back, in linear time. */
#include "factorize/circuit.h"
#include "factorize/methods.h"

static Wire wire_power(Circuit *circuit, Wire base, uint32_t exponent) {
    Wire power = base;
    for (int bit = 30 - __builtin_clz(exponent); bit >= 0; bit--) {
        power = circuit_multiply(circuit, power, power);
        if (exponent >> bit & 1) {
            power = circuit_multiply(circuit, power, base);
        }
    }
    return power;
}

static bool is_invariant(const Circuit *circuit, Wire wire) {
    return wire == WIRE_ZERO || circuit_gate(circuit, wire)->is_invariant;
}

/* What depends on parameters alone is multiplied, and added, apart from the rest. */
static Wire wire_monomial(Circuit *circuit, Monomial monomial, const Wire *wires) {
    Wire part[] = {WIRE_ONE, circuit_constant(circuit, monomial.coefficient)};
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(circuit->terms, monomial)[i];
        Wire power = wire_power(circuit, wires[factor.node], factor.exponent);
        Wire *product = &part[is_invariant(circuit, power)];
        *product = circuit_multiply(circuit, *product, power);
    }
    return circuit_multiply(circuit, part[0], part[1]);
}

static Wire wire_polynomial(Circuit *circuit, Variable variable, const Wire *wires,
                            IdArray *addends) {
    addends->count = 0;
    Wire sum = WIRE_ZERO;
    for (uint32_t i = 0; i < terms_length(circuit->terms, variable); i++) {
        uint32_t drafted = circuit->drafted.count;
        Wire wire = wire_monomial(circuit, terms_monomials(circuit->terms, variable)[i], wires);
        if (is_invariant(circuit, wire)) {
            sum = circuit_add(circuit, sum, wire);
            continue;
        }
        /* What cannot fuse goes first, so that every new product can. */
        array_push(circuit->arena, addends, wire);
        if (drafted == circuit->drafted.count) {
            array_last(addends) = addends->items[0];
            addends->items[0] = wire;
        }
    }
    for (uint32_t i = 0; i < addends->count; i++) {
        sum = circuit_add(circuit, sum, addends->items[i]);
    }
    return sum;
}

Circuit *circuit_of_terms(const Terms *terms) {
    Circuit *circuit = circuit_new(terms, (size_t)terms->factors.count + terms->monomials.count);
    const Graph *normal = terms->normal;
    IdArray order = terms_order(terms, circuit->arena);
    const bool *invariant = terms_find_invariants(terms, order, circuit->arena);
    Wire *wires = arena_array(circuit->arena, Wire, terms->variables.count);
    IdArray addends = {0};
    for (uint32_t i = 0; i < order.count; i++) {
        Variable variable = order.items[i];
        if (!terms_length(terms, variable)) {
            wires[variable] = circuit_atom(circuit, variable, i, invariant && invariant[variable]);
            continue;
        }
        wires[variable] = wire_polynomial(circuit, variable, wires, &addends);
        if (variable < normal->nodes.count) {
            array_push(circuit->arena, &circuit->roots, (Root){variable, wires[variable]});
        }
    }
    circuit_finish(circuit);
    return circuit;
}

/* The product of one or two wires, where gate i is the variable first + i unless it is an atom. */
static Monomial monomial_of(const Circuit *circuit, Terms *terms, const Wire *wires,
                            uint32_t count) {
    Factor factors[2];
    bool negative = false;
    for (uint32_t i = 0; i < count; i++) {
        const Gate *gate = circuit_gate(circuit, wires[i]);
        Variable own = terms->normal->nodes.count + wires[i] / 2;
        factors[i] = (Factor){gate->kind == GATE_ATOM ? gate->operand[0] : own, 1};
        negative ^= wires[i] % 2;
    }
    return terms_monomial(terms, negative ? NUMBER_MINUS_ONE : NUMBER_ONE, factors, count);
}

Terms *circuit_to_terms(const Circuit *circuit) {
    Terms *terms = terms_new_like(circuit->terms);
    for (uint32_t id = 0; id < circuit->gates.count; id++) {
        const Gate *gate = &circuit->gates.items[id];
        Monomial sum[2];
        uint32_t count = 0;
        if (gate->kind == GATE_CONSTANT) {
            sum[count++] = (Monomial){circuit->constants.items[id].number, 0, 0};
        } else if (gate->kind == GATE_MULTIPLY) {
            sum[count++] = monomial_of(circuit, terms, gate->operand, 2);
        } else if (gate->kind == GATE_ADD) {
            sum[count++] = monomial_of(circuit, terms, &gate->operand[0], 1);
            sum[count++] = monomial_of(circuit, terms, &gate->operand[1], 1);
        }
        terms_add(terms, sum, count);
    }
    for (uint32_t i = 0; i < circuit->roots.count; i++) {
        Root root = circuit->roots.items[i];
        Monomial value = root.wire == WIRE_ZERO ? (Monomial){NUMBER_ZERO, 0, 0}
                                                : monomial_of(circuit, terms, &root.wire, 1);
        terms_define(terms, root.variable, &value, 1);
    }
    return flatten(terms, FLATTEN_UNSHARED);
}
