/* Blocks, conditions, returns and loops. */
#include "parse/lowering.h"

#include <math.h>

#define RETURNED ((Value){VALUE_RETURNED, false, 0})

/* ---- Returns ---- */

void control_open_exit(Lowering *lowering) {
    array_push(lowering->arena, &lowering->exits, (Exit){NO_ID, NO_ID, NO_NODE, NO_ID});
}

static VariableId make_hidden_variable(Lowering *lowering) {
    VariableId id = variable_new(lowering, variable_intern(lowering, "return", strlen("return")));
    variable_at(lowering, id)->is_local = true;
    return id;
}

static void finish_return(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Exit *exit = &array_last(&lowering->exits);
    if (exit->done == NO_ID) {
        exit->done = make_hidden_variable(lowering);
        exit->result = make_hidden_variable(lowering);
        variable_at(lowering, exit->done)->state.value = real_value(scalar_integer(lowering, 0));
    }
    Value value = pop_value(lowering);
    if (value.kind != VALUE_NOTHING) {
        exit->returned = node - 1;
        variable_store(lowering, place_value(exit->result), value);
    }
    variable_store(lowering, place_value(exit->done), real_value(scalar_integer(lowering, 1)));
    push_value(lowering, RETURNED);
}

void control_return(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    bool has_value = syntax_at(lowering, node).first < node;
    schedule(lowering, finish_return, node, 0);
    schedule(lowering, has_value ? lowering_evaluate : push_nothing, node - has_value, 0);
}

Value control_close_exit(Lowering *lowering, Value last) {
    NodeId done = branch_done(lowering);
    Exit exit = array_pop(&lowering->exits);
    if (done == NO_NODE) {
        return last;
    }
    if (!variable_at(lowering, exit.result)->state.value.kind) {
        return NO_VALUE;
    }
    Value result = variable_load(lowering, place_value(exit.result));
    return branch_select(lowering, done, result, last.kind ? last : RETURNED);
}

/* ---- Blocks ---- */

static void set_ruled_out(Lowering *lowering, SyntaxId node, uint32_t done) {
    (void)node;
    array_last(&lowering->exits).ruled_out = done;
}

/* After a return that may have happened, a statement is the other side of a branch. */
static void run_statement(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    NodeId done = branch_done(lowering);
    if (done != NO_NODE) {
        push_value(lowering, RETURNED);
        if (done == scalar_integer(lowering, 1)) {
            return;
        }
        Exit *exit = &array_last(&lowering->exits);
        branch_open(lowering, done, true);
        branch_switch(lowering, node, 0);
        schedule(lowering, set_ruled_out, node, exit->ruled_out);
        schedule(lowering, branch_join, node, 0);
        exit->ruled_out = done;
    }
    if (lowering->activations.count > 1 || !assignment_try_equations(lowering, node)) {
        schedule(lowering, lowering_evaluate, node, 0);
    }
}

/* A value that nothing uses most likely lost its operator. */
static void discard_statement(Lowering *lowering, SyntaxId node, uint32_t writes) {
    Value value = pop_value(lowering);
    bool is_lost = (is_scalar(value) || value.kind == VALUE_ARRAY) && !value.is_assigned &&
                   lowering->writes == writes;
    if (is_lost && !has_trait(lowering, DIALECT_ONE_VALUE)) {
        lowering->offset = syntax_at(lowering, syntax_at(lowering, node).first).offset;
        lowering_fail(lowering,
                      "this value is never used: assign it to a name, or add the missing operator");
    }
}

static void run_for_effect(Lowering *lowering, SyntaxId node, uint32_t data) {
    schedule(lowering, discard_statement, node, lowering->writes);
    run_statement(lowering, node, data);
}

void control_schedule_statements(Lowering *lowering, SyntaxId node, uint32_t skipped) {
    uint32_t last = lowering->tasks.count;
    schedule_children(lowering, run_for_effect, node, skipped);
    if (lowering->tasks.count == last) {
        schedule(lowering, push_nothing, node, 0);
    } else {
        lowering->tasks.items[last].step = run_statement;
    }
}

/* A block's value is one number, like one in parentheses. */
static void close_block(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    Value *value = &array_last(&lowering->values);
    if (is_scalar(*value) && !value->is_assigned) {
        value->id = scalar_mark(lowering, OP_PARENTHESES, value->id);
    }
}

void control_block(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    if (syntax_at(lowering, node).flags & FLAG_SCOPED) {
        scope_enter(lowering, node);
        schedule(lowering, close_block, node, 0);
    }
    control_schedule_statements(lowering, node, 0);
}

/* ---- Conditions ---- */

/* Where the text is expanded, a side that a constant rules out may name elements that do not exist.
 * Elsewhere its names are inputs all the same. */
static bool is_decided(Lowering *lowering, NodeId condition, SyntaxId side) {
    bool may_skip = lowering->loops.count || lowering->activations.count > 1 ||
                    syntax_at(lowering, side).kind == SYNTAX_BLOCK;
    return may_skip && scalar_known(lowering, condition).is_exact;
}

static void decide(Lowering *lowering, SyntaxId node, uint32_t at) {
    NodeId condition = scalar_node(lowering, pop_value(lowering));
    SyntaxId side = lowering->choices.items[at + 1];
    if (is_decided(lowering, condition, side)) {
        bool holds = scalar_known(lowering, condition).value != 0;
        schedule(lowering, holds ? lowering_evaluate : control_choose, holds ? side : node, at + 2);
        return;
    }
    branch_open(lowering, condition, false);
    schedule(lowering, branch_join, node, 0);
    schedule(lowering, control_choose, node, at + 2);
    schedule(lowering, branch_switch, node, 0);
    schedule(lowering, lowering_evaluate, side, 0);
}

void control_choose(Lowering *lowering, SyntaxId node, uint32_t at) {
    SyntaxId condition = lowering->choices.items[at];
    int32_t last = (int32_t)lowering->choices.items[at + 1];
    if (condition != NO_ID) {
        schedule(lowering, decide, node, at);
        schedule(lowering, lowering_evaluate, condition, 0);
    } else if (last >= 0) {
        schedule(lowering, lowering_evaluate, (SyntaxId)last, 0);
    } else if (last == OTHERWISE_NOTHING) {
        push_value(lowering, NO_VALUE);
    } else {
        push_value(lowering,
                   real_value(last == OTHERWISE_ZERO ? scalar_integer(lowering, 0)
                                                     : graph_constant(lowering->graph, NAN)));
    }
}

void control_choose_among_children(Lowering *lowering, SyntaxId node, int otherwise) {
    uint32_t count = tree_child_count(lowering->tree, node);
    uint32_t end = count / 2 * 2;
    uint32_t start = lowering->choices.count;
    array_reserve(lowering->arena, &lowering->choices, end + 2);
    uint32_t *choices = lowering->choices.items + start;
    lowering->choices.count += end + 2;
    choices[end] = NO_ID;
    choices[end + 1] = (uint32_t)otherwise;
    bool swaps = syntax_at(lowering, node).flags & FLAG_SWAPPED;
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, node) {
        count--;
        choices[count == end ? end + 1 : count ^ swaps] = child;
    }
    control_choose(lowering, node, start);
}

void control_if(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    control_choose_among_children(lowering, node, OTHERWISE_NOTHING);
}

static bool is_boolean(const Lowering *lowering, NodeId node) {
    return operator_has(graph_op(lowering->graph, graph_unmarked(lowering->graph, node)),
                        TRAIT_BOOLEAN);
}

/* Whether the left side of `&&` or `||` holds. Left of MathEX's `||`, NaN does not. */
static NodeId left_holds(Lowering *lowering, Operator op, NodeId left) {
    if (op == OP_AND || !has_trait(lowering, DIALECT_ONE_VALUE) || is_boolean(lowering, left)) {
        return left;
    }
    return graph_binary(lowering->graph, OP_LESS, scalar_integer(lowering, 0),
                        graph_unary(lowering->graph, OP_ABS, left));
}

Value control_logical_value(Lowering *lowering, Operator op, Value left, Value right) {
    NodeId first = scalar_node(lowering, left);
    if (right.kind == VALUE_NOTHING || right.kind == VALUE_RETURNED) {
        return NO_VALUE;
    }
    NodeId second = scalar_node(lowering, right);
    if (!has_trait(lowering, DIALECT_LOGIC_KEEPS_OPERAND) ||
        (is_boolean(lowering, first) && is_boolean(lowering, second))) {
        return scalar_operate(lowering, op, (Value[]){left, right});
    }
    return real_value(graph_ternary(lowering->graph, OP_SELECT, left_holds(lowering, op, first),
                                    op == OP_AND ? second : first,
                                    op == OP_AND ? scalar_integer(lowering, 0) : second));
}

static void finish_logical(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Value right = pop_value(lowering);
    branch_switch(lowering, node, 0);
    push_value(lowering, NO_VALUE);
    push_value(lowering, NO_VALUE);
    branch_join(lowering, node, 0);
    Value left = *pop_values(lowering, 2);
    push_value(lowering,
               control_logical_value(lowering, syntax_at(lowering, node).op, left, right));
}

static void continue_logical(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Operator op = syntax_at(lowering, node).op;
    Value left = array_last(&lowering->values);
    NodeId goes_on = left_holds(lowering, op, scalar_node(lowering, left));
    goes_on = op == OP_AND ? goes_on : graph_unary(lowering->graph, OP_NOT, goes_on);
    if (is_decided(lowering, goes_on, node) && scalar_known(lowering, goes_on).value == 0) {
        array_last(&lowering->values) = control_logical_value(lowering, op, left, left);
        return;
    }
    branch_open(lowering, goes_on, false);
    schedule(lowering, finish_logical, node, 0);
    schedule(lowering, lowering_evaluate, node - 1, 0);
}

void control_logical(Lowering *lowering, SyntaxId node, uint32_t data) {
    schedule(lowering, continue_logical, node, data);
    schedule(lowering, lowering_evaluate, tree_child(lowering->tree, node, 0), 0);
}

/* ---- Loops ---- */

static void repeat_while(Lowering *lowering, SyntaxId node, uint32_t iterations);

static void test_while(Lowering *lowering, SyntaxId node, uint32_t iterations) {
    Known known = scalar_known(lowering, scalar_node(lowering, pop_value(lowering)));
    if (!known.is_known) {
        lowering_fail(lowering, "this loop's condition must be constant, since it is unrolled");
    }
    if (known.value == 0 || branch_done(lowering) == scalar_integer(lowering, 1)) {
        push_value(lowering, NO_VALUE);
        return;
    }
    if (iterations == MOST_ITERATIONS) {
        lowering_refuse(lowering, "this loop is past the limit of %d iterations", MOST_ITERATIONS);
    }
    schedule(lowering, repeat_while, node, iterations + 1);
    if (tree_child_count(lowering->tree, node) == 3) {
        /* The step runs after a return too, so that the loop still ends. */
        schedule(lowering, discard_value, node, 0);
        schedule(lowering, lowering_evaluate, tree_child(lowering->tree, node, 1), 0);
    }
    schedule(lowering, run_for_effect, node - 1, 0);
}

static void repeat_while(Lowering *lowering, SyntaxId node, uint32_t iterations) {
    schedule(lowering, test_while, node, iterations);
    schedule(lowering, lowering_evaluate, tree_child(lowering->tree, node, 0), 0);
}

void control_while(Lowering *lowering, SyntaxId node, uint32_t data) {
    repeat_while(lowering, node, data);
}

static void combine(Lowering *lowering, SyntaxId node, uint32_t op) {
    (void)node;
    Value *sides = pop_values(lowering, 2);
    Operator top = is_scalar(sides[1]) ? graph_op(lowering->graph, sides[1].id) : OP_NUMBER;
    if (op == OP_MULTIPLY && (top == OP_ADD || top == OP_SUBTRACT)) {
        sides[1].id = scalar_mark(lowering, OP_PARENTHESES, sides[1].id);
    }
    push_value(lowering,
               sides[0].kind == VALUE_ALL ? sides[1] : scalar_operate(lowering, op, sides));
}

/* The value on the stack is what a series has so far, or `:` before its first term. */
static void iterate(Lowering *lowering, SyntaxId node, uint32_t index) {
    Loop *loop = &array_last(&lowering->loops);
    if (loop->next == loop->end) {
        Value *total = &array_last(&lowering->values);
        if (total->kind == VALUE_ALL) {
            *total =
                loop->op ? real_value(scalar_integer(lowering, loop->op == OP_MULTIPLY)) : NO_VALUE;
        }
        close_block(lowering, node, 0);
        lowering->loops.count--;
        return;
    }
    variable_store(lowering, place_value(index), lowering->items.items[loop->next++]);
    variable_at(lowering, index)->state.is_read = true;
    schedule(lowering, iterate, node, index);
    if (loop->op) {
        schedule(lowering, combine, node, loop->op);
    }
    schedule(lowering, loop->op ? lowering_evaluate : run_for_effect, loop->body, 0);
}

static VariableId bind_index(Lowering *lowering, SyntaxId node, const Loop *loop) {
    SymbolId name = syntax_at(lowering, loop->index).value;
    if (loop->op || syntax_at(lowering, node).flags & FLAG_SCOPED) {
        scope_enter(lowering, node);
        return variable_new_local(lowering, name);
    }
    VariableId index = variable_find_for_store(lowering, name, true);
    variable_at(lowering, index)->hides_constant = true;
    variable_at(lowering, index)->is_integer = has_trait(lowering, DIALECT_INTEGERS);
    return index;
}

static void unroll(Lowering *lowering, SyntaxId node, Loop loop, Value values) {
    if (values.kind != VALUE_ARRAY) {
        lowering_fail(lowering, "a loop needs a range, such as 1..4");
    }
    Array array = array_of(lowering, values);
    if (array.rank > 1 && (array.kind != ARRAY_MATRIX || array.sizes[0] != 1)) {
        lowering_fail(lowering, "a loop runs over a range or a flat list");
    }
    loop.next = array.first;
    loop.end = array.first + array.count;
    loop.symbol = NO_NODE;
    array_push(lowering->arena, &lowering->loops, loop);
    push_value(lowering, (Value){VALUE_ALL, false, 0});
    schedule(lowering, iterate, node, bind_index(lowering, node, &loop));
}

static void start_for(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    unroll(lowering, node, (Loop){.index = syntax_at(lowering, node).first, .body = node - 1},
           pop_value(lowering));
}

void control_for(Lowering *lowering, SyntaxId node, uint32_t data) {
    schedule(lowering, start_for, node, data);
    schedule(lowering, lowering_evaluate, tree_child(lowering->tree, node, 1), 0);
}

/* ---- Sums and products ---- */

static void finish_closed_sum(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    Loop loop = array_pop(&lowering->loops);
    bool has_effect = lowering->graph->last_effect != loop.last_effect;
    for (uint32_t i = loop.first_entry; i < lowering->journal.count; i++) {
        has_effect |= lowering->journal.items[i].variable < loop.first_variable ||
                      !variable_at(lowering, lowering->journal.items[i].variable)->is_local;
    }
    if (has_effect) {
        lowering_fail(lowering, "a sum whose term assigns or has effects needs constant bounds");
    }
    lowering->journal.count = loop.first_entry;
    lowering->open_journals--;
    push_value(lowering, real_value(closed_form_sum(lowering, &loop,
                                                    scalar_node(lowering, pop_value(lowering)))));
}

static void start_series(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Value to = pop_value(lowering);
    Value from = pop_value(lowering);
    Loop loop = array_pop(&lowering->loops);
    Known first = scalar_known(lowering, scalar_node(lowering, from));
    Known last = scalar_known(lowering, scalar_node(lowering, to));
    if (loop.op != OP_ADD ||
        (first.is_known && last.is_known &&
         !(last.value - first.value >= MOST_ITERATIONS && isfinite(last.value - first.value)))) {
        unroll(lowering, node, loop, array_range(lowering, from, to, NO_VALUE));
        return;
    }
    closed_form_start(lowering, &loop, scalar_node(lowering, from), scalar_node(lowering, to));
    loop.first_variable = lowering->variables.count;
    loop.first_entry = lowering->journal.count;
    loop.last_effect = lowering->graph->last_effect;
    lowering->open_journals++;
    variable_store(lowering, place_value(bind_index(lowering, node, &loop)),
                   real_value(loop.symbol));
    array_push(lowering->arena, &lowering->loops, loop);
    schedule(lowering, finish_closed_sum, node, 0);
    schedule(lowering, lowering_evaluate, loop.body, 0);
}

void control_series(Lowering *lowering, SyntaxId node, Loop loop, SyntaxId from, SyntaxId to) {
    loop.symbol = NO_NODE;
    array_push(lowering->arena, &lowering->loops, loop);
    schedule(lowering, start_series, node, 0);
    schedule(lowering, lowering_evaluate, to, 0);
    schedule(lowering, lowering_evaluate, from, 0);
}
