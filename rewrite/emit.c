/* An optimized group as edits of the file.
 *
 * Each instruction gets a place: before one of the group's loops if nothing in that loop changes
 * it, or else before the first statement that needs it. Places are numbered in that order.
 */
#include "rewrite/group.h"

#include "codegen/tape.h"
#include "codegen/text/expression.h"
#include "rewrite/fortran_line.h"
#include "rewrite/intrinsic.h"

enum { DEEPEST_MARGIN = 30, LATEST_START = 56, NAMES_PER_DECLARATION = 8 };

typedef struct Placed {
    uint32_t place;
    uint32_t last_place; /* that reads it */
    uint32_t uses;
    uint32_t uses_in_place;
    uint32_t next; /* in the same place */
    bool is_term;  /* of a sum */
    bool is_named;
    Piece piece;
} Placed;

typedef struct Emitter {
    const Group *group;
    SourceFile *file;
    Naming *naming;
    Writer *writer;
    Language *language; /* the writer's, whose margin changes from place to place */
    const Tape *tape;
    Placed *values;
    uint32_t *first_in_place;
    ARRAY(Piece) temporaries;
    EditArray edits;
} Emitter;

static uint32_t place_of_statement(const Emitter *emitter, uint32_t statement) {
    return emitter->group->loops.count + statement;
}

static void add_use(Placed *value, uint32_t place, bool is_hoisted) {
    value->uses++;
    value->last_place = place > value->last_place ? place : value->last_place;
    if (!is_hoisted && place < value->place) {
        value->place = place;
        value->uses_in_place = 0;
    }
    value->uses_in_place += place == value->place;
}

/* Returns whether any work leaves a loop. */
static bool find_places(Emitter *emitter, Arena *arena) {
    const Tape *tape = emitter->tape;
    uint32_t loop_count = emitter->group->loops.count;
    uint32_t *depths = arena_zeroed(arena, uint32_t, tape->count);
    bool *is_hoisted = arena_array(arena, bool, tape->count);
    bool hoists = false;
    for (uint32_t i = 0; i < tape->count; i++) {
        Node node = tape->instructions[i];
        depths[i] = node.op == OP_INPUT ? emitter->group->inputs.items[node.operand[0]].depth : 0;
        for (uint32_t k = 0; k < node_arity(node); k++) {
            depths[i] = depths[node.operand[k]] > depths[i] ? depths[node.operand[k]] : depths[i];
        }
        is_hoisted[i] = depths[i] < loop_count && node_arity(node) && node.op != OP_NEGATE;
        emitter->values[i] = (Placed){.place = is_hoisted[i] ? depths[i] : NO_ID};
        hoists |= is_hoisted[i];
    }
    for (uint32_t k = 0; k < emitter->group->count; k++) {
        uint32_t output = tape->outputs[k];
        add_use(&emitter->values[output], place_of_statement(emitter, k), is_hoisted[output]);
    }
    for (uint32_t i = tape->count; i-- > 0;) {
        Node node = tape->instructions[i];
        const Placed *user = &emitter->values[i];
        for (uint32_t k = 0; k < node_arity(node); k++) {
            Placed *operand = &emitter->values[node.operand[k]];
            add_use(operand, user->place, is_hoisted[node.operand[k]]);
            operand->is_term |= node.op == OP_ADD || node.op == OP_SUBTRACT ||
                                (node.op == OP_NEGATE && user->is_term) ||
                                (k == 2 && node.op != OP_FMA);
        }
    }
    return hoists;
}

/* An input that a store may change before its last use is copied where the text first read it. */
static bool place_inputs(Emitter *emitter) {
    const Group *group = emitter->group;
    for (uint32_t i = 0; i < emitter->tape->count; i++) {
        Node node = emitter->tape->instructions[i];
        Placed *value = &emitter->values[i];
        if (node.op != OP_INPUT || !value->uses ||
            group->inputs.items[node.operand[0]].depth < group->loops.count) {
            continue;
        }
        GroupInput input = group->inputs.items[node.operand[0]];
        if (value->place < place_of_statement(emitter, input.first_statement)) {
            return false;
        }
        Span steps = {group->statements[input.last_statement].step,
                      group->statements[value->last_place - group->loops.count].step};
        value->is_named = effect_changes(emitter->file, input.span, steps, NO_ID);
        value->place = place_of_statement(emitter, input.first_statement);
    }
    return true;
}

static bool is_spelled(const Emitter *emitter, Operator op) {
    const Spelling *spelling = &emitter->language->spellings[op];
    Piece blank = piece_of("");
    if (!spelling->text || spelling->helpers[0] || operator_has(op, TRAIT_BOOLEAN)) {
        return false;
    }
    char *name = (char *)writer_spell(emitter->writer, op, PIECES(blank, blank, blank)).text;
    name[strcspn(name, "(")] = '\0';
    return spelling->level != LEVEL_ATOM || intrinsic_find(emitter->file, name);
}

static bool link_places(Emitter *emitter) {
    bool is_checked[OPERATOR_COUNT] = {[OP_INPUT] = true, [OP_CONSTANT] = true};
    for (uint32_t i = emitter->tape->count; i-- > 0;) {
        Node node = emitter->tape->instructions[i];
        Placed *value = &emitter->values[i];
        bool is_finite = node.op != OP_CONSTANT || node_constant(node) - node_constant(node) == 0;
        if (!is_finite || (!is_checked[node.op] && !is_spelled(emitter, node.op))) {
            return false;
        }
        is_checked[node.op] = true;
        if (value->uses) {
            value->next = emitter->first_in_place[value->place];
            emitter->first_in_place[value->place] = i;
        }
    }
    return true;
}

/* ---- Text ---- */

static const char *spaces(Arena *arena, uint32_t count) {
    char *text = arena_filled(arena, count + 1, 1, ' ');
    text[count] = '\0';
    return text;
}

/* Starts lines that are indented like the statement at `offset`. */
static void begin_lines(Emitter *emitter, Buffer *lines, uint32_t offset) {
    const SourceFile *file = emitter->file;
    *lines = (Buffer){.arena = file->arena};
    emitter->writer->text = lines;
    emitter->writer->depth = 0;
    const char *line = file->text + file_line_start(file, offset);
    uint32_t width = file_is_c(file) ? (uint32_t)strspn(line, " \t") : fortran_column(file, offset);
    width = width < DEEPEST_MARGIN ? width : DEEPEST_MARGIN;
    emitter->language->margin =
        file_is_c(file) ? arena_string(file->arena, line, width) : spaces(file->arena, width);
}

static void add_edit(Emitter *emitter, uint32_t offset, uint32_t end, const char *text) {
    array_push(emitter->file->arena, &emitter->edits, (Edit){offset, end, 0, text});
}

static void insert_lines(Emitter *emitter, Buffer *lines, uint32_t offset) {
    if (!lines->count) {
        return;
    }
    if (file_is_c(emitter->file)) {
        buffer_text(lines, emitter->language->margin);
        add_edit(emitter, offset, offset, buffer_string(lines) + strlen(emitter->language->margin));
    } else {
        offset = file_line_start(emitter->file, offset);
        add_edit(emitter, offset, offset, buffer_string(lines));
    }
}

static Piece piece_of_instruction(Emitter *emitter, uint32_t index) {
    Node node = emitter->tape->instructions[index];
    if (node.op == OP_INPUT) {
        return emitter->group->inputs.items[node.operand[0]].text;
    }
    if (node.op == OP_CONSTANT) {
        return writer_literal(emitter->writer, node_constant(node));
    }
    Piece operands[3];
    for (uint32_t k = 0; k < node_arity(node); k++) {
        operands[k] = emitter->values[node.operand[k]].piece;
    }
    return expression_of_operator(emitter->writer, node.op, operands,
                                  emitter->values[index].is_term ? SUMMED_AS_ADDEND : NOT_SUMMED);
}

/* `kept` is a value that the statement's own target will hold for later places, or NO_ID. */
static void write_place(Emitter *emitter, uint32_t place, const char *template, uint32_t kept) {
    uint32_t widest = file_is_c(emitter->file) ? 90 : 260;
    for (uint32_t i = emitter->first_in_place[place]; i != NO_ID; i = emitter->values[i].next) {
        Placed *value = &emitter->values[i];
        value->piece = piece_of_instruction(emitter, i);
        bool is_result = place >= emitter->group->loops.count &&
                         emitter->tape->outputs[place - emitter->group->loops.count] == i;
        bool is_shared = value->uses > 1 || value->last_place != place;
        value->is_named |= node_arity(emitter->tape->instructions[i]) && i != kept &&
                           (is_shared || (value->piece.length > widest && !is_result));
        if (value->is_named) {
            Piece name = naming_temporary(emitter->naming);
            writer_lines(emitter->writer, template, PIECES(name, value->piece));
            array_push(emitter->file->arena, &emitter->temporaries, name);
            value->piece = name;
        }
    }
}

/* Hoisted work runs only if the loops do, since what it reads may not exist otherwise. */
static void write_hoisted(Emitter *emitter, uint32_t depth) {
    const Group *group = emitter->group;
    const Statements *statements = emitter->language->statements;
    Writer *writer = emitter->writer;
    Loop *loop = &emitter->file->loops.items[group->loops.items[depth]];
    uint32_t first_temporary = emitter->temporaries.count;
    Buffer guarded;
    begin_lines(emitter, &guarded, loop->offset);
    for (uint32_t i = depth; i < group->loops.count; i++) {
        const char *test = emitter->file->loops.items[group->loops.items[i]].entry_test;
        if (i == depth || strcmp(test, loop->entry_test) != 0) {
            writer_lines(writer, statements->branch_open, PIECES(piece_of(test)));
            writer->depth++;
        }
    }
    write_place(emitter, depth, statements->assign, NO_ID);
    while (writer->depth > 0) {
        writer->depth--;
        writer_lines(writer, statements->branch_close, NULL);
    }
    if (first_temporary == emitter->temporaries.count) {
        return;
    }
    Buffer lines;
    begin_lines(emitter, &lines, loop->offset);
    if (loop->needs_braces) {
        loop->needs_braces = false;
        add_edit(emitter, loop->offset, loop->offset, "{ ");
        add_edit(emitter, loop->end, loop->end, " }");
    }
    for (uint32_t i = first_temporary; i < emitter->temporaries.count; i++) {
        writer_lines(writer, statements->declare, &emitter->temporaries.items[i]);
    }
    buffer_append(&lines, guarded.items, guarded.count);
    insert_lines(emitter, &lines, loop->offset);
}

static void replace_value(Emitter *emitter, const Assignment *statement, Piece value) {
    const SourceFile *file = emitter->file;
    uint32_t offset = lexeme_at(file, statement->value.first).offset;
    if (file_is_c(file)) {
        add_edit(emitter, offset, statement->value_end, value.text);
        return;
    }
    Buffer text = {.arena = file->arena};
    uint32_t column = fortran_column(file, offset);
    if (column > LATEST_START) {
        buffer_text(&text, emitter->language->line_break);
        column = (uint32_t)strlen(strchr(emitter->language->line_break, '\n') + 1);
    }
    Buffer lines = {.arena = file->arena};
    emitter->writer->text = &lines;
    emitter->language->margin = spaces(file->arena, column);
    writer_lines(emitter->writer, "$1", &value);
    buffer_append(&text, lines.items + column, lines.count - column - 1);
    add_edit(emitter, offset, statement->value_end, buffer_string(&text));
}

static void write_statement(Emitter *emitter, uint32_t index) {
    const Group *group = emitter->group;
    const SourceFile *file = emitter->file;
    const Assignment *statement = &group->statements[index];
    uint32_t place = place_of_statement(emitter, index);
    uint32_t output = emitter->tape->outputs[index];
    Placed *value = &emitter->values[output];
    Span later = {statement->step + 1,
                  group->statements[value->last_place - group->loops.count].step};
    bool keeps = group->is_read_back.items[index] && value->place == place &&
                 value->uses_in_place == 1 && node_arity(emitter->tape->instructions[output]) &&
                 !effect_changes(file, statement->target, later, NO_ID);
    Buffer lines;
    begin_lines(emitter, &lines, statement->offset);
    if (statement->comments) {
        buffer_text(&lines, file_is_c(file) ? emitter->language->margin : "");
        buffer_text(&lines, statement->comments);
    }
    write_place(emitter, place, emitter->language->statements->define, keeps ? output : NO_ID);
    insert_lines(emitter, &lines, statement->offset);
    replace_value(emitter, statement, value->piece);

    Piece target = piece_of(lexemes_text(file, statement->target, NO_ID, NULL));
    value->piece = keeps ? target : value->piece;
    bool is_local = statement->target.first + 1 == statement->target.end;
    if (file_is_c(file) && is_local && group->is_read_back.items[index] &&
        !(keeps && value->uses > 1)) {
        /* It may have lost its last reader, and compilers would warn of that. */
        add_edit(emitter, statement->end, statement->end,
                 writer_fill(emitter->writer, " (void)$1;", &target).text);
    }
}

/* C declares them where they are defined. Threads must not share them, and then Fortran needs a
 * BLOCK; nothing is hoisted there. */
static void declare_temporaries(Emitter *emitter, uint32_t hoisted_count) {
    SourceFile *file = emitter->file;
    const Assignment *first = &emitter->group->statements[0];
    const Assignment *last = first + emitter->group->count - 1;
    if (file_is_c(file)) {
        if (first->needs_braces && emitter->temporaries.count > hoisted_count &&
            !last->is_declaration) {
            file_edit(file, first->offset, first->offset, "{ ");
            add_edit(emitter, last->end, last->end, " }");
        }
        return;
    }
    Buffer lines;
    bool is_block = first->declarations == NO_ID;
    uint32_t model = is_block ? first->offset : file_line_start(file, first->declarations - 2);
    begin_lines(emitter, &lines,
                is_block ? model : model + (uint32_t)strspn(file->text + model, " \t"));
    if (!is_block && file->form == FORM_FIXED_FORTRAN) {
        emitter->language->margin = "      ";
    }
    writer_lines(emitter->writer, is_block && emitter->temporaries.count ? "block" : NULL, NULL);
    for (uint32_t i = 0; i < emitter->temporaries.count; i += NAMES_PER_DECLARATION) {
        uint32_t count = emitter->temporaries.count - i;
        Piece names =
            writer_join(emitter->writer, emitter->temporaries.items + i,
                        count < NAMES_PER_DECLARATION ? count : NAMES_PER_DECLARATION, ", ");
        writer_lines(emitter->writer, "$T $1", &names);
    }
    uint32_t offset = is_block ? file_line_start(file, first->offset) : first->declarations;
    array_push(file->arena, &file->edits,
               (Edit){offset, offset, is_block ? file->edits.count : 0, buffer_string(&lines)});
    if (is_block && emitter->temporaries.count) {
        begin_lines(emitter, &lines, first->offset);
        writer_lines(emitter->writer, "end block", NULL);
        add_edit(emitter, file_next_line(file, last->end), file_next_line(file, last->end),
                 buffer_string(&lines));
    }
}

bool group_emit(const Group *group, Naming *naming, const Graph *machine, bool only_to_hoist) {
    Arena *arena = group->written->arena;
    Writer *writer = group->writers[group->type];
    const Tape *tape = tape_schedule(arena, machine, &(ScheduleRequest){.type = group->type});
    Emitter emitter = {.group = group,
                       .file = group->file,
                       .naming = naming,
                       .writer = writer,
                       .language = group->language,
                       .tape = tape,
                       .values = arena_array(arena, Placed, tape->count),
                       .first_in_place = arena_ids(arena, group->loops.count + group->count)};
    bool hoists = find_places(&emitter, arena);
    if ((only_to_hoist && !hoists) || !place_inputs(&emitter) || !link_places(&emitter)) {
        return false;
    }
    for (uint32_t depth = 0; depth < group->loops.count; depth++) {
        write_hoisted(&emitter, depth);
    }
    uint32_t hoisted_count = emitter.temporaries.count;
    for (uint32_t k = 0; k < group->count; k++) {
        write_statement(&emitter, k);
    }
    declare_temporaries(&emitter, hoisted_count);
    for (uint32_t i = 0; i < emitter.edits.count; i++) {
        Edit edit = emitter.edits.items[i];
        file_edit(group->file, edit.offset, edit.end, edit.text);
    }
    return true;
}
