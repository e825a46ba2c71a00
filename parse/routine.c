/* Functions that the text defines. Each call is inlined. */
#include "parse/lowering.h"

enum { MATHEX_PARAMETERS = 9 };

static Routine *routine_at(const Lowering *lowering, uint32_t id) {
    return &lowering->routines.items[id];
}

/* ---- Definitions ---- */

Routine routine_of_node(const Lowering *lowering, SyntaxId node, SymbolId name) {
    SyntaxId parameters = tree_previous(lowering->tree, node, node - 1);
    return (Routine){.name = name,
                     .node = node,
                     .parameters = parameters,
                     .results = tree_previous(lowering->tree, node, parameters),
                     .body = node - 1,
                     .flags = syntax_at(lowering, node).flags};
}

static bool has_lexical_routines(const Lowering *lowering) {
    return has_trait(lowering, DIALECT_HAS_LET | DIALECT_ONE_VALUE);
}

static bool is_hoisted(const Lowering *lowering, Syntax function) {
    return !has_lexical_routines(lowering) &&
           (!(function.flags & FLAG_INTERNAL) || lowering->dialect->grammar != GRAMMAR_SCRIPT);
}

/* A program's functions can be called before their text. */
void routine_hoist_all(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->tree->functions.count; i++) {
        SyntaxId node = lowering->tree->functions.items[i];
        Syntax syntax = syntax_at(lowering, node);
        if (!is_hoisted(lowering, syntax)) {
            continue;
        }
        lowering->offset = syntax.offset;
        if (meaning_of(lowering, syntax.value)->routine != NO_ID) {
            lowering_fail(lowering, "'%.*s' is defined twice", NAME_OF(lowering, syntax.value));
        }
        meaning_of(lowering, syntax.value)->routine = lowering->routines.count;
        array_push(lowering->arena, &lowering->routines,
                   routine_of_node(lowering, node, syntax.value));
    }
}

static _Noreturn void fail_recursion(const Lowering *lowering, SymbolId name) {
    lowering_fail(lowering, "'%.*s' calls itself, and fewop cannot inline recursion",
                  NAME_OF(lowering, name));
}

static void check_body(Lowering *lowering, const Routine *routine) {
    SyntaxId first = syntax_at(lowering, routine->body).first;
    lowering_charge(lowering, (routine->body - first) / 8);
    for (SyntaxId node = first; node <= routine->body; node++) {
        Syntax syntax = syntax_at(lowering, node);
        if (syntax.kind == SYNTAX_CALL && syntax.value == routine->name) {
            lowering->offset = syntax.offset;
            fail_recursion(lowering, routine->name);
        }
    }
}

/* MATLAB's anonymous functions keep the values that they were made with. So they see copies, and
 * the text after them sees the variables again. */
static void capture_values(Lowering *lowering, Routine *routine) {
    uint32_t first = lowering->bindings.count;
    IdArray originals = {0};
    lowering_charge(lowering, routine->body - syntax_at(lowering, routine->body).first);
    for (SyntaxId node = syntax_at(lowering, routine->body).first; node <= routine->body; node++) {
        Syntax name = syntax_at(lowering, node);
        VariableId id = name.kind == SYNTAX_NAME || name.kind == SYNTAX_CALL
                            ? variable_find(lowering, name.value)
                            : NO_ID;
        uint32_t binding =
            id == NO_ID ? NO_ID : meaning_of(lowering, name.value)->binding[NAMESPACE_VARIABLES];
        if (id != NO_ID && variable_at(lowering, id)->state.value.kind &&
            (binding == NO_ID || binding < first)) {
            Value value = variable_load(lowering, place_value(id));
            array_push(lowering->arena, &originals, id);
            variable_store(lowering, place_value(variable_new_local(lowering, name.value)), value);
        }
    }
    routine->visible_bindings = lowering->bindings.count;
    for (uint32_t i = 0; i < originals.count; i++) {
        scope_bind(lowering, NAMESPACE_VARIABLES, lowering->bindings.items[first + i].symbol,
                   originals.items[i]);
    }
}

void routine_define(Lowering *lowering, Routine routine) {
    uint32_t id = lowering->routines.count;
    bool is_outermost = lowering->activations.count == 1 && !lowering->open_scopes;
    if (has_lexical_routines(lowering) && routine_look_up(lowering, routine.name) == NO_ID) {
        check_body(lowering, &routine);
    }
    if (lowering->branches.count && is_outermost) {
        lowering_fail(lowering, "a function's definition cannot depend on a condition");
    }
    routine.visible_bindings = lowering->bindings.count;
    if (has_trait(lowering, DIALECT_ALL_MATRICES)) {
        capture_values(lowering, &routine);
    }
    routine.outer_activation = lowering->activations.count - 1;
    routine.flags |= is_outermost ? 0 : FLAG_INTERNAL;
    lowering_charge(lowering, 2);
    array_push(lowering->arena, &lowering->routines, routine);
    if (is_outermost) {
        meaning_of(lowering, routine.name)->routine = id;
    }
    if (!is_outermost || has_lexical_routines(lowering)) {
        scope_bind(lowering, NAMESPACE_ROUTINES, routine.name, id);
    }
    push_value(lowering, NO_VALUE);
}

void routine_evaluate_definition(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Syntax syntax = syntax_at(lowering, node);
    if (syntax.value == NO_ID) {
        routine_define(
            lowering,
            routine_of_node(lowering, node, variable_intern(lowering, "result", strlen("result"))));
    } else if (is_hoisted(lowering, syntax)) {
        push_value(lowering, NO_VALUE);
    } else {
        routine_define(lowering, routine_of_node(lowering, node, syntax.value));
    }
}

uint32_t routine_look_up(Lowering *lowering, SymbolId name) {
    uint32_t binding = scope_find(lowering, NAMESPACE_ROUTINES, name);
    return binding == NO_ID ? meaning_of(lowering, name)->routine
                            : lowering->bindings.items[binding].target;
}

/* ---- Parameters ---- */

/* Appends the parameters' nodes to `choices`, the last first, and returns their count. */
static uint32_t list_parameters(Lowering *lowering, const Routine *routine) {
    uint32_t start = lowering->choices.count;
    if (syntax_at(lowering, routine->parameters).kind == SYNTAX_NAME) {
        array_push(lowering->arena, &lowering->choices, routine->parameters);
    }
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, routine->parameters) {
        array_push(lowering->arena, &lowering->choices, child);
    }
    return lowering->choices.count - start;
}

static SymbolId parameter_name(Lowering *lowering, SyntaxId node) {
    Syntax syntax = syntax_at(lowering, node);
    if (syntax.kind == SYNTAX_NOTHING) {
        return variable_intern(lowering, "~", 1);
    }
    syntax = syntax.kind == SYNTAX_DECLARE ? syntax_at(lowering, syntax.first) : syntax;
    Symbol name = syntax.kind == SYNTAX_NAME ? symbol_at(lowering, syntax.value) : (Symbol){0};
    const char *blank = name.length && has_trait(lowering, DIALECT_PATTERNS)
                            ? memchr(name.text, '_', name.length)
                            : NULL;
    if (!name.length || blank == name.text) {
        lowering_fail(lowering, "a function's parameters must be names");
    }
    return blank ? variable_intern(lowering, name.text, (size_t)(blank - name.text)) : syntax.value;
}

static VariableId make_parameter(Lowering *lowering, SyntaxId node) {
    SymbolId name = parameter_name(lowering, node);
    uint32_t earlier = meaning_of(lowering, name)->binding[NAMESPACE_VARIABLES];
    if (earlier != NO_ID && earlier >= array_last(&lowering->activations).first_binding &&
        syntax_at(lowering, node).kind != SYNTAX_NOTHING) {
        lowering_fail(lowering, "'%.*s' names two parameters", NAME_OF(lowering, name));
    }
    VariableId id = variable_new_local(lowering, name);
    variable_at(lowering, id)->is_integer = syntax_at(lowering, node).flags & FLAG_INTEGER;
    return id;
}

static void pass_argument(Lowering *lowering, SyntaxId parameter, Value argument) {
    bool is_pointer = syntax_at(lowering, parameter).flags & FLAG_POINTER;
    bool is_shared = is_pointer || has_trait(lowering, DIALECT_BY_REFERENCE);
    if (argument.kind == VALUE_PLACE) {
        const Variable *variable = variable_at(lowering, argument.id);
        /* What has no value yet may turn out to be an array. */
        bool may_be_array = variable->state.value.kind == VALUE_NOTHING ||
                            (variable->is_array && has_trait(lowering, DIALECT_SHARES_ARRAYS));
        if (is_pointer && variable->rank && !variable->is_array && variable->position) {
            variable_at(lowering, argument.id)->has_symbolic_store =
                true; /* &x[3] has no elements */
        }
        if (is_shared || (may_be_array && has_trait(lowering, DIALECT_LOCAL_ASSIGNMENT))) {
            scope_bind(lowering, NAMESPACE_VARIABLES, parameter_name(lowering, parameter),
                       argument.id);
            array_last(&lowering->bindings).is_borrowed = !is_shared;
            variable_at(lowering, argument.id)->hides_constant = true;
            return;
        }
    }
    argument = variable_load(lowering, argument);
    VariableId id = make_parameter(lowering, parameter);
    variable_at(lowering, id)->is_integer |=
        is_shared && argument.kind == VALUE_INTEGER && !is_pointer;
    variable_store(lowering, place_value(id), argument);
}

static void pass_numbered_arguments(Lowering *lowering, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < MATHEX_PARAMETERS; i++) {
        SymbolId name = variable_intern(lowering, (char[]){'$', (char)('1' + i)}, 2);
        Value value =
            i < count ? lowering->values.items[first + i] : real_value(scalar_integer(lowering, 0));
        variable_store(lowering, place_value(variable_new_local(lowering, name)), value);
    }
}

/* ---- Calls ---- */

static void activate(Lowering *lowering, uint32_t id) {
    Routine *routine = routine_at(lowering, id);
    if (routine->is_active) {
        fail_recursion(lowering, routine->name);
    }
    Activation caller = array_last(&lowering->activations);
    Activation activation = {lowering->bindings.count, routine->visible_bindings,
                             routine->outer_activation, id};
    if (routine->flags & FLAG_INTERNAL &&
        has_trait(lowering, DIALECT_BY_REFERENCE)) { /* It sees its host, which is the caller or the
                                                        caller's host. */
        bool is_sibling =
            caller.routine != NO_ID && routine_at(lowering, caller.routine)->flags & FLAG_INTERNAL;
        activation.visible_bindings =
            is_sibling ? caller.visible_bindings : lowering->bindings.count;
        activation.outer = is_sibling ? caller.outer : lowering->activations.count - 1;
    }
    routine->is_active = routine->was_called = true;
    array_push(lowering->arena, &lowering->activations, activation);
    control_open_exit(lowering);
}

static void deactivate(Lowering *lowering) {
    Activation activation = array_pop(&lowering->activations);
    routine_at(lowering, activation.routine)->is_active = false;
    scope_unbind(lowering, activation.first_binding);
}

static void start_body(Lowering *lowering, const Routine *routine) {
    for (SyntaxId node = routine->results == NO_ID ? NO_ID
                                                   : syntax_at(lowering, routine->results).first;
         node < routine->results; node++) {
        SymbolId name = syntax_at(lowering, node).value;
        uint32_t binding = scope_find(lowering, NAMESPACE_VARIABLES, name);
        if (binding == NO_ID || binding < array_last(&lowering->activations).first_binding) {
            VariableId result = variable_new_local(lowering, name);
            variable_at(lowering, result)->is_integer = routine->flags & FLAG_INTEGER;
        }
    }
    schedule(lowering, lowering_evaluate, routine->body, 0);
}

static Value take_returned(Lowering *lowering, const Routine *routine) {
    Value last = pop_value(lowering);
    bool keeps_last = has_trait(lowering, DIALECT_LAST_VALUE_RETURNS) ||
                      syntax_at(lowering, routine->body).kind != SYNTAX_BLOCK;
    Value value = control_close_exit(lowering, keeps_last ? last : NO_VALUE);
    bool is_typed = has_trait(lowering, DIALECT_INTEGERS) &&
                    syntax_at(lowering, routine->body).kind == SYNTAX_BLOCK;
    return is_typed && is_scalar(value)
               ? scalar_convert(lowering, value, routine->flags & FLAG_INTEGER)
               : value;
}

static VariableId find_result(Lowering *lowering, SyntaxId node) {
    Syntax name = syntax_at(lowering, node);
    VariableId id = variable_find(lowering, name.value);
    const Variable *variable = variable_at(lowering, id);
    if (!variable->state.value.kind && !variable->is_array) {
        lowering->offset = name.offset;
        lowering_fail(lowering, "the result '%.*s' is never assigned",
                      NAME_OF(lowering, name.value));
    }
    return id;
}

static void leave(Lowering *lowering, SyntaxId call, uint32_t gives_all_results) {
    (void)call;
    Routine routine = *routine_at(lowering, array_last(&lowering->activations).routine);
    Value value = take_returned(lowering, &routine);
    uint32_t count =
        routine.results == NO_ID ? 0 : tree_child_count(lowering->tree, routine.results);
    count = count > 1 && !gives_all_results ? 1 : count;
    for (uint32_t i = 0; i < count; i++) {
        push_value(lowering,
                   variable_load(lowering,
                                 place_value(find_result(
                                     lowering, syntax_at(lowering, routine.results).first + i))));
    }
    if (count) {
        value = count == 1 ? pop_value(lowering)
                           : array_list(lowering, pop_values(lowering, count), count);
    }
    if (is_scalar(value)) {
        value = (Value){value.kind, false, scalar_mark(lowering, OP_ROUNDED, value.id)};
    }
    deactivate(lowering);
    push_value(lowering, value);
}

/* Mathematica's `f[x_] = g` would put the argument into what g computed from x. */
static void check_immediate(Lowering *lowering, const Routine *routine, SyntaxId parameter) {
    if (!has_trait(lowering, DIALECT_PATTERNS) ||
        lowering->tree->source.text.items[syntax_at(lowering, routine->node).offset] != '=') {
        return;
    }
    SymbolId name = parameter_name(lowering, parameter);
    VariableId global = meaning_of(lowering, name)->global;
    for (SyntaxId node = syntax_at(lowering, routine->body).first;
         node <= routine->body && global != NO_ID && variable_at(lowering, global)->slot != NO_ID;
         node++) {
        Syntax syntax = syntax_at(lowering, node);
        VariableId read =
            syntax.kind == SYNTAX_NAME ? meaning_of(lowering, syntax.value)->global : NO_ID;
        if (read != NO_ID && variable_at(lowering, read)->is_stored) {
            lowering_fail(lowering,
                          "fewop cannot substitute for '%.*s' inside '%.*s': write it out",
                          NAME_OF(lowering, name), NAME_OF(lowering, syntax.value));
        }
    }
}

static void enter(Lowering *lowering, SyntaxId call, uint32_t id) {
    Routine routine = *routine_at(lowering, id);
    uint32_t count = tree_child_count(lowering->tree, call);
    uint32_t first = lowering->values.count - count;
    activate(lowering, id);
    if (routine.parameters == NO_ID) {
        pass_numbered_arguments(lowering, first, count);
    } else {
        uint32_t wanted = list_parameters(lowering, &routine);
        if (wanted != count) {
            lowering_fail(lowering, "'%.*s' takes %u argument%s, but gets %u",
                          NAME_OF(lowering, routine.name), wanted, wanted == 1 ? "" : "s", count);
        }
        for (uint32_t i = 0; i < count; i++) {
            check_immediate(lowering, &routine, array_last(&lowering->choices));
            pass_argument(lowering, array_pop(&lowering->choices),
                          lowering->values.items[first + i]);
        }
    }
    lowering->values.count = first;
    start_body(lowering, &routine);
}

/* A place, where the function may need one. */
static void evaluate_argument(Lowering *lowering, SyntaxId node, uint32_t data) {
    Syntax syntax = syntax_at(lowering, node);
    bool is_constant =
        syntax.kind == SYNTAX_NAME &&
        library_find_constant(lowering->dialect->library, symbol_at(lowering, syntax.value));
    if (is_constant) {
        VariableId variable = variable_find(lowering, syntax.value);
        is_constant = !variable_at(lowering, variable)->hides_constant;
    }
    schedule(lowering, is_constant ? lowering_evaluate : element_locate, node, data);
}

void routine_call(Lowering *lowering, SyntaxId call, uint32_t id) {
    schedule(lowering, leave, call, lowering->call_for_all_results == call);
    schedule(lowering, enter, call, id);
    schedule_children(lowering,
                      has_trait(lowering, DIALECT_SHARES_ARRAYS | DIALECT_LOCAL_ASSIGNMENT)
                          ? evaluate_argument
                          : lowering_evaluate,
                      call, 0);
}

/* ---- A routine as the formula ---- */

static void collect_formula(Lowering *lowering, const Routine *routine, uint32_t first_parameter) {
    uint32_t outputs = lowering->outputs.count;
    SyntaxId returned = array_last(&lowering->exits).returned;
    Value value = take_returned(lowering, routine);
    for (uint32_t count = list_parameters(lowering, routine), i = 0; i < count; i++) {
        Syntax parameter = syntax_at(lowering, array_pop(&lowering->choices));
        VariableId id = lowering->parameters.items[first_parameter + i];
        Variable *variable = variable_at(lowering, id);
        bool is_shared =
            parameter.flags & FLAG_POINTER || has_trait(lowering, DIALECT_BY_REFERENCE);
        if (!variable->is_array && !variable->is_stored && parameter.kind != SYNTAX_NOTHING &&
            !(parameter.flags & FLAG_POINTER)) {
            variable_input(lowering, id);
        }
        if (is_shared || (has_trait(lowering, DIALECT_SHARES_ARRAYS) && !variable->is_stored)) {
            results_add_variable(lowering, id);
        }
    }
    if (routine->results != NO_ID) {
        for (SyntaxId node = syntax_at(lowering, routine->results).first; node < routine->results;
             node++) {
            results_add_variable(lowering, find_result(lowering, node));
        }
        return;
    }
    Syntax last = syntax_at(lowering, returned != NO_ID ? returned : routine->body - 1);
    bool is_incidental =
        lowering->outputs.count > outputs &&
        (value.is_assigned || (last.kind == SYNTAX_NAME && value.kind == VALUE_ARRAY) ||
         (returned != NO_ID && last.kind == SYNTAX_NUMBER));
    if ((is_scalar(value) || value.kind == VALUE_ARRAY) && !is_incidental) {
        results_add_value(lowering, routine->name, returned, value);
    }
}

void routine_run_as_formula(Lowering *lowering, uint32_t id) {
    Routine routine = *routine_at(lowering, id);
    uint32_t first_parameter = lowering->parameters.count;
    lowering->offset = syntax_at(lowering, routine.node).offset;
    activate(lowering, id);
    for (uint32_t count = list_parameters(lowering, &routine); count > 0; count--) {
        VariableId parameter = make_parameter(lowering, array_pop(&lowering->choices));
        variable_at(lowering, parameter)->is_parameter = true;
        array_push(lowering->arena, &lowering->parameters, parameter);
    }
    start_body(lowering, &routine);
    lowering_run(lowering);
    lowering->offset = syntax_at(lowering, routine.node).offset;
    collect_formula(lowering, &routine, first_parameter);
    deactivate(lowering);
}
