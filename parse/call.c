/* What `name(...)` is: an element, a function of the text, of the host or of the dialect, an input
 * such as q(t), or else a function that only the printed code's linker will know. */
#include "parse/lowering.h"

const Builtin *call_find_builtin(Lowering *lowering, SyntaxId call) {
    Syntax syntax = syntax_at(lowering, call);
    Meaning *meaning = meaning_of(lowering, syntax.value);
    if (meaning->lacks_builtin ||
        (syntax.flags & FLAG_QUOTED && has_trait(lowering, DIALECT_HAS_LET))) {
        return NULL;
    }
    uint32_t count = tree_child_count(lowering->tree, call);
    if (!meaning->builtin || meaning->builtin->arity != count) {
        meaning->builtin = library_find_function(lowering->dialect->library,
                                                 symbol_at(lowering, syntax.value), count);
        meaning->lacks_builtin = !meaning->builtin;
    }
    return meaning->builtin;
}

bool call_has_form(Lowering *lowering, SyntaxId node, BuiltinForm form) {
    const Builtin *builtin =
        syntax_at(lowering, node).kind == SYNTAX_CALL ? call_find_builtin(lowering, node) : NULL;
    return builtin && builtin->form == form &&
           routine_look_up(lowering, syntax_at(lowering, node).value) == NO_ID;
}

/* ---- Host and external functions ---- */

static uint32_t find_in_signature(Lowering *lowering, Syntax call, uint32_t count) {
    Signature *signature = lowering->graph->signature;
    Symbol name = symbol_at(lowering, call.value);
    uint64_t hash = hash_mix(hash_mix(0, call.value), count);
    IdProbe probe = id_table_probe(&lowering->externals, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (signature->functions.items[id].arity == count &&
            symbol_is(name, signature->functions.items[id].name)) {
            return id;
        }
    }
    const HostFunction *host = meaning_of(lowering, call.value)->host;
    if (host && host->arity != count) {
        lowering_fail(lowering, "'%.*s' takes %u argument%s, but gets %u", SYMBOL_TEXT(name),
                      host->arity, host->arity == 1 ? "" : "s", count);
    }
    HostFunction function = host ? *host : (HostFunction){.arity = count, .pure = true};
    function.name = arena_string(lowering->job->arena, name.text, name.length);
    function.offset = source_original_offset(&lowering->tree->source, call.offset);
    id_table_insert(lowering->arena, &lowering->externals, hash, signature->functions.count);
    array_push(lowering->job->arena, &signature->functions, function);
    return signature->functions.count - 1;
}

Value call_external(Lowering *lowering, SyntaxId call, const Value *arguments, uint32_t count) {
    Graph *graph = lowering->graph;
    uint32_t index = find_in_signature(lowering, syntax_at(lowering, call), count);
    NodeId link = graph_unary(graph, OP_FUNCTION, index);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_scalar(arguments[i])) {
            lowering_fail(lowering, "fewop does not know '%.*s', and can pass only numbers to it",
                          NAME_OF(lowering, syntax_at(lowering, call).value));
        }
        link = graph_binary(graph, OP_ARGUMENT, link, scalar_node(lowering, arguments[i]));
    }
    if (graph->signature->functions.items[index].pure) {
        return real_value(graph_unary(graph, OP_CALL, link));
    }
    NodeId one = scalar_integer(lowering, 1);
    lowering->writes++;
    graph->last_effect =
        graph_ternary(graph, OP_EFFECT, link, lowering->guard == NO_NODE ? one : lowering->guard,
                      graph->last_effect == NO_NODE ? one : graph->last_effect);
    return real_value(graph->last_effect);
}

static void finish_external(Lowering *lowering, SyntaxId call, uint32_t count) {
    push_value(lowering, call_external(lowering, call, pop_values(lowering, count), count));
}

/* ---- Calls that are names ---- */

static bool is_primed(Symbol name) {
    return name.text[name.length - 1] == '\'';
}

/* Also q'[t] and Derivative[1][q][t]. */
bool call_is_derivative(Lowering *lowering, SyntaxId node) {
    if (!has_trait(lowering, DIALECT_STATE_FUNCTIONS)) {
        return false;
    }
    for (int i = 0; i < 2 && syntax_at(lowering, node).kind == SYNTAX_INDEX &&
                    has_trait(lowering, DIALECT_PATTERNS);
         i++) {
        node = tree_child(lowering->tree, node, 0);
    }
    Syntax syntax = syntax_at(lowering, node);
    if (syntax.kind != SYNTAX_CALL) {
        return false;
    }
    Symbol name = symbol_at(lowering, syntax.value);
    return (name.length > 1 && is_primed(name) && has_trait(lowering, DIALECT_PATTERNS)) ||
           call_has_form(lowering, node, FORM_DERIVATIVE);
}

static bool has_only_names(const Lowering *lowering, SyntaxId call) {
    for (SyntaxId node = syntax_at(lowering, call).first; node < call; node++) {
        if (syntax_at(lowering, node).kind != SYNTAX_NAME) {
            return false;
        }
    }
    return syntax_at(lowering, call).first < call;
}

/* Notes which functions are differentiated, and which names are values outside calls like q(s). */
static void survey_calls(Lowering *lowering) {
    for (SyntaxId node = 0; node < lowering->tree->nodes.count && !lowering->has_counted_uses;
         node++) {
        Syntax syntax = syntax_at(lowering, node);
        if (syntax.kind == SYNTAX_NAME) {
            meaning_of(lowering, syntax.value)->value_uses++;
        } else if (call_has_form(lowering, node, FORM_DERIVATIVE) && syntax.first < node) {
            Syntax function = syntax_at(lowering, tree_child(lowering->tree, node, 0));
            if (function.kind == SYNTAX_CALL) {
                meaning_of(lowering, function.value)->is_differentiated = true;
            }
        } else if (syntax.kind == SYNTAX_CALL && has_only_names(lowering, node) &&
                   !call_find_builtin(lowering, node)) {
            FOR_CHILDREN_BACKWARDS(child, lowering->tree, node) {
                meaning_of(lowering, syntax_at(lowering, child).value)->value_uses--;
            }
        }
    }
    lowering->has_counted_uses = true;
}

static bool holds_computed_value(Lowering *lowering, SymbolId name) {
    VariableId variable = variable_find(lowering, name);
    Value value = variable_at(lowering, variable)->state.value;
    return value.kind && !(is_scalar(value) && graph_op(lowering->graph, value.id) == OP_INPUT);
}

static bool is_state_function(Lowering *lowering, SyntaxId call, const Builtin *builtin) {
    Syntax syntax = syntax_at(lowering, call);
    bool may_be_name = !builtin || builtin->op == OP_TGAMMA || builtin->form == FORM_EXTERNAL ||
                       builtin->form == FORM_ZETA;
    if (!has_trait(lowering, DIALECT_STATE_FUNCTIONS) || !may_be_name ||
        !has_only_names(lowering, call)) {
        return false;
    }
    survey_calls(lowering);
    bool has_free_arguments = has_trait(lowering, DIALECT_UNDEFINED_FUNCTIONS);
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, call) {
        SymbolId name = syntax_at(lowering, child).value;
        if (holds_computed_value(lowering, name)) {
            return false;
        }
        has_free_arguments &= meaning_of(lowering, name)->value_uses == 0;
    }
    bool is_of_time = syntax.first == call - 1 &&
                      symbol_is(symbol_at(lowering, syntax_at(lowering, call - 1).value), "t");
    return meaning_of(lowering, syntax.value)->is_differentiated ||
           (!builtin && (is_of_time || has_free_arguments));
}

static void check_derivative(Lowering *lowering, SyntaxId node) {
    while (call_has_form(lowering, node, FORM_DERIVATIVE) &&
           syntax_at(lowering, node).first < node) {
        node = tree_child(lowering->tree, node, 0);
        Syntax inner = syntax_at(lowering, node);
        bool is_unknown =
            call_is_derivative(lowering, node) ||
            (inner.kind == SYNTAX_NAME && !holds_computed_value(lowering, inner.value) &&
             !has_trait(lowering, DIALECT_ALL_MATRICES)) ||
            (inner.kind == SYNTAX_CALL && routine_look_up(lowering, inner.value) == NO_ID &&
             is_state_function(lowering, node, call_find_builtin(lowering, node)));
        if (!is_unknown) {
            lowering_fail(lowering, "only an unknown function's derivative can be an input: carry "
                                    "this one out first, or use --jacobian");
        }
    }
}

void call_take_as_name(Lowering *lowering, SyntaxId node) {
    check_derivative(lowering, node);
    spelling_append(lowering, node);
    push_value(lowering, place_value(variable_find(lowering, spelling_finish(lowering))));
}

/* Undeclared, a Fortran name from i to n is an integer. */
static bool has_integer_names(Lowering *lowering, SyntaxId call) {
    for (SyntaxId node = syntax_at(lowering, call).first; node < call; node++) {
        Syntax syntax = syntax_at(lowering, node);
        if (syntax.kind == SYNTAX_NAME) {
            char initial = *symbol_at(lowering, syntax.value).text;
            VariableId variable = variable_find(lowering, syntax.value);
            bool is_implicit = has_trait(lowering, DIALECT_IGNORES_CASE) && initial >= 'i' &&
                               initial <= 'n' && !variable_at(lowering, variable)->hides_constant;
            if (!is_implicit && !variable_at(lowering, variable)->is_integer) {
                return false;
            }
        }
    }
    return true;
}

static bool has_subscripts(Lowering *lowering, SyntaxId call, uint32_t count) {
    SubscriptKind kind =
        count && count <= MOST_SUBSCRIPTS && has_trait(lowering, DIALECT_CALLS_INDEX)
            ? SUBSCRIPT_CONSTANT
            : SUBSCRIPT_OTHER;
    for (SyntaxId child = tree_last_child(lowering->tree, call);
         child != NO_ID && kind != SUBSCRIPT_OTHER;
         child = tree_previous(lowering->tree, call, child)) {
        int64_t value;
        SubscriptKind next = syntax_at(lowering, child).kind == SYNTAX_RANGE
                                 ? SUBSCRIPT_CONSTANT
                                 : element_read_subscript(lowering, child, &value);
        next = syntax_at(lowering, child).kind == SYNTAX_STRING ? SUBSCRIPT_OTHER : next;
        kind = next > kind ? next : kind;
    }
    return kind == SUBSCRIPT_CONSTANT ||
           (kind == SUBSCRIPT_SYMBOLIC && has_integer_names(lowering, call));
}

static bool names_array(const Lowering *lowering, const Variable *variable) {
    if (has_trait(lowering, DIALECT_PLAIN_ELEMENTS) || !has_trait(lowering, DIALECT_CALLS_INDEX)) {
        return (variable->state.value.kind == VALUE_ARRAY || variable->has_symbolic_store) &&
               has_trait(lowering, DIALECT_CALLS_INDEX);
    }
    return variable->is_array || (has_trait(lowering, DIALECT_ALL_MATRICES) &&
                                  (variable->state.value.kind || variable->is_parameter));
}

void call_evaluate(Lowering *lowering, SyntaxId call, uint32_t data) {
    (void)data;
    SymbolId name = syntax_at(lowering, call).value;
    uint32_t count = tree_child_count(lowering->tree, call);
    uint32_t routine = routine_look_up(lowering, name);
    VariableId variable = variable_find(lowering, name);
    bool is_array = names_array(lowering, variable_at(lowering, variable)) &&
                    !(routine != NO_ID && variable_at(lowering, variable)->last_element == NO_ID);
    bool is_host = meaning_of(lowering, name)->host;
    const Builtin *builtin =
        is_array || is_host || routine != NO_ID ? NULL : call_find_builtin(lowering, call);
    if (routine != NO_ID && !is_array) {
        routine_call(lowering, call, routine);
    } else if (!is_array && !is_host && is_state_function(lowering, call, builtin)) {
        call_take_as_name(lowering, call);
    } else if (builtin &&
               (builtin->form != FORM_EXTERNAL || !has_subscripts(lowering, call, count))) {
        builtin_call(lowering, call, builtin);
    } else if (is_array || (!is_host && has_subscripts(lowering, call, count))) {
        push_value(lowering, place_value(variable));
        element_select(lowering, call, FOR_READING);
    } else if (!is_host && count == 1 && is_scalar(variable_at(lowering, variable)->state.value) &&
               has_trait(lowering, DIALECT_HAS_LET) &&
               !(syntax_at(lowering, call).flags & FLAG_QUOTED)) {
        lowering_fail(lowering, "'%.*s' is a variable, not a function: is a '*' missing?",
                      NAME_OF(lowering, name));
    } else {
        schedule(lowering, finish_external, call, count);
        schedule_children(lowering, lowering_evaluate, call, 0);
    }
}
