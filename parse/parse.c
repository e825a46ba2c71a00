/* The core of the formula language: assignments and expressions, by operator precedence. */
#include "parse/parse.h"

#include <math.h>

typedef struct Pending {
    Operator op;
    char kind; /* 'b'inary, 's'wapped, 'u'nary, '(', 'f'unction, '?' or ':' */
    int level;
    uint32_t base;
    size_t offset;
} Pending;

typedef struct Parser {
    Job *job;
    Arena *arena;
    Graph *graph;
    const char *at, *end;
    Names names, outputs;
    IdArray values, operands, is_local;
    ARRAY(Pending) pending;
} Parser;

static const struct {
    const char *text;
    Operator op;
    int level;
} INFIX[] = {{"**", OP_POW, 9},        {"^", OP_POW, 9},         {"*", OP_MULTIPLY, 7},
             {"/", OP_DIVIDE, 7},      {"+", OP_ADD, 6},         {"-", OP_SUBTRACT, 6},
             {"<=", OP_LESS_EQUAL, 5}, {">=", OP_LESS_EQUAL, 5}, {"<", OP_LESS, 5},
             {">", OP_LESS, 5},        {"==", OP_EQUAL, 4},      {"!=", OP_NOT_EQUAL, 4},
             {"&&", OP_AND, 3},        {"||", OP_OR, 2}};

static _Noreturn void fail(Parser *p, const char *message) {
    job_fail_at(p->job, FEWOP_BAD_INPUT, p->at - p->job->text, "%s", message);
}

static char peek(Parser *p) {
    while (p->at < p->end && (*p->at == '#' || (*p->at > 0 && *p->at <= ' '))) {
        const char *line_end = *p->at == '#' ? memchr(p->at, '\n', p->end - p->at) : p->at + 1;
        p->at = line_end ? line_end : p->end;
    }
    return p->at < p->end ? *p->at : 0;
}

static bool accept(Parser *p, const char *text) {
    size_t length = strlen(text);
    bool found = peek(p) == *text && p->at + length <= p->end && !memcmp(p->at, text, length);
    p->at += found ? length : 0;
    return found;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || (c & 0x80) || c == '`';
}

static uint32_t read_name(Parser *p) {
    if (!is_letter(peek(p))) {
        fail(p, "expected a name");
    }
    bool quoted = accept(p, "`");
    const char *start = p->at;
    while (p->at < p->end && (quoted ? *p->at != '`' : is_letter(*p->at) || is_digit(*p->at))) {
        p->at++;
    }
    if (!quoted && p->at < p->end && *p->at == '[') {
        while (p->at < p->end && *p->at++ != ']') {
        }
    }
    uint32_t id = names_add(p->arena, &p->names, start, p->at - start);
    p->at += quoted && p->at < p->end;
    if (id == p->values.count) {
        array_push(p->arena, &p->values, NO_NODE);
        array_push(p->arena, &p->is_local, false);
    }
    return id;
}

static bool is_named(const Parser *p, uint32_t id, const char *name) {
    return strcmp(p->names.list.items[id], name) == 0;
}

static NodeId mark(Parser *p, Operator marker, NodeId id) {
    Node node = graph_node(p->graph, id);
    return node_arity(node) == 0 || node.op == marker ? id : graph_unary(p->graph, marker, id);
}

static NodeId add_input(Parser *p, uint32_t id) {
    const char *name = p->names.list.items[id];
    return graph_input(p->graph,
                       names_add(p->job->arena, &p->graph->signature->inputs, name, strlen(name)));
}

static NodeId value_of(Parser *p, uint32_t id) {
    if (p->values.items[id] == NO_NODE) {
        p->values.items[id] = is_named(p, id, "pi")    ? graph_constant(p->graph, M_PI)
                              : is_named(p, id, "inf") ? graph_constant(p->graph, INFINITY)
                              : is_named(p, id, "nan") ? graph_constant(p->graph, NAN)
                                                       : add_input(p, id);
    }
    return p->values.items[id];
}

static void apply(Parser *p, Operator op, bool swapped) {
    Node node = {op, {NO_NODE, NO_NODE, NO_NODE}};
    for (uint32_t i = OPERATOR_FACTS[op].arity; i-- > 0;) {
        node.operand[i ^ swapped] = array_pop(&p->operands);
    }
    array_push(p->arena, &p->operands, graph_add(p->graph, node));
}

static void reduce(Parser *p, int level) {
    while (p->pending.count && array_last(&p->pending).level >= level) {
        Pending top = array_pop(&p->pending);
        apply(p, top.op, top.kind == 's');
    }
}

static void push(Parser *p, Operator op, char kind, int level) {
    array_push(p->arena, &p->pending, (Pending){op, kind, level, p->operands.count, 0});
}

static Operator find_function(Parser *p, uint32_t id) {
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        if (operator_has(op, TRAIT_VALUE) && is_named(p, id, OPERATOR_FACTS[op].name)) {
            return op;
        }
    }
    if (!is_named(p, id, "ln") && !is_named(p, id, "fabs")) {
        fail(p, "unknown function");
    }
    return is_named(p, id, "ln") ? OP_LOG : OP_ABS;
}

static void read_operand(Parser *p) {
    while (true) {
        char c = peek(p);
        if (is_digit(c) || c == '.') {
            const char *start = p->at;
            while (p->at < p->end && (is_digit(*p->at) || *p->at == '.' || (*p->at | 32) == 'e' ||
                                      (strchr("+-", *p->at) && (p->at[-1] | 32) == 'e'))) {
                p->at++;
            }
            array_push(p->arena, &p->operands, graph_decimal(p->graph, start, p->at - start));
            return;
        }
        if (is_letter(c)) {
            uint32_t id = read_name(p);
            if (p->at == p->end || *p->at != '(') {
                array_push(p->arena, &p->operands, mark(p, OP_ROUNDED, value_of(p, id)));
                return;
            }
            push(p, find_function(p, id), 'f', 0);
            p->at++;
        } else if (accept(p, "(")) {
            push(p, OP_PARENTHESES, '(', 0);
        } else if (accept(p, "-") || accept(p, "!")) {
            push(p, c == '-' ? OP_NEGATE : OP_NOT, 'u', 8);
        } else if (!accept(p, "+")) {
            fail(p, "expected a value");
        }
    }
}

static bool read_operator(Parser *p) {
    while (peek(p) == ')') {
        reduce(p, 1);
        if (!p->pending.count || array_last(&p->pending).kind == '?') {
            fail(p, "unexpected ')'");
        }
        Pending top = array_pop(&p->pending);
        if (p->operands.count - top.base != OPERATOR_FACTS[top.op].arity) {
            fail(p, "wrong number of arguments");
        }
        if (top.kind == '(') {
            array_last(&p->operands) = mark(p, OP_PARENTHESES, array_last(&p->operands));
        } else {
            apply(p, top.op, false);
        }
        p->at++;
    }
    for (size_t i = 0; i < COUNT_OF(INFIX); i++) {
        if (accept(p, INFIX[i].text)) {
            reduce(p, INFIX[i].level + (INFIX[i].op == OP_POW));
            push(p, INFIX[i].op, *INFIX[i].text == '>' ? 's' : 'b', INFIX[i].level);
            return true;
        }
    }
    if (accept(p, "?")) {
        reduce(p, 2);
        push(p, OP_SELECT, '?', 0);
        return true;
    }
    reduce(p, 1);
    if (!p->pending.count) {
        return false;
    }
    if (array_last(&p->pending).kind == '?' && accept(p, ":")) {
        array_last(&p->pending) = (Pending){.op = OP_SELECT, .kind = ':', .level = 1};
    } else if (array_last(&p->pending).kind != 'f' || !accept(p, ",")) {
        fail(p, "expected an operator or a closing bracket");
    }
    return true;
}

static NodeId read_expression(Parser *p) {
    do {
        read_operand(p);
    } while (read_operator(p));
    return array_pop(&p->operands);
}

static void add_output(Parser *p, Names *list, uint32_t id) {
    names_add(p->job->arena, list, p->names.list.items[id], strlen(p->names.list.items[id]));
}

static bool read_assignment(Parser *p) {
    uint32_t id = read_name(p);
    bool is_input = is_named(p, id, "input");
    if ((is_input || is_named(p, id, "output")) && (is_letter(peek(p)) || peek(p) == ';')) {
        while (is_letter(peek(p))) {
            id = read_name(p);
            if (is_input) {
                p->values.items[id] = add_input(p, id);
            } else {
                add_output(p, &p->graph->signature->outputs, id);
            }
            if (!accept(p, ",")) {
                break;
            }
        }
        return true;
    }
    if (is_named(p, id, "let") && is_letter(peek(p))) {
        id = read_name(p);
        p->is_local.items[id] = true;
    }
    NodeId value;
    if (accept(p, "+=") || accept(p, "-=")) {
        Operator op = p->at[-2] == '+' ? OP_ADD : OP_SUBTRACT;
        NodeId old = mark(p, OP_PARTIAL, value_of(p, id));
        value = graph_binary(p->graph, op, old, mark(p, OP_PARTIAL, read_expression(p)));
    } else if (!accept(p, "==") && accept(p, "=")) {
        value = read_expression(p);
    } else {
        return false;
    }
    p->values.items[id] = value;
    if (!p->is_local.items[id]) {
        add_output(p, &p->outputs, id);
    }
    return true;
}

void parse_name_list(Job *job, const char *dialect, const char *option, const char *list,
                     Names *names) {
    (void)dialect, (void)option;
    Parser p = {.job = job, .arena = job->arena, .at = list, .end = list + strlen(list)};
    for (; is_letter(peek(&p)); accept(&p, ",")) {
        add_output(&p, names, read_name(&p));
    }
}

Graph *parse_formula(Job *job, const char *text, size_t length, const ParseOptions *options) {
    job->text = text;
    job->length = length;
    Signature *signature = arena_zeroed(job->arena, Signature, 1);
    Graph *graph = graph_new(job, signature);
    Parser p = {.job = job, .arena = job->arena, .graph = graph, .at = text, .end = text + length};
    for (; peek(&p); accept(&p, ";")) {
        const char *start = p.at;
        if (is_letter(*start) && read_assignment(&p)) {
            continue;
        }
        p.at = start;
        array_push(graph->arena, &graph->outputs, read_expression(&p));
        accept(&p, ";");
        if (peek(&p)) {
            fail(&p, "expected an operator");
        }
        signature->outputs = (Names){0};
        names_add(job->arena, &signature->outputs, "result", 6);
        return graph;
    }
    if (options->outputs) {
        signature->outputs = (Names){0};
        parse_name_list(job, NULL, "outputs", options->outputs, &signature->outputs);
    } else if (!signature->outputs.list.count) {
        signature->outputs = p.outputs;
    }
    for (uint32_t i = 0; i < signature->outputs.list.count; i++) {
        const char *name = signature->outputs.list.items[i];
        uint32_t id = names_find(&p.names, name, strlen(name));
        if (id == NO_ID || p.values.items[id] == NO_NODE) {
            job_fail(job, FEWOP_BAD_INPUT, "the output '%s' is never assigned", name);
        }
        array_push(graph->arena, &graph->outputs, p.values.items[id]);
    }
    if (!graph->outputs.count) {
        fail(&p, "the formula has no output");
    }
    return graph;
}
