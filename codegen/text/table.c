#include "codegen/text/table.h"

#include "codegen/text/body.h"
#include "codegen/text/expression.h"
#include "support/decimal.h"

#include <math.h>

/* The kinds are the operators, these, and then one per host function. */
enum { KIND_NAN = OPERATOR_COUNT, KIND_INFINITY, KIND_MINUS_INFINITY, KIND_OUTPUT, KIND_HOST };
enum { STEPS_PER_ROW = 120, LITERALS_PER_ROW = 36 };

typedef struct Table {
    Naming *naming;
    Writer *writer;
    const Tape *tape;
    uint32_t *code_of_kind;
    IdArray kinds; /* by code */
    IdArray steps;
    PieceArray literals;
    uint32_t value_count;
} Table;

static void add_kind(Table *table, uint32_t kind) {
    if (table->code_of_kind[kind] == NO_ID) {
        table->code_of_kind[kind] = table->kinds.count;
        array_push(table->writer->arena, &table->kinds, kind);
    }
    array_push(table->writer->arena, &table->steps, table->code_of_kind[kind]);
}

static void add_index(Table *table, uint32_t index) {
    array_push(table->writer->arena, &table->steps,
               index + table->writer->language->routines->first_index);
}

static uint32_t kind_of(Node node, uint32_t function) {
    if (node.op == OP_CONSTANT && !isfinite(node_constant(node))) {
        double value = node_constant(node);
        return isnan(value) ? KIND_NAN : value > 0 ? KIND_INFINITY : KIND_MINUS_INFINITY;
    }
    return function == NO_ID ? node.op : KIND_HOST + function;
}

static uint32_t *find_last_uses(const Tape *tape, Arena *arena) {
    uint32_t *last_use = arena_zeroed(arena, uint32_t, tape->count);
    IdArray operands = {0};
    for (uint32_t i = 0; i < tape->count; i++) {
        plan_operands(arena, tape, i, &operands);
        for (uint32_t k = 0; k < operands.count; k++) {
            last_use[operands.items[k]] = i;
        }
    }
    for (uint32_t k = 0; k < tape->signature->outputs.list.count; k++) {
        last_use[tape->outputs[k]] = NO_ID;
    }
    return last_use;
}

static void encode(Table *table) {
    Arena *arena = table->writer->arena;
    const Tape *tape = table->tape;
    uint32_t *last_use = find_last_uses(tape, arena);
    uint32_t *element = arena_array(arena, uint32_t, tape->count);
    IdArray operands = {0};
    IdArray idle = {0};
    for (uint32_t i = 0; i < tape->count; i++) {
        Node node = tape->instructions[i];
        if (is_call_link(node.op)) {
            continue;
        }
        uint32_t kind = kind_of(node, plan_operands(arena, tape, i, &operands));
        element[i] = idle.count ? array_pop(&idle) : table->value_count++;
        add_kind(table, kind);
        add_index(table, element[i]);
        if (kind == OP_INPUT) {
            add_index(table, node.operand[0]);
        } else if (kind == OP_CONSTANT) {
            add_index(table, table->literals.count);
            array_push(arena, &table->literals, writer_literal(table->writer, node_constant(node)));
        }
        for (uint32_t k = 0; k < operands.count; k++) {
            uint32_t operand = operands.items[k];
            add_index(table, element[operand]);
            if (last_use[operand] == i) {
                last_use[operand] = NO_ID;
                array_push(arena, &idle, element[operand]);
            }
        }
    }
    for (uint32_t k = 0; k < tape->signature->outputs.list.count; k++) {
        add_kind(table, KIND_OUTPUT);
        add_index(table, k);
        add_index(table, element[tape->outputs[k]]);
    }
}

static void write_row(Writer *writer, const char *array, Piece items, uint32_t first,
                      uint32_t end) {
    uint32_t base = writer->language->routines->first_index;
    writer_lines(writer, writer->language->table->row,
                 PIECES(items, piece_of(array), writer_integer(writer, first + base),
                        writer_integer(writer, end - 1 + base)));
}

static void write_data(Table *table) {
    Writer *writer = table->writer;
    const TableTemplates *templates = writer->language->table;
    uint32_t count = table->steps.count;
    writer_lines(writer, templates->counters, NULL);
    writer_lines(
        writer, templates->declare,
        PIECES(piece_of("steps"), writer_integer(writer, count), piece_of(templates->integer)));
    for (uint32_t first = 0, end; first < count; first = end) {
        char row[STEPS_PER_ROW * 12];
        char *at = row;
        for (end = first; end < count && end - first < STEPS_PER_ROW; end++) {
            at += decimal_write_integer(table->steps.items[end], at);
            at = mempcpy(at, ", ", 2);
        }
        at[-2] = '\0';
        write_row(writer, "steps", piece_of(row), first, end);
    }
    writer_lines(writer, templates->end, NULL);

    count = table->literals.count;
    writer_lines(writer, count ? templates->declare : NULL,
                 PIECES(piece_of("literals"), writer_integer(writer, count),
                        writer_fill(writer, "$T", NULL)));
    for (uint32_t first = 0, end; first < count; first = end) {
        end = count - first < LITERALS_PER_ROW ? count : first + LITERALS_PER_ROW;
        Piece row = writer_join(writer, table->literals.items + first, end - first, ", ");
        write_row(writer, "literals", row, first, end);
    }
    writer_lines(writer, count ? templates->end : NULL, NULL);
}

/* The element of an array that field `position` of the current step names. */
static Piece indirect(Writer *writer, const char *array, uint32_t position) {
    const char *element = writer->language->routines->element;
    Piece field = writer_fill(writer, "at + $1", PIECES(writer_integer(writer, position)));
    field = writer_fill(writer, element, PIECES(piece_of("steps"), field));
    return writer_fill(writer, element, PIECES(piece_of(array), field));
}

static Piece expression_of_kind(Table *table, uint32_t kind, uint32_t *operand_count) {
    Writer *writer = table->writer;
    const Signature *signature = table->tape->signature;
    *operand_count = 1;
    switch (kind) {
    case OP_INPUT:
        return indirect(writer, writer->language->routines->input_array, 2);
    case OP_CONSTANT:
        return indirect(writer, "literals", 2);
    case KIND_OUTPUT:
        return indirect(writer, TABLE_VALUES, 2);
    case KIND_NAN:
    case KIND_INFINITY:
    case KIND_MINUS_INFINITY:
        *operand_count = 0;
        return writer_literal(writer, kind == KIND_NAN        ? NAN
                                      : kind == KIND_INFINITY ? INFINITY
                                                              : -INFINITY);
    default:
        break;
    }
    bool is_call = kind >= KIND_HOST;
    *operand_count =
        is_call ? signature->functions.items[kind - KIND_HOST].arity : OPERATOR_FACTS[kind].arity;
    Piece *operands = arena_array(writer->arena, Piece, *operand_count);
    for (uint32_t k = 0; k < *operand_count; k++) {
        operands[k] = indirect(writer, TABLE_VALUES, 2 + k);
    }
    return is_call ? expression_of_call(table->naming, signature, kind - KIND_HOST, operands)
                   : writer_as_number(writer, expression_of_operator(writer, (Operator)kind,
                                                                     operands, NOT_SUMMED));
}

uint32_t table_write(Naming *naming, const Tape *tape) {
    Writer *writer = naming->writer;
    const TableTemplates *templates = writer->language->table;
    Table table = {.naming = naming,
                   .writer = writer,
                   .tape = tape,
                   .code_of_kind =
                       arena_ids(writer->arena, KIND_HOST + tape->signature->functions.count)};
    encode(&table);
    write_data(&table);
    writer_lines(writer, templates->loop_open, PIECES(writer_integer(writer, table.steps.count)));
    writer->depth++;
    for (uint32_t code = 0; code < table.kinds.count; code++) {
        uint32_t kind = table.kinds.items[code];
        uint32_t operand_count;
        Piece value = expression_of_kind(&table, kind, &operand_count);
        writer_lines(writer, templates->choice,
                     PIECES(writer_integer(writer, code),
                            indirect(writer, kind == KIND_OUTPUT ? "out" : TABLE_VALUES, 1), value,
                            writer_integer(writer, 2 + operand_count)));
    }
    writer->depth--;
    writer_lines(writer, templates->loop_close, NULL);
    return table.value_count;
}
