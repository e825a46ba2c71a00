/* Turns sums and products into instructions.
 *
 * Input: factored form. Output: machine form. Cost: n log n. A sum or product that only one other
 * reads is dissolved into it, so that its tree is shaped as a whole. */
#include "factorize/balance.h"

#include "factorize/balance_power.h"
#include "ir/exact.h"
#include "support/sort.h"

typedef struct Plan {
    uint32_t uses;
    uint32_t dividing_uses; /* of a RECIPROCAL: those that could divide at no extra operation */
    bool is_dissolved;
    bool is_unfused;
    bool divides; /* a RECIPROCAL that is never made: its users divide by its operand */
    Signed value;
    Powers *powers;
} Plan;

typedef struct Balancer {
    const Graph *factored;
    Arena *arena;
    Plan *plan;
    Trees trees;
    ARRAY(Term) pending_terms;
    ARRAY(Factor) pending_factors;
    OperandArray terms;
    OperandArray above;
    OperandArray below;
} Balancer;

static bool is_sum(Node node) {
    return node.op == OP_SUM && node_arity(node) > 1;
}

/* A PRODUCT, or a SUM of one term, which only scales. */
static bool is_product(Node node) {
    return node.op == OP_PRODUCT || (node.op == OP_SUM && node_arity(node) == 1);
}

/* ---- Planning ---- */

static bool has_numerator(const Graph *graph, Node product) {
    for (uint32_t i = 0; i < node_arity(product); i++) {
        if (graph_op(graph, node_factors(graph, product)[i].node) != OP_RECIPROCAL) {
            return true;
        }
    }
    return false;
}

static void plan_operands_of_list(Balancer *balancer, NodeId id) {
    const Graph *graph = balancer->factored;
    Node node = graph_node(graph, id);
    bool is_unfused = balancer->plan[id].is_unfused;
    bool can_divide = node.op == OP_PRODUCT && has_numerator(graph, node);
    for (uint32_t i = 0; i < node_arity(node); i++) {
        NodeId operand = node_operand(graph, node, i);
        Node inner = graph_node(graph, operand);
        Plan *plan = &balancer->plan[operand];
        bool is_plain = node.op == OP_SUM ? number_is_unit(node_terms(graph, node)[i].coefficient)
                                          : node_factors(graph, node)[i].exponent == 1;
        plan->is_unfused = plan->is_unfused || (is_unfused && is_product(node));
        plan->dividing_uses += can_divide || (node.op == OP_SUM && !is_plain);
        if (plan->uses == 1 && is_product(inner)) {
            plan->is_dissolved = is_plain || node.op == OP_SUM;
        } else if (plan->uses == 1 && is_sum(inner)) {
            plan->is_dissolved = is_plain && is_sum(node) && !is_unfused;
        } else if (plan->uses == 1 && inner.op == OP_RECIPROCAL) {
            plan->divides = true;
        }
    }
}

static void plan_nodes(Balancer *balancer) {
    const Graph *graph = balancer->factored;
    const uint32_t *uses = graph_count_uses(graph, balancer->arena);
    const bool *invariant =
        graph->signature->is_parameter ? graph_find_invariants(graph, balancer->arena) : NULL;
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        balancer->plan[id].uses = uses[id];
    }
    for (NodeId id = graph->nodes.count; id-- > 0;) {
        Node node = graph_node(graph, id);
        Plan *plan = &balancer->plan[id];
        if (!plan->uses) {
            continue;
        }
        if (node.op == OP_SUM || node.op == OP_PRODUCT) {
            plan_operands_of_list(balancer, id);
        } else if (node.op == OP_UNFUSED) {
            balancer->plan[node.operand[0]].is_unfused = true;
        } else if (node.op == OP_RECIPROCAL) {
            /* A division is as much an operation as a multiplication, but far slower. */
            bool saves_one = balancer->trees.settings->goal == FEWOP_GOAL_OPS &&
                             plan->dividing_uses == plan->uses;
            plan->divides = (plan->divides || saves_one) && !(invariant && invariant[id]);
        }
    }
}

/* The node whose powers a factor needs. */
static NodeId base_of(const Balancer *balancer, NodeId id) {
    return balancer->plan[id].divides ? graph_node(balancer->factored, id).operand[0] : id;
}

DEFINE_SORT(sort_powers, Factor, a->node != b->node ? a->node < b->node : a->exponent < b->exponent)

/* Every power that is needed, by base, then by exponent. */
static uint32_t list_powers(Balancer *balancer, Factor **list) {
    const Graph *graph = balancer->factored;
    ARRAY(Factor) powers = {0};
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        uint32_t count = node.op == OP_PRODUCT && balancer->plan[id].uses ? node_arity(node) : 0;
        for (uint32_t i = 0; i < count; i++) {
            Factor factor = node_factors(graph, node)[i];
            if (factor.exponent > 1) {
                factor.node = base_of(balancer, factor.node);
                array_push(balancer->arena, &powers, factor);
            }
        }
    }
    sort_powers(balancer->arena, powers.items, powers.count);
    *list = powers.items;
    return powers.count;
}

/* ---- Making instructions ---- */

static Signed power_of(Balancer *balancer, Factor factor) {
    Plan *plan = &balancer->plan[factor.node];
    if (factor.exponent == 1) {
        return plan->value;
    }
    if (!plan->powers) {
        plan->powers = arena_zeroed(balancer->arena, Powers, 1);
        array_push(balancer->arena, plan->powers, (Factor){plan->value.node, 1});
    }
    return (Signed){powers_get(&balancer->trees, plan->powers, factor.exponent),
                    plan->value.negative && factor.exponent % 2};
}

static void push_value(Balancer *balancer, OperandArray *operands, Signed value) {
    array_push(balancer->arena, operands, trees_operand(&balancer->trees, value));
}

/* Constants go positive, so that c and -c are one, unless the sign has nowhere else to go. */
static Signed constant_of(Balancer *balancer, Number number, bool keeps_sign) {
    Job *job = balancer->factored->job;
    bool negative = !keeps_sign && number_sign(job, number) < 0;
    number = negative ? number_negate(job, number) : number;
    return (Signed){graph_number(balancer->trees.machine, number), negative};
}

static Number fold_scale(Balancer *balancer, Number coefficient, Number scale) {
    Job *job = balancer->factored->job;
    Number folded = number_multiply(job, coefficient, scale);
    if (number_is_normal(job, folded, balancer->trees.settings->type)) {
        return folded;
    }
    push_value(balancer, &balancer->above, constant_of(balancer, scale, false));
    return coefficient;
}

/* Lists a term's factors above and below the line, and returns its coefficient. */
static Number list_factors(Balancer *balancer, Term term, bool is_root) {
    const Graph *graph = balancer->factored;
    balancer->above.count = balancer->below.count = 0;
    array_push(balancer->arena, &balancer->pending_factors, (Factor){term.node, 1});
    for (; balancer->pending_factors.count; is_root = false) {
        Factor factor = array_pop(&balancer->pending_factors);
        Node node = graph_node(graph, factor.node);
        const Plan *plan = &balancer->plan[factor.node];
        bool opens = is_product(node) && (is_root || plan->is_dissolved);
        if (opens && node.op == OP_SUM) {
            Term scaled = node_terms(graph, node)[0];
            term.coefficient = fold_scale(balancer, term.coefficient, scaled.coefficient);
            array_push(balancer->arena, &balancer->pending_factors, (Factor){scaled.node, 1});
        } else if (opens) {
            for (uint32_t i = node_arity(node); i-- > 0;) {
                array_push(balancer->arena, &balancer->pending_factors,
                           node_factors(graph, node)[i]);
            }
        } else if (node.op == OP_NUMBER && factor.exponent == 1) {
            term.coefficient = fold_scale(balancer, term.coefficient, node_number(node));
        } else {
            OperandArray *side = plan->divides ? &balancer->below : &balancer->above;
            factor.node = base_of(balancer, factor.node);
            push_value(balancer, side, power_of(balancer, factor));
        }
    }
    return term.coefficient;
}

static Operand make_term(Balancer *balancer, Term term, bool is_root) {
    Trees *trees = &balancer->trees;
    Number coefficient = list_factors(balancer, term, is_root);
    bool is_implied = number_is_unit(coefficient) && balancer->above.count > 0;
    if (!is_implied) {
        push_value(balancer, &balancer->above, constant_of(balancer, coefficient, is_root));
    }
    Operand result = trees_product(trees, balancer->above.items, balancer->above.count);
    result.negative = result.negative != (is_implied && coefficient == NUMBER_MINUS_ONE);
    if (balancer->below.count == 0) {
        return result;
    }
    Signed above = trees_complete(trees, result);
    Signed below =
        trees_complete(trees, trees_product(trees, balancer->below.items, balancer->below.count));
    NodeId quotient = graph_binary(trees->machine, OP_DIVIDE, above.node, below.node);
    return trees_operand(trees, (Signed){quotient, above.negative != below.negative});
}

static Operand keep_unfused(Balancer *balancer, Operand term) {
    Signed value = trees_complete(&balancer->trees, term);
    if (graph_op(balancer->trees.machine, value.node) == OP_MULTIPLY) {
        value.node = graph_unary(balancer->trees.machine, OP_UNFUSED, value.node);
    }
    return trees_operand(&balancer->trees, value);
}

static Signed make_sum(Balancer *balancer, NodeId id) {
    const Graph *graph = balancer->factored;
    balancer->terms.count = 0;
    array_push(balancer->arena, &balancer->pending_terms, (Term){NUMBER_ONE, id});
    while (balancer->pending_terms.count) {
        Term term = array_pop(&balancer->pending_terms);
        Node node = graph_node(graph, term.node);
        if (!is_sum(node) || (term.node != id && !balancer->plan[term.node].is_dissolved)) {
            array_push(balancer->arena, &balancer->terms, make_term(balancer, term, false));
            continue;
        }
        for (uint32_t i = node_arity(node); i-- > 0;) {
            Term inner = node_terms(graph, node)[i];
            inner.coefficient = number_multiply(graph->job, inner.coefficient, term.coefficient);
            array_push(balancer->arena, &balancer->pending_terms, inner);
        }
    }
    Operand *terms = balancer->terms.items;
    if (balancer->plan[id].is_unfused && balancer->terms.count == 2) {
        terms[0] = keep_unfused(balancer, terms[0]);
        terms[1] = keep_unfused(balancer, terms[1]);
    }
    return trees_sum(&balancer->trees, terms, balancer->terms.count);
}

static NodeId apply_sign(Balancer *balancer, Signed value) {
    return value.negative ? graph_unary(balancer->trees.machine, OP_NEGATE, value.node)
                          : value.node;
}

static Signed make_value(Balancer *balancer, NodeId id) {
    Graph *machine = balancer->trees.machine;
    Node node = graph_node(balancer->factored, id);
    if (is_sum(node)) {
        return make_sum(balancer, id);
    }
    if (is_product(node)) {
        return trees_complete(&balancer->trees, make_term(balancer, (Term){NUMBER_ONE, id}, true));
    }
    if (node_arity(node) == 0) {
        return (Signed){graph_add(machine, node), false};
    }
    Signed first = balancer->plan[node.operand[0]].value;
    if (operator_has(node.op, TRAIT_MARKER)) {
        return (Signed){graph_unary(machine, OP_ROUNDED, first.node), first.negative};
    }
    if (node.op == OP_RECIPROCAL) {
        NodeId one = graph_number(machine, NUMBER_ONE);
        return (Signed){graph_binary(machine, OP_DIVIDE, one, first.node), first.negative};
    }
    for (uint32_t i = 0; i < node_arity(node); i++) {
        node.operand[i] = apply_sign(balancer, balancer->plan[node.operand[i]].value);
    }
    return (Signed){exact_add(machine, balancer->trees.settings->type, node), false};
}

static void copy_roots(Balancer *balancer) {
    const Graph *graph = balancer->factored;
    NodeId *map = arena_array(balancer->arena, NodeId, graph->nodes.count);
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        NodeId output = graph->outputs.items[i];
        map[output] = apply_sign(balancer, balancer->plan[output].value);
    }
    if (graph->last_effect != NO_NODE) {
        map[graph->last_effect] = balancer->plan[graph->last_effect].value.node;
    }
    graph_copy_roots(balancer->trees.machine, graph, map);
}

Graph *balance(const Graph *factored, const Settings *settings) {
    Graph *machine = graph_new_like(factored);
    Arena *scratch = arena_new(factored->job);
    Balancer balancer = {.factored = factored,
                         .arena = scratch,
                         .plan = arena_zeroed(scratch, Plan, factored->nodes.count),
                         .trees = {.machine = machine, .arena = scratch, .settings = settings}};
    plan_nodes(&balancer);
    Factor *powers;
    uint32_t power_count = list_powers(&balancer, &powers);
    uint32_t next_power = 0;
    for (NodeId id = 0; id < factored->nodes.count; id++) {
        Plan *plan = &balancer.plan[id];
        if (plan->uses && !plan->is_dissolved && !plan->divides) {
            plan->value = make_value(&balancer, id);
        }
        for (; next_power < power_count && powers[next_power].node == id; next_power++) {
            power_of(&balancer, powers[next_power]);
        }
    }
    copy_roots(&balancer);
    arena_free(scratch);
    return machine;
}
