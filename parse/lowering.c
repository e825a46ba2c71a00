/* The machine, and expressions. */
#include "parse/lowering.h"

void lowering_start(Lowering *lowering, Tree *tree, Graph *graph) {
    enum { STEPS_PER_NODE = 16, FIRST_DEPTH = 16, MOST_RESERVED = 1 << 21 };
    Arena *arena = tree->arena;
    *lowering =
        (Lowering){.job = graph->job,
                   .arena = arena,
                   .tree = tree,
                   .dialect = tree->dialect,
                   .graph = graph,
                   .budget = MOST_EXPANDED_STEPS + (int64_t)tree->nodes.count * STEPS_PER_NODE,
                   .spelling = {.arena = arena},
                   .last_assigned = NO_ID,
                   .call_for_all_results = NO_ID,
                   .guard = NO_NODE};
    memset(lowering->small_numbers, 0xFF, sizeof lowering->small_numbers);
    uint32_t nodes = tree->nodes.count < 64 ? tree->nodes.count : tree->nodes.count / 4;
    nodes = nodes < MOST_RESERVED ? nodes : MOST_RESERVED;
    array_reserve(graph->arena, &graph->nodes, nodes);
    id_table_reserve(graph->arena, &graph->table, nodes);
    array_reserve(arena, &lowering->tasks, FIRST_DEPTH);
    array_reserve(arena, &lowering->values, FIRST_DEPTH);
    array_reserve(arena, &lowering->variables, tree->symbols.count + 1);
    array_reserve(arena, &lowering->meanings, tree->symbols.count + 1);
    array_push(arena, &lowering->activations, (Activation){.routine = NO_ID});
    variable_meet_symbols(lowering);
    control_open_exit(lowering);
}

void lowering_run(Lowering *lowering) {
    while (lowering->tasks.count) {
        Task task = array_pop(&lowering->tasks);
        lowering->offset = syntax_at(lowering, task.node).offset;
        lowering_charge(lowering, 1);
        task.step(lowering, task.node, task.data);
    }
}

void lowering_refuse_expansion(const Lowering *lowering) {
    lowering_refuse(lowering,
                    "functions, loops and arrays expand to more than the limit of %d steps",
                    MOST_EXPANDED_STEPS);
}

void schedule_children(Lowering *lowering, Step *step, SyntaxId node, uint32_t skipped) {
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, node) {
        schedule(lowering, step, child, 0);
    }
    lowering->tasks.count -= skipped;
}

void discard_value(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    lowering->values.count--;
}

void push_nothing(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    push_value(lowering, NO_VALUE);
}

/* ---- Nodes that need only their children's values ---- */

static Value read_number(Lowering *lowering, Syntax syntax) {
    NodeId node =
        syntax.flags & FLAG_SMALL
            ? scalar_integer(lowering, syntax.value)
            : scalar_literal(lowering->graph, lowering->tree->literals.items + syntax.value);
    bool is_integer = syntax.flags & FLAG_INTEGER && has_trait(lowering, DIALECT_INTEGERS);
    return (Value){is_integer ? VALUE_INTEGER : VALUE_REAL, false, node};
}

static bool is_matrix(const Lowering *lowering, Value value) {
    return value.kind == VALUE_ARRAY && array_of(lowering, value).kind == ARRAY_MATRIX;
}

static Value operate_on_matrices(Lowering *lowering, Operator op, const Value *operands) {
    if (op == OP_MULTIPLY && operands[0].kind == VALUE_ARRAY && operands[1].kind == VALUE_ARRAY) {
        return array_product(lowering, operands[0], operands[1]);
    }
    if (op != OP_MULTIPLY && (op == OP_POW || operands[1].kind == VALUE_ARRAY)) {
        lowering_fail(lowering, "fewop has no powers or inverses of matrices");
    }
    return scalar_operate(lowering, op, operands);
}

/* In `a < b < c`, the value of `a < b` still shows what b was. */
static Value chain_comparison(Lowering *lowering, Syntax syntax, Syntax earlier, Value *operands) {
    Value so_far = operands[0];
    Node last = graph_node(lowering->graph, scalar_node(lowering, so_far));
    if (last.op == OP_AND) {
        last = graph_node(lowering->graph, last.operand[1]);
    }
    Value middle = real_value(last.operand[earlier.flags & FLAG_SWAPPED ? 0 : 1]);
    bool swaps = syntax.flags & FLAG_SWAPPED;
    Value pair[] = {swaps ? operands[1] : middle, swaps ? middle : operands[1]};
    Value both[] = {so_far, scalar_operate(lowering, syntax.op, pair)};
    return scalar_operate(lowering, OP_AND, both);
}

static Value operate(Lowering *lowering, SyntaxId node, Syntax syntax, Value *operands) {
    if (syntax.flags & FLAG_COMPARISON && has_trait(lowering, DIALECT_CHAINS_COMPARISONS)) {
        Syntax left = syntax_at(lowering, syntax_at(lowering, node - 1).first - 1);
        if (left.flags & FLAG_COMPARISON) {
            return chain_comparison(lowering, syntax, left, operands);
        }
    }
    if (syntax.flags & FLAG_SWAPPED) {
        return scalar_operate(lowering, syntax.op, (Value[]){operands[1], operands[0]});
    }
    if (syntax.flags & FLAG_MATRIX &&
        (is_matrix(lowering, operands[0]) || is_matrix(lowering, operands[1]))) {
        return operate_on_matrices(lowering, syntax.op, operands);
    }
    return scalar_operate(lowering, syntax.op, operands);
}

static inline void apply(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Syntax syntax = syntax_at(lowering, node);
    Value value;
    lowering->offset = syntax.offset;
    switch (syntax.kind) {
    case SYNTAX_NUMBER:
        value = read_number(lowering, syntax);
        break;
    case SYNTAX_NAME:
        value = variable_read_name(lowering, syntax);
        break;
    case SYNTAX_OPERATOR:
        value =
            operate(lowering, node, syntax, pop_values(lowering, OPERATOR_FACTS[syntax.op].arity));
        break;
    case SYNTAX_GROUP:
        value = pop_value(lowering);
        if (is_scalar(value)) {
            value.id = scalar_mark(lowering, OP_PARENTHESES, value.id);
        }
        break;
    case SYNTAX_LOGICAL:
        value = pop_value(lowering);
        value = control_logical_value(lowering, syntax.op, pop_value(lowering), value);
        break;
    default:
        value = scalar_convert(lowering, pop_value(lowering), syntax.flags & FLAG_INTEGER);
    }
    push_value(lowering, value);
}

/* ---- Lists ---- */

/* A list of assignments is a statement. */
static Value make_list(Lowering *lowering, const Value *values, uint32_t count) {
    Value list = array_list(lowering, values, count);
    list.is_assigned = count > 0;
    for (uint32_t i = 0; i < count; i++) {
        list.is_assigned &= values[i].is_assigned;
    }
    return list;
}

static void collect(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Syntax syntax = syntax_at(lowering, node);
    uint32_t count = tree_child_count(lowering->tree, node);
    const Value *values = pop_values(lowering, count);
    if (syntax.kind == SYNTAX_LIST) {
        push_value(lowering, make_list(lowering, values, count));
    } else if (syntax.kind != SYNTAX_RANGE) {
        push_value(lowering, array_concatenate(lowering, values, count, syntax.kind == SYNTAX_ROW));
    } else if (count == 2) {
        push_value(lowering, array_range(lowering, values[0], values[1], NO_VALUE));
    } else if (count == 3 && lowering->dialect->grammar != GRAMMAR_FEWOP) {
        bool swaps = syntax.flags & FLAG_SWAPPED;
        push_value(lowering,
                   array_range(lowering, values[0], values[1 + swaps], values[2 - swaps]));
    } else {
        lowering_fail(lowering, "a range takes two bounds");
    }
}

static void evaluate_leaf(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    push_value(lowering, syntax_at(lowering, node).kind == SYNTAX_ALL ? (Value){VALUE_ALL, false, 0}
                                                                      : NO_VALUE);
}

static void evaluate_place(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    schedule(lowering, element_load, node, 0);
    schedule(lowering, element_locate, node, FOR_READING);
}

void lowering_evaluate(Lowering *lowering, SyntaxId node, uint32_t data) {
    static Step *const STEPS[] = {[SYNTAX_LOGICAL] = control_logical,
                                  [SYNTAX_NOTHING] = evaluate_leaf,
                                  [SYNTAX_STRING] = evaluate_leaf,
                                  [SYNTAX_NULL] = evaluate_leaf,
                                  [SYNTAX_ALL] = evaluate_leaf,
                                  [SYNTAX_CALL] = evaluate_place,
                                  [SYNTAX_INDEX] = evaluate_place,
                                  [SYNTAX_MEMBER] = evaluate_place,
                                  [SYNTAX_ASSIGN] = assignment_evaluate,
                                  [SYNTAX_DECLARE] = assignment_declare,
                                  [SYNTAX_BLOCK] = control_block,
                                  [SYNTAX_IF] = control_if,
                                  [SYNTAX_FOR] = control_for,
                                  [SYNTAX_WHILE] = control_while,
                                  [SYNTAX_FUNCTION] = routine_evaluate_definition,
                                  [SYNTAX_RETURN] = control_return,
                                  [SYNTAX_INPUTS] = evaluate_leaf,
                                  [SYNTAX_OUTPUTS] = evaluate_leaf,
                                  [SYNTAX_SYMBOLS] = assignment_make_global};
    (void)data;
    Syntax syntax = syntax_at(lowering, node);
    if (syntax.flags & FLAG_PLAIN) {
        lowering_charge(lowering, node - syntax.first);
        for (SyntaxId next = syntax.first; next <= node; next++) {
            apply(lowering, next, 0);
        }
    } else if (STEPS[syntax.kind]) {
        STEPS[syntax.kind](lowering, node, 0);
    } else if (syntax.flags & FLAG_COMPARISON &&
               syntax_at(lowering, node - 1).kind == SYNTAX_NULL) {
        /* Generated code asks whether each result is wanted, and here all are. */
        push_value(lowering, real_value(scalar_integer(lowering, syntax.op == OP_NOT_EQUAL)));
    } else {
        schedule(lowering, syntax.kind <= SYNTAX_CAST ? apply : collect, node, 0);
        schedule_children(lowering, lowering_evaluate, node, 0);
    }
}
