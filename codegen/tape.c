#include "codegen/tape.h"

#include "codegen/order.h"

/* One step per node, with markers looked through. */
static Step *make_steps(Arena *arena, const Graph *graph, const bool *is_invariant,
                        NodeId *unmarked) {
    Step *steps = arena_zeroed(arena, Step, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        bool is_marker = operator_has(node.op, TRAIT_MARKER);
        unmarked[id] = is_marker ? unmarked[node.operand[0]] : id;
        Step *step = &steps[id];
        step->arity = OPERATOR_FACTS[node.op].arity;
        step->latency = OPERATOR_FACTS[node.op].latency;
        step->is_select = node.op == OP_SELECT;
        step->is_invariant = is_invariant && node.op != OP_EFFECT &&
                             (node.op != OP_INPUT || is_invariant[node.operand[0]]);
        for (uint32_t i = 0; i < step->arity; i++) {
            step->operand[i] = unmarked[node.operand[i]];
            step->is_invariant &= steps[step->operand[i]].is_invariant;
        }
    }
    return steps;
}

Tape *tape_schedule(Arena *arena, const Graph *machine, const ScheduleRequest *request) {
    Arena *scratch = arena_new(arena_job(arena));
    uint32_t count = machine->nodes.count;
    NodeId *unmarked = arena_array(scratch, NodeId, count);
    const Step *steps = make_steps(scratch, machine, request->is_invariant, unmarked);

    /* Watched values are roots, so that no branch leaves one undefined. */
    Window window = request->window ? *request->window : (Window){0};
    IdArray roots = {
        .items = arena_array(scratch, uint32_t, (size_t)machine->outputs.count + window.count + 1)};
    for (uint32_t i = 0; i < machine->outputs.count; i++) {
        roots.items[roots.count++] = unmarked[machine->outputs.items[i]];
    }
    for (uint32_t i = 0; i < window.count; i++) {
        roots.items[roots.count++] = unmarked[window.watched[i]];
    }
    if (machine->last_effect != NO_NODE) {
        roots.items[roots.count++] = machine->last_effect;
    }
    Order order = order_by_need(scratch, steps, count, &roots);
    order_add_branches(scratch, steps, count, &roots, &order);

    uint32_t *place = arena_array(scratch, uint32_t, count);
    Node *instructions = arena_array(arena, Node, order.count);
    for (uint32_t position = 0; position < order.count; position++) {
        NodeId id = order.steps[position];
        place[id] = position;
        instructions[position] = node_mapped(node_mapped(graph_node(machine, id), unmarked), place);
    }
    uint32_t *placed_roots = arena_array(arena, uint32_t, roots.count);
    for (uint32_t i = 0; i < roots.count; i++) {
        placed_roots[i] = place[roots.items[i]];
    }
    Branch *branches = arena_array(arena, Branch, order.branch_count);
    for (uint32_t i = 0; i < order.branch_count; i++) {
        branches[i] = order.branches[i];
        branches[i].condition = place[branches[i].condition];
    }
    window.watched = placed_roots + machine->outputs.count;
    Tape *tape = arena_array(arena, Tape, 1);
    *tape = (Tape){.type = request->type,
                   .signature = machine->signature,
                   .instructions = instructions,
                   .count = order.count,
                   .invariant_count = order.invariant_count,
                   .outputs = placed_roots,
                   .branches = branches,
                   .branch_count = order.branch_count,
                   .window = window};
    arena_free(scratch);
    return tape;
}
