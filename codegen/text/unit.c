#include "codegen/text/unit.h"

#include "codegen/text/body.h"
#include "codegen/text/table.h"

enum {
    /* Compilers take more than linear time on a routine. One of up to twice this stays whole. */
    LARGEST_PART = 1500,
    LARGEST_COLD_CODE = 300 /* a longer cold path is a table */
};

static const Tape *schedule(const Naming *naming, const Graph *machine, const Window *window) {
    ScheduleRequest request = {.type = naming->writer->type,
                               .window = window,
                               .is_invariant = machine->signature->is_parameter};
    return tape_schedule(naming->writer->arena, machine, &request);
}

/* Statements are written aside first, since what stands before them depends on them. */
typedef struct Draft {
    Writer *writer;
    Buffer *unit;
    Buffer statements;
} Draft;

static void draft_begin(Draft *draft, Writer *writer) {
    *draft = (Draft){writer, writer->text, {.arena = writer->arena}};
    writer->text = &draft->statements;
    writer->depth = 1;
}

static void draft_open(Draft *draft, const char *template, const Piece *operands) {
    draft->writer->text = draft->unit;
    draft->writer->depth = 0;
    writer_lines(draft->writer, template, operands);
    draft->writer->depth = 1;
}

static void draft_close(Draft *draft, const char *template, const Piece *operands) {
    buffer_append(draft->unit, draft->statements.items, draft->statements.count);
    draft->writer->depth = 0;
    writer_lines(draft->writer, template, operands);
}

Unit unit_write_function(Naming *naming, const Graph *machine) {
    Writer *writer = naming->writer;
    const Language *language = writer->language;
    const Signature *signature = machine->signature;
    uint32_t input_count = signature->inputs.list.count;
    uint32_t output_count = signature->outputs.list.count;
    bool *is_late = arena_array(writer->arena, bool, output_count);
    for (uint32_t i = 0; i < output_count; i++) {
        const char *name = signature->outputs.list.items[i];
        is_late[i] = language->name_style == NAMES_QUOTED &&
                     names_find(&signature->inputs, name, strlen(name)) != NO_ID;
    }
    const Tape *tape = schedule(naming, machine, NULL);
    Body *body = body_new(naming, plan_tape(naming, tape, &(PlanRequest){.is_late = is_late}));
    Draft draft;
    draft_begin(&draft, writer);
    body_write(body, 0, &(Surroundings){0});

    Piece *arguments = arena_copy(writer->arena, naming->inputs, input_count);
    for (uint32_t i = 0; i < input_count && language->argument; i++) {
        arguments[i] = writer_fill(writer, language->argument, &naming->inputs[i]);
    }
    for (uint32_t i = 0; i < body->condition_variables.count; i++) {
        array_push(writer->arena, &body->variables, body->condition_variables.items[i]);
    }
    Piece lists[] = {writer_join(writer, arguments, input_count, ", "),
                     writer_join(writer, naming->outputs, output_count, ", "),
                     writer_join(writer, body->variables.items, body->variables.count, ", ")};
    draft_open(&draft, input_count ? language->input_list : NULL, lists);
    draft_open(&draft, language->open[output_count != 1], lists);
    draft_close(&draft, language->close[output_count != 1], lists);
    return (Unit){0};
}

/* ---- Routines ---- */

/* A routine reads `in` and perhaps one more array, and writes one. */
typedef struct Routine {
    const char *suffix; /* of its name, after the function's */
    const char *open;
    const char *read; /* may be NULL */
    const char *written;
    const char *local; /* an array of its own; may be NULL */
    uint32_t local_count;
    bool uses_inputs;
    bool uses_read;
    Body *body; /* whose variables it declares; may be NULL */
} Routine;

static Piece name_of(Writer *writer, const Routine *routine) {
    return writer_fill(writer, "$F$1", PIECES(piece_of(routine->suffix)));
}

/* The routine's arrays, each through templates[whether it is written]. */
static uint32_t list_arrays(Writer *writer, const Routine *routine, const char *const *templates,
                            Piece list[3]) {
    const char *arrays[] = {writer->language->routines->input_array, routine->read,
                            routine->written};
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        if (arrays[i]) {
            list[count++] = writer_fill(writer, templates[i == 2], PIECES(piece_of(arrays[i])));
        }
    }
    return count;
}

static Piece call_of(Writer *writer, const Routine *routine) {
    static const char *const bare[] = {"$1", "$1"};
    Piece list[3];
    Piece arguments = writer_join(writer, list, list_arrays(writer, routine, bare, list), ", ");
    return writer_fill(writer, writer->language->routines->call,
                       PIECES(name_of(writer, routine), arguments));
}

static void write_call(Writer *writer, const Routine *routine) {
    writer_lines(writer, "$1", PIECES(call_of(writer, routine)));
}

static void finish_routine(Draft *draft, const Routine *routine) {
    Writer *writer = draft->writer;
    const Routines *routines = writer->language->routines;
    const char *unused[] = {routine->uses_inputs ? NULL : routines->input_array,
                            routine->uses_read ? NULL : routine->read};
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        if (unused[i]) {
            writer_lines(writer, routines->unused_parameter,
                         PIECES(piece_of(unused[i]), piece_of(routine->written)));
        }
    }
    Piece list[3];
    uint32_t count = list_arrays(writer, routine, routines->parameter, list);
    Piece head[] = {name_of(writer, routine), writer_join(writer, list, count, ", ")};
    buffer_append(draft->unit, "\n", draft->unit->count > 0);
    bool is_special = routine->local && routines->open_with_array;
    draft_open(draft, is_special ? routines->open_with_array : routine->open, head);
    if (routines->declare_parameter[0]) {
        list_arrays(writer, routine, routines->declare_parameter, list);
        writer_lines(writer, "$1", PIECES(writer_join(writer, list, count, "\n")));
    }
    if (routines->declares_helpers_inside) {
        writer_flush_helpers(writer);
    }
    if (routine->local) {
        writer_lines(
            writer, routines->local_array,
            PIECES(piece_of(routine->local), writer_integer(writer, routine->local_count)));
    }
    if (routine->body) {
        body_declare_variables(routine->body);
    }
    draft_close(draft, routines->close, head);
}

static void write_segment(Routine *routine, Body *body, uint32_t segment, Surroundings around) {
    body_write(body, segment, &around);
    routine->body = body;
    routine->uses_inputs |= body->reads_inputs;
    routine->uses_read |= body->reads_slots;
}

static Routine part_of(Writer *writer, uint32_t segment, const char *array) {
    Piece suffix = writer_fill(writer, "_part$1", PIECES(writer_integer(writer, segment + 1)));
    return (Routine){
        .suffix = suffix.text, .open = writer->language->routines->open_private, .written = array};
}

static void write_parts(Body *body, uint32_t first, uint32_t end) {
    for (uint32_t segment = first; segment < end; segment++) {
        Routine part = part_of(body->writer, segment, "work");
        Draft draft;
        draft_begin(&draft, body->writer);
        write_segment(&part, body, segment,
                      (Surroundings){"work", "work", body->plan->prepared_count, NULL});
        finish_routine(&draft, &part);
    }
}

static void call_parts(Writer *writer, uint32_t first, uint32_t end, const char *array) {
    for (uint32_t segment = first; segment < end; segment++) {
        Routine part = part_of(writer, segment, array);
        write_call(writer, &part);
    }
}

static void clear_flag(Body *body, const char *array) {
    Writer *writer = body->writer;
    writer_lines(writer,
                 body->plan->request.is_guarded ? writer->language->statements->assign : NULL,
                 PIECES(body_element(writer, array, FLAG_SLOT), writer_literal(writer, 0)));
}

static void test_flag(Writer *writer, const char *array, const char *on_outside) {
    if (on_outside) {
        Piece flag = body_element(writer, array, FLAG_SLOT);
        Piece is_set = writer_spell(writer, OP_LESS, PIECES(writer_literal(writer, 0), flag));
        body_write_if(writer, is_set, "$1", PIECES(piece_of(on_outside)));
    }
}

static void write_copy(Writer *writer, const char *to, const char *from, uint32_t count,
                       uint32_t offset) {
    writer_lines(writer, writer->language->routines->copy,
                 PIECES(piece_of(to), piece_of(from), writer_integer(writer, count),
                        writer_integer(writer, offset)));
}

static void write_preparation(Body *body, Routine *routine) {
    uint32_t segments = body->plan->preparing_segments;
    if (segments > 1) {
        write_parts(body, 0, segments);
    }
    Draft draft;
    draft_begin(&draft, body->writer);
    clear_flag(body, routine->written);
    if (segments > 1) {
        call_parts(body->writer, 0, segments, routine->written);
        routine->uses_inputs = true;
    } else {
        write_segment(routine, body, 0, (Surroundings){.slots = routine->written});
    }
    finish_routine(&draft, routine);
}

/* The segments that vary: in the routine itself, or in parts that it calls. */
static void write_evaluation(Body *body, Routine *routine, const char *on_outside) {
    Writer *writer = body->writer;
    const Plan *plan = body->plan;
    uint32_t first = plan->preparing_segments;
    Draft draft;
    if (!plan_is_split(plan)) {
        draft_begin(&draft, writer);
        if (routine->read && on_outside) {
            test_flag(writer, routine->read, on_outside);
            routine->uses_inputs = routine->uses_read = true;
        }
        write_segment(routine, body, first, (Surroundings){routine->read, "out", 0, on_outside});
        routine->uses_inputs |= on_outside != NULL;
        finish_routine(&draft, routine);
        return;
    }
    write_parts(body, first, plan->segment_ends.count);
    draft_begin(&draft, writer);
    routine->local = "work";
    routine->local_count = plan->slot_count;
    routine->uses_inputs = routine->uses_read = true;
    if (routine->read) {
        write_copy(writer, "work", routine->read, plan->prepared_count, 0);
    } else {
        clear_flag(body, "work");
    }
    call_parts(writer, first, plan->segment_ends.count, "work");
    test_flag(writer, "work", on_outside);
    write_copy(writer, "out", "work", plan->tape->signature->outputs.list.count,
               plan->prepared_count);
    finish_routine(&draft, routine);
}

/* Writes the formula as written, and returns the statements that call it and leave. */
static const char *write_cold_path(Naming *naming, const Graph *fallback, Unit *unit) {
    Writer *writer = naming->writer;
    const Routines *routines = writer->language->routines;
    ScheduleRequest request = {.type = writer->type};
    const Tape *tape = tape_schedule(writer->arena, fallback, &request);
    Routine routine = {.suffix = "_as_written", .open = routines->open_private, .written = "out"};
    Draft draft;
    draft_begin(&draft, writer);
    if (tape->count > LARGEST_COLD_CODE) {
        routine.local = TABLE_VALUES;
        routine.local_count = table_write(naming, tape);
        routine.uses_inputs = true;
    } else {
        const Plan *plan = plan_tape(naming, tape, &(PlanRequest){0});
        unit->has_rounded_product = plan->has_rounded_product;
        write_segment(&routine, body_new(naming, plan), 0, (Surroundings){.outputs = "out"});
        naming->temporary_count = 0;
    }
    finish_routine(&draft, &routine);
    return writer_fill(writer, "$1\n$2",
                       PIECES(call_of(writer, &routine), piece_of(routines->leave)))
        .text;
}

static bool has_invariant_work(const Tape *tape) {
    for (uint32_t i = 0; tape->signature->is_parameter && i < tape->invariant_count; i++) {
        Operator op = tape->instructions[i].op;
        if (OPERATOR_FACTS[op].arity && !is_call_link(op)) {
            return true;
        }
    }
    return false;
}

Unit unit_write_routines(Naming *naming, const Program *program) {
    Writer *writer = naming->writer;
    const Routines *routines = writer->language->routines;
    Unit unit = {0};
    const char *on_outside =
        program->fallback ? write_cold_path(naming, program->fallback, &unit) : NULL;
    const Tape *tape = schedule(naming, program->optimized, on_outside ? &program->window : NULL);
    PlanRequest request = {.is_guarded = on_outside != NULL,
                           .prepares = has_invariant_work(tape),
                           .largest_part = LARGEST_PART};
    const Plan *plan = plan_tape(naming, tape, &request);
    unit.has_rounded_product |= plan->has_rounded_product;
    Body *body = body_new(naming, plan);
    Routine whole = {.suffix = "", .open = routines->open_public, .written = "out"};
    if (!request.prepares) {
        write_evaluation(body, &whole, on_outside);
        return unit;
    }

    unit.prepared_count = plan->prepared_count;
    Routine prepare = {.suffix = "_prepare", .open = whole.open, .written = "prepared"};
    Routine evaluate = {"_evaluate", whole.open, .read = "prepared", .written = "out"};
    buffer_append(writer->text, "\n", writer->text->count > 0);
    writer_lines(writer, routines->prepared_count,
                 PIECES(writer_integer(writer, plan->prepared_count)));
    write_preparation(body, &prepare);
    write_evaluation(body, &evaluate, on_outside);
    Draft draft;
    draft_begin(&draft, writer);
    write_call(writer, &prepare);
    write_call(writer, &evaluate);
    whole.local = "prepared";
    whole.local_count = plan->prepared_count;
    whole.uses_inputs = true;
    finish_routine(&draft, &whole);
    return unit;
}
