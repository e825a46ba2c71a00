#include "factorize/portraits.h"

void invert_all(Residue *values, Residue *scratch, size_t count) {
    Residue product = RESIDUE_ONE;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = product;
        product = values[i] ? residue_multiply(product, values[i]) : product;
    }
    Residue inverse = residue_inverse(product);
    for (size_t i = count; i-- > 0;) {
        if (values[i]) {
            Residue own = residue_multiply(inverse, scratch[i]);
            inverse = residue_multiply(inverse, values[i]);
            values[i] = own;
        }
    }
}

static Residue signed_by(Wire wire, Residue value) {
    return wire % 2 ? residue_negate(value) : value;
}

static void portray_operation(Portrait *portrait, const Gate *gate, const Portrait *portraits,
                              const uint32_t *place) {
    const Wire *wires = gate->operand;
    uint32_t operands[] = {place[wires[0] / 2], place[wires[1] / 2]};
    const Portrait *a = &portraits[operands[0]];
    const Portrait *b = &portraits[operands[1]];
    for (int point = ABOVE; point < POINT_COUNT; point++) {
        Residue left = signed_by(wires[0], a->at[point]);
        Residue right = signed_by(wires[1], b->at[point]);
        portrait->at[point] = gate_combine(gate->kind, left, right);
    }
    Residue left = signed_by(wires[0], a->coefficient);
    Residue right = signed_by(wires[1], b->coefficient);
    double signs[] = {wires[0] % 2 ? -1 : 1, wires[1] % 2 ? -1 : 1};
    double rough[] = {signs[0] * a->rough_coefficient, signs[1] * b->rough_coefficient};
    if (gate->kind == GATE_MULTIPLY) {
        portrait->sample = signs[0] * a->sample * signs[1] * b->sample;
        portrait->rough_coefficient = rough[0] * rough[1];
        portrait->lead = a->lead + b->lead;
        portrait->coefficient = residue_multiply(left, right);
        memcpy(portrait->makers, operands, sizeof operands);
    } else {
        portrait->sample = signs[0] * a->sample + signs[1] * b->sample;
        portrait->rough_coefficient =
            (a->lead >= b->lead ? rough[0] : 0) + (b->lead >= a->lead ? rough[1] : 0);
        portrait->lead = a->lead > b->lead ? a->lead : b->lead;
        portrait->coefficient =
            residue_add(a->lead >= b->lead ? left : 0, b->lead >= a->lead ? right : 0);
        portrait->makers[0] = operands[b->lead > a->lead];
    }
}

Portrait *portray_gates(const Circuit *circuit, Arena *arena, uint64_t *random, uint32_t *count) {
    IdArray order = circuit_order(circuit, arena);
    uint32_t *place = arena_array(arena, uint32_t, circuit->gates.count);
    Residue *inverses = arena_array(arena, Residue, 3 * (size_t)order.count);
    Residue *scratch = arena_array(arena, Residue, 3 * (size_t)order.count);
    Portrait *portraits = arena_array(arena, Portrait, order.count);
    *count = order.count;
    for (uint32_t i = 0; i < order.count; i++) {
        inverses[i] = residue_random(random_next(random));
    }
    Residue *shifts = arena_copy(arena, inverses, order.count);
    invert_all(inverses, scratch, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        const Gate *gate = &circuit->gates.items[order.items[i]];
        Residue value = gate->value;
        Portrait *portrait = &portraits[i];
        *portrait = (Portrait){.at = {value, value, value},
                               .coefficient = value,
                               .gate = order.items[i],
                               .makers = {NO_ID, NO_ID}};
        place[order.items[i]] = i;
        if (gate_is_operation(gate)) {
            portray_operation(portrait, gate, portraits, place);
        } else if (gate->kind == GATE_ATOM) {
            portrait->at[ABOVE] = residue_multiply(value, shifts[i]);
            portrait->at[BELOW] = residue_multiply(value, inverses[i]);
            portrait->coefficient = RESIDUE_ONE;
            portrait->lead = random_next(random) >> 28;
            portrait->rough_coefficient = 1;
            portrait->sample = 0.75 + random_fraction(random) / 2;
        } else {
            portrait->sample = circuit->constants.items[order.items[i]].size;
            portrait->rough_coefficient = portrait->sample;
        }
    }
    for (uint32_t i = 0; i < order.count; i++) {
        inverses[3 * i] = portraits[i].at[AT_X];
        inverses[3 * i + 1] = portraits[i].at[ABOVE];
        inverses[3 * i + 2] = portraits[i].coefficient;
    }
    invert_all(inverses, scratch, 3 * (size_t)order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        Portrait *portrait = &portraits[i];
        portrait->inverse = inverses[3 * i];
        portrait->inverse_slope = residue_multiply(portrait->at[AT_X], inverses[3 * i + 1]);
        portrait->inverse_coefficient = inverses[3 * i + 2];
    }
    return portraits;
}
