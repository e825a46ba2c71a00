#include "codegen/text/dot.h"

#include "codegen/text/plan.h"

#define CRITICAL "color=\"#c62828\" penwidth=2.2"

typedef struct Drawing {
    Buffer *text;
    Arena *arena;
    const Tape *tape;
    IdArray operands;
    uint32_t *finish;    /* the cycle at which each instruction is done */
    uint32_t *waits_for; /* its last operand to be done, or NO_ID */
    bool *is_critical;
} Drawing;

/* Returns the output that is done last. */
static uint32_t find_critical_path(Drawing *drawing) {
    const Tape *tape = drawing->tape;
    for (uint32_t i = 0; i < tape->count; i++) {
        uint32_t last = NO_ID;
        plan_operands(drawing->arena, tape, i, &drawing->operands);
        for (uint32_t k = 0; k < drawing->operands.count; k++) {
            uint32_t operand = drawing->operands.items[k];
            if (tape->instructions[operand].op != OP_CONSTANT &&
                (last == NO_ID || drawing->finish[operand] > drawing->finish[last])) {
                last = operand;
            }
        }
        drawing->waits_for[i] = last;
        drawing->finish[i] = OPERATOR_FACTS[tape->instructions[i].op].latency +
                             (last == NO_ID ? 0 : drawing->finish[last]);
    }
    uint32_t slowest = 0;
    for (uint32_t k = 0; k < tape->signature->outputs.list.count; k++) {
        if (drawing->finish[tape->outputs[k]] > drawing->finish[tape->outputs[slowest]]) {
            slowest = k;
        }
    }
    for (uint32_t i = tape->outputs[slowest]; i != NO_ID; i = drawing->waits_for[i]) {
        drawing->is_critical[i] = true;
    }
    return slowest;
}

static void write_label(Drawing *drawing, const char *name) {
    buffer_text(drawing->text, " [label=\"");
    for (const char *at = naming_for_comment(drawing->arena, name); *at; at++) {
        buffer_append(drawing->text, "\\", *at == '\\');
        buffer_byte(drawing->text, *at);
    }
    buffer_byte(drawing->text, '"');
}

static void write_node(Drawing *drawing, uint32_t index, uint32_t function) {
    static const char *const symbols[OPERATOR_COUNT] = {
        [OP_NEGATE] = "−",      [OP_ADD] = "+",          [OP_SUBTRACT] = "−",
        [OP_MULTIPLY] = "×",    [OP_DIVIDE] = "÷",       [OP_FMADD] = "a×b + c",
        [OP_FMSUB] = "a×b − c", [OP_FNMADD] = "c − a×b", [OP_FNMSUB] = "−a×b − c",
        [OP_LESS] = "<",        [OP_LESS_EQUAL] = "≤",   [OP_EQUAL] = "=",
        [OP_NOT_EQUAL] = "≠"};
    const Signature *signature = drawing->tape->signature;
    Node node = drawing->tape->instructions[index];
    buffer_format(drawing->text, "    n%u", index);
    if (node.op == OP_INPUT) {
        write_label(drawing, signature->inputs.list.items[node.operand[0]]);
        buffer_text(drawing->text, " shape=ellipse fillcolor=\"#e3f2fd\"");
    } else if (symbols[node.op]) {
        buffer_format(drawing->text, " [label=\"%s\"", symbols[node.op]);
    } else {
        write_label(drawing, function == NO_ID ? OPERATOR_FACTS[node.op].name
                                               : signature->functions.items[function].name);
    }
    buffer_text(drawing->text, drawing->is_critical[index] ? " " CRITICAL "]\n" : "]\n");
}

/* A constant is drawn anew for each reader, which spares long edges. */
static void write_edge(Drawing *drawing, uint32_t from, char kind, uint32_t to, uint32_t position) {
    Node node = drawing->tape->instructions[from];
    if (node.op != OP_CONSTANT) {
        buffer_format(drawing->text, "    n%u -> %c%u [", from, kind, to);
        return;
    }
    char digits[FEWOP_NUMBER_SIZE];
    fewop_format_number(node_constant(node), drawing->tape->type, digits);
    buffer_format(drawing->text,
                  "    %c%u_%u [label=\"%s\" shape=plaintext]\n    %c%u_%u -> %c%u [", kind, to,
                  position, digits, kind, to, position, kind, to);
}

static void write_operands(Drawing *drawing, uint32_t index) {
    Operator op = drawing->tape->instructions[index].op;
    bool is_ordered = drawing->operands.count > 1 && !operator_has(op, TRAIT_COMMUTATIVE);
    for (uint32_t k = 0; k < drawing->operands.count; k++) {
        uint32_t operand = drawing->operands.items[k];
        write_edge(drawing, operand, 'n', index, k);
        if (operator_has(op, TRAIT_FUSED)) {
            buffer_text(drawing->text, k == 2 ? "label=\" c\" " : "");
        } else if (is_ordered) {
            buffer_format(drawing->text, "label=\" %u\" ", k + 1);
        }
        bool is_critical = drawing->is_critical[index] && drawing->waits_for[index] == operand;
        buffer_text(drawing->text, is_critical ? CRITICAL "]\n" : "]\n");
    }
}

void dot_print(Buffer *text, Arena *scratch, const Program *program) {
    ScheduleRequest request = {.type = program->type};
    const Tape *tape = tape_schedule(scratch, program->optimized, &request);
    Drawing drawing = {.text = text,
                       .arena = scratch,
                       .tape = tape,
                       .finish = arena_array(scratch, uint32_t, tape->count),
                       .waits_for = arena_array(scratch, uint32_t, tape->count),
                       .is_critical = arena_zeroed(scratch, bool, tape->count)};
    uint32_t slowest = find_critical_path(&drawing);
    buffer_format(text,
                  "digraph formula {\n"
                  "    graph [label=\"critical path: %u cycles\" fontname=Helvetica ranksep=0.25]\n"
                  "    node [shape=box style=\"rounded,filled\" fillcolor=white fontname=Helvetica"
                  " height=0.3 width=0.4]\n"
                  "    edge [arrowsize=0.6 fontname=Helvetica fontsize=9]\n",
                  drawing.finish[tape->outputs[slowest]]);
    for (uint32_t i = 0; i < tape->count; i++) {
        Operator op = tape->instructions[i].op;
        if (op != OP_CONSTANT && !is_call_link(op)) {
            write_node(&drawing, i, plan_operands(scratch, tape, i, &drawing.operands));
            write_operands(&drawing, i);
        }
    }
    for (uint32_t k = 0; k < tape->signature->outputs.list.count; k++) {
        buffer_format(text, "    o%u", k);
        write_label(&drawing, tape->signature->outputs.list.items[k]);
        buffer_text(text, " shape=ellipse fillcolor=\"#e8f5e9\"]\n");
        write_edge(&drawing, tape->outputs[k], 'o', k, 0);
        buffer_text(text, k == slowest ? CRITICAL "]\n" : "]\n");
    }
    buffer_text(text, "}\n");
}
