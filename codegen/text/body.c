#include "codegen/text/body.h"

#include "codegen/text/expression.h"
#include "ir/exact.h"

#include <math.h>

enum {
    FEW_INPUTS = 16, /* are all loaded at the top; more would only be spilled from there */
    TESTS_PER_IF = 4,
    NAMES_PER_DECLARATION = 12
};

Body *body_new(Naming *naming, const Plan *plan) {
    Arena *arena = naming->writer->arena;
    uint32_t count = plan->tape->count;
    Body *body = arena_array(arena, Body, 1);
    *body = (Body){.naming = naming,
                   .writer = naming->writer,
                   .plan = plan,
                   .pieces = arena_zeroed(arena, Piece, count),
                   .loaded_in = arena_ids(arena, plan->tape->signature->inputs.list.count)};
    if (naming->writer->language->reuses_variables) {
        body->expiring = arena_ids(arena, count + 1);
        body->next_expiring = arena_array(arena, uint32_t, count);
    }
    return body;
}

static const Statements *statements_of(const Body *body) {
    return body->writer->language->statements;
}

static Node instruction_at(const Body *body, uint32_t index) {
    return body->plan->tape->instructions[index];
}

Piece body_element(Writer *writer, const char *array, uint32_t index) {
    const Routines *routines = writer->language->routines;
    Piece position = writer_integer(writer, (uint64_t)index + routines->first_index);
    return writer_fill(writer, routines->element, PIECES(piece_of(array), position));
}

void body_write_if(Writer *writer, Piece condition, const char *template, const Piece *operands) {
    writer_lines(writer, writer->language->statements->branch_open, &condition);
    writer->depth++;
    writer_lines(writer, template, operands);
    writer->depth--;
    writer_lines(writer, writer->language->statements->branch_close, NULL);
}

/* ---- Expressions ---- */

static Piece piece_at(Body *body, uint32_t index) {
    const Value *value = &body->plan->values[index];
    if (value->home != HOME_SLOT) {
        return body->pieces[index];
    }
    body->reads_slots = true;
    return body_element(body->writer, body->around.slots, value->slot);
}

static bool is_whole_power(const Body *body, Node node) {
    if (node.op != OP_POW || instruction_at(body, node.operand[1]).op != OP_CONSTANT) {
        return false;
    }
    double exponent = node_constant(instruction_at(body, node.operand[1]));
    return fabs(exponent) <= LARGEST_EXPANDED_POWER && exponent == trunc(exponent);
}

static Piece expression_at(Body *body, uint32_t index) {
    Writer *writer = body->writer;
    const Tape *tape = body->plan->tape;
    Node node = instruction_at(body, index);
    if (node.op == OP_CONSTANT) {
        return writer_literal(writer, node_constant(node));
    }
    uint32_t function = plan_operands(writer->arena, tape, index, &body->operands);
    array_reserve(writer->arena, &body->operand_pieces, body->operands.count + 3);
    Piece *pieces = body->operand_pieces.items;
    for (uint32_t k = 0; k < body->operands.count; k++) {
        pieces[k] = piece_at(body, body->operands.items[k]);
    }
    if (function != NO_ID) {
        return expression_of_call(body->naming, tape->signature, function, pieces);
    }
    if (writer->language->spellings[SPELL_WHOLE_POWER].text && is_whole_power(body, node)) {
        return writer_spell(writer, SPELL_WHOLE_POWER, pieces);
    }
    Node divisor = instruction_at(body, node.operand[node.op == OP_DIVIDE]);
    if (node.op == OP_DIVIDE && writer->language->routines && divisor.op == OP_CONSTANT &&
        node_constant(divisor) == 0) {
        /* The same value, without a compiler's complaint. */
        pieces[1] = writer_literal(writer, copysign(INFINITY, node_constant(divisor)));
        node.op = OP_MULTIPLY;
    }
    return expression_of_operator(writer, node.op, pieces, body->plan->values[index].summed);
}

/* ---- Variables ---- */

static bool is_late(const Body *body, uint32_t output) {
    return body->plan->request.is_late && body->plan->request.is_late[output];
}

/* The output whose name the value's variable takes, or NO_ID. */
static uint32_t naming_output(const Body *body, uint32_t index) {
    uint32_t output = body->plan->values[index].first_output;
    while (output != NO_ID && is_late(body, output)) {
        output = body->plan->next_output[output];
    }
    return output;
}

static Piece list_variable(Body *body, Piece name) {
    PieceArray *list = name.is_condition ? &body->condition_variables : &body->variables;
    array_push(body->writer->arena, list, name);
    return name;
}

static Piece new_variable(Body *body, uint32_t index) {
    const Value *value = &body->plan->values[index];
    uint32_t output = naming_output(body, index);
    if (output != NO_ID) {
        return list_variable(body, body->naming->outputs[output]);
    }
    bool is_condition = operator_has(instruction_at(body, index).op, TRAIT_BOOLEAN) &&
                        body->writer->language->spellings[SPELL_AS_NUMBER].text;
    bool is_idle = body->idle.count > 0;
    Piece name = is_idle ? array_pop(&body->idle) : naming_temporary(body->naming);
    name.is_condition = is_condition;
    if (body->expiring && value->uses) {
        body->next_expiring[index] = body->expiring[value->last_use];
        body->expiring[value->last_use] = index;
    }
    return is_idle ? name : list_variable(body, name);
}

static void release_variables(Body *body, uint32_t index) {
    for (uint32_t i = body->expiring[index]; i != NO_ID; i = body->next_expiring[i]) {
        array_push(body->writer->arena, &body->idle, body->pieces[i]);
    }
}

static void declare_variable(Body *body, uint32_t index) {
    const Statements *statements = statements_of(body);
    Piece name = body->pieces[index] = new_variable(body, index);
    writer_lines(body->writer,
                 name.is_condition ? statements->declare_condition : statements->declare, &name);
}

void body_declare_variables(Body *body) {
    const char *templates[] = {statements_of(body)->variables,
                               statements_of(body)->condition_variables};
    const PieceArray *lists[] = {&body->variables, &body->condition_variables};
    for (size_t kind = 0; kind < COUNT_OF(lists) && templates[kind]; kind++) {
        for (uint32_t i = 0; i < lists[kind]->count; i += NAMES_PER_DECLARATION) {
            uint32_t count = lists[kind]->count - i;
            count = count < NAMES_PER_DECLARATION ? count : NAMES_PER_DECLARATION;
            Piece names = writer_join(body->writer, lists[kind]->items + i, count, ", ");
            writer_lines(body->writer, templates[kind], &names);
        }
    }
}

/* ---- Statements ---- */

static void write_definition(Body *body, uint32_t index, Piece expression) {
    const Statements *statements = statements_of(body);
    const char *template = statements->assign;
    if (body->plan->values[index].home == HOME_VARIABLE) {
        body->pieces[index] = new_variable(body, index);
        const char *special = naming_output(body, index) != NO_ID ? statements->define_output
                              : body->pieces[index].is_condition  ? statements->define_condition
                                                                  : NULL;
        template = special ? special : statements->define;
    }
    Piece name = piece_at(body, index);
    expression = name.is_condition ? expression : writer_as_number(body->writer, expression);
    writer_lines(body->writer, template, PIECES(name, expression));
}

/* An impure call, which happens only if its condition holds. */
static void write_effect(Body *body, uint32_t index, Piece call) {
    Writer *writer = body->writer;
    uint32_t tested = instruction_at(body, index).operand[1];
    Node test = instruction_at(body, tested);
    Piece zero = writer_literal(writer, 0);
    if (test.op == OP_CONSTANT && node_constant(test) != 0) {
        write_definition(body, index, call);
    } else if (!statements_of(body)->branch_open) {
        Piece operands[] = {piece_at(body, tested), call, zero};
        write_definition(body, index,
                         expression_of_operator(writer, OP_SELECT, operands, NOT_SUMMED));
    } else {
        Piece condition = writer_as_condition(writer, piece_at(body, tested));
        if (body->plan->values[index].home == HOME_VARIABLE) {
            body->idle.count = 0; /* the call has yet to read those just released */
            declare_variable(body, index);
        } else {
            write_definition(body, index, zero);
        }
        body_write_if(writer, condition, statements_of(body)->assign,
                      PIECES(piece_at(body, index), call));
    }
    if (!body->plan->values[index].uses) {
        writer_lines(writer, statements_of(body)->discard, &body->pieces[index]);
    }
}

static void write_instruction(Body *body, uint32_t index) {
    Node node = instruction_at(body, index);
    if (is_call_link(node.op)) {
        return;
    }
    if (node.op == OP_INPUT) {
        body->pieces[index] = body->naming->inputs[node.operand[0]];
        return;
    }
    Piece expression = expression_at(body, index);
    if (body->expiring) {
        release_variables(body, index);
    }
    if (node.op == OP_EFFECT) {
        write_effect(body, index, expression);
    } else if (body->plan->values[index].home == HOME_INLINE) {
        body->pieces[index] = expression;
    } else {
        write_definition(body, index, expression);
    }
}

static bool opens_branch(const Body *body, uint32_t index) {
    return body->next_branch < body->plan->branches.count &&
           body->plan->branches.items[body->next_branch].first == index;
}

/* An outermost branch, with those inside it. */
static void write_branch(Body *body, Branch outermost) {
    Writer *writer = body->writer;
    for (uint32_t i = outermost.first; i < outermost.end; i++) {
        if (body->plan->values[i].home == HOME_OUTER_VARIABLE) {
            declare_variable(body, i);
        } else if (body->plan->values[i].home == HOME_SLOT) {
            write_definition(body, i, writer_literal(writer, 0));
        }
    }
    IdArray ends = {0};
    for (uint32_t i = outermost.first; i < outermost.end; i++) {
        while (opens_branch(body, i)) {
            Branch branch = body->plan->branches.items[body->next_branch++];
            Piece condition = writer_as_condition(writer, piece_at(body, branch.condition));
            condition = branch.when_holds ? condition : writer_spell(writer, OP_NOT, &condition);
            writer_lines(writer, statements_of(body)->branch_open, &condition);
            writer->depth++;
            array_push(writer->arena, &ends, branch.end);
        }
        write_instruction(body, i);
        for (; ends.count && array_last(&ends) == i + 1; ends.count--) {
            writer->depth--;
            writer_lines(writer, statements_of(body)->branch_close, NULL);
        }
    }
}

/* ---- Inputs, the guard and outputs ---- */

static void write_tests(Body *body) {
    Writer *writer = body->writer;
    if (!body->untested.count) {
        return;
    }
    Piece any = body->untested.items[0];
    for (uint32_t i = 1; i < body->untested.count; i++) {
        any.level = LEVEL_COMPARISON; /* a chain of ORs needs no parentheses */
        any = writer_spell(writer, OP_OR, PIECES(any, body->untested.items[i]));
    }
    body->untested.count = 0;
    if (body->around.on_outside) {
        body_write_if(writer, any, "$1", PIECES(piece_of(body->around.on_outside)));
        return;
    }
    Piece flag = body_element(writer, body->around.slots, FLAG_SLOT);
    body_write_if(writer, any, statements_of(body)->assign,
                  PIECES(flag, writer_literal(writer, 1)));
    body->reads_slots = true;
}

static void watch(Body *body, Piece value) {
    value = writer_as_number(body->writer, value);
    array_push(body->writer->arena, &body->untested,
               writer_spell(body->writer, SPELL_OUTSIDE, &value));
    if (body->untested.count == TESTS_PER_IF) {
        write_tests(body);
    }
}

static bool stores_outputs(const Body *body) {
    return body->segment >= body->plan->preparing_segments;
}

/* Appends the inputs that instructions first to end - 1 need, and that this segment has not. */
static void find_loads(Body *body, uint32_t first, uint32_t end, bool only_outputs,
                       IdArray *loads) {
    Arena *arena = body->writer->arena;
    for (uint32_t i = first; i < end; i++) {
        const Value *value = &body->plan->values[i];
        plan_operands(arena, body->plan->tape, i, &body->operands);
        body->operands.count = only_outputs ? 0 : body->operands.count;
        if ((value->first_output != NO_ID && stores_outputs(body)) ||
            (value->is_watched && !only_outputs)) {
            array_push(arena, &body->operands, i);
        }
        for (uint32_t k = 0; k < body->operands.count; k++) {
            Node node = instruction_at(body, body->operands.items[k]);
            if (node.op == OP_INPUT && body->loaded_in[node.operand[0]] != body->segment) {
                body->loaded_in[node.operand[0]] = body->segment;
                array_push(arena, loads, node.operand[0]);
                array_push(arena, loads, only_outputs ? end : i);
            }
        }
    }
}

static void write_load(Body *body, uint32_t slot) {
    Writer *writer = body->writer;
    const Routines *routines = writer->language->routines;
    Piece name = body->naming->inputs[slot];
    Piece source = routines ? body_element(writer, routines->input_array, slot) : name;
    writer_lines(writer, statements_of(body)->load, PIECES(name, source));
    if (routines) {
        list_variable(body, name);
    }
    body->reads_inputs = true;
}

static void write_output(Body *body, uint32_t output, Piece value) {
    Writer *writer = body->writer;
    const Statements *statements = statements_of(body);
    Piece name = body->naming->outputs[output];
    value = writer_as_number(writer, value);
    if (body->around.outputs) {
        name = body_element(writer, body->around.outputs, body->around.first_output + output);
        writer_lines(writer, statements->assign, PIECES(name, value));
    } else if (value.text != name.text) {
        writer_lines(writer,
                     statements->define_output ? statements->define_output : statements->define,
                     PIECES(is_late(body, output) ? name : list_variable(body, name), value));
    }
}

static void write_outputs(Body *body, uint32_t first, uint32_t end) {
    const Plan *plan = body->plan;
    for (uint32_t i = first; i < end && stores_outputs(body); i++) {
        for (uint32_t k = plan->values[i].first_output; k != NO_ID; k = plan->next_output[k]) {
            if (!is_late(body, k)) {
                write_output(body, k, piece_at(body, i));
            }
        }
    }
}

/* They are assigned as if all at once, so inputs that the later ones copy are saved first. */
static void write_late_outputs(Body *body) {
    const Tape *tape = body->plan->tape;
    PieceArray values = {0};
    for (uint32_t k = 0; k < tape->signature->outputs.list.count; k++) {
        if (!is_late(body, k)) {
            continue;
        }
        Piece value = body->pieces[tape->outputs[k]];
        if (values.count && instruction_at(body, tape->outputs[k]).op == OP_INPUT) {
            Piece copy = list_variable(body, naming_temporary(body->naming));
            writer_lines(body->writer, statements_of(body)->define, PIECES(copy, value));
            value = copy;
        }
        array_push(body->writer->arena, &values, value);
    }
    for (uint32_t k = 0, written = 0; written < values.count; k++) {
        if (is_late(body, k)) {
            write_output(body, k, values.items[written++]);
        }
    }
}

/* Loads all at once, in the order of the slots, and tests those that are watched. */
static void write_all_loads(Body *body, uint32_t first, uint32_t end) {
    for (uint32_t slot = 0; slot < body->plan->tape->signature->inputs.list.count; slot++) {
        if (body->loaded_in[slot] == body->segment) {
            write_load(body, slot);
        }
    }
    for (uint32_t i = first; i < end; i++) {
        Node node = instruction_at(body, i);
        if (node.op == OP_INPUT && body->plan->values[i].is_watched) {
            watch(body, body->naming->inputs[node.operand[0]]);
        }
    }
    write_tests(body);
}

void body_write(Body *body, uint32_t segment, const Surroundings *around) {
    const Plan *plan = body->plan;
    uint32_t first = segment ? plan->segment_ends.items[segment - 1] : 0;
    uint32_t end = plan->segment_ends.items[segment];
    body->segment = segment;
    body->around = *around;
    body->variables.count = body->condition_variables.count = 0;
    body->reads_inputs = body->reads_slots = false;

    uint32_t unstored = segment == plan->preparing_segments ? 0 : first;
    IdArray loads = {0}; /* pairs of an input and the first instruction that needs it */
    find_loads(body, unstored, first, true, &loads);
    find_loads(body, first, end, false, &loads);
    bool loads_early = loads.count <= 2 * FEW_INPUTS || !around->outputs || first == end;
    if (loads_early) {
        write_all_loads(body, first, end);
    }

    /* `out` may overlap `in`, which the loads and the cold path must find unchanged. */
    uint32_t stores_from = loads_early ? first : array_last(&loads) + 1;
    for (uint32_t i = stores_from; i < end; i++) {
        bool is_tested = loads_early && instruction_at(body, i).op == OP_INPUT;
        stores_from = plan->values[i].is_watched && !is_tested ? i + 1 : stores_from;
    }
    uint32_t loaded = loads_early ? loads.count : 0;
    for (uint32_t i = first, next; i < end; i = next) {
        bool branches = opens_branch(body, i);
        next = branches ? plan->branches.items[body->next_branch].end : i + 1;
        for (; loaded < loads.count && loads.items[loaded + 1] < next; loaded += 2) {
            write_load(body, loads.items[loaded]);
        }
        if (branches) {
            write_branch(body, plan->branches.items[body->next_branch]);
        } else {
            write_instruction(body, i);
        }
        for (uint32_t k = i; k < next; k++) {
            if (plan->values[k].is_watched &&
                !(loads_early && instruction_at(body, k).op == OP_INPUT)) {
                watch(body, piece_at(body, k));
            }
        }
        if (next >= stores_from) {
            write_tests(body);
            write_outputs(body, unstored, next);
            unstored = next;
        }
    }
    write_outputs(body, unstored, end);
    write_late_outputs(body);
}
