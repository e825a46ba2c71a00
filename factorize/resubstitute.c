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

#include "factorize/portraits.h"

#include <math.h>

enum {
    MOST_MULTIPLIERS = 24,
    MOST_PER_KEY = 4,
    BATCH = 64,
    MOST_PARTS = BATCH + MOST_MULTIPLIERS * MOST_PER_KEY
};

/* scale*multiplier*base, with the gates known by their values, as they may have moved. */
typedef struct Multiple {
    Residue scale, multiplier, base;
    double rough_scale;
} Multiple;

/* j*p*a, and what it leaves of its target. */
typedef struct Part {
    const Portrait *target;
    Multiple multiple;
    Residue rest[POINT_COUNT];
    double rest_sample;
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

/* A constant that exists, or a short fraction. Some long fractions have the fingerprint of a short
 * one, so floating point must agree. */
static Wire find_scale(Circuit *circuit, Multiple multiple) {
    const double tolerance = 0x1p-36;
    Wire found = circuit_find(circuit, multiple.scale);
    Number number;
    if (found == WIRE_ZERO && terms_reconstruct(circuit->terms, multiple.scale, &number) &&
        fabs(multiple.rough_scale / terms_value(circuit->terms, number) - 1) < tolerance) {
        return circuit_constant(circuit, number);
    }
    return found;
}

/* By way of a product that exists, if there is one. */
static Wire draft_multiple(Circuit *circuit, Multiple multiple) {
    Wire constant = find_scale(circuit, multiple);
    Wire a = circuit_find(circuit, multiple.multiplier);
    Wire b = circuit_find(circuit, multiple.base);
    Wire product = WIRE_ZERO;
    if (circuit_find(circuit, residue_multiply(multiple.multiplier, multiple.base)) != WIRE_ZERO) {
        product = circuit_multiply(circuit, constant, circuit_multiply(circuit, a, b));
    } else if (circuit_find(circuit, residue_multiply(multiple.scale, multiple.base)) !=
               WIRE_ZERO) {
        product = circuit_multiply(circuit, a, circuit_multiply(circuit, constant, b));
    } else {
        product = circuit_multiply(circuit, b, circuit_multiply(circuit, constant, a));
    }
    circuit->has_failed |= product == WIRE_ZERO;
    return product;
}

/* Drafts the target as the part plus `rest`, which may be NULL. */
static void try_way(Resubstituter *self, const Part *part, const Multiple *rest) {
    Circuit *circuit = self->circuit;
    Wire draft = draft_multiple(circuit, part->multiple);
    if (rest) {
        draft = circuit_add(circuit, draft, draft_multiple(circuit, *rest));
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
            try_way(self, part, &(Multiple){RESIDUE_ONE, quotient, base->at[AT_X], 1});
            continue;
        }
        Residue slope =
            residue_multiply(residue_multiply(part->rest[ABOVE], inverse), base->inverse_slope);
        uint32_t monomials[MOST_PER_KEY];
        if (index_find(&self->by_slope, slope, monomials)) {
            const Portrait *monomial = &self->portraits[monomials[0]];
            try_way(self, part,
                    &(Multiple){residue_multiply(quotient, monomial->inverse), monomial->at[AT_X],
                                base->at[AT_X],
                                part->rest_sample / base->sample / monomial->sample});
        }
    }
}

/* ---- Finding parts ---- */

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

static Part make_part(const Portrait *target, const Portrait *multiplier, const Portrait *base) {
    Residue scale =
        residue_multiply(residue_multiply(target->coefficient, multiplier->inverse_coefficient),
                         base->inverse_coefficient);
    double rough =
        target->rough_coefficient / (multiplier->rough_coefficient * base->rough_coefficient);
    Part part = {.target = target,
                 .multiple = {scale, multiplier->at[AT_X], base->at[AT_X], rough},
                 .rest_sample = target->sample - rough * multiplier->sample * base->sample};
    for (int point = 0; point < POINT_COUNT; point++) {
        Residue product = residue_multiply(multiplier->at[point], base->at[point]);
        part.rest[point] = residue_subtract(target->at[point], residue_multiply(scale, product));
    }
    return part;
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
            parts[count] = make_part(target, multiplier, &self->portraits[bases[j]]);
            /* The way that the target has now is not worth a try. */
            Residue rest = parts[count].rest[AT_X];
            count += parts[count].multiple.scale && bases[j] != id &&
                     rest != circuit_value(circuit, wires[0]) &&
                     rest != circuit_value(circuit, wires[1]);
        }
    }
    self->budget->spent += 30 + 8 * multiplier_count + 12 * count;
    return count;
}

static bool is_still_a_sum(const Circuit *circuit, const Portrait *portrait) {
    const Gate *gate = &circuit->gates.items[portrait->gate];
    return gate->kind == GATE_ADD && gate->value == portrait->at[AT_X];
}

/* The parts of several targets share one inversion. */
static void try_parts(Resubstituter *self, const Part *parts, uint32_t count) {
    Residue inverses[MOST_PARTS];
    Residue scratch[MOST_PARTS];
    for (uint32_t i = 0; i < count; i++) {
        inverses[i] = parts[i].rest[AT_X];
    }
    invert_all(inverses, scratch, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_still_a_sum(self->circuit, parts[i].target)) {
            continue;
        }
        self->circuit->target = parts[i].target->gate;
        if (inverses[i]) {
            complete(self, &parts[i], inverses[i]);
        } else {
            try_way(self, &parts[i], NULL);
        }
    }
    self->circuit->target = NO_ID;
}

void resubstitute(Circuit *circuit, Budget *budget, double temperature, uint64_t seed) {
    enum { PORTRAIT_WORK = 40 };
    Resubstituter self = {.circuit = circuit,
                          .arena = arena_new(circuit->terms->job),
                          .budget = budget,
                          .temperature = temperature,
                          .random = seed};
    self.portraits = portray_gates(circuit, self.arena, &self.random, &self.count);
    index_portraits(&self);
    budget->spent += PORTRAIT_WORK * (uint64_t)self.count;
    Part *parts = arena_array(self.arena, Part, MOST_PARTS);
    uint32_t count = 0;
    for (uint32_t id = self.count; id-- > 0 && budget_spend(budget, 1);) {
        if (is_still_a_sum(circuit, &self.portraits[id])) {
            count += find_parts(&self, id, parts + count);
        }
        if (count >= BATCH || id == 0) {
            try_parts(&self, parts, count);
            count = 0;
        }
    }
    arena_free(self.arena);
}
