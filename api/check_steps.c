#include "api/check_steps.h"

static void reverse(uint32_t *items, uint32_t count) {
    for (uint32_t i = 0; i < count / 2; i++) {
        uint32_t item = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = item;
    }
}

/* Until registers are assigned, operands and results are nodes. `plain` sees through markers. */
static void add_step(Steps *steps, const Graph *written, NodeId id, const NodeId *plain) {
    Arena *arena = written->job->arena;
    Node node = graph_node(written, id);
    IdArray *operands = &steps->operands;
    Step step = {.op = node.op, .node = id, .result = id, .first_operand = operands->count};
    if (node.op == OP_CALL || node.op == OP_EFFECT) {
        if (node.op == OP_EFFECT) {
            array_push(arena, operands, plain[node.operand[1]]);
        }
        step.node = node.operand[0];
        while (graph_op(written, step.node) == OP_ARGUMENT) {
            Node argument = graph_node(written, step.node);
            array_push(arena, operands, plain[argument.operand[1]]);
            step.node = argument.operand[0];
        }
        if (operands->count > step.first_operand) {
            reverse(operands->items + step.first_operand, operands->count - step.first_operand);
        }
    } else {
        for (uint32_t i = 0; i < node_arity(node); i++) {
            array_push(arena, operands, plain[node.operand[i]]);
        }
    }
    step.operand_count = operands->count - step.first_operand;
    if (step.operand_count > steps->most_operands) {
        steps->most_operands = step.operand_count;
    }
    array_push(arena, &steps->list, step);
}

static void assign_registers(Steps *steps, Arena *scratch, uint32_t node_count) {
    uint32_t *readers = arena_zeroed(scratch, uint32_t, node_count);
    uint32_t *register_of = arena_ids(scratch, node_count);
    IdArray free_registers = {0};
    for (uint32_t i = 0; i < steps->operands.count; i++) {
        readers[steps->operands.items[i]]++;
    }
    for (uint32_t i = 0; i < steps->outputs.count; i++) {
        readers[steps->outputs.items[i]]++;
    }
    for (uint32_t i = 0; i < steps->list.count; i++) {
        Step *step = &steps->list.items[i];
        uint32_t result =
            free_registers.count ? array_pop(&free_registers) : steps->register_count++;
        register_of[step->result] = result;
        step->result = result;
        for (uint32_t k = 0; k < step->operand_count; k++) {
            uint32_t *operand = &steps->operands.items[step->first_operand + k];
            if (--readers[*operand] == 0) {
                array_push(scratch, &free_registers, register_of[*operand]);
            }
            *operand = register_of[*operand];
        }
    }
    for (uint32_t i = 0; i < steps->outputs.count; i++) {
        steps->outputs.items[i] = register_of[steps->outputs.items[i]];
    }
}

Steps steps_of(const Graph *written) {
    Steps steps = {0};
    Arena *scratch = arena_new(written->job);
    const uint32_t *uses = graph_count_uses(written, scratch);
    NodeId *plain = arena_ids(scratch, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        plain[id] = operator_has(node.op, TRAIT_MARKER) ? plain[node.operand[0]] : id;
        if (uses[id] && plain[id] == id && node.op != OP_ARGUMENT && node.op != OP_FUNCTION) {
            add_step(&steps, written, id, plain);
        }
    }
    for (uint32_t i = 0; i < written->outputs.count; i++) {
        array_push(written->job->arena, &steps.outputs, plain[written->outputs.items[i]]);
    }
    assign_registers(&steps, scratch, written->nodes.count);
    arena_free(scratch);
    return steps;
}
