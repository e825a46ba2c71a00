/* Both sides of a condition run, each from the same state, and selects merge what they assigned. */
#include "parse/lowering.h"

static NodeId select_node(Lowering *lowering, NodeId condition, NodeId first, NodeId second) {
    return first == second ? first
                           : graph_ternary(lowering->graph, OP_SELECT, condition, first, second);
}

static Value select_numbers(Lowering *lowering, const void *condition, const Value *sides) {
    NodeId node = select_node(lowering, *(const NodeId *)condition, scalar_node(lowering, sides[0]),
                              scalar_node(lowering, sides[1]));
    return (Value){sides[0].kind == VALUE_INTEGER
                       ? sides[1].kind == VALUE_INTEGER ? VALUE_INTEGER : VALUE_REAL
                       : VALUE_REAL,
                   false, node};
}

Value branch_select(Lowering *lowering, NodeId condition, Value first, Value second) {
    Known known = scalar_known(lowering, condition);
    if (known.is_exact) {
        return known.value != 0 ? first : second;
    }
    if (first.kind == VALUE_RETURNED || second.kind == VALUE_RETURNED) {
        return first.kind == VALUE_RETURNED ? second : first;
    }
    bool is_assigned = first.is_assigned || second.is_assigned;
    if (!first.kind || !second.kind || (is_assigned && !(is_scalar(first) && is_scalar(second)))) {
        return NO_VALUE;
    }
    Value value = array_map(lowering, select_numbers, &condition, (Value[]){first, second}, 2);
    value.is_assigned = is_assigned;
    return value;
}

NodeId branch_done(Lowering *lowering) {
    const Exit *exit = &array_last(&lowering->exits);
    if (exit->done == NO_ID) {
        return NO_NODE;
    }
    NodeId done = variable_at(lowering, exit->done)->state.value.id;
    return done == exit->ruled_out || done == scalar_integer(lowering, 0) ? NO_NODE : done;
}

static void set_guard(Lowering *lowering, const Branch *branch, bool is_first_side) {
    if (lowering->has_effects) {
        NodeId holds = is_first_side ? branch->condition
                                     : graph_unary(lowering->graph, OP_NOT, branch->condition);
        lowering->guard = branch->outer_guard == NO_NODE
                              ? holds
                              : graph_binary(lowering->graph, OP_AND, branch->outer_guard, holds);
    }
}

void branch_open(Lowering *lowering, NodeId condition, bool is_return_guard) {
    Branch branch = {condition, lowering->guard, lowering->journal.count, lowering->changes.count,
                     NO_NODE,   is_return_guard};
    array_push(lowering->arena, &lowering->branches, branch);
    lowering->open_journals++;
    set_guard(lowering, &branch, true);
}

/* Undoes a side, and appends the states that it reached to `changes`. */
static void roll_back(Lowering *lowering, const Branch *branch) {
    lowering->visit++;
    lowering_charge(lowering, lowering->journal.count - branch->first_entry);
    while (lowering->journal.count > branch->first_entry) {
        Change entry = array_pop(&lowering->journal);
        Variable *variable = variable_at(lowering, entry.variable);
        if (variable->visit != lowering->visit) {
            variable->visit = lowering->visit;
            variable->change = lowering->changes.count;
            array_push(lowering->arena, &lowering->changes,
                       (Change){entry.variable, variable->state});
        }
        variable->state = entry.state;
        variable->marked = NO_NODE;
    }
}

void branch_switch(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    Branch *branch = &array_last(&lowering->branches);
    branch->first_done = branch_done(lowering);
    roll_back(lowering, branch);
    set_guard(lowering, branch, false);
}

static bool is_missing(State state) {
    return state.value.kind == VALUE_NOTHING || state.missing != NO_NODE;
}

static NodeId missing_condition(Lowering *lowering, State state) {
    return state.missing != NO_NODE ? state.missing
                                    : scalar_integer(lowering, state.value.kind == VALUE_NOTHING);
}

static Value merge_values(Lowering *lowering, const Variable *variable, NodeId condition,
                          Value first, Value second) {
    if (is_scalar(first) && is_scalar(second)) {
        return select_numbers(lowering, &condition, (Value[]){first, second});
    }
    if (first.kind && second.kind &&
        (first.kind != second.kind ||
         array_of(lowering, first).count != array_of(lowering, second).count ||
         array_of(lowering, first).sizes[0] != array_of(lowering, second).sizes[0])) {
        lowering_fail(lowering, "the shape of '%.*s' depends on a condition",
                      NAME_OF(lowering, variable->name));
    }
    return first.kind ? first : second;
}

/* A variable that one side leaves without a value keeps the one it came with, as an input. */
static void merge(Lowering *lowering, const Branch *branch, VariableId id, State *sides,
                  NodeId second_done) {
    const Variable *variable = variable_at(lowering, id);
    Known known = scalar_known(lowering, branch->condition);
    if (known.is_exact) {
        variable_set_state(lowering, id, sides[known.value == 0]);
        return;
    }
    if (branch->is_return_guard && sides[0].complete_when == branch->condition) {
        sides[0].missing = NO_NODE;
    }
    State state = {
        merge_values(lowering, variable, branch->condition, sides[0].value, sides[1].value),
        NO_NODE, NO_NODE, sides[0].is_read && sides[1].is_read};
    if (is_scalar(state.value) && (is_missing(sides[0]) || is_missing(sides[1])) &&
        (!variable->is_local || variable->is_parameter)) {
        state.missing =
            select_node(lowering, branch->condition, missing_condition(lowering, sides[0]),
                        missing_condition(lowering, sides[1]));
        NodeId dones[] = {branch->first_done, second_done};
        bool is_complete = true;
        for (int i = 0; i < 2; i++) {
            is_complete &=
                !is_missing(sides[i]) || dones[i] == NO_NODE || sides[i].complete_when == dones[i];
        }
        state.complete_when = is_complete ? branch_done(lowering) : NO_NODE;
    }
    variable_set_state(lowering, id, state);
}

/* Merges the changes of `done` alone, or all others, which need its new value. */
static void merge_changes(Lowering *lowering, const Branch *branch, uint32_t first_of_second,
                          NodeId second_done, bool of_done) {
    for (uint32_t i = branch->first_change; i < lowering->changes.count; i++) {
        Change change = lowering->changes.items[i];
        if (change.variable == NO_ID ||
            (change.variable == array_last(&lowering->exits).done) != of_done) {
            continue;
        }
        const Variable *variable = variable_at(lowering, change.variable);
        State sides[] = {variable->state, variable->state};
        sides[0].is_read = sides[1].is_read = true;
        sides[i >= first_of_second] = change.state;
        if (i < first_of_second && variable->visit == lowering->visit) {
            sides[1] = lowering->changes.items[variable->change].state;
            lowering->changes.items[variable->change].variable = NO_ID;
        }
        merge(lowering, branch, change.variable, sides, second_done);
    }
}

void branch_join(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    Branch branch = array_pop(&lowering->branches);
    uint32_t first_of_second = lowering->changes.count;
    NodeId second_done = branch_done(lowering);
    roll_back(lowering, &branch);
    lowering->open_journals--;
    lowering->guard = branch.outer_guard;
    merge_changes(lowering, &branch, first_of_second, second_done, true);
    merge_changes(lowering, &branch, first_of_second, second_done, false);
    lowering->changes.count = branch.first_change;
    const Value *sides = pop_values(lowering, 2);
    push_value(lowering, branch_select(lowering, branch.condition, sides[0], sides[1]));
}
