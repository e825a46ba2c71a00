/* The order for Horner's rule, by sifting (after Rudell's reordering of decision diagrams).
 *
 * Fixing the exponents of the first k variables leaves a set of cofactors. Horner's rule computes
 * each once, up to a constant. Layer k of the diagram lists them, each as its edges to the
 * cofactors of the next layer. Exchanging two neighbouring variables changes only the layer between
 * them, so a variable can travel through the whole order, and return to its best place, in about
 * the time that one evaluation of an order would take.
 *
 * Only the order comes out of this, so coefficients are doubles and cofactors are known by a hash.
 * The variables past the first MOST_ORDERED stay last.
 */
#include "factorize/methods.h"
#include "support/sort.h"

#include <math.h>

enum { EDGE_WORK = 8 };

/* The last layer's children are the monomials in the unsifted variables; 0 is the empty one. */
typedef struct Edge {
    double weight;
    uint32_t child;
    uint8_t exponent;
    bool is_constant; /* the child is */
} Edge;

typedef struct Layer {
    Variable variable;
    IdArray ends; /* of each cofactor's edges, which are sorted by exponent */
    ARRAY(Edge) edges;
    int64_t cost;
} Layer;

/* A way from a cofactor through two layers. */
typedef struct Path {
    Edge edge; /* with the upper exponent, the whole weight and the lower child */
    uint8_t lower_exponent;
} Path;

typedef struct Slot {
    uint64_t hash;
    uint32_t stamp;
    uint32_t cofactor;
} Slot;

typedef struct Diagram {
    Arena *arena;
    Budget *budget;
    Layer *layers;
    uint32_t count;
    int64_t cost;
    Layer spare[2];
    ARRAY(Path) paths;
    Slot *slots; /* the cofactors of the layer being built: those with the current stamp */
    uint32_t slot_mask;
    uint32_t stamp;
} Diagram;

DEFINE_SORT(sort_paths, Path, a->lower_exponent < b->lower_exponent)

static void clear_layer(Diagram *diagram, Layer *layer, Variable variable) {
    layer->variable = variable;
    layer->ends.count = layer->edges.count = 0;
    layer->cost = 0;
    array_push(diagram->arena, &layer->ends, 0);
}

static void expect_cofactors(Diagram *diagram, uint32_t most) {
    diagram->stamp++;
    for (diagram->slot_mask = 15; diagram->slot_mask < 2 * most;) {
        diagram->slot_mask = 2 * diagram->slot_mask + 1;
    }
}

/* Makes the edges since the last cofactor into one, and charges for its operations. */
static void end_cofactor(Diagram *diagram, Layer *layer) {
    /* Coefficients and lone powers often turn out to be shared. */
    enum { ADDITION = 10, MULTIPLICATION = 10, COEFFICIENT = 8, LONE = 7 };
    const Edge *edges = layer->edges.items + array_last(&layer->ends);
    uint32_t count = layer->edges.count - array_last(&layer->ends);
    layer->cost += ADDITION * (count - 1);
    for (uint32_t i = 0; i < count; i++) {
        layer->cost +=
            (count == 1 ? LONE : MULTIPLICATION) * (edges[i].exponent && !edges[i].is_constant) +
            COEFFICIENT * (fabs(edges[i].weight) != fabs(edges->weight));
    }
    array_push(diagram->arena, &layer->ends, layer->edges.count);
}

/* The same, unless the layer has a multiple of that cofactor. Returns an edge to it. */
static Edge intern_cofactor(Diagram *diagram, Layer *layer, uint8_t exponent) {
    uint32_t first = array_last(&layer->ends);
    Edge *edges = layer->edges.items + first;
    uint32_t count = layer->edges.count - first;
    Edge result = {edges->weight, 0, exponent,
                   count == 1 && !edges->exponent && edges->is_constant};
    uint64_t hash = hash_mix(0, (uint64_t)edges->child << 8 | edges->exponent);
    edges->weight = 1;
    for (uint32_t i = 1; i < count; i++) {
        edges[i].weight /= result.weight;
        hash = hash_mix(hash_mix(hash, rough_bits(edges[i].weight)),
                        (uint64_t)edges[i].child << 8 | edges[i].exponent);
    }
    Slot *slot = &diagram->slots[hash & diagram->slot_mask];
    for (uint64_t i = hash + 1; slot->stamp == diagram->stamp && slot->hash != hash; i++) {
        slot = &diagram->slots[i & diagram->slot_mask];
    }
    if (slot->stamp == diagram->stamp) {
        layer->edges.count = first;
    } else {
        *slot = (Slot){hash, diagram->stamp, layer->ends.count - 1};
        end_cofactor(diagram, layer);
    }
    result.child = slot->cofactor;
    return result;
}

static void find_paths(Diagram *diagram, const Layer *upper, uint32_t cofactor) {
    const Layer *lower = upper + 1;
    diagram->paths.count = 0;
    for (uint32_t i = upper->ends.items[cofactor]; i < upper->ends.items[cofactor + 1]; i++) {
        Edge top = upper->edges.items[i];
        for (uint32_t j = lower->ends.items[top.child]; j < lower->ends.items[top.child + 1]; j++) {
            Edge next = lower->edges.items[j];
            Edge whole = {top.weight * next.weight, next.child, top.exponent, next.is_constant};
            array_push(diagram->arena, &diagram->paths, (Path){whole, next.exponent});
        }
    }
    sort_paths(diagram->arena, diagram->paths.items, diagram->paths.count);
}

/* Exchanges the variables of layers `index` and `index + 1`. */
static void exchange(Diagram *diagram, uint32_t index) {
    Layer *old = &diagram->layers[index];
    Layer *upper = &diagram->spare[0];
    Layer *lower = &diagram->spare[1];
    clear_layer(diagram, upper, old[1].variable);
    clear_layer(diagram, lower, old[0].variable);
    uint32_t paths = 0;
    for (uint32_t i = 0; i < old->edges.count; i++) {
        const uint32_t *ends = old[1].ends.items + old->edges.items[i].child;
        paths += ends[1] - ends[0];
    }
    expect_cofactors(diagram, paths);
    array_reserve(diagram->arena, &upper->edges, paths);
    array_reserve(diagram->arena, &lower->edges, paths);
    for (uint32_t cofactor = 0; cofactor + 1 < old->ends.count; cofactor++) {
        find_paths(diagram, old, cofactor);
        for (uint32_t i = 0; i < diagram->paths.count; i++) {
            const Path *path = &diagram->paths.items[i];
            lower->edges.items[lower->edges.count++] = path->edge;
            if (i + 1 == diagram->paths.count || path[1].lower_exponent != path->lower_exponent) {
                upper->edges.items[upper->edges.count++] =
                    intern_cofactor(diagram, lower, path->lower_exponent);
            }
        }
        end_cofactor(diagram, upper);
    }
    diagram->cost += upper->cost + lower->cost - old[0].cost - old[1].cost;
    diagram->budget->spent += EDGE_WORK * (paths + (uint64_t)2);
    for (int i = 0; i < 2; i++) {
        Layer replaced = old[i];
        old[i] = diagram->spare[i];
        diagram->spare[i] = replaced;
    }
}

/* ---- The first diagram ---- */

/* A monomial's exponents, and the edge that stands for it and those merged into it so far. */
typedef struct Row {
    Variable sum;
    uint32_t width;
    const uint8_t *exponents;
    uint32_t agreed; /* leading exponents in common with the row before, plus one; or 0 */
    Edge edge;
} Row;

typedef ARRAY(Row) RowArray;

DEFINE_SORT(sort_rows, Row,
            a->sum != b->sum ? a->sum < b->sum : memcmp(a->exponents, b->exponents, a->width) < 0)

static Row make_row(Diagram *diagram, const Terms *terms, const uint32_t *place, Variable sum,
                    Monomial monomial) {
    uint8_t *exponents = arena_zeroed(diagram->arena, uint8_t, diagram->count);
    uint64_t tail = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(terms, monomial)[i];
        if (place[factor.node] < diagram->count) {
            exponents[place[factor.node]] = 1 + (factor.exponent - 1) % UINT8_MAX;
        } else {
            tail = hash_mix(tail, (uint64_t)factor.exponent << 32 | factor.node);
        }
    }
    Edge edge = {terms_value(terms, monomial.coefficient), (uint32_t)tail, 0, tail == 0};
    return (Row){sum, diagram->count, exponents, 0, edge};
}

static RowArray make_rows(Diagram *diagram, const Terms *terms, IdArray order) {
    uint32_t *place = arena_ids(diagram->arena, terms->variables.count);
    for (uint32_t i = 0; i < diagram->count; i++) {
        place[order.items[i]] = i;
    }
    RowArray rows = {0};
    IdArray live = terms_order(terms, diagram->arena);
    for (uint32_t i = 0; i < live.count; i++) {
        for (uint32_t j = 0; j < terms_length(terms, live.items[i]); j++) {
            Monomial monomial = terms_monomials(terms, live.items[i])[j];
            array_push(diagram->arena, &rows,
                       make_row(diagram, terms, place, live.items[i], monomial));
        }
    }
    sort_rows(diagram->arena, rows.items, rows.count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        Row row = rows.items[i];
        Row *before = kept ? &rows.items[kept - 1] : NULL;
        if (before && before->sum == row.sum) {
            do {
                row.agreed++;
            } while (row.agreed <= row.width &&
                     row.exponents[row.agreed - 1] == before->exponents[row.agreed - 1]);
        }
        if (before && row.agreed > row.width) { /* they differ only in unsifted variables */
            before->edge.child = hash_mix(before->edge.child, row.edge.child);
            before->edge.is_constant = false;
        } else {
            rows.items[kept++] = row;
        }
    }
    rows.count = kept;
    return rows;
}

static void build(Diagram *diagram, const Terms *terms, IdArray order) {
    RowArray rows = make_rows(diagram, terms, order);
    expect_cofactors(diagram, rows.count);
    diagram->slots = arena_zeroed(diagram->arena, Slot, diagram->slot_mask + (size_t)1);
    diagram->layers = arena_zeroed(diagram->arena, Layer, diagram->count);
    for (uint32_t index = diagram->count; index-- > 0;) {
        Layer *layer = &diagram->layers[index];
        clear_layer(diagram, layer, order.items[index]);
        expect_cofactors(diagram, rows.count);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < rows.count; kept++) {
            Row merged = rows.items[i];
            do {
                Edge edge = rows.items[i].edge;
                edge.exponent = rows.items[i++].exponents[index];
                array_push(diagram->arena, &layer->edges, edge);
            } while (i < rows.count && rows.items[i].agreed > index);
            merged.edge = intern_cofactor(diagram, layer, 0);
            rows.items[kept] = merged;
        }
        diagram->budget->spent += EDGE_WORK * (uint64_t)rows.count;
        diagram->cost += layer->cost;
        rows.count = kept;
    }
}

/* ---- The search ---- */

static void move(Diagram *diagram, uint32_t from, uint32_t to) {
    while (from != to) {
        exchange(diagram, from < to ? from++ : --from);
    }
}

/* Takes a variable both ways, as long as the cost stays near the best, and leaves it there. */
static void sift(Diagram *diagram, uint32_t place, bool up_first) {
    uint32_t start = place;
    uint32_t best_place = place;
    int64_t best = diagram->cost;
    for (int turn = 0; turn < 2; turn++) {
        bool up = turn != up_first;
        uint32_t end = up ? 0 : diagram->count - 1;
        if (start == end) {
            continue;
        }
        move(diagram, place, start);
        for (place = start; place != end && diagram->cost <= best + best / 3 &&
                            budget_spend(diagram->budget, 0);) {
            exchange(diagram, up ? --place : place++);
            if (diagram->cost <= best) {
                best = diagram->cost;
                best_place = place;
            }
        }
    }
    move(diagram, place, best_place);
}

static uint32_t place_of(const Diagram *diagram, Variable variable) {
    uint32_t place = 0;
    while (diagram->layers[place].variable != variable) {
        place++;
    }
    return place;
}

/* Sifts every variable once, in random turns. */
static void sift_all(Diagram *diagram, uint64_t *random) {
    Variable turns[MOST_ORDERED];
    for (uint32_t i = 0; i < diagram->count; i++) {
        uint32_t other = random_below(random, i + 1);
        turns[i] = other < i ? turns[other] : 0;
        turns[other] = diagram->layers[i].variable;
    }
    for (uint32_t i = 0; i < diagram->count && budget_spend(diagram->budget, 0); i++) {
        sift(diagram, place_of(diagram, turns[i]), random_below(random, 2));
    }
}

/* Leaves a local minimum: goes to the best order with a random stretch reversed. */
static void kick(Diagram *diagram, const Variable *best, uint64_t *random) {
    uint32_t length = 2 + random_below(random, diagram->count - 1);
    uint32_t start = random_below(random, diagram->count - length + 1);
    for (uint32_t i = 0; i < diagram->count && budget_spend(diagram->budget, 0); i++) {
        bool is_reversed = i >= start && i < start + length;
        move(diagram, place_of(diagram, best[is_reversed ? 2 * start + length - 1 - i : i]), i);
    }
}

void sift_order(const Terms *terms, Budget *budget, IdArray order, uint64_t seed) {
    Diagram diagram = {.budget = budget,
                       .count = order.count < MOST_ORDERED ? order.count : MOST_ORDERED};
    if (order.count < 2 ||
        (uint64_t)terms->monomials.count * diagram.count * EDGE_WORK > 2 * budget_left(budget)) {
        return;
    }
    diagram.arena = arena_new(terms->job);
    build(&diagram, terms, order);
    uint32_t patience = terms->settings->effort > 2 ? diagram.count : 2;
    int64_t best = INT64_MAX;
    for (uint32_t idle = 0; idle < patience && budget_spend(budget, 0); idle++) {
        if (best < INT64_MAX) {
            kick(&diagram, order.items, &seed);
        }
        for (int64_t before = INT64_MAX; diagram.cost < before;) {
            before = diagram.cost;
            sift_all(&diagram, &seed);
        }
        if (diagram.cost < best) {
            best = diagram.cost;
            idle = 0;
            for (uint32_t i = 0; i < diagram.count; i++) {
                order.items[i] = diagram.layers[i].variable;
            }
        }
    }
    arena_free(diagram.arena);
}
