#include "ir/verify.h"

#include "ir/exact.h"

#include <math.h>
#include <stdlib.h>

static bool belongs_to_form(Operator op, Form form) {
    switch (op) {
    case OP_PARENTHESES:
    case OP_PARTIAL:
        return form == FORM_WRITTEN;
    case OP_SUM:
    case OP_PRODUCT:
    case OP_RECIPROCAL:
        return form == FORM_NORMAL || form == FORM_FACTORED;
    case OP_UNFUSED:
        return form != FORM_WRITTEN;
    default:
        return op == OP_FMA || !operator_has(op, TRAIT_FUSED) || form == FORM_MACHINE;
    }
}

static const char *operand_fault(const Graph *graph, NodeId id, uint32_t index, Form form) {
    Node node = graph_node(graph, id);
    NodeId operand = node_operand(graph, node, index);
    if (operand >= id) {
        return "an operand comes after its user";
    }
    Operator op = graph_op(graph, operand);
    bool is_list = op == OP_FUNCTION || op == OP_ARGUMENT;
    bool takes_list = node.op == OP_ARGUMENT || node.op == OP_CALL || node.op == OP_EFFECT;
    if (is_list != (takes_list && index == 0)) {
        return "an argument list is out of place";
    }
    bool is_open = op == OP_SUM || (op == OP_PRODUCT && node.op == OP_PRODUCT);
    if (form == FORM_NORMAL && is_open && (node.op == OP_SUM || node.op == OP_PRODUCT)) {
        return "a polynomial is not flat";
    }
    return NULL;
}

static const char *node_fault(const Graph *graph, NodeId id, Form form) {
    Node node = graph_node(graph, id);
    if (!belongs_to_form(node.op, form)) {
        return "the operator is not of this form";
    }
    if (node.op == OP_INPUT && node.operand[0] >= graph->signature->inputs.list.count) {
        return "no such input";
    }
    if (node.op == OP_FUNCTION && node.operand[0] >= graph->signature->functions.count) {
        return "no such function";
    }
    const char *fault = NULL;
    for (uint32_t i = 0; !fault && i < node_arity(node); i++) {
        fault = operand_fault(graph, id, i, form);
    }
    return fault;
}

void graph_verify(const Graph *graph, Form form) {
    if (graph->outputs.count != graph->signature->outputs.list.count) {
        job_fail(graph->job, FEWOP_INTERNAL_ERROR, "the graph's outputs are not its signature's");
    }
    Arena *scratch = arena_new(graph->job);
    const uint32_t *uses = graph_count_uses(graph, scratch);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        const char *fault = uses[id] ? node_fault(graph, id, form) : NULL;
        if (fault) {
            job_fail(graph->job, FEWOP_INTERNAL_ERROR, "node %u (%s): %s", id,
                     OPERATOR_FACTS[graph_op(graph, id)].name, fault);
        }
    }
    arena_free(scratch);
}

typedef struct Evaluation {
    const Graph *graph;
    const Residue *values;
    uint64_t seed;
    bool absolute;
} Evaluation;

static Residue minus(const Evaluation *at, Residue value) {
    return at->absolute ? value : residue_negate(value);
}

static Residue number_value(const Evaluation *at, Number number) {
    Job *job = at->graph->job;
    return number_residue(job, at->absolute ? number_abs(job, number) : number);
}

static Residue list_value(const Evaluation *at, Node node) {
    Residue total = node.op == OP_SUM ? 0 : RESIDUE_ONE;
    for (uint32_t i = 0; i < node_arity(node); i++) {
        Residue value = at->values[node_operand(at->graph, node, i)];
        if (node.op == OP_SUM) {
            Residue coefficient = number_value(at, node_terms(at->graph, node)[i].coefficient);
            total = residue_add(total, residue_multiply(coefficient, value));
        } else {
            uint32_t exponent = node_factors(at->graph, node)[i].exponent;
            total = residue_multiply(total, residue_power(value, exponent));
        }
    }
    return total;
}

static Residue fused_value(const Evaluation *at, Operator op, Residue product, Residue addend) {
    bool negates_product = op == OP_FNMADD || op == OP_FNMSUB;
    bool negates_addend = op == OP_FMSUB || op == OP_FNMSUB;
    return residue_add(negates_product ? minus(at, product) : product,
                       negates_addend ? minus(at, addend) : addend);
}

static Residue unknown_function(const Evaluation *at, Operator op, const Residue operand[3]) {
    bool ignores_sign = operator_has(op, TRAIT_EVEN | TRAIT_ODD);
    Residue first = ignores_sign ? residue_multiply(operand[0], operand[0]) : operand[0];
    uint64_t key = hash_mix(hash_mix(at->seed, op), first);
    Residue value = residue_random(hash_mix(hash_mix(key, operand[1]), operand[2]));
    return operator_has(op, TRAIT_ODD) ? residue_multiply(value, operand[0]) : value;
}

static Residue operator_value(const Evaluation *at, Node node) {
    Residue operand[3] = {0};
    for (uint32_t i = 0; i < node_arity(node); i++) {
        operand[i] = at->values[node.operand[i]];
    }
    int32_t exponent;
    if (operator_has(node.op, TRAIT_MARKER)) {
        return operand[0];
    }
    if (operator_has(node.op, TRAIT_FUSED)) {
        return fused_value(at, node.op, residue_multiply(operand[0], operand[1]), operand[2]);
    }
    if (node.op == OP_POW && exact_is_small_exponent(at->graph, node.operand[1], &exponent)) {
        Residue power = residue_power(operand[0], (uint64_t)abs(exponent));
        return exponent < 0 ? residue_inverse(power) : power;
    }
    switch (node.op) {
    case OP_NEGATE:
        return minus(at, operand[0]);
    case OP_ADD:
        return residue_add(operand[0], operand[1]);
    case OP_SUBTRACT:
        return residue_add(operand[0], minus(at, operand[1]));
    case OP_MULTIPLY:
        return residue_multiply(operand[0], operand[1]);
    case OP_DIVIDE:
        return residue_multiply(operand[0], residue_inverse(operand[1]));
    case OP_RECIPROCAL:
        return residue_inverse(operand[0]);
    default:
        return unknown_function(at, node.op, operand);
    }
}

static Residue node_value(const Evaluation *at, Node node) {
    switch (node.op) {
    case OP_INPUT:
    case OP_FUNCTION:
        return residue_random(hash_mix(hash_mix(at->seed, node.op), node.operand[0]));
    case OP_NUMBER:
        return number_value(at, node_number(node));
    case OP_CONSTANT:
        return residue_of_double(at->absolute ? fabs(node_constant(node)) : node_constant(node));
    case OP_SUM:
    case OP_PRODUCT:
        return list_value(at, node);
    default:
        return operator_value(at, node);
    }
}

Residue *graph_fingerprints(const Graph *graph, Arena *arena, uint64_t seed, bool absolute) {
    Residue *values = arena_array(arena, Residue, graph->nodes.count);
    Evaluation at = {graph, values, seed, absolute};
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        values[id] = node_value(&at, graph_node(graph, id));
    }
    return values;
}
