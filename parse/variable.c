/* Variables, and the scopes that give them names. A name that no scope binds is a global variable,
 * and reading one that has no value makes it an input. */
#include "parse/lowering.h"

void variable_meet_symbols(Lowering *lowering) {
    while (lowering->meanings.count < lowering->tree->symbols.count) {
        array_push(lowering->arena, &lowering->meanings,
                   (Meaning){.binding = {NO_ID, NO_ID},
                             .global = NO_ID,
                             .last_stored = NO_ID,
                             .routine = NO_ID});
    }
}

SymbolId variable_intern(Lowering *lowering, const char *text, size_t length) {
    SymbolId symbol = tree_intern(lowering->tree, text, length);
    variable_meet_symbols(lowering);
    return symbol;
}

VariableId variable_new(Lowering *lowering, SymbolId name) {
    lowering_charge(lowering, 2);
    array_push(lowering->arena, &lowering->variables,
               (Variable){.state = {.missing = NO_NODE, .complete_when = NO_NODE},
                          .name = name,
                          .marked = NO_NODE,
                          .slot = NO_ID,
                          .parent = NO_ID,
                          .last_element = NO_ID,
                          .previous_element = NO_ID});
    return lowering->variables.count - 1;
}

VariableId variable_new_local(Lowering *lowering, SymbolId name) {
    VariableId local = variable_new(lowering, name);
    variable_at(lowering, local)->is_local = variable_at(lowering, local)->hides_constant = true;
    scope_bind(lowering, NAMESPACE_VARIABLES, name, local);
    return local;
}

VariableId variable_global(Lowering *lowering, SymbolId name) {
    if (meaning_of(lowering, name)->global == NO_ID) {
        meaning_of(lowering, name)->global = variable_new(lowering, name);
    }
    return meaning_of(lowering, name)->global;
}

/* ---- Scopes ---- */

void scope_bind(Lowering *lowering, Namespace space, SymbolId name, uint32_t target) {
    uint32_t *innermost = &meaning_of(lowering, name)->binding[space];
    array_push(lowering->arena, &lowering->bindings,
               (Binding){name, target, *innermost, space, false});
    *innermost = lowering->bindings.count - 1;
}

void scope_unbind(Lowering *lowering, uint32_t count) {
    while (lowering->bindings.count > count) {
        Binding binding = array_pop(&lowering->bindings);
        meaning_of(lowering, binding.symbol)->binding[binding.space] = binding.shadowed;
    }
}

static void close_scope(Lowering *lowering, SyntaxId node, uint32_t count) {
    (void)node;
    lowering->open_scopes--;
    scope_unbind(lowering, count);
}

void scope_enter(Lowering *lowering, SyntaxId node) {
    lowering->open_scopes++;
    schedule(lowering, close_scope, node, lowering->bindings.count);
}

uint32_t scope_find(Lowering *lowering, Namespace space, SymbolId name) {
    uint32_t binding = meaning_of(lowering, name)->binding[space];
    const Activation *activation = &array_last(&lowering->activations);
    while (binding != NO_ID && binding < activation->first_binding) {
        lowering_charge(lowering, 1);
        if (binding >= activation->visible_bindings) {
            binding = lowering->bindings.items[binding].shadowed;
        } else {
            activation = &lowering->activations.items[activation->outer];
        }
    }
    return binding;
}

VariableId variable_find(Lowering *lowering, SymbolId name) {
    uint32_t binding = scope_find(lowering, NAMESPACE_VARIABLES, name);
    return binding == NO_ID ? variable_global(lowering, name)
                            : lowering->bindings.items[binding].target;
}

/* Assigning to a borrowed parameter gives it a variable of its own. */
static VariableId stop_borrowing(Lowering *lowering, uint32_t binding) {
    VariableId lender = lowering->bindings.items[binding].target;
    VariableId own = variable_new(lowering, lowering->bindings.items[binding].symbol);
    variable_at(lowering, own)->is_local = variable_at(lowering, own)->hides_constant = true;
    if (lowering->branches.count || variable_at(lowering, lender)->state.value.kind) {
        uint32_t open_journals = lowering->open_journals;
        lowering->open_journals = 0; /* it has had this value on every path */
        variable_store(lowering, place_value(own), variable_load(lowering, place_value(lender)));
        lowering->open_journals = open_journals;
    }
    lowering->bindings.items[binding].is_borrowed = false;
    return lowering->bindings.items[binding].target = own;
}

VariableId variable_find_for_store(Lowering *lowering, SymbolId name, bool is_whole) {
    uint32_t binding = scope_find(lowering, NAMESPACE_VARIABLES, name);
    bool is_own = binding != NO_ID && binding >= array_last(&lowering->activations).first_binding;
    bool shares = !is_whole && has_trait(lowering, DIALECT_SHARES_ARRAYS);
    if (is_own && lowering->bindings.items[binding].is_borrowed && !shares) {
        if (!is_whole) {
            lowering_fail(lowering, "cannot copy '%.*s', whose size is unknown",
                          NAME_OF(lowering, name));
        }
        return stop_borrowing(lowering, binding);
    }
    if (is_own || lowering->activations.count == 1) {
        return variable_find(lowering, name);
    }
    VariableId global = meaning_of(lowering, name)->global;
    bool is_declared =
        binding != NO_ID || (global != NO_ID && variable_at(lowering, global)->hides_constant);
    bool makes_local = has_trait(lowering, DIALECT_LOCAL_ASSIGNMENT)
                           ? !(shares && is_declared)
                           : has_trait(lowering, DIALECT_BY_REFERENCE) && !is_declared;
    return makes_local ? variable_new_local(lowering, name) : variable_find(lowering, name);
}

/* ---- Reading ---- */

NodeId variable_input(Lowering *lowering, VariableId id) {
    Variable *variable = variable_at(lowering, id);
    Names *inputs = &lowering->graph->signature->inputs;
    Symbol name = symbol_at(lowering, variable->name);
    if (lowering->has_listed_inputs && names_find(inputs, name.text, name.length) == NO_ID) {
        lowering_fail(lowering, "'%.*s' has no value here, and is not among the listed inputs",
                      SYMBOL_TEXT(name));
    }
    variable->slot = names_add(lowering->job->arena, inputs, name.text, name.length);
    return graph_input(lowering->graph, variable->slot);
}

Value variable_read_unmarked(Lowering *lowering, VariableId id) {
    Variable *variable = variable_at(lowering, id);
    State *state = &variable->state;
    if (state->value.kind == VALUE_NOTHING) {
        state->value = (Value){variable->is_integer ? VALUE_INTEGER : VALUE_REAL, false,
                               variable_input(lowering, id)};
    } else if (state->missing != NO_NODE) {
        state->value.id = graph_ternary(lowering->graph, OP_SELECT, state->missing,
                                        variable_input(lowering, id), state->value.id);
        state->missing = NO_NODE;
    }
    return state->value;
}

static Value read_array(Lowering *lowering, const Variable *variable) {
    if (variable->state.value.kind != VALUE_ARRAY) {
        lowering_fail(lowering, "'%.*s' is an array of unknown size: only its elements can be read",
                      NAME_OF(lowering, variable->name));
    }
    Array shape = array_of(lowering, variable->state.value);
    for (uint32_t i = 0; i < shape.count; i++) {
        array_add_item(lowering, lowering->items.items[shape.first + i]);
    }
    return array_make(lowering, shape);
}

/* An array's items are left as places. */
static Value read_one(Lowering *lowering, VariableId id) {
    Variable *variable = variable_at(lowering, id);
    variable->state.is_read = true;
    if (variable->is_part) {
        variable_at(lowering, variable->parent)->state.is_read = true;
    }
    if (variable->marked == NO_NODE) {
        if (variable->state.value.kind == VALUE_ARRAY ||
            (variable->is_array && !has_trait(lowering, DIALECT_PLAIN_ELEMENTS))) {
            return read_array(lowering, variable);
        }
        variable->marked =
            scalar_mark(lowering, OP_ROUNDED, variable_read_unmarked(lowering, id).id);
    }
    return (Value){variable->state.value.kind, false, variable->marked};
}

static void read_items(Lowering *lowering, uint32_t id) {
    Array array = lowering->arrays.items[id];
    lowering->arrays.items[id].has_places = false;
    for (uint32_t i = array.first; array.has_places && i < array.first + array.count; i++) {
        Value item = read_one(lowering, lowering->items.items[i].id);
        lowering->items.items[i] = item;
    }
}

Value variable_load(Lowering *lowering, Value value) {
    uint32_t first_new = lowering->arrays.count;
    if (value.kind == VALUE_PLACE) {
        value = read_one(lowering, value.id);
    } else if (value.kind == VALUE_ARRAY) {
        read_items(lowering, value.id);
    }
    for (uint32_t id = first_new; id < lowering->arrays.count; id++) {
        read_items(lowering, id);
    }
    return value;
}

/* In Mathematica's CForm, which its own functions give away, E and Pi are constants. */
static bool is_c_form(Lowering *lowering) {
    for (SyntaxId node = 0; node < lowering->tree->nodes.count; node++) {
        Syntax syntax = syntax_at(lowering, node);
        if (syntax.kind == SYNTAX_CALL && *symbol_at(lowering, syntax.value).text <= 'Z' &&
            call_find_builtin(lowering, node)) {
            return true;
        }
    }
    return false;
}

static const NamedConstant *find_constant(Lowering *lowering, SymbolId name) {
    Symbol symbol = symbol_at(lowering, name);
    Meaning *meaning = meaning_of(lowering, name);
    const NamedConstant *constant = library_find_constant(lowering->dialect->library, symbol);
    if (constant && !meaning->has_constant && lowering->dialect->grammar == GRAMMAR_C &&
        (symbol_is(symbol, "E") || symbol_is(symbol, "Pi")) && !is_c_form(lowering)) {
        constant = NULL;
    }
    meaning->lacks_constant = !constant;
    meaning->has_constant = constant;
    return constant;
}

Value variable_read_name(Lowering *lowering, Syntax name) {
    VariableId id = variable_find(lowering, name.value);
    bool may_be_constant = !meaning_of(lowering, name.value)->lacks_constant &&
                           !variable_at(lowering, id)->hides_constant &&
                           !(name.flags & FLAG_QUOTED);
    const NamedConstant *constant = may_be_constant ? find_constant(lowering, name.value) : NULL;
    if (constant && constant->is_imaginary) {
        lowering_fail(lowering,
                      "'%s' makes this a complex number, and fewop computes with real ones",
                      constant->name);
    }
    if (constant) {
        return real_value(graph_constant(lowering->graph, constant->value));
    }
    Value value = read_one(lowering, id);
    return value.kind == VALUE_ARRAY ? variable_load(lowering, value) : value;
}

/* ---- Storing ---- */

void variable_set_state(Lowering *lowering, VariableId id, State state) {
    Variable *variable = variable_at(lowering, id);
    if (lowering->open_journals) {
        array_push(lowering->arena, &lowering->journal, (Change){id, variable->state});
    }
    variable->state = state;
    variable->marked = NO_NODE;
}

static void note_store(Lowering *lowering, VariableId id, Value value) {
    variable_set_state(lowering, id, (State){value, NO_NODE, NO_NODE, false});
    Variable *variable = variable_at(lowering, id);
    if (!variable->is_stored && !variable->is_local) {
        array_push(lowering->arena, &lowering->stored, id);
    }
    variable->is_stored = true;
    meaning_of(lowering, variable->name)->last_stored = id;
    if (variable->parent != NO_ID) {
        Variable *parent = variable_at(lowering, variable->parent);
        parent->state.is_read &= !variable->is_part;
        parent->has_constant_store |= variable->rank > 0;
    }
    lowering->writes++;
}

static void push_pairs(Lowering *lowering, Value places, Value value) {
    Array targets = array_of(lowering, places);
    Array sources = value.kind == VALUE_ARRAY ? array_of(lowering, value) : (Array){0};
    bool pads = lowering->dialect->grammar == GRAMMAR_C && sources.rank == 1;
    if (value.kind == VALUE_ARRAY &&
        (pads ? sources.count > targets.count : sources.count != targets.count)) {
        lowering_fail(lowering, "cannot assign %u values to %u places", sources.count,
                      targets.count);
    }
    lowering_charge(lowering, targets.count);
    for (uint32_t i = targets.count; i-- > 0;) {
        push_value(lowering, lowering->items.items[targets.first + i]);
        push_value(lowering, value.kind != VALUE_ARRAY ? value
                             : i < sources.count       ? lowering->items.items[sources.first + i]
                                                       : real_value(scalar_integer(lowering, 0)));
    }
}

/* Leaves pairs of a place and a value for the elements. */
static void store_one(Lowering *lowering, VariableId id, Value value) {
    Variable *variable = variable_at(lowering, id);
    bool has_types = has_trait(lowering, DIALECT_INTEGERS);
    bool keeps_shape = has_types && variable->state.value.kind == VALUE_ARRAY;
    if (value.kind == VALUE_ARRAY && array_of(lowering, value).count == 1 &&
        array_of(lowering, value).kind == ARRAY_MATRIX &&
        has_trait(lowering, DIALECT_ALL_MATRICES)) {
        value = real_value(scalar_node(lowering, value));
    }
    if (variable->is_array && has_types && !keeps_shape &&
        (value.kind != VALUE_ARRAY || lowering->dialect->grammar != GRAMMAR_C)) {
        lowering_fail(lowering, "fewop does not know the bounds of '%.*s': assign its elements",
                      NAME_OF(lowering, variable->name));
    }
    if (keeps_shape || value.kind == VALUE_ARRAY) {
        Value places = keeps_shape ? variable->state.value
                                   : element_make_places(lowering, id, array_of(lowering, value));
        note_store(lowering, id, places);
        push_pairs(lowering, places, value);
        return;
    }
    variable->is_array &= has_trait(lowering, DIALECT_PLAIN_ELEMENTS);
    note_store(lowering, id,
               has_types ? scalar_convert(lowering, value, variable->is_integer)
                         : real_value(scalar_node(lowering, value)));
}

void variable_store(Lowering *lowering, Value place, Value value) {
    uint32_t floor = lowering->values.count;
    while (true) {
        if (place.kind == VALUE_ARRAY) {
            push_pairs(lowering, place, value);
        } else if (place.kind == VALUE_PLACE) {
            store_one(lowering, place.id, value);
        } else {
            lowering_fail(lowering, "only a name or an element can be assigned to");
        }
        if (lowering->values.count == floor) {
            return;
        }
        value = pop_value(lowering);
        place = pop_value(lowering);
    }
}
