/* Which values are the outputs, and in what order the inputs stand. */
#include "parse/lowering.h"
#include "support/sort.h"

typedef struct Element {
    uint64_t position;
    VariableId id;
} Element;

DEFINE_SORT(sort_elements, Element, a->position > b->position)

/* Appends a variable and then its elements, by their subscripts. */
static void list_with_elements(Lowering *lowering, VariableId root, IdArray *list) {
    ARRAY(Element) pending = {0};
    for (VariableId id = root; id != NO_ID; id = pending.count ? array_pop(&pending).id : NO_ID) {
        const Variable *variable = variable_at(lowering, id);
        uint32_t start = pending.count;
        array_push(lowering->arena, list, id);
        if (variable->state.value.kind == VALUE_ARRAY) {
            Array array = array_of(lowering, variable->state.value);
            for (uint32_t i = array.count; i-- > 0;) {
                array_push(lowering->arena, &pending,
                           (Element){0, lowering->items.items[array.first + i].id});
            }
        } else if (!variable->is_stored) {
            for (VariableId next = variable->last_element; next != NO_ID;
                 next = variable_at(lowering, next)->previous_element) {
                const Variable *element = variable_at(lowering, next);
                array_push(lowering->arena, &pending,
                           (Element){element->rank ? element->position : 0, next});
            }
            if (pending.count > start) {
                sort_elements(lowering->arena, pending.items + start, pending.count - start);
            }
        }
    }
}

static void add_scalar(Lowering *lowering, VariableId id) {
    const Variable *variable = variable_at(lowering, id);
    if (variable->is_stored && is_scalar(variable->state.value)) {
        array_push(lowering->arena, &lowering->outputs,
                   (Output){variable->name, variable_read_unmarked(lowering, id).id});
    }
}

void results_add_variable(Lowering *lowering, VariableId variable) {
    if (!variable_at(lowering, variable)->is_array) {
        add_scalar(lowering, variable);
        return;
    }
    IdArray all = {0};
    list_with_elements(lowering, variable, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        add_scalar(lowering, all.items[i]);
    }
}

static bool is_list_of_results(Lowering *lowering, SyntaxId node, Value value) {
    if (node == NO_ID || value.kind != VALUE_ARRAY ||
        syntax_at(lowering, node).kind != SYNTAX_LIST) {
        return false;
    }
    lowering->visit++;
    for (SyntaxId item = syntax_at(lowering, node).first; item < node; item++) {
        Syntax name = syntax_at(lowering, item);
        VariableId id = name.kind == SYNTAX_NAME ? variable_find(lowering, name.value) : NO_ID;
        if (id == NO_ID || !variable_at(lowering, id)->is_stored ||
            variable_at(lowering, id)->visit == lowering->visit) {
            return false;
        }
        variable_at(lowering, id)->visit = lowering->visit;
    }
    return array_of(lowering, value).rank == 1;
}

static void add_named_value(Lowering *lowering, SymbolId name, Value value) {
    if (is_scalar(value)) {
        array_push(lowering->arena, &lowering->outputs, (Output){name, value.id});
        return;
    }
    VariableId variable = variable_new(lowering, name);
    variable_at(lowering, variable)->is_local = true;
    variable_store(lowering, place_value(variable), value);
    results_add_variable(lowering, variable);
}

void results_add_value(Lowering *lowering, SymbolId name, SyntaxId node, Value value) {
    if (!is_list_of_results(lowering, node, value)) {
        add_named_value(lowering, name, value);
        return;
    }
    Array list = array_of(lowering, value);
    for (uint32_t i = 0; i < list.count; i++) {
        add_named_value(lowering, syntax_at(lowering, syntax_at(lowering, node).first + i).value,
                        lowering->items.items[list.first + i]);
    }
}

/* ---- Lists of slots ---- */

static VariableId locate_slot(Lowering *lowering, SyntaxId node) {
    Syntax syntax = syntax_at(lowering, node);
    lowering->offset = syntax.offset;
    if (syntax.kind != SYNTAX_NAME && syntax.kind != SYNTAX_INDEX) {
        lowering_fail(lowering, "expected a name");
    }
    schedule(lowering, element_locate, node, FOR_STORING);
    lowering_run(lowering);
    return pop_value(lowering).id;
}

/* Appends the names of the `input` or `output` statements, and says whether there are any. */
static bool find_slots(Lowering *lowering, SyntaxKind kind, IdArray *backwards) {
    bool is_listed = false;
    FOR_CHILDREN_BACKWARDS(statement, lowering->tree, lowering->tree->nodes.count - 1) {
        if (syntax_at(lowering, statement).kind == kind) {
            is_listed = true;
            FOR_CHILDREN_BACKWARDS(name, lowering->tree, statement) {
                array_push(lowering->arena, backwards, name);
            }
        }
    }
    return is_listed;
}

static void list_inputs(Lowering *lowering) {
    IdArray names = {0};
    bool is_listed = find_slots(lowering, SYNTAX_INPUTS, &names);
    while (names.count) {
        VariableId id = locate_slot(lowering, array_pop(&names));
        if (variable_at(lowering, id)->slot != NO_ID) {
            lowering_fail(lowering, "'%.*s' is listed twice",
                          NAME_OF(lowering, variable_at(lowering, id)->name));
        }
        variable_at(lowering, id)->state.value = real_value(variable_input(lowering, id));
    }
    lowering->has_listed_inputs = is_listed;
}

static bool add_listed_outputs(Lowering *lowering, Value last) {
    IdArray names = {0};
    bool is_listed =
        has_trait(lowering, DIALECT_HAS_LET) && find_slots(lowering, SYNTAX_OUTPUTS, &names);
    bool uses_last = false;
    while (names.count) {
        VariableId id = locate_slot(lowering, array_pop(&names));
        const Variable *variable = variable_at(lowering, id);
        bool is_last = is_scalar(last) && symbol_is(symbol_at(lowering, variable->name), "result");
        if (!is_last && !variable->state.value.kind) {
            lowering_fail(lowering, "the output '%.*s' is never assigned",
                          NAME_OF(lowering, variable->name));
        }
        array_push(
            lowering->arena, &lowering->outputs,
            (Output){variable->name, is_last ? last.id : variable_read_unmarked(lowering, id).id});
        uses_last |= is_last;
    }
    if (is_listed && last.kind && !uses_last) {
        lowering_fail(lowering, "the outputs are listed, so the last expression needs a name");
    }
    return is_listed;
}

/* Keeps the outputs of the given names, which may also be locals, arrays or inputs. */
static void choose_outputs(Lowering *lowering, const Names *chosen) {
    uint32_t count = lowering->outputs.count;
    NodeId *by_name =
        arena_ids(lowering->arena, lowering->tree->symbols.count + chosen->list.count);
    for (uint32_t i = 0; i < count; i++) {
        by_name[lowering->outputs.items[i].name] = lowering->outputs.items[i].node;
    }
    lowering->outputs.count = 0;
    for (uint32_t i = 0; i < chosen->list.count; i++) {
        const char *text = chosen->list.items[i];
        SymbolId name = variable_intern(lowering, text, strlen(text));
        VariableId id = variable_find(lowering, name);
        uint32_t before = lowering->outputs.count;
        if (!variable_at(lowering, id)->state.value.kind &&
            meaning_of(lowering, name)->last_stored != NO_ID) {
            id = meaning_of(lowering, name)->last_stored;
        }
        for (uint32_t k = 0; k < lowering->parameters.count &&
                             !variable_at(lowering, id)->is_array && by_name[name] == NO_NODE;
             k++) {
            id = variable_at(lowering, lowering->parameters.items[k])->name == name
                     ? lowering->parameters.items[k]
                     : id;
        }
        if (by_name[name] != NO_NODE || is_scalar(variable_at(lowering, id)->state.value)) {
            array_push(lowering->arena, &lowering->outputs,
                       (Output){name, by_name[name] != NO_NODE
                                          ? by_name[name]
                                          : variable_read_unmarked(lowering, id).id});
        } else {
            results_add_variable(lowering, id);
        }
        if (lowering->outputs.count == before) {
            job_fail(lowering->job, FEWOP_BAD_INPUT, "outputs: the formula never assigns '%s'",
                     text);
        }
    }
}

/* ---- The default outputs ---- */

static bool may_be_formula(const Lowering *lowering, uint32_t id, bool takes_static) {
    const Routine *routine = &lowering->routines.items[id];
    return !(routine->flags & FLAG_INTERNAL) &&
           meaning_of(lowering, routine->name)->routine == id &&
           (takes_static || !(routine->flags & FLAG_LOCAL)) &&
           (lowering->dialect->grammar != GRAMMAR_C ||
            syntax_at(lowering, routine->body).kind == SYNTAX_BLOCK);
}

/* Where no statement calls a function, those that nothing calls are the formula. */
static void run_uncalled_routines(Lowering *lowering) {
    uint32_t count = lowering->routines.count;
    bool *is_called = arena_zeroed(lowering->arena, bool, lowering->tree->symbols.count);
    bool takes_static = !lowering->stored.count;
    for (uint32_t id = 0; id < count; id++) {
        const Routine *routine = &lowering->routines.items[id];
        if (routine->was_called && may_be_formula(lowering, id, false)) {
            return;
        }
        takes_static &= !may_be_formula(lowering, id, false);
        for (SyntaxId node = syntax_at(lowering, routine->body).first;
             node <= routine->body && !(routine->flags & FLAG_INTERNAL); node++) {
            Syntax syntax = syntax_at(lowering, node);
            if (syntax.kind == SYNTAX_CALL && syntax.value != routine->name) {
                is_called[syntax.value] = true;
            }
        }
    }
    for (uint32_t id = 0; id < count; id++) {
        if (may_be_formula(lowering, id, takes_static) &&
            !is_called[lowering->routines.items[id].name]) {
            routine_run_as_formula(lowering, id);
        }
    }
}

static void add_assigned_names(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->stored.count; i++) {
        const Variable *variable = variable_at(lowering, lowering->stored.items[i]);
        bool is_covered = variable->is_part && variable_at(lowering, variable->parent)->is_stored;
        /* Beside a function that is the formula, an unused constant is no result. */
        bool is_setting = lowering->parameters.count && is_scalar(variable->state.value) &&
                          scalar_known(lowering, variable->state.value.id).is_known;
        if (!variable->is_local && !is_covered && !is_setting &&
            (has_trait(lowering, DIALECT_HAS_LET) || !variable->state.is_read)) {
            results_add_variable(lowering, lowering->stored.items[i]);
        }
    }
}

/* A function's inputs stand as its header lists them, and an array's by their subscripts. */
static void order_inputs(Lowering *lowering) {
    Graph *graph = lowering->graph;
    Names old = graph->signature->inputs;
    Names ordered = {0};
    IdArray all = {0};
    for (uint32_t i = 0; i < lowering->parameters.count; i++) {
        list_with_elements(lowering, lowering->parameters.items[i], &all);
    }
    uint32_t *slots = arena_ids(lowering->arena, old.list.count);
    for (uint32_t i = 0; i < all.count + old.list.count; i++) {
        uint32_t slot = i < all.count ? variable_at(lowering, all.items[i])->slot : i - all.count;
        if (slot != NO_ID) {
            slots[slot] = names_add(lowering->job->arena, &ordered, old.list.items[slot],
                                    strlen(old.list.items[slot]));
        }
    }
    Graph *renumbered = graph_new_like(graph);
    NodeId *map = arena_ids(lowering->arena, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        map[id] = node.op == OP_INPUT ? graph_input(renumbered, slots[node.operand[0]])
                                      : graph_copy_node(renumbered, graph, id, map);
    }
    graph_copy_roots(renumbered, graph, map);
    graph->signature->inputs = ordered;
    graph_free(graph);
    lowering->graph = renumbered;
}

static void give_outputs(Lowering *lowering) {
    Graph *graph = lowering->graph;
    for (uint32_t i = 0; i < lowering->outputs.count; i++) {
        Output output = lowering->outputs.items[i];
        Symbol name = symbol_at(lowering, output.name);
        if (names_add(lowering->job->arena, &graph->signature->outputs, name.text, name.length) !=
            i) {
            lowering_fail(lowering, "two outputs are named '%.*s'", SYMBOL_TEXT(name));
        }
        array_push(graph->arena, &graph->outputs, output.node);
    }
    if (!graph->outputs.count) {
        lowering_fail(lowering,
                      "the formula has no output: assign a name, or end with an expression");
    }
}

static Value run_text(Lowering *lowering) {
    SyntaxId root = lowering->tree->nodes.count - 1;
    if (has_trait(lowering, DIALECT_HAS_LET)) {
        list_inputs(lowering);
    }
    routine_hoist_all(lowering);
    schedule(lowering, lowering_evaluate, root, 0);
    lowering_run(lowering);
    lowering->offset = syntax_at(lowering, root - (root > 0)).offset;
    Value last = control_close_exit(lowering, pop_value(lowering));
    control_open_exit(lowering);
    if (has_trait(lowering, DIALECT_ONE_VALUE)) {
        return last.kind ? last : real_value(scalar_integer(lowering, 0));
    }
    return (is_scalar(last) || last.kind == VALUE_ARRAY) && !last.is_assigned ? last : NO_VALUE;
}

/* A last line that could continue the one before it, which it does not read, is ambiguous. */
static void check_last_line(Lowering *lowering, SyntaxId root) {
    SyntaxId before = tree_previous(lowering->tree, root, root - 1);
    if (lowering->dialect->lines != LINE_ENDS_UNLESS_INDENTED || before == NO_ID ||
        syntax_at(lowering, before).kind != SYNTAX_ASSIGN || lowering->last_assigned == NO_ID ||
        variable_at(lowering, lowering->last_assigned)->state.is_read ||
        variable_at(lowering, lowering->last_assigned)->is_local) {
        return;
    }
    const char *text = lowering->tree->source.text.items;
    const char *start = text + syntax_at(lowering, before + 1).offset;
    while (start > text && !is_line_break(start[-1]) && start[-1] != ';') {
        start--;
    }
    const char *previous = start;
    while (previous > text && is_one_of(previous[-1], " \t\r\n")) {
        previous--;
    }
    start += strspn(start, " \t");
    if (previous > text && previous[-1] != ';' &&
        (*start == '-' || has_trait(lowering, DIALECT_PATTERNS))) {
        lowering->offset = (uint32_t)(start - text);
        lowering_fail(lowering, "this line may or may not continue the one before it: indent it, "
                                "or end that one with ';'");
    }
}

void results_lower(Lowering *lowering, const Names *chosen) {
    Value last = run_text(lowering);
    SyntaxId root = lowering->tree->nodes.count - 1;
    if (add_listed_outputs(lowering, last)) {
        /* They are all. */
    } else if (last.kind) {
        if (root) {
            check_last_line(lowering, root);
        }
        results_add_value(lowering, variable_intern(lowering, "result", strlen("result")),
                          root ? root - 1 : NO_ID, last);
    } else {
        if (lowering->routines.count && !has_trait(lowering, DIALECT_HAS_LET)) {
            run_uncalled_routines(lowering);
        }
        add_assigned_names(lowering);
    }
    if (chosen) {
        choose_outputs(lowering, chosen);
    }
    give_outputs(lowering);
    if (lowering->parameters.count) {
        order_inputs(lowering);
    }
}
