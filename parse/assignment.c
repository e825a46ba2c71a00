/* Assignments, declarations, and the equations that algebra systems print in their place. */
#include "parse/lowering.h"

/* ---- Assignments ---- */

static void finish_assignment(Lowering *lowering, Value place, Value value) {
    variable_store(lowering, place, value);
    if (place.kind == VALUE_PLACE) {
        Value stored = variable_at(lowering, place.id)->state.value;
        value = is_scalar(stored) ? stored : value;
        lowering->last_assigned = place.id;
    }
    value.is_assigned = true;
    push_value(lowering, value);
}

static void store(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Value place = pop_value(lowering);
    Value value = pop_value(lowering);
    if (syntax_at(lowering, node).flags & FLAG_LOCAL) { /* Fortran's data */
        Array places = place.kind == VALUE_ARRAY ? array_of(lowering, place) : (Array){0};
        bool is_array = place.kind == VALUE_PLACE && variable_at(lowering, place.id)->is_array;
        value = places.count || is_array ? value
                                         : lowering->items.items[array_of(lowering, value).first];
        variable_store(lowering, place, value);
        variable_load(lowering, place); /* so that it is no output */
        push_value(lowering, NO_VALUE);
        return;
    }
    finish_assignment(lowering, place, value);
}

/* Leaves the place and its value. */
static void read_old_value(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Value place = array_last(&lowering->values);
    Operator op = syntax_at(lowering, node).op;
    if (place.kind != VALUE_PLACE) {
        lowering_fail(lowering, "only a name or an element can be updated");
    }
    bool is_array = variable_at(lowering, place.id)->is_array &&
                    variable_at(lowering, place.id)->state.value.kind != VALUE_REAL;
    bool accumulates = (op == OP_ADD || op == OP_SUBTRACT) && !is_array;
    push_value(lowering, accumulates ? variable_read_unmarked(lowering, place.id)
                                     : variable_load(lowering, place));
}

static void update(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Operator op = syntax_at(lowering, node).op;
    bool accumulates = op == OP_ADD || op == OP_SUBTRACT;
    Value *sides = pop_values(lowering, 2);
    for (int i = !accumulates; i < 2; i++) {
        if (is_scalar(sides[i])) {
            NodeId side = scalar_mark(lowering, accumulates ? OP_PARTIAL : OP_PARENTHESES,
                                      scalar_node(lowering, sides[i]));
            sides[i] = (Value){sides[i].kind, false, side};
        }
    }
    Value value = scalar_operate(lowering, op, sides);
    finish_assignment(lowering, pop_value(lowering), value);
}

/* FORM splits a long sum with `_ += ...`, or in Fortran with `_ = _ + ...`. */
static bool continues_last_assignment(Lowering *lowering, Syntax syntax, Syntax target,
                                      SyntaxId value) {
    if (target.kind != SYNTAX_NAME || !symbol_is(symbol_at(lowering, target.value), "_") ||
        lowering->last_assigned == NO_ID || !has_trait(lowering, DIALECT_CALLS_INDEX)) {
        return false;
    }
    Syntax first = syntax_at(lowering, syntax_at(lowering, value).first);
    return syntax.op == OP_ADD || (first.kind == SYNTAX_NAME && first.value == target.value);
}

static bool is_unknown_name(Lowering *lowering, SyntaxId node) {
    Syntax syntax = syntax_at(lowering, node);
    if (syntax.kind != SYNTAX_NAME) {
        return false;
    }
    Symbol name = symbol_at(lowering, syntax.value);
    if (has_trait(lowering, DIALECT_PATTERNS)) {
        return memchr(name.text, '_', name.length);
    }
    VariableId id = variable_find(lowering, syntax.value);
    const Variable *variable = variable_at(lowering, id);
    bool is_subscript = variable->is_integer || variable->state.value.kind ||
                        (*name.text >= 'i' && *name.text <= 'n');
    return lowering->dialect->grammar != GRAMMAR_FORTRAN || !is_subscript;
}

/* f(x, y) = value, unless f is an array. */
static bool defines_function(Lowering *lowering, SyntaxId target) {
    Syntax call = syntax_at(lowering, target);
    if (call.kind != SYNTAX_CALL || !has_trait(lowering, DIALECT_DEFINES_BY_ASSIGNMENT)) {
        return false;
    }
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, target) {
        if (!is_unknown_name(lowering, child)) {
            return false;
        }
    }
    VariableId variable = variable_find(lowering, call.value);
    if (variable_at(lowering, variable)->is_array && has_trait(lowering, DIALECT_PATTERNS)) {
        lowering_fail(lowering,
                      "fewop cannot choose among the definitions of '%.*s': use If or Piecewise",
                      NAME_OF(lowering, call.value));
    }
    return !variable_at(lowering, variable)->is_array ||
           lowering->dialect->grammar != GRAMMAR_FORTRAN;
}

/* x, y = symbols('x y') */
static bool makes_symbols(Lowering *lowering, Syntax target, SyntaxId value) {
    Syntax made = syntax_at(lowering, value);
    if (made.kind == SYNTAX_NAME && target.kind == SYNTAX_NAME) {
        return made.flags & FLAG_QUOTED && made.value == target.value &&
               !lowering->dialect->name_quotes;
    }
    return call_has_form(lowering, value, FORM_SYMBOLS);
}

static void schedule_assignment(Lowering *lowering, SyntaxId node, SyntaxId target,
                                SyntaxId value) {
    Syntax left = syntax_at(lowering, target);
    if (left.kind == SYNTAX_NAME && syntax_at(lowering, value).kind == SYNTAX_FUNCTION) {
        routine_define(lowering, routine_of_node(lowering, value, left.value));
    } else if (defines_function(lowering, target)) {
        routine_define(lowering, (Routine){.name = left.value,
                                           .node = node,
                                           .parameters = target,
                                           .results = NO_ID,
                                           .body = value});
    } else if (makes_symbols(lowering, left, value)) {
        assignment_make_global(lowering, target, 0);
    } else {
        bool takes_several = left.kind == SYNTAX_MATRIX && left.first < target &&
                             tree_child_count(lowering->tree, target - 1) > 1;
        lowering->call_for_all_results = takes_several ? value : NO_ID;
        schedule(lowering, store, node, 0);
        schedule(lowering, element_locate, target, FOR_STORING);
        schedule(lowering, lowering_evaluate, value, 0);
    }
}

void assignment_evaluate(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Syntax syntax = syntax_at(lowering, node);
    SyntaxId target = syntax_at(lowering, node - 1).first - 1;
    if (syntax.flags & FLAG_NESTED) {
        lowering_fail(lowering, "fewop cannot pass an argument by name");
    }
    if (continues_last_assignment(lowering, syntax, syntax_at(lowering, target), node - 1)) {
        scope_enter(lowering, node);
        scope_bind(lowering, NAMESPACE_VARIABLES, syntax_at(lowering, target).value,
                   lowering->last_assigned);
    }
    if (syntax.op == NO_OPERATOR) {
        schedule_assignment(lowering, node, target, node - 1);
        return;
    }
    schedule(lowering, update, node, 0);
    schedule(lowering, lowering_evaluate, node - 1, 0);
    schedule(lowering, read_old_value, node, 0);
    schedule(lowering, element_locate, target, FOR_STORING);
}

void assignment_make_global(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    for (SyntaxId next = syntax_at(lowering, node).first; next <= node; next++) {
        Syntax name = syntax_at(lowering, next);
        if (name.kind == SYNTAX_NAME) {
            VariableId global = variable_global(lowering, name.value);
            variable_at(lowering, global)->hides_constant = true;
            scope_bind(lowering, NAMESPACE_VARIABLES, name.value, global);
        }
    }
    push_value(lowering, NO_VALUE);
}

/* ---- Declarations ---- */

/* The sizes in `a[2][3]` or `a(2, 3)`. The rank is 0 unless they are constants of moderate size. */
static Array read_shape(Lowering *lowering, SyntaxId node) {
    enum { MOST_ELEMENTS = 1 << 16 };
    uint32_t backwards[MOST_SUBSCRIPTS];
    Array shape = {.kind = ARRAY_NUMERIC, .count = 1};
    for (; node != NO_ID && syntax_at(lowering, node).kind != SYNTAX_NAME;) {
        SyntaxId base = syntax_at(lowering, node).kind == SYNTAX_INDEX
                            ? tree_child(lowering->tree, node, 0)
                            : NO_ID;
        if (base == node - 1) {
            return (Array){0};
        }
        FOR_CHILDREN_BACKWARDS(child, lowering->tree, node) {
            int64_t size = 0;
            if (child == base) {
                break;
            }
            if (shape.rank == MOST_SUBSCRIPTS ||
                element_read_subscript(lowering, child, &size) != SUBSCRIPT_CONSTANT || size < 1 ||
                size > MOST_ELEMENTS / shape.count) {
                return (Array){0};
            }
            backwards[shape.rank++] = (uint32_t)size;
            shape.count *= (uint32_t)size;
        }
        node = base;
    }
    for (uint32_t i = 0; i < shape.rank; i++) {
        shape.sizes[i] = backwards[shape.rank - 1 - i];
    }
    return shape;
}

static void give_shape(Lowering *lowering, VariableId id, SyntaxId sizes) {
    Array shape = read_shape(lowering, sizes);
    Value held = variable_at(lowering, id)->state.value;
    bool starts_at_origin = syntax_at(lowering, sizes - 1).kind != SYNTAX_RANGE;
    bool differs = held.kind == VALUE_ARRAY &&
                   (!starts_at_origin ||
                    (shape.rank > 1 && array_of(lowering, held).sizes[0] != shape.sizes[0]));
    if (is_scalar(held) || differs || variable_at(lowering, id)->parent != NO_ID) {
        lowering_fail(lowering, "this array's shape differs from that of what was passed for it");
    }
    variable_at(lowering, id)->is_array = true;
    if (shape.rank && held.kind == VALUE_NOTHING) {
        Value places = element_make_places(lowering, id, shape);
        variable_at(lowering, id)->state.value = places;
    }
}

static VariableId declare_name(Lowering *lowering, SymbolId name) {
    uint32_t binding = scope_find(lowering, NAMESPACE_VARIABLES, name);
    if (lowering->activations.count == 1 && !lowering->open_scopes &&
        !has_trait(lowering, DIALECT_HAS_LET)) {
        return variable_global(lowering, name);
    }
    /* Fortran declares its parameters in the body, and a name in several statements. */
    bool is_declared = has_trait(lowering, DIALECT_BY_REFERENCE) && binding != NO_ID &&
                       binding >= array_last(&lowering->activations).first_binding;
    return is_declared ? lowering->bindings.items[binding].target
                       : variable_new_local(lowering, name);
}

static SymbolId declared_name(Lowering *lowering, SyntaxId target) {
    while (syntax_at(lowering, target).kind == SYNTAX_INDEX) {
        target = tree_child(lowering->tree, target, 0);
    }
    Syntax syntax = syntax_at(lowering, target);
    if (syntax.kind != SYNTAX_NAME &&
        (syntax.kind != SYNTAX_CALL || has_trait(lowering, DIALECT_HAS_LET))) {
        lowering_fail(lowering, "expected a name to declare%s",
                      has_trait(lowering, DIALECT_HAS_LET) ? ": a function starts with 'def'" : "");
    }
    return syntax.value;
}

static void declare(Lowering *lowering, SyntaxId node, uint32_t has_value) {
    Syntax syntax = syntax_at(lowering, node);
    SyntaxId target = tree_child(lowering->tree, node, 0);
    bool names_element =
        has_trait(lowering, DIALECT_HAS_LET) && syntax_at(lowering, target).kind == SYNTAX_INDEX;
    Value element = names_element ? pop_value(lowering) : NO_VALUE;
    SymbolId name = element.kind == VALUE_PLACE ? variable_at(lowering, element.id)->name
                                                : declared_name(lowering, target);
    Value value = has_value ? pop_value(lowering) : NO_VALUE;
    push_value(lowering, NO_VALUE);
    if (syntax.flags & FLAG_POINTER && has_value) {
        if (value.kind != VALUE_PLACE) {
            lowering_fail(lowering, "a pointer can only be set to a name");
        }
        scope_bind(lowering, NAMESPACE_VARIABLES, name, value.id);
        return;
    }
    VariableId id = declare_name(lowering, name);
    Variable *variable = variable_at(lowering, id);
    variable->hides_constant = !(syntax_at(lowering, target).flags & FLAG_QUOTED);
    variable->is_local |= (syntax.flags & FLAG_LOCAL) != 0;
    variable->is_integer = syntax.flags & FLAG_UNTYPED && lowering->dialect->grammar == GRAMMAR_C
                               ? value.kind == VALUE_INTEGER
                           : syntax.flags & FLAG_UNTYPED ? variable->is_integer
                                                         : (syntax.flags & FLAG_INTEGER) != 0;
    bool is_indexed = syntax_at(lowering, target).kind != SYNTAX_NAME && !names_element;
    if (is_indexed || syntax.value != NO_ID) {
        give_shape(lowering, id, is_indexed ? target : syntax.value);
    }
    if (has_value) {
        variable_store(lowering, place_value(id), value);
    }
}

void assignment_declare(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    SyntaxId target = tree_child(lowering->tree, node, 0);
    schedule(lowering, declare, node, target != node - 1);
    if (has_trait(lowering, DIALECT_HAS_LET) && syntax_at(lowering, target).kind == SYNTAX_INDEX) {
        schedule(lowering, element_locate, target, FOR_READING);
    }
    if (target != node - 1) {
        schedule(lowering,
                 syntax_at(lowering, node).flags & FLAG_POINTER ? element_locate
                                                                : lowering_evaluate,
                 node - 1, FOR_READING);
    }
}

/* ---- Equations ---- */

static bool is_pair_with_name(Lowering *lowering, SyntaxId node) {
    if (tree_child_count(lowering->tree, node) != 2) {
        return false;
    }
    SyntaxKind left = syntax_at(lowering, tree_child(lowering->tree, node, 0)).kind;
    return left == SYNTAX_NAME || left == SYNTAX_INDEX;
}

static bool is_equation(Lowering *lowering, SyntaxId node) {
    Syntax syntax = syntax_at(lowering, node);
    bool has_form = (syntax.kind == SYNTAX_OPERATOR && syntax.flags & FLAG_EQUATION) ||
                    call_has_form(lowering, node, FORM_EQUATION);
    return has_form && is_pair_with_name(lowering, node);
}

static void assign_pair(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    schedule(lowering, discard_value, node, 0);
    schedule_assignment(lowering, node, tree_child(lowering->tree, node, 0), node - 1);
}

/* SymPy's cse() gives ([(x0, value), ...], [result, ...]). */
static bool is_cse_result(Lowering *lowering, SyntaxId node) {
    const char *text = lowering->tree->source.text.items;
    if (!has_trait(lowering, DIALECT_LISTS_CONCATENATE) ||
        tree_child_count(lowering->tree, node) != 2) {
        return false;
    }
    SyntaxId pairs = tree_child(lowering->tree, node, 0);
    if (syntax_at(lowering, pairs).kind != SYNTAX_LIST ||
        text[syntax_at(lowering, node).offset] == '[') {
        return false;
    }
    FOR_CHILDREN_BACKWARDS(pair, lowering->tree, pairs) {
        Syntax syntax = syntax_at(lowering, pair);
        if (syntax.kind != SYNTAX_LIST || text[syntax.offset] == '[' ||
            !is_pair_with_name(lowering, pair)) {
            return false;
        }
    }
    return true;
}

bool assignment_try_equations(Lowering *lowering, SyntaxId node) {
    if (is_equation(lowering, node)) {
        schedule_assignment(lowering, node, tree_child(lowering->tree, node, 0), node - 1);
        return true;
    }
    if (syntax_at(lowering, node).kind != SYNTAX_LIST || syntax_at(lowering, node).first == node) {
        return false;
    }
    if (is_cse_result(lowering, node)) {
        schedule(lowering, lowering_evaluate, node - 1, 0);
        schedule_children(lowering, assign_pair, tree_child(lowering->tree, node, 0), 0);
        return true;
    }
    /* solve() gives a list of one solution. */
    node -= syntax_at(lowering, node - 1).kind == SYNTAX_LIST &&
            tree_child_count(lowering->tree, node) == 1;
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, node) {
        if (!is_equation(lowering, child)) {
            return false;
        }
    }
    schedule(lowering, push_nothing, node, 0);
    schedule_children(lowering, assign_pair, node, 0);
    return true;
}
