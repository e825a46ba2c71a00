/* Built-in functions that decide which of their arguments to evaluate, and how. */
#include "parse/lowering.h"

static SyntaxId argument_of(const Lowering *lowering, SyntaxId call, uint32_t index) {
    return tree_child(lowering->tree, call, index);
}

static bool is_list(Lowering *lowering, SyntaxId node, uint32_t count) {
    return (syntax_at(lowering, node).kind == SYNTAX_LIST ||
            call_has_form(lowering, node, FORM_LIST)) &&
           (count == ANY_ARITY || tree_child_count(lowering->tree, node) == count);
}

static _Noreturn void fail_usage(const Lowering *lowering, const Builtin *builtin,
                                 const char *usage) {
    lowering_fail(lowering, "'%s' takes %s", builtin->name, usage);
}

/* Piecewise((value, condition), ...), or Piecewise[{{value, condition}, ...}, otherwise]. */
static void choose_piece(Lowering *lowering, SyntaxId call, const Builtin *builtin,
                         uint32_t count) {
    bool is_nested = has_trait(lowering, DIALECT_PATTERNS);
    SyntaxId pieces = is_nested ? argument_of(lowering, call, 0) : call;
    uint32_t at = 2 * tree_child_count(lowering->tree, pieces);
    uint32_t start = lowering->choices.count;
    array_reserve(lowering->arena, &lowering->choices, at + 2);
    lowering->choices.count += at + 2;
    uint32_t *choices = lowering->choices.items + start;
    choices[at] = NO_ID;
    choices[at + 1] =
        is_nested && count > 1 ? call - 1 : (uint32_t)(is_nested ? OTHERWISE_ZERO : OTHERWISE_NAN);
    FOR_CHILDREN_BACKWARDS(piece, lowering->tree, pieces) {
        if (!is_list(lowering, piece, 2)) {
            fail_usage(lowering, builtin, "pairs of a value and a condition");
        }
        choices[--at] = argument_of(lowering, piece, 0);
        choices[--at] = piece - 1;
    }
    control_choose(lowering, call, start);
}

/* (term, i, a, b), (term, (i, a, b)) or (term, i = a..b). */
static void start_series(Lowering *lowering, SyntaxId call, const Builtin *builtin,
                         uint32_t count) {
    bool is_term_first = builtin->form == FORM_TERM_FIRST;
    SyntaxId parts[3] = {NO_ID, NO_ID, NO_ID};
    if (count == 4 || (count == 2 && is_term_first && is_list(lowering, call - 1, 3))) {
        for (uint32_t i = 0; i < 3; i++) {
            parts[i] = count == 4 ? argument_of(lowering, call, i + is_term_first)
                                  : argument_of(lowering, call - 1, i);
        }
    } else if (count == 2 && syntax_at(lowering, call - 1).flags & FLAG_EQUATION &&
               syntax_at(lowering, call - 2).kind == SYNTAX_RANGE) {
        parts[0] = argument_of(lowering, call - 1, 0);
        parts[1] = argument_of(lowering, call - 2, 0);
        parts[2] = call - 3;
    }
    if (parts[0] == NO_ID || syntax_at(lowering, parts[0]).kind != SYNTAX_NAME) {
        fail_usage(lowering, builtin,
                   is_term_first ? "a term, an index and two bounds"
                                 : "an index, two bounds and a term, as in sum(i, 1, n, i^2)");
    }
    control_series(lowering, call,
                   (Loop){.index = parts[0],
                          .body = is_term_first ? argument_of(lowering, call, 0) : call - 1,
                          .op = builtin->op},
                   parts[1], parts[2]);
}

static void close_exit(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    Value value = control_close_exit(lowering, pop_value(lowering));
    if (is_scalar(value) && !value.is_assigned) {
        value.id = scalar_mark(lowering, OP_PARENTHESES, value.id);
    }
    push_value(lowering, value);
}

/* The initial values are on the stack: they are computed outside the block. */
static void bind_locals(Lowering *lowering, SyntaxId locals, uint32_t data) {
    (void)data;
    FOR_CHILDREN_BACKWARDS(local, lowering->tree, locals) {
        Syntax name = syntax_at(lowering, syntax_at(lowering, local).kind == SYNTAX_ASSIGN
                                              ? argument_of(lowering, local, 0)
                                              : local);
        if (name.kind != SYNTAX_NAME) {
            lowering_fail(lowering, "a block's locals must be names");
        }
        VariableId variable = variable_new_local(lowering, name.value);
        if (syntax_at(lowering, local).kind == SYNTAX_ASSIGN) {
            variable_store(lowering, place_value(variable), pop_value(lowering));
        }
    }
}

static void start_block(Lowering *lowering, SyntaxId call, uint32_t count) {
    SyntaxId locals = argument_of(lowering, call, 0);
    bool has_locals = count > 1 && syntax_at(lowering, locals).kind == SYNTAX_LIST;
    scope_enter(lowering, call);
    control_open_exit(lowering);
    schedule(lowering, close_exit, call, 0);
    control_schedule_statements(lowering, call, has_locals);
    if (has_locals) {
        schedule(lowering, bind_locals, locals, 0);
        FOR_CHILDREN_BACKWARDS(local, lowering->tree, locals) {
            if (syntax_at(lowering, local).kind == SYNTAX_ASSIGN) {
                schedule(lowering, lowering_evaluate, local - 1, 0);
            }
        }
    }
}

/* $(name, statements...) */
static void define_macro(Lowering *lowering, SyntaxId call, const Builtin *builtin) {
    Syntax name = syntax_at(lowering, argument_of(lowering, call, 0));
    if (name.kind != SYNTAX_NAME) {
        fail_usage(lowering, builtin, "a name and a body");
    }
    /* With the name as a zero, the arguments are the body's statements. */
    Syntax *nodes = lowering->tree->nodes.items;
    nodes[name.first] =
        (Syntax){SYNTAX_NUMBER, NO_OPERATOR, FLAG_PLAIN | FLAG_SMALL, 0, name.first, name.offset};
    nodes[call].kind = SYNTAX_BLOCK;
    routine_define(
        lowering,
        (Routine){
            .name = name.value, .node = call, .parameters = NO_ID, .results = NO_ID, .body = call});
    array_last(&lowering->values) = real_value(scalar_integer(lowering, 0));
}

static void finish_function(Lowering *lowering, SyntaxId call, uint32_t count) {
    const Builtin *builtin = call_find_builtin(lowering, call);
    push_value(lowering,
               function_apply(lowering, call, builtin, pop_values(lowering, count), count));
}

/* Options such as `storage = rectangular` change no value. */
static uint32_t schedule_arguments(Lowering *lowering, SyntaxId call, const Builtin *builtin,
                                   uint32_t count) {
    if (builtin->form == FORM_FIRST) {
        schedule(lowering, lowering_evaluate, argument_of(lowering, call, 0), 0);
        return 1;
    }
    bool has_options = builtin->form == FORM_MATRIX || builtin->form == FORM_ARRAY ||
                       builtin->form == FORM_FLOAT || builtin->form == FORM_FILLED;
    FOR_CHILDREN_BACKWARDS(child, lowering->tree, call) {
        bool is_option =
            has_options && syntax_at(lowering, child).flags & (FLAG_NESTED | FLAG_EQUATION);
        count -= is_option;
        if (!is_option) {
            schedule(lowering, lowering_evaluate, child, 0);
        }
    }
    return count;
}

void builtin_call(Lowering *lowering, SyntaxId call, const Builtin *builtin) {
    uint32_t count = tree_child_count(lowering->tree, call);
    if (builtin->arity != ANY_ARITY && builtin->arity != count) {
        lowering_fail(lowering, "'%s' takes %d argument%s, but gets %u", builtin->name,
                      builtin->arity, builtin->arity == 1 ? "" : "s", count);
    }
    if (count == 0 && builtin->form != FORM_IGNORED && builtin->form != FORM_LIST) {
        fail_usage(lowering, builtin, "at least one argument");
    }
    switch (builtin->form) {
    case FORM_IF:
        control_choose_among_children(lowering, call, -builtin->op);
        break;
    case FORM_PIECEWISE:
        choose_piece(lowering, call, builtin, count);
        break;
    case FORM_SERIES:
    case FORM_TERM_FIRST:
        start_series(lowering, call, builtin, count);
        break;
    case FORM_BLOCK:
        start_block(lowering, call, count);
        break;
    case FORM_RETURN:
        control_return(lowering, call, 0);
        break;
    case FORM_DEFINE:
        define_macro(lowering, call, builtin);
        break;
    case FORM_DERIVATIVE:
    case FORM_SUBSCRIPTED:
        call_take_as_name(lowering, call);
        break;
    case FORM_SYMBOLS:
    case FORM_IGNORED:
        push_value(lowering, NO_VALUE);
        break;
    case FORM_KIND:
        push_value(lowering,
                   (Value){VALUE_INTEGER, false, scalar_integer(lowering, sizeof(double))});
        break;
    case FORM_COMPLEX:
        lowering_fail(lowering, "'%s' makes a complex number, and fewop computes with real ones",
                      builtin->name);
    default: {
        uint32_t task = lowering->tasks.count;
        schedule(lowering, finish_function, call, 0);
        count = schedule_arguments(lowering, call, builtin, count);
        lowering->tasks.items[task].data = count;
        if (count == 0 && builtin->form != FORM_LIST) {
            fail_usage(lowering, builtin, "a value");
        }
    }
    }
}
