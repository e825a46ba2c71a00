/* Subscripts. An element is a variable of its own, named like `m[1,2]`. An array whose size is
 * known holds its elements' places; any other makes them as they are named. */
#include "parse/lowering.h"

enum { POSITION_BITS = 21, POSITION_AXES = 3, POSITION_ZERO = 1 << (POSITION_BITS - 1) };

/* Stands for `:` among the subscripts of an array of unknown size. */
#define EVERY INT64_MIN

/* ---- Elements by name ---- */

/* The element whose name has just been spelled. */
static VariableId find_element(Lowering *lowering, VariableId parent_id) {
    SymbolId name = spelling_finish(lowering);
    if (has_trait(lowering, DIALECT_HAS_LET)) {
        return variable_find(lowering, name);
    }
    uint64_t hash = hash_mix(hash_mix(0, parent_id), name);
    IdProbe probe = id_table_probe(&lowering->elements, hash);
    for (VariableId id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (variable_at(lowering, id)->parent == parent_id &&
            variable_at(lowering, id)->name == name) {
            return id;
        }
    }
    VariableId id = variable_new(lowering, name);
    id_table_insert(lowering->arena, &lowering->elements, hash, id);
    Variable *parent = variable_at(lowering, parent_id);
    Variable *element = variable_at(lowering, id);
    element->parent = parent_id;
    element->is_local = parent->is_local;
    element->is_parameter = parent->is_parameter;
    element->is_integer = parent->is_integer;
    element->previous_element = parent->last_element;
    parent->last_element = id;
    parent->is_array = true;
    return id;
}

static VariableId find_by_subscripts(Lowering *lowering, VariableId parent, Brackets brackets,
                                     const int64_t *subscripts, uint32_t count) {
    uint64_t position = 0;
    uint8_t rank = 0;
    spelling_append_symbol(lowering, variable_at(lowering, parent)->name);
    for (uint32_t i = 0; i < count; i++) {
        buffer_text(&lowering->spelling, BRACKET_TEXTS[brackets][i > 0]);
        if (subscripts[i] == EVERY) {
            buffer_byte(&lowering->spelling, ':');
            continue;
        }
        spelling_append_integer(lowering, subscripts[i]);
        if (rank < POSITION_AXES) {
            uint32_t axis =
                has_trait(lowering, DIALECT_COLUMN_MAJOR) ? rank : POSITION_AXES - 1 - rank;
            position |= (uint64_t)(subscripts[i] + POSITION_ZERO) % (1 << POSITION_BITS)
                        << (axis * POSITION_BITS);
        }
        rank++;
    }
    buffer_text(&lowering->spelling, BRACKET_TEXTS[brackets][2]);
    VariableId id = find_element(lowering, parent);
    variable_at(lowering, id)->position = position;
    variable_at(lowering, id)->rank = rank;
    return id;
}

Value element_make_places(Lowering *lowering, VariableId variable, Array shape) {
    /* A matrix of one row or column is named like a list. */
    bool is_vector = shape.rank == 2 && shape.kind == ARRAY_MATRIX &&
                     (shape.sizes[0] == 1 || shape.sizes[1] == 1);
    uint32_t at[MOST_SUBSCRIPTS] = {0};
    if (has_trait(lowering, DIALECT_HAS_LET)) {
        lowering_fail(lowering, "a range stands only in a 'for'");
    }
    for (uint32_t i = 0; i < shape.count; i++, array_next_subscripts(lowering, &shape, at)) {
        int64_t subscripts[MOST_SUBSCRIPTS] = {0};
        for (uint32_t axis = 0; axis < shape.rank; axis++) {
            subscripts[axis] = (int64_t)(is_vector ? i : at[axis]) + lowering->dialect->origin;
        }
        VariableId element = find_by_subscripts(lowering, variable, lowering->dialect->brackets,
                                                subscripts, is_vector ? 1 : shape.rank);
        variable_at(lowering, element)->is_part = true;
        array_add_item(lowering, place_value(element));
    }
    return array_make(lowering, shape);
}

/* ---- Subscripts that need no graph ---- */

static SubscriptKind read_name(Lowering *lowering, SymbolId name, int64_t *value) {
    VariableId id = variable_find(lowering, name);
    Variable *variable = variable_at(lowering, id);
    Value held = variable->state.value;
    Symbol text = symbol_at(lowering, variable->name);
    variable->state.is_read = true;
    if (scalar_known_integer(lowering, held, value) && variable->state.missing == NO_NODE) {
        return SUBSCRIPT_CONSTANT;
    }
    if (is_scalar(held) && graph_op(lowering->graph, held.id) == OP_INPUT) {
        text.text = lowering->graph->signature->inputs.list
                        .items[graph_node(lowering->graph, held.id).operand[0]];
        text.length = (uint32_t)strlen(text.text);
    } else if (held.kind != VALUE_NOTHING) {
        return SUBSCRIPT_OTHER;
    }
    *value = (int64_t)hash_bytes(text.text, text.length);
    return SUBSCRIPT_SYMBOLIC;
}

SubscriptKind element_read_subscript(Lowering *lowering, SyntaxId node, int64_t *value) {
    enum { MOST_NODES = 32 };
    Syntax root = syntax_at(lowering, node);
    if (root.kind == SYNTAX_ALL || root.kind == SYNTAX_STRING) {
        *value = root.kind == SYNTAX_ALL ? EVERY : (int64_t)hash_mix(0, root.value);
        return root.kind == SYNTAX_ALL ? SUBSCRIPT_CONSTANT : SUBSCRIPT_SYMBOLIC;
    }
    if (!(root.flags & FLAG_PLAIN) || node - root.first >= MOST_NODES) {
        return SUBSCRIPT_OTHER;
    }
    int64_t stack[MOST_NODES + 2] = {0};
    int64_t *top = stack + 1;
    SubscriptKind kind = SUBSCRIPT_CONSTANT;
    bool overflows = false;
    for (SyntaxId next = root.first; next <= node && kind != SUBSCRIPT_OTHER; next++) {
        Syntax syntax = syntax_at(lowering, next);
        if (syntax.kind == SYNTAX_NUMBER && syntax.flags & FLAG_SMALL) {
            *++top = syntax.value;
        } else if (syntax.kind == SYNTAX_NAME) {
            SubscriptKind of_name = read_name(lowering, syntax.value, ++top);
            kind = of_name > kind ? of_name : kind;
        } else if (syntax.op == OP_NEGATE) {
            overflows |= __builtin_sub_overflow(0, *top, top);
        } else if (syntax.op == OP_ADD || syntax.op == OP_SUBTRACT || syntax.op == OP_MULTIPLY) {
            int64_t right = *top--;
            int64_t left = *top;
            overflows |= syntax.op == OP_ADD        ? __builtin_add_overflow(left, right, top)
                         : syntax.op == OP_SUBTRACT ? __builtin_sub_overflow(left, right, top)
                                                    : __builtin_mul_overflow(left, right, top);
        } else if (syntax.kind != SYNTAX_GROUP) {
            kind = SUBSCRIPT_OTHER;
        }
    }
    *value = *top;
    overflows |= *top > INT64_C(1) << 53 || *top < -(INT64_C(1) << 53);
    return kind == SUBSCRIPT_CONSTANT && overflows ? SUBSCRIPT_OTHER : kind;
}

/* ---- Selecting ---- */

typedef struct Selection {
    Value base;
    Brackets brackets;
    uint32_t count;
    SyntaxId nodes[MOST_SUBSCRIPTS];
    int64_t subscripts[MOST_SUBSCRIPTS];
} Selection;

static Selection start_selection(Lowering *lowering, SyntaxId node, Value base) {
    Syntax syntax = syntax_at(lowering, node);
    Selection selection = {.base = base, .brackets = spelling_brackets(lowering, syntax)};
    selection.count = tree_child_count(lowering->tree, node) - (syntax.kind == SYNTAX_INDEX);
    if (selection.count == 0 || selection.count > MOST_SUBSCRIPTS) {
        lowering_fail(lowering, "an element takes 1 to %d subscripts", MOST_SUBSCRIPTS);
    }
    SyntaxId child = node - 1;
    for (uint32_t i = selection.count; i-- > 0; child = syntax_at(lowering, child).first - 1) {
        selection.nodes[i] = child;
    }
    return selection;
}

static Value held_by(const Lowering *lowering, Value base) {
    return base.kind == VALUE_PLACE ? variable_at(lowering, base.id)->state.value : base;
}

/* The array as the subscripts see it. One subscript counts through a whole matrix, and subscripts
 * past the rank see a size of 1. */
static Array view_of(Lowering *lowering, const Selection *selection) {
    Array view = array_of(lowering, held_by(lowering, selection->base));
    if (selection->count == 1 && view.rank > 1 &&
        (view.kind == ARRAY_MATRIX || has_trait(lowering, DIALECT_COLUMN_MAJOR))) {
        view.rank = 1;
        view.sizes[0] = view.count;
    }
    for (; view.rank < selection->count; view.rank++) {
        view.sizes[view.rank] = 1;
    }
    return view;
}

static Value pick_from_array(Lowering *lowering, const Array *view, const int64_t *subscripts) {
    uint32_t position = 0;
    int origin = lowering->dialect->origin;
    for (uint32_t i = 0; i < view->rank; i++) {
        uint32_t axis = has_trait(lowering, DIALECT_COLUMN_MAJOR) ? view->rank - 1 - i : i;
        if (subscripts[axis] < origin || subscripts[axis] - origin >= view->sizes[axis]) {
            lowering_fail(lowering, "the subscript %lld is outside the array, which has %d to %d",
                          (long long)subscripts[axis], origin, origin + (int)view->sizes[axis] - 1);
        }
        position = position * view->sizes[axis] + (uint32_t)(subscripts[axis] - origin);
    }
    Value item = lowering->items.items[view->first + position];
    if (is_scalar(item)) {
        item.id = scalar_mark(lowering, OP_ROUNDED, item.id);
    }
    return item;
}

static Value pick_by_name(Lowering *lowering, const Selection *selection,
                          const int64_t *subscripts) {
    const Variable *base = variable_at(lowering, selection->base.id);
    if (base->has_symbolic_store) {
        lowering_fail(lowering, "this may or may not be an element of '%.*s' that was assigned",
                      NAME_OF(lowering, base->name));
    }
    if (!is_scalar(base->state.value) || has_trait(lowering, DIALECT_PLAIN_ELEMENTS)) {
        return place_value(find_by_subscripts(lowering, selection->base.id, selection->brackets,
                                              subscripts, selection->count));
    }
    for (uint32_t i = 0; i < selection->count; i++) {
        if (subscripts[i] != EVERY && subscripts[i] != lowering->dialect->origin) {
            lowering_fail(lowering, "'%.*s' is used both as one number and as an array",
                          NAME_OF(lowering, base->name));
        }
    }
    return selection->base;
}

static _Noreturn void fail_unknown_subscript(const Lowering *lowering) {
    lowering_fail(lowering, "a subscript must be a whole number that is known while reading");
}

/* MATLAB keeps a slice's orientation. The others drop the axes that have one subscript. */
static Array slice_shape(const Lowering *lowering, const Array *counts, const Value *values,
                         const Array *whole) {
    Array shape = {.kind = whole ? whole->kind : ARRAY_NUMERIC, .count = counts->count};
    bool keeps_axes = has_trait(lowering, DIALECT_ALL_MATRICES);
    for (uint32_t axis = 0; axis < counts->rank; axis++) {
        if (keeps_axes || values[axis].kind == VALUE_ARRAY ||
            (whole && values[axis].kind == VALUE_ALL)) {
            shape.sizes[shape.rank++] = counts->sizes[axis];
        }
    }
    if (keeps_axes && shape.rank == 1) {
        bool is_row = whole && values[0].kind != VALUE_ALL && whole->sizes[0] != whole->count;
        shape.sizes[shape.rank++] = is_row ? shape.count : 1;
        shape.sizes[0] = is_row ? 1 : shape.count;
    }
    shape.kind = keeps_axes && shape.kind != ARRAY_RAGGED ? ARRAY_MATRIX : shape.kind;
    return shape;
}

/* Each value is a number, a list of them or `:`. */
static Value select_values(Lowering *lowering, const Selection *selection, Value *values) {
    bool is_shaped = held_by(lowering, selection->base).kind == VALUE_ARRAY;
    Array view = is_shaped ? view_of(lowering, selection) : (Array){.rank = selection->count};
    Array counts = {.rank = view.rank, .count = 1};
    bool is_slice = false;
    for (uint32_t axis = 0; axis < view.rank; axis++) {
        values[axis] = axis < selection->count ? values[axis] : (Value){VALUE_ALL, false, 0};
        bool takes_all = values[axis].kind == VALUE_ALL && is_shaped;
        bool is_list = values[axis].kind == VALUE_ARRAY;
        counts.sizes[axis] = is_list     ? array_of(lowering, values[axis]).count
                             : takes_all ? view.sizes[axis]
                                         : 1;
        is_slice |= is_list || (takes_all && (counts.sizes[axis] != 1 || axis >= selection->count));
        lowering_charge(lowering, (int64_t)counts.count * counts.sizes[axis] * is_slice);
        counts.count *= counts.sizes[axis];
    }
    uint32_t at[MOST_SUBSCRIPTS] = {0};
    for (uint32_t i = 0; i < counts.count; i++, array_next_subscripts(lowering, &counts, at)) {
        int64_t subscripts[MOST_SUBSCRIPTS] = {0};
        for (uint32_t axis = 0; axis < view.rank; axis++) {
            Value value = values[axis];
            if (value.kind == VALUE_ARRAY) {
                value = lowering->items.items[array_of(lowering, value).first + at[axis]];
            }
            subscripts[axis] = is_shaped ? (int64_t)at[axis] + lowering->dialect->origin : EVERY;
            if (value.kind != VALUE_ALL &&
                !scalar_known_integer(lowering, value, &subscripts[axis])) {
                fail_unknown_subscript(lowering);
            }
        }
        Value item = is_shaped ? pick_from_array(lowering, &view, subscripts)
                               : pick_by_name(lowering, selection, subscripts);
        if (!is_slice) {
            return item;
        }
        array_add_item(lowering, item);
    }
    Array whole = is_shaped ? array_of(lowering, held_by(lowering, selection->base)) : view;
    return array_make(lowering, slice_shape(lowering, &counts, values, is_shaped ? &whole : NULL));
}

static void select_evaluated(Lowering *lowering, SyntaxId node, uint32_t count) {
    Value values[MOST_SUBSCRIPTS] = {0};
    memcpy(values, pop_values(lowering, count), count * sizeof *values);
    Selection selection = start_selection(lowering, node, pop_value(lowering));
    push_value(lowering, select_values(lowering, &selection, values));
}

/* Subscripts that are equal as polynomials name one element, and others name different ones. */
static Value select_symbolic(Lowering *lowering, const Selection *selection, Purpose purpose) {
    Value base = selection->base;
    Variable *whole = base.kind == VALUE_PLACE ? variable_at(lowering, base.id) : NULL;
    bool holds_number =
        whole && is_scalar(whole->state.value) && !has_trait(lowering, DIALECT_PLAIN_ELEMENTS);
    if (!whole || whole->has_constant_store || holds_number ||
        has_trait(lowering, DIALECT_HAS_LET)) {
        fail_unknown_subscript(lowering);
    }
    whole->has_symbolic_store |= purpose != FOR_READING;
    uint64_t hash = hash_mix(hash_mix(0, base.id), selection->brackets);
    for (uint32_t i = 0; i < selection->count; i++) {
        hash = hash_mix(hash, (uint64_t)selection->subscripts[i]);
    }
    IdProbe probe = id_table_probe(&lowering->symbolic_elements, hash);
    for (VariableId id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (variable_at(lowering, id)->position == hash) {
            return place_value(id);
        }
    }
    spelling_append_symbol(lowering, whole->name);
    for (uint32_t i = 0; i < selection->count; i++) {
        buffer_text(&lowering->spelling, BRACKET_TEXTS[selection->brackets][i > 0]);
        spelling_append(lowering, selection->nodes[i]);
    }
    buffer_text(&lowering->spelling, BRACKET_TEXTS[selection->brackets][2]);
    VariableId id = find_element(lowering, base.id);
    variable_at(lowering, id)->position = hash;
    id_table_insert(lowering->arena, &lowering->symbolic_elements, hash, id);
    return place_value(id);
}

void element_select(Lowering *lowering, SyntaxId node, uint32_t purpose) {
    Value base = array_last(&lowering->values);
    if (base.kind != VALUE_PLACE && base.kind != VALUE_ARRAY) {
        lowering_fail(lowering,
                      "this is no function or array, but a bracket follows it: is a '*' missing?");
    }
    Selection selection = start_selection(lowering, node, base);
    SubscriptKind kind = SUBSCRIPT_CONSTANT;
    for (uint32_t i = 0; i < selection.count; i++) {
        SubscriptKind next =
            element_read_subscript(lowering, selection.nodes[i], &selection.subscripts[i]);
        kind = next > kind ? next : kind;
    }
    if (has_trait(lowering, DIALECT_HAS_LET) && selection.brackets != BRACKETS_SQUARE) {
        lowering_fail(lowering, "this is no function, but '(' follows it: is a '*' missing?");
    }
    if (kind == SUBSCRIPT_OTHER ||
        (kind == SUBSCRIPT_CONSTANT && held_by(lowering, base).kind == VALUE_ARRAY)) {
        schedule(lowering, select_evaluated, node, selection.count);
        schedule_children(lowering, lowering_evaluate, node,
                          syntax_at(lowering, node).kind == SYNTAX_INDEX);
        return;
    }
    Value selected = kind == SUBSCRIPT_SYMBOLIC
                         ? select_symbolic(lowering, &selection, purpose)
                         : pick_by_name(lowering, &selection, selection.subscripts);
    array_last(&lowering->values) = selected;
}

/* ---- Places ---- */

static void select_member(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)data;
    Syntax syntax = syntax_at(lowering, node);
    Value base = pop_value(lowering);
    Value held = held_by(lowering, base);
    if (held.kind == VALUE_ARRAY && symbol_is(symbol_at(lowering, syntax.value), "T")) {
        push_value(lowering, array_transpose(lowering, variable_load(lowering, base)));
        return;
    }
    if (base.kind != VALUE_PLACE ||
        (held.kind != VALUE_NOTHING && !has_trait(lowering, DIALECT_PLAIN_ELEMENTS))) {
        lowering_fail(lowering, "fewop cannot take the member '%.*s' of a computed value",
                      NAME_OF(lowering, syntax.value));
    }
    spelling_append_symbol(lowering, variable_at(lowering, base.id)->name);
    char separator = lowering->tree->source.text.items[syntax.offset];
    buffer_text(&lowering->spelling, separator == '-' ? "->" : separator == '%' ? "%" : ".");
    spelling_append_symbol(lowering, syntax.value);
    push_value(lowering, place_value(find_element(lowering, base.id)));
}

static void collect_places(Lowering *lowering, SyntaxId node, uint32_t count) {
    (void)node;
    const Value *places = pop_values(lowering, count);
    push_value(lowering, count == 1 ? *places : array_list(lowering, places, count));
}

static void locate_name(Lowering *lowering, Syntax name, Purpose purpose) {
    if (purpose == FOR_READING ||
        (purpose != FOR_STORING && has_trait(lowering, DIALECT_HAS_LET))) {
        push_value(lowering, place_value(variable_find(lowering, name.value)));
        return;
    }
    VariableId variable = variable_find_for_store(lowering, name.value, purpose == FOR_STORING);
    variable_at(lowering, variable)->hides_constant |= !(name.flags & FLAG_QUOTED);
    push_value(lowering, place_value(variable));
}

void element_locate(Lowering *lowering, SyntaxId node, uint32_t purpose) {
    Syntax syntax = syntax_at(lowering, node);
    bool is_list =
        syntax.kind == SYNTAX_LIST || syntax.kind == SYNTAX_ROW || syntax.kind == SYNTAX_MATRIX;
    if (syntax.kind == SYNTAX_NAME) {
        locate_name(lowering, syntax, purpose);
    } else if (call_is_derivative(lowering, node)) {
        call_take_as_name(lowering, node);
    } else if (syntax.kind == SYNTAX_CALL && purpose == FOR_READING) {
        call_evaluate(lowering, node, 0);
    } else if (syntax.kind == SYNTAX_CALL &&
               !has_trait(lowering, DIALECT_HAS_LET | DIALECT_ONE_VALUE)) {
        locate_name(lowering, syntax, FOR_STORING_ELEMENT);
        element_select(lowering, node, purpose);
    } else if (syntax.kind == SYNTAX_INDEX || syntax.kind == SYNTAX_MEMBER) {
        schedule(lowering, syntax.kind == SYNTAX_INDEX ? element_select : select_member, node,
                 purpose);
        schedule(lowering, element_locate, tree_child(lowering->tree, node, 0),
                 purpose == FOR_READING ? FOR_READING : FOR_STORING_ELEMENT);
    } else if (syntax.kind == SYNTAX_GROUP && lowering->dialect->grammar == GRAMMAR_C) {
        schedule(lowering, element_locate, node - 1, purpose); /* (*p) */
    } else if (purpose == FOR_READING) {
        schedule(lowering, lowering_evaluate, node, 0);
    } else if (is_list && purpose == FOR_STORING) {
        schedule(lowering, collect_places, node, tree_child_count(lowering->tree, node));
        FOR_CHILDREN_BACKWARDS(child, lowering->tree, node) {
            schedule(lowering, element_locate, child, FOR_STORING);
        }
    } else {
        lowering_fail(lowering, "only a name or an element can be assigned to");
    }
}

void element_load(Lowering *lowering, SyntaxId node, uint32_t data) {
    (void)node, (void)data;
    Value value = variable_load(lowering, array_last(&lowering->values));
    array_last(&lowering->values) = value;
}
