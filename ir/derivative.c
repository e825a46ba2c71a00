/* Jacobians, by automatic differentiation of the shared graph.
 *
 * In and out: a written graph. The derivatives are nodes like any others, so that the stages
 * optimize them together with the values.
 *
 * derivative_rules.c puts a partial derivative on each edge. A sweep then starts with a 1 at one
 * seed, and gives each vertex that it reaches the sum of its neighbours' derivatives times their
 * partials. Forward mode sweeps from each input towards the outputs, and reverse mode from each
 * output towards the inputs; both are the same code. What a sweep does not reach is a structural
 * zero. Dry runs count the operations of each mode, and the cheaper one is built.
 *
 * Cost: the edges that the sweeps reach, at most the graph's size times the lesser of the numbers
 * of inputs and outputs. Source: Griewank and Walther, Evaluating Derivatives.
 */
#include "ir/derivative.h"

#include "ir/derivative_sum.h"
#include "support/buffer.h"

enum { MOST_ENTRIES = 1 << 22, MOST_OPERATIONS = 1 << 24, WORD_BITS = 64 };

/* The edges at each vertex: those of v are edges[first[v]] up to edges[first[v + 1]]. */
typedef struct Adjacency {
    uint32_t *first;
    const Edge **edges;
} Adjacency;

typedef struct Mode {
    bool reverse;
    const Vertex *seeds;
    uint32_t seed_count;
    const Adjacency *behind; /* the edges that bring derivatives to a vertex */
    const Adjacency *ahead;
} Mode;

typedef struct Jacobian {
    Linearized linear;
    Summation sum;
    Derivative *derivatives; /* per vertex, in the current sweep */
    uint64_t *waiting;       /* a bit per vertex, in the sweep's order */
    bool *is_wanted;         /* per vertex: whether its derivatives are entries of the Jacobian */
    IdArray reached;
} Jacobian;

/* ---- The edges that matter ---- */

static _Noreturn void refuse_host_call(const Graph *graph, NodeId call) {
    NodeId id = call;
    while (graph_op(graph, id) != OP_FUNCTION) {
        id = graph_node(graph, id).operand[0];
    }
    HostFunction function = graph->signature->functions.items[graph_node(graph, id).operand[0]];
    job_fail_at(graph->job, FEWOP_BAD_INPUT, function.offset,
                "the Jacobian needs the derivative of '%s', which is not known", function.name);
}

/* Drops the edges that lead to no output, such as those under a comparison. */
static void keep_useful_edges(Linearized *linear) {
    const Graph *graph = linear->graph;
    bool *useful = arena_zeroed(linear->arena, bool, linear->vertex_count);
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        useful[vertex_of(graph->outputs.items[i])] = true;
    }
    for (uint32_t i = linear->edges.count; i-- > 0;) {
        Edge edge = linear->edges.items[i];
        useful[edge.operand] |= useful[edge.user];
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < linear->edges.count; i++) {
        Edge edge = linear->edges.items[i];
        if (useful[edge.user] && edge.partial.unknown) {
            refuse_host_call(graph, edge.user / 2);
        }
        if (useful[edge.user]) {
            linear->edges.items[kept++] = edge;
        }
    }
    linear->edges.count = kept;
}

static Vertex end_of(const Edge *edge, bool user) {
    return user ? edge->user : edge->operand;
}

/* Keeps the written order, so that derivatives are summed in the order of their terms. */
static Adjacency group_edges(const Linearized *linear, bool by_user) {
    Adjacency adjacency = {arena_zeroed(linear->arena, uint32_t, linear->vertex_count + 1),
                           arena_array(linear->arena, const Edge *, linear->edges.count)};
    for (uint32_t i = 0; i < linear->edges.count; i++) {
        adjacency.first[end_of(&linear->edges.items[i], by_user)]++;
    }
    for (Vertex vertex = 0; vertex < linear->vertex_count; vertex++) {
        adjacency.first[vertex + 1] += adjacency.first[vertex];
    }
    for (uint32_t i = linear->edges.count; i-- > 0;) {
        const Edge *edge = &linear->edges.items[i];
        adjacency.edges[--adjacency.first[end_of(edge, by_user)]] = edge;
    }
    return adjacency;
}

/* ---- Sweeps ---- */

/* A vertex's place in the order of a sweep, and the other way round. */
static uint32_t in_order(const Jacobian *jacobian, const Mode *mode, uint32_t vertex) {
    return mode->reverse ? jacobian->linear.vertex_count - 1 - vertex : vertex;
}

static void enqueue(Jacobian *jacobian, const Mode *mode, Vertex vertex) {
    uint32_t place = in_order(jacobian, mode, vertex);
    jacobian->waiting[place / WORD_BITS] |= (uint64_t)1 << place % WORD_BITS;
}

/* Forgets the last sweep, and lists the vertices of this one in order, its seed first. */
static void find_reached(Jacobian *jacobian, const Mode *mode, Vertex seed) {
    while (jacobian->reached.count) {
        jacobian->derivatives[array_pop(&jacobian->reached)] = DERIVATIVE_ZERO;
    }
    enqueue(jacobian, mode, seed);
    uint32_t last = in_order(jacobian, mode, seed);
    for (uint32_t word = last / WORD_BITS; word <= last / WORD_BITS; word++) {
        while (jacobian->waiting[word]) {
            uint32_t place = word * WORD_BITS + (uint32_t)__builtin_ctzll(jacobian->waiting[word]);
            jacobian->waiting[word] &= jacobian->waiting[word] - 1;
            Vertex vertex = in_order(jacobian, mode, place);
            array_push(jacobian->linear.arena, &jacobian->reached, vertex);
            for (uint32_t i = mode->ahead->first[vertex]; i < mode->ahead->first[vertex + 1]; i++) {
                Vertex next = end_of(mode->ahead->edges[i], !mode->reverse);
                enqueue(jacobian, mode, next);
                uint32_t next_place = in_order(jacobian, mode, next);
                last = next_place > last ? next_place : last;
            }
        }
    }
}

/* The operations that a mode takes. An edge that costs none still counts a little, for the time
 * that it takes here. Gives up soon after `most`. */
static double count_operations(Jacobian *jacobian, const Mode *mode, double most) {
    const double FREE_EDGE = 1.0 / 32;
    double operations = 0;
    for (uint32_t s = 0; s < mode->seed_count && operations <= most; s++) {
        find_reached(jacobian, mode, mode->seeds[s]);
        for (uint32_t r = 0; r < jacobian->reached.count; r++) {
            Vertex vertex = jacobian->reached.items[r];
            for (uint32_t i = mode->ahead->first[vertex]; i < mode->ahead->first[vertex + 1]; i++) {
                bool multiplies = r > 0 && mode->ahead->edges[i]->partial.factor != NO_NODE;
                operations += 1 + multiplies + FREE_EDGE;
            }
        }
        operations -= jacobian->reached.count - 1; /* a vertex's first term takes no addition */
    }
    return operations;
}

static Derivative along_edge(Jacobian *jacobian, Derivative derivative, Partial partial) {
    if (partial.factor != NO_NODE) {
        derivative.value =
            derivative_product(&jacobian->linear, partial.divides ? OP_DIVIDE : OP_MULTIPLY,
                               derivative.value, partial.factor);
    }
    if (partial.condition != NO_NODE) {
        derivative.guard =
            summation_guard(&jacobian->sum, derivative.guard, partial.condition, partial.otherwise);
    }
    derivative.negative ^= partial.negative;
    return derivative;
}

/* A sum stays open to the sum around it, unless it is shared or the writer closed its original. */
static bool closes_its_sum(const Jacobian *jacobian, const Mode *mode, Vertex vertex) {
    Operator op = graph_op(jacobian->linear.graph, vertex / 2);
    return mode->ahead->first[vertex + 1] - mode->ahead->first[vertex] > 1 ||
           (operator_has(op, TRAIT_MARKER) && op != OP_PARTIAL) || jacobian->is_wanted[vertex];
}

static void sweep(Jacobian *jacobian, const Mode *mode, Vertex seed) {
    Graph *graph = jacobian->linear.graph;
    find_reached(jacobian, mode, seed);
    jacobian->derivatives[seed] = (Derivative){.value = jacobian->linear.one};
    for (uint32_t r = 1; r < jacobian->reached.count; r++) {
        Vertex vertex = jacobian->reached.items[r];
        for (uint32_t i = mode->behind->first[vertex]; i < mode->behind->first[vertex + 1]; i++) {
            const Edge *edge = mode->behind->edges[i];
            Derivative source = jacobian->derivatives[end_of(edge, mode->reverse)];
            if (source.value != NO_NODE) {
                summation_add(&jacobian->sum, along_edge(jacobian, source, edge->partial));
            }
        }
        Derivative total = summation_take(&jacobian->sum);
        if (derivative_is_sum(graph, total.value) && closes_its_sum(jacobian, mode, vertex)) {
            total.value = graph_unary(graph, OP_ROUNDED, total.value);
        }
        jacobian->derivatives[vertex] = total;
    }
}

/* The mode with fewer seeds is counted first, since its count bounds the time of the other's. */
static const Mode *cheaper_mode(Jacobian *jacobian, const Mode *forward, const Mode *reverse) {
    const Mode *first = forward->seed_count <= reverse->seed_count ? forward : reverse;
    const Mode *second = first == forward ? reverse : forward;
    double first_count = count_operations(jacobian, first, MOST_OPERATIONS);
    double second_count = count_operations(jacobian, second, first_count);
    if (first_count > MOST_OPERATIONS && second_count > MOST_OPERATIONS) {
        job_fail(jacobian->linear.graph->job, FEWOP_TOO_LARGE,
                 "the Jacobian would take more than %d operations", MOST_OPERATIONS);
    }
    return second_count < first_count ? second : first;
}

/* ---- The new outputs ---- */

static void add_names(Graph *written, Arena *arena, const uint32_t *slots, uint32_t count) {
    Signature *signature = written->signature;
    Buffer name = {.arena = arena};
    for (uint32_t output = 0; output < written->outputs.count; output++) {
        for (uint32_t i = 0; i < count; i++) {
            name.count = 0;
            buffer_byte(&name, 'd');
            buffer_text(&name, signature->outputs.list.items[output]);
            buffer_text(&name, "_d");
            buffer_text(&name, signature->inputs.list.items[slots[i]]);
            uint32_t next = signature->outputs.list.count;
            if (names_find(&signature->inputs, name.items, name.count) != NO_ID ||
                names_add(written->job->arena, &signature->outputs, name.items, name.count) !=
                    next) {
                job_fail(written->job, FEWOP_BAD_INPUT,
                         "the Jacobian needs the name '%s', which is taken", buffer_string(&name));
            }
        }
    }
}

static Jacobian jacobian_new(Graph *written, Arena *arena, const uint32_t *slots, uint32_t count) {
    Jacobian jacobian = {.linear = derivative_linearize(written, arena, slots, count),
                         .sum = summation_new(written, arena)};
    keep_useful_edges(&jacobian.linear);
    uint32_t vertex_count = jacobian.linear.vertex_count;
    jacobian.waiting = arena_zeroed(arena, uint64_t, vertex_count / WORD_BITS + 1);
    jacobian.is_wanted = arena_zeroed(arena, bool, vertex_count);
    jacobian.derivatives = arena_array(arena, Derivative, vertex_count);
    for (Vertex vertex = 0; vertex < vertex_count; vertex++) {
        jacobian.derivatives[vertex] = DERIVATIVE_ZERO;
    }
    return jacobian;
}

/* Sweeps from each seed of `mode`, and reads the entries at the seeds of `other`. */
static void add_entries(Jacobian *jacobian, const Mode *mode, const Mode *other) {
    Graph *graph = jacobian->linear.graph;
    uint32_t entry_count = mode->seed_count * other->seed_count;
    array_reserve(graph->arena, &graph->outputs, entry_count);
    NodeId *entries = graph->outputs.items + graph->outputs.count;
    for (uint32_t i = 0; i < other->seed_count; i++) {
        jacobian->is_wanted[other->seeds[i]] = true;
    }
    for (uint32_t s = 0; s < mode->seed_count; s++) {
        sweep(jacobian, mode, mode->seeds[s]);
        for (uint32_t i = 0; i < other->seed_count; i++) {
            uint32_t entry = mode->reverse ? s * other->seed_count + i : i * mode->seed_count + s;
            entries[entry] =
                summation_settle(&jacobian->sum, jacobian->derivatives[other->seeds[i]]);
        }
    }
    graph->outputs.count += entry_count;
}

void derivative_add_jacobian(Graph *written, const uint32_t *slots, uint32_t count) {
    uint32_t output_count = written->outputs.count;
    if ((uint64_t)output_count * count > MOST_ENTRIES) {
        job_fail(written->job, FEWOP_TOO_LARGE,
                 "the Jacobian would have %u by %u entries; the limit is %d", output_count, count,
                 MOST_ENTRIES);
    }
    Arena *arena = arena_new(written->job);
    add_names(written, arena, slots, count);
    Jacobian jacobian = jacobian_new(written, arena, slots, count);

    Vertex *inputs = arena_array(arena, Vertex, count);
    for (uint32_t i = 0; i < count; i++) {
        inputs[i] = vertex_of(graph_input(written, slots[i]));
    }
    Vertex *outputs = arena_array(arena, Vertex, output_count);
    for (uint32_t i = 0; i < output_count; i++) {
        outputs[i] = vertex_of(written->outputs.items[i]);
    }
    Adjacency operands = group_edges(&jacobian.linear, true);
    Adjacency users = group_edges(&jacobian.linear, false);
    Mode forward = {false, inputs, count, &operands, &users};
    Mode reverse = {true, outputs, output_count, &users, &operands};
    const Mode *mode = cheaper_mode(&jacobian, &forward, &reverse);
    add_entries(&jacobian, mode, mode == &forward ? &reverse : &forward);
    arena_free(arena);
}
