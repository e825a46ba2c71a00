#include "ir/graph.h"

#include "support/sort.h"

Graph *graph_new(Job *job, Signature *signature) {
    Arena *arena = arena_new(job);
    Graph *graph = arena_array(arena, Graph, 1);
    *graph = (Graph){.job = job, .arena = arena, .signature = signature, .last_effect = NO_NODE};
    return graph;
}

Graph *graph_new_like(const Graph *graph) {
    enum { MOST_RESERVED = 1 << 16, SPARE = 8 };
    Graph *empty = graph_new(graph->job, graph->signature);
    size_t count = graph->nodes.count < MOST_RESERVED ? graph->nodes.count + SPARE : MOST_RESERVED;
    array_reserve(empty->arena, &empty->nodes, count);
    id_table_reserve(empty->arena, &empty->table, count);
    return empty;
}

void graph_free(Graph *graph) {
    if (graph) {
        arena_free(graph->arena);
    }
}

static inline NodeId append(Graph *graph, Node node, IdProbe probe) {
    NodeId id = graph->nodes.count;
    array_push(graph->arena, &graph->nodes, node);
    id_table_insert_probed(graph->arena, &graph->table, probe, id);
    return id;
}

NodeId graph_add(Graph *graph, Node node) {
    uint64_t hash = hash_mix(((uint64_t)node.operand[0] << 32 | node.op) * GOLDEN_RATIO_BITS,
                             (uint64_t)node.operand[2] << 32 | node.operand[1]);
    IdProbe probe = id_table_probe(&graph->table, hash);
    for (NodeId id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (memcmp(&graph->nodes.items[id], &node, sizeof node) == 0) {
            return id;
        }
    }
    return append(graph, node, probe);
}

NodeId graph_input(Graph *graph, uint32_t slot) {
    return graph_unary(graph, OP_INPUT, slot);
}

NodeId graph_number(Graph *graph, Number number) {
    return graph_binary(graph, OP_NUMBER, (uint32_t)number, (uint32_t)(number >> 32));
}

NodeId graph_constant(Graph *graph, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (value != value) {
        bits = UINT64_C(0x7FF8) << 48; /* processors differ in the NaN that they make */
    }
    return graph_binary(graph, OP_CONSTANT, (uint32_t)bits, (uint32_t)(bits >> 32));
}

double graph_literal_value(const Graph *graph, NodeId id, fewop_type type) {
    Node node = graph_node(graph, id);
    if (node.op == OP_NUMBER) {
        return number_round(graph->job, node_number(node), type);
    }
    return round_to_type(node_constant(node), type);
}

DEFINE_SORT(sort_terms, Term, a->node < b->node)
DEFINE_SORT(sort_factors, Factor, a->node < b->node)

static uint32_t collect_terms(Graph *graph, Term *terms, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        Node node = graph_node(graph, terms[i].node);
        if (node.op == OP_NUMBER && node_number(node) != NUMBER_ONE) {
            Number value = number_multiply(graph->job, terms[i].coefficient, node_number(node));
            terms[i] = (Term){value, graph_number(graph, NUMBER_ONE)};
        }
    }
    sort_terms(graph->arena, terms, count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count;) {
        Term term = terms[i++];
        for (; i < count && terms[i].node == term.node; i++) {
            term.coefficient = number_add(graph->job, term.coefficient, terms[i].coefficient);
        }
        if (term.coefficient != NUMBER_ZERO) {
            terms[kept++] = term;
        }
    }
    return kept;
}

static bool has_terms(const Graph *graph, Node node, const Term *terms, uint32_t count) {
    if (node.op != OP_SUM || node_arity(node) != count) {
        return false;
    }
    const Term *own = node_terms(graph, node);
    for (uint32_t i = 0; i < count; i++) {
        if (own[i].node != terms[i].node || own[i].coefficient != terms[i].coefficient) {
            return false;
        }
    }
    return true;
}

NodeId graph_sum(Graph *graph, Term *terms, uint32_t count) {
    count = collect_terms(graph, terms, count);
    if (count == 0) {
        return graph_number(graph, NUMBER_ZERO);
    }
    if (count == 1 && terms[0].coefficient == NUMBER_ONE) {
        return terms[0].node;
    }
    if (count == 1 && graph_op(graph, terms[0].node) == OP_NUMBER) {
        return graph_number(graph, terms[0].coefficient);
    }
    uint64_t hash = OP_SUM;
    for (uint32_t i = 0; i < count; i++) {
        hash = hash_mix(hash_mix(hash, terms[i].coefficient), terms[i].node);
    }
    IdProbe probe = id_table_probe(&graph->table, hash);
    for (NodeId id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (has_terms(graph, graph_node(graph, id), terms, count)) {
            return id;
        }
    }
    Node node = {OP_SUM, {graph->terms.count, count, NO_NODE}};
    array_reserve(graph->arena, &graph->terms, count);
    memcpy(graph->terms.items + graph->terms.count, terms, count * sizeof *terms);
    graph->terms.count += count;
    return append(graph, node, probe);
}

static uint32_t collect_factors(Graph *graph, Factor *factors, uint32_t count) {
    sort_factors(graph->arena, factors, count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count;) {
        Factor factor = factors[i++];
        for (; i < count && factors[i].node == factor.node; i++) {
            if (__builtin_add_overflow(factor.exponent, factors[i].exponent, &factor.exponent)) {
                job_fail(graph->job, FEWOP_TOO_LARGE, "a power's exponent is too large");
            }
        }
        Node node = graph_node(graph, factor.node);
        if (factor.exponent && !(node.op == OP_NUMBER && node_number(node) == NUMBER_ONE)) {
            factors[kept++] = factor;
        }
    }
    return kept;
}

NodeId graph_product(Graph *graph, Factor *factors, uint32_t count) {
    count = collect_factors(graph, factors, count);
    if (count == 0) {
        return graph_number(graph, NUMBER_ONE);
    }
    if (count == 1 && factors[0].exponent == 1) {
        return factors[0].node;
    }
    uint64_t hash = OP_PRODUCT;
    for (uint32_t i = 0; i < count; i++) {
        hash = hash_mix(hash, (uint64_t)factors[i].exponent << 32 | factors[i].node);
    }
    IdProbe probe = id_table_probe(&graph->table, hash);
    for (NodeId id; (id = id_probe_next(&probe)) != NO_ID;) {
        Node node = graph_node(graph, id);
        if (node.op == OP_PRODUCT && node_arity(node) == count &&
            memcmp(node_factors(graph, node), factors, count * sizeof *factors) == 0) {
            return id;
        }
    }
    Node node = {OP_PRODUCT, {graph->factors.count, count, NO_NODE}};
    array_reserve(graph->arena, &graph->factors, count);
    memcpy(graph->factors.items + graph->factors.count, factors, count * sizeof *factors);
    graph->factors.count += count;
    return append(graph, node, probe);
}

uint32_t *graph_count_uses(const Graph *graph, Arena *arena) {
    uint32_t *uses = arena_zeroed(arena, uint32_t, graph->nodes.count);
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        uses[graph->outputs.items[i]]++;
    }
    if (graph->last_effect != NO_NODE) {
        uses[graph->last_effect]++;
    }
    for (NodeId id = graph->nodes.count; id-- > 0;) {
        const Node *node = &graph->nodes.items[id];
        if (!uses[id]) {
            continue;
        }
        uint32_t arity = OPERATOR_FACTS[node->op].arity;
        for (uint32_t i = 0; i < arity; i++) {
            uses[node->operand[i]]++;
        }
        for (uint32_t i = 0; arity == 0 && i < node_arity(*node); i++) {
            uses[node_operand(graph, *node, i)]++;
        }
    }
    return uses;
}

bool *graph_find_invariants(const Graph *graph, Arena *arena) {
    bool *invariant = arena_array(arena, bool, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        invariant[id] = node.op == OP_INPUT
                            ? signature_is_parameter(graph->signature, node.operand[0])
                            : node.op != OP_EFFECT;
        for (uint32_t i = 0; invariant[id] && i < node_arity(node); i++) {
            invariant[id] = invariant[node_operand(graph, node, i)];
        }
    }
    return invariant;
}

NodeId graph_copy_node(Graph *to, const Graph *from, NodeId id, const NodeId *map) {
    Node node = graph_node(from, id);
    uint32_t count = node_arity(node);
    NodeId copy;
    if (node.op == OP_SUM) {
        Term *terms = arena_copy(to->arena, node_terms(from, node), count);
        for (uint32_t i = 0; i < count; i++) {
            terms[i].node = map[terms[i].node];
        }
        copy = graph_sum(to, terms, count);
        arena_release(to->arena, terms, count, sizeof *terms);
    } else if (node.op == OP_PRODUCT) {
        Factor *factors = arena_copy(to->arena, node_factors(from, node), count);
        for (uint32_t i = 0; i < count; i++) {
            factors[i].node = map[factors[i].node];
        }
        copy = graph_product(to, factors, count);
        arena_release(to->arena, factors, count, sizeof *factors);
    } else {
        copy = graph_add(to, node_mapped(node, map));
    }
    return copy;
}

void graph_copy_roots(Graph *to, const Graph *from, const NodeId *map) {
    for (uint32_t i = 0; i < from->outputs.count; i++) {
        array_push(to->arena, &to->outputs, map[from->outputs.items[i]]);
    }
    to->last_effect = from->last_effect == NO_NODE ? NO_NODE : map[from->last_effect];
}
