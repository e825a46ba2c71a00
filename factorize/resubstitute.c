/* Resubstitution by fingerprint.
 *
 * For each sum n, this looks for n = j*p*a + k*q*b, where a, b, p and q are gates that exist, q is
 * a monomial, and j and k are any constants. Trying all pairs would be quadratic. Two hashes avoid
 * that.
 *
 * The leading term of n, in a random order of the monomials, is that of one part, say j*p*a. The
 * candidates for p are the few gates that make up this term in the present circuit. Then a is
 * found by its own leading monomial, and j is a quotient of leading coefficients.
 *
 * The rest, r, is known only by its values. Its shape r(x*u) * r(x/u) / r(x)^2 is the same for all
 * of its multiples by constants and monomials, so the shape finds b. Its slope r(x*u) / r(x) then
 * finds q.
 *
 * Unless the mode allows cancellation, a way counts only if it holds with all signs made plus too.
 */
#include "factorize/resubstitute.h"

enum { MOST_MULTIPLIERS = 24, MOST_PER_KEY = 4, MOST_PARTS = MOST_MULTIPLIERS * MOST_PER_KEY };
enum Point { AT_X, ABOVE, BELOW, POINT_COUNT };

/* A gate as it was when the pass began. */
typedef struct Portrait {
    Residue at[POINT_COUNT];
    Residue inverse; /* of at[AT_X] */
    Residue inverse_slope;
    Residue coefficient, inverse_coefficient;
    uint64_t lead; /* the leading monomial's weight */
    uint32_t gate;
    uint32_t
        makers[2]; /* the portraits that make the leading term: one of a sum, two of a product */
} Portrait;

/* j*p*a, and what it leaves of the target. */
typedef struct Part {
    const Portrait *multiplier, *base;
    Residue scale;
    Residue rest[POINT_COUNT];
} Part;

typedef struct Entry {
    uint64_t key;
    uint32_t next;
} Entry;

/* Portraits by a key, which many may share. */
typedef struct Index {
    uint32_t *buckets;
    Entry *entries;
    uint32_t mask;
} Index;

typedef struct Resubstituter {
    Circuit *circuit;
    Arena *arena;
    Budget *budget;
    double temperature;
    uint64_t random;
    Portrait *portraits;
    uint32_t count;
    Index by_lead, by_shape, by_slope;
    IdArray popular;
} Resubstituter;

static Index index_new(Arena *arena, uint32_t count) {
    uint32_t size = 16;
    while (size < 2 * count) {
        size *= 2;
    }
    return (Index){arena_ids(arena, size), arena_array(arena, Entry, count), size - 1};
}

static void index_add(Index *index, uint64_t key, uint32_t id) {
    uint32_t *bucket = &index->buckets[hash_mix(0, key) & index->mask];
    index->entries[id] = (Entry){key, *bucket};
    *bucket = id;
}

/* The first few with this key. */
static uint32_t index_find(const Index *index, uint64_t key, uint32_t found[MOST_PER_KEY]) {
    uint32_t count = 0;
    uint32_t id = index->buckets[hash_mix(0, key) & index->mask];
    for (uint32_t steps = 0; id != NO_ID && count < MOST_PER_KEY && steps < 4 * MOST_PER_KEY;
         id = index->entries[id].next, steps++) {
        found[count] = id;
        count += index->entries[id].key == key;
    }
    return count;
}

/* Inverts all values for the price of one inversion (Montgomery's trick). Zeros stay. */
static void invert_all(Residue *values, Residue *scratch, size_t count) {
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

static Residue shape_of(const Residue *at, Residue inverse) {
    return residue_multiply(residue_multiply(at[ABOVE], inverse),
                            residue_multiply(at[BELOW], inverse));
}

/* ---- Portraits ---- */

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
    if (gate->kind == GATE_MULTIPLY) {
        portrait->lead = a->lead + b->lead;
        portrait->coefficient = residue_multiply(left, right);
        memcpy(portrait->makers, operands, sizeof operands);
    } else {
        portrait->lead = a->lead > b->lead ? a->lead : b->lead;
        portrait->coefficient =
            residue_add(a->lead >= b->lead ? left : 0, b->lead >= a->lead ? right : 0);
        portrait->makers[0] = operands[b->lead > a->lead];
    }
}

static void portray_gates(Resubstituter *self) {
    const Circuit *circuit = self->circuit;
    IdArray order = circuit_order(circuit, self->arena);
    uint32_t *place = arena_array(self->arena, uint32_t, circuit->gates.count);
    Residue *inverses = arena_array(self->arena, Residue, 3 * (size_t)order.count);
    Residue *scratch = arena_array(self->arena, Residue, 3 * (size_t)order.count);
    self->portraits = arena_array(self->arena, Portrait, order.count);
    self->count = order.count;
    for (uint32_t i = 0; i < order.count; i++) {
        inverses[i] = residue_random(random_next(&self->random));
    }
    Residue *shifts = arena_copy(self->arena, inverses, order.count);
    invert_all(inverses, scratch, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        const Gate *gate = &circuit->gates.items[order.items[i]];
        Residue value = gate->value;
        Portrait *portrait = &self->portraits[i];
        *portrait = (Portrait){.at = {value, value, value},
                               .coefficient = value,
                               .gate = order.items[i],
                               .makers = {NO_ID, NO_ID}};
        place[order.items[i]] = i;
        if (gate_is_operation(gate)) {
            portray_operation(portrait, gate, self->portraits, place);
        } else if (gate->kind == GATE_ATOM) {
            portrait->at[ABOVE] = residue_multiply(value, shifts[i]);
            portrait->at[BELOW] = residue_multiply(value, inverses[i]);
            portrait->coefficient = RESIDUE_ONE;
            portrait->lead = random_next(&self->random) >> 28;
        }
    }
    for (uint32_t i = 0; i < order.count; i++) {
        inverses[3 * i] = self->portraits[i].at[AT_X];
        inverses[3 * i + 1] = self->portraits[i].at[ABOVE];
        inverses[3 * i + 2] = self->portraits[i].coefficient;
    }
    invert_all(inverses, scratch, 3 * (size_t)order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        Portrait *portrait = &self->portraits[i];
        portrait->inverse = inverses[3 * i];
        portrait->inverse_slope = residue_multiply(portrait->at[AT_X], inverses[3 * i + 1]);
        portrait->inverse_coefficient = inverses[3 * i + 2];
    }
}

static void index_portraits(Resubstituter *self) {
    enum { POPULAR_USES = 4 };
    self->by_lead = index_new(self->arena, self->count);
    self->by_shape = index_new(self->arena, self->count);
    self->by_slope = index_new(self->arena, self->count);
    /* Those that come last are found first: the shared gates, which will stay in any case. */
    for (uint32_t pass = 0; pass < 2; pass++) {
        uint32_t id = random_below(&self->random, self->count);
        for (uint32_t i = 0; i < self->count; i++, id = id + 1 < self->count ? id + 1 : 0) {
            const Portrait *portrait = &self->portraits[id];
            const Gate *gate = &self->circuit->gates.items[portrait->gate];
            if ((gate->uses > 1 || !gate_is_operation(gate)) != pass ||
                (gate->kind == GATE_CONSTANT && portrait->gate != WIRE_ONE)) {
                continue;
            }
            Residue shape = shape_of(portrait->at, portrait->inverse);
            index_add(&self->by_lead, portrait->lead, id);
            if (shape != RESIDUE_ONE || portrait->gate == WIRE_ONE) {
                index_add(&self->by_shape, shape, id);
            }
            if (shape == RESIDUE_ONE) {
                Residue slope = residue_multiply(portrait->at[ABOVE], portrait->inverse);
                index_add(&self->by_slope, slope, id);
            }
            if (self->circuit->may_cancel && gate->uses >= POPULAR_USES &&
                gate_is_operation(gate)) {
                array_push(self->arena, &self->popular, id);
            }
        }
    }
}

/* ---- Drafting ---- */

/* A constant of this value: one that exists, or a short fraction. */
static Wire constant_of(Circuit *circuit, Residue value) {
    Wire found = circuit_find(circuit, value);
    Number number;
    return found == WIRE_ZERO && terms_reconstruct(circuit->terms, value, &number)
               ? circuit_constant(circuit, number)
               : found;
}

/* scale*multiplier*base, by way of a product that exists if there is one. */
static Wire draft_product(Circuit *circuit, Residue scale, Residue multiplier, Residue base) {
    Wire constant = constant_of(circuit, scale);
    Wire a = circuit_find(circuit, multiplier);
    Wire b = circuit_find(circuit, base);
    Wire product = WIRE_ZERO;
    if (circuit_find(circuit, residue_multiply(multiplier, base)) != WIRE_ZERO) {
        product = circuit_multiply(circuit, constant, circuit_multiply(circuit, a, b));
    } else if (circuit_find(circuit, residue_multiply(scale, base)) != WIRE_ZERO) {
        product = circuit_multiply(circuit, a, circuit_multiply(circuit, constant, b));
    } else {
        product = circuit_multiply(circuit, b, circuit_multiply(circuit, constant, a));
    }
    circuit->has_failed |= product == WIRE_ZERO;
    return product;
}

/* Drafts the target as the part plus scale*multiplier*base, or as the part if `scale` is zero. */
static void try_way(Resubstituter *self, const Part *part, Residue scale, Residue multiplier,
                    Residue base) {
    Circuit *circuit = self->circuit;
    Wire draft =
        draft_product(circuit, part->scale, part->multiplier->at[AT_X], part->base->at[AT_X]);
    if (scale) {
        draft = circuit_add(circuit, draft, draft_product(circuit, scale, multiplier, base));
    }
    self->budget->spent += 30 + 10 * circuit->drafted.count;
    circuit_try(circuit, draft, draw_allowance(self->temperature, random_next(&self->random)));
}

/* Tries to write what a part leaves as a multiple of some gate. */
static void complete(Resubstituter *self, const Part *part, Residue inverse) {
    uint32_t bases[MOST_PER_KEY];
    uint32_t count = index_find(&self->by_shape, shape_of(part->rest, inverse), bases);
    for (uint32_t i = 0; i < count; i++) {
        const Portrait *base = &self->portraits[bases[i]];
        Residue quotient = residue_multiply(part->rest[AT_X], base->inverse);
        if (circuit_find(self->circuit, quotient) != WIRE_ZERO) {
            try_way(self, part, RESIDUE_ONE, quotient, base->at[AT_X]);
            continue;
        }
        Residue slope =
            residue_multiply(residue_multiply(part->rest[ABOVE], inverse), base->inverse_slope);
        uint32_t monomials[MOST_PER_KEY];
        if (index_find(&self->by_slope, slope, monomials)) {
            const Portrait *monomial = &self->portraits[monomials[0]];
            try_way(self, part, residue_multiply(quotient, monomial->inverse), monomial->at[AT_X],
                    base->at[AT_X]);
        }
    }
}

/* One, the gates that make the target's leading term, and some that are much used: those can only
 * fit by cancelling. */
static uint32_t find_multipliers(Resubstituter *self, uint32_t target, uint32_t *multipliers) {
    uint32_t count = 0;
    multipliers[count++] = 0;
    uint32_t pending[4 * MOST_MULTIPLIERS + 2];
    pending[0] = target;
    for (uint32_t next = 0, end = 1; next < end && end <= 4 * MOST_MULTIPLIERS; next++) {
        const uint32_t *makers = self->portraits[pending[next]].makers;
        for (uint32_t side = 0; side < 2 && makers[side] != NO_ID; side++) {
            pending[end++] = makers[side];
            bool is_new = makers[1] != NO_ID && self->portraits[makers[side]].lead;
            for (uint32_t i = 1; is_new && i < count; i++) {
                is_new = multipliers[i] != makers[side];
            }
            if (is_new && count < MOST_MULTIPLIERS) {
                multipliers[count++] = makers[side];
            }
        }
    }
    for (uint32_t i = 0; i < 2 && self->popular.count && count < MOST_MULTIPLIERS; i++) {
        multipliers[count++] =
            self->popular.items[random_below(&self->random, self->popular.count)];
    }
    return count;
}

static uint32_t find_parts(Resubstituter *self, uint32_t id, Part *parts) {
    const Portrait *target = &self->portraits[id];
    const Circuit *circuit = self->circuit;
    const Wire *wires = circuit->gates.items[target->gate].operand;
    uint32_t multipliers[MOST_MULTIPLIERS];
    uint32_t multiplier_count = find_multipliers(self, id, multipliers);
    uint32_t count = 0;
    for (uint32_t i = 0; i < multiplier_count; i++) {
        const Portrait *multiplier = &self->portraits[multipliers[i]];
        uint32_t bases[MOST_PER_KEY];
        uint32_t base_count = index_find(&self->by_lead, target->lead - multiplier->lead, bases);
        for (uint32_t j = 0; j < base_count; j++) {
            Part *part = &parts[count];
            *part = (Part){.multiplier = multiplier, .base = &self->portraits[bases[j]]};
            part->scale = residue_multiply(
                residue_multiply(target->coefficient, multiplier->inverse_coefficient),
                part->base->inverse_coefficient);
            for (int point = 0; point < POINT_COUNT; point++) {
                Residue product = residue_multiply(multiplier->at[point], part->base->at[point]);
                part->rest[point] =
                    residue_subtract(target->at[point], residue_multiply(part->scale, product));
            }
            /* The way that the target has now is not worth a try. */
            Residue rest = part->rest[AT_X];
            count += part->scale && bases[j] != id && rest != circuit_value(circuit, wires[0]) &&
                     rest != circuit_value(circuit, wires[1]);
        }
    }
    self->budget->spent += 100 + 8 * multiplier_count + 12 * count;
    return count;
}

static bool is_still_a_sum(const Circuit *circuit, const Portrait *portrait) {
    const Gate *gate = &circuit->gates.items[portrait->gate];
    return gate->kind == GATE_ADD && gate->value == portrait->at[AT_X];
}

void resubstitute(Circuit *circuit, Budget *budget, double temperature, uint64_t seed) {
    enum { PORTRAIT_WORK = 40 };
    Resubstituter self = {.circuit = circuit,
                          .arena = arena_new(circuit->terms->job),
                          .budget = budget,
                          .temperature = temperature,
                          .random = seed};
    portray_gates(&self);
    index_portraits(&self);
    budget->spent += PORTRAIT_WORK * (uint64_t)self.count;
    for (uint32_t id = self.count; id-- > 0 && budget_spend(budget, 1);) {
        const Portrait *target = &self.portraits[id];
        if (!is_still_a_sum(circuit, target)) {
            continue;
        }
        circuit->target = target->gate;
        Part parts[MOST_PARTS];
        Residue inverses[MOST_PARTS];
        Residue scratch[MOST_PARTS];
        uint32_t count = find_parts(&self, id, parts);
        for (uint32_t i = 0; i < count; i++) {
            inverses[i] = parts[i].rest[AT_X];
        }
        invert_all(inverses, scratch, count);
        for (uint32_t i = 0; i < count; i++) {
            if (inverses[i]) {
                complete(&self, &parts[i], inverses[i]);
            } else {
                try_way(&self, &parts[i], 0, 0, 0);
            }
        }
    }
    circuit->target = NO_ID;
    arena_free(self.arena);
}
