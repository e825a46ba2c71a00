#include "codegen/tape.h"

static bool *find_invariants(Arena *arena, const Graph *graph, const bool *is_invariant) {
    bool *invariant = arena_zeroed(arena, bool, graph->nodes.count);
    for (NodeId id = 0; is_invariant && id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        invariant[id] = node.op == OP_INPUT ? is_invariant[node.operand[0]] : node.op != OP_EFFECT;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            invariant[id] &= invariant[node.operand[i]];
        }
    }
    return invariant;
}

Tape *tape_schedule(Arena *arena, const Graph *machine, const ScheduleRequest *request) {
    const uint32_t *uses = graph_count_uses(machine, arena);
    const bool *invariant = find_invariants(arena, machine, request->is_invariant);
    uint32_t *place = arena_ids(arena, machine->nodes.count);
    Node *instructions = arena_array(arena, Node, machine->nodes.count);
    Tape *tape = arena_zeroed(arena, Tape, 1);
    for (int varying = 0; varying < 2; varying++) {
        tape->invariant_count = tape->count;
        for (NodeId id = 0; id < machine->nodes.count; id++) {
            Node node = graph_node(machine, id);
            if (!uses[id] || invariant[id] == varying) {
                continue;
            }
            if (operator_has(node.op, TRAIT_MARKER)) {
                place[id] = place[node.operand[0]];
                continue;
            }
            place[id] = tape->count;
            instructions[tape->count++] = node_mapped(node, place);
        }
    }
    uint32_t *outputs = arena_array(arena, uint32_t, machine->outputs.count);
    for (uint32_t i = 0; i < machine->outputs.count; i++) {
        outputs[i] = place[machine->outputs.items[i]];
    }
    if (request->window) {
        tape->window = *request->window;
        uint32_t *watched = arena_array(arena, uint32_t, tape->window.count);
        for (uint32_t i = 0; i < tape->window.count; i++) {
            watched[i] = place[tape->window.watched[i]];
        }
        tape->window.watched = watched;
    }
    tape->type = request->type;
    tape->signature = machine->signature;
    tape->instructions = instructions;
    tape->outputs = outputs;
    return tape;
}
