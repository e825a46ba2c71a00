/* Reads an assignment's value with the formula parser, which sees a placeholder for each operand,
 * then gives every node the type that the language gives it. */
#include "rewrite/group.h"

#include "codegen/text/expression.h"
#include "parse/parse.h"
#include "parse/source.h"
#include "rewrite/intrinsic.h"

#include <math.h>

/* Keeps Fortran within its continuation lines, and the work on nested text linear. */
enum { LONGEST_OPERAND = 240 };

typedef struct Operand {
    Span span;
    BaseType type;
} Operand;

typedef struct Typed {
    BaseType type;
    Span span; /* holds all that it reads */
    uint32_t width;
} Typed;

struct Reading {
    SourceFile *file;
    Arena *arena;
    const Assignment *assignment;
    Reference target;
    Buffer formula;
    ARRAY(Operand) operands;
    bool calls[BASE_RECORD]; /* C: whether it calls a function of that type */
    Graph *tree;
    Typed *typed;
    BaseType type;
};

static bool refuse(const Reading *reading, const char *format, Span subject) {
    subject.end = subject.end - subject.first > 20 ? subject.first + 20 : subject.end;
    file_note(reading->file, reading->assignment->offset, format,
              lexemes_text(reading->file, subject, NO_ID, NULL));
    return false;
}

static bool add_operand(Reading *reading, Span span, BaseType type) {
    const SourceFile *file = reading->file;
    Purity purity = effect_purity(file, span);
    if (purity == IMPURE) {
        return refuse(reading, "left alone: '%s' may have side effects", span);
    }
    if (type >= BASE_RECORD) {
        return refuse(
            reading, "left alone: '%s' is not known to be one integer, or one real of 4 or 8 bytes",
            span);
    }
    buffer_format(&reading->formula, " v%u ", reading->operands.count);
    array_push(reading->arena, &reading->operands, (Operand){span, type});
    return true;
}

/* A call that stays as it is: a conversion, such as real(i, dp). */
static BaseType conversion_type(const SourceFile *file, const Intrinsic *intrinsic, uint32_t name) {
    Span list = lexeme_inside(file, name + 1);
    uint32_t comma = lexemes_find(file, list, " , ");
    for (uint32_t i = list.first; i < comma && !lexeme_is(file, name, "size"); i++) {
        if (lexeme_at(file, i).kind == LEXEME_NUMBER
                ? number_type(file, lexeme_at(file, i)) == BASE_UNKNOWN
                : lexeme_is_name(file, i) && !lexeme_is(file, i - 1, "%") &&
                      !intrinsic_find(file, lexeme_at(file, i).word)) {
            Reference argument = reference_read(file, i);
            if (!argument.is_scalar || argument.type >= BASE_RECORD) {
                return BASE_UNKNOWN;
            }
        }
    }
    if (comma == list.end || intrinsic->type != BASE_F32) {
        return intrinsic->type;
    }
    Lexeme kind = lexeme_at(file, list.end - 1);
    if (list.end - comma != 2 && !(list.end - comma == 4 && lexeme_is(file, comma + 2, "="))) {
        return BASE_UNKNOWN;
    }
    return kind.symbol != NO_ID                 ? symbol_at(file, kind.symbol)->kind
           : lexeme_is(file, list.end - 1, "8") ? BASE_F64
                                                : BASE_UNKNOWN;
}

/* C's `(type)`, or BASE_UNKNOWN for other parentheses. */
static BaseType cast_type(const SourceFile *file, uint32_t open) {
    Lexeme word = lexeme_at(file, open + 1);
    if (!file_is_c(file) || !lexeme_is(file, open, "(") ||
        lexeme_at(file, open).partner != open + 2) {
        return BASE_UNKNOWN;
    }
    if (word.symbol != NO_ID) {
        const Symbol *symbol = symbol_at(file, word.symbol);
        return symbol->role == ROLE_TYPE && !symbol->rank ? symbol->type : BASE_UNKNOWN;
    }
    return lexeme_is(file, open + 1, "double")             ? BASE_F64
           : lexeme_is(file, open + 1, "float")            ? BASE_F32
           : lexeme_is_among(file, open + 1, " int long ") ? BASE_INTEGER
                                                           : BASE_UNKNOWN;
}

/* Reads a name, with what belongs to it. Returns where it ends, or NO_ID. */
static uint32_t read_name(Reading *reading, uint32_t at) {
    const SourceFile *file = reading->file;
    Lexeme name = lexeme_at(file, at);
    bool is_call = lexeme_is(file, at + 1, "(");
    const Intrinsic *intrinsic = is_call ? intrinsic_find(file, name.word) : NULL;
    if (intrinsic && intrinsic->name) {
        reading->calls[BASE_F32] |= intrinsic->type == BASE_F32;
        reading->calls[BASE_F64] |= intrinsic->type == BASE_F64;
        buffer_format(&reading->formula, " %s(", intrinsic->name);
        return at + 2;
    }
    Reference reference = reference_read(file, at);
    BaseType type = reference.is_scalar ? reference.type : BASE_UNKNOWN;
    if (intrinsic) {
        type = conversion_type(file, intrinsic, at);
    } else if (name.symbol != NO_ID && symbol_at(file, name.symbol)->role == ROLE_NUMBER_MACRO) {
        type = reference.end == at + 1 ? symbol_at(file, name.symbol)->type : BASE_UNKNOWN;
    } else if (file_is_c(file) && name.symbol == NO_ID &&
               word_is_among(name.word, " M_PI M_E M_SQRT2 M_PI_2 M_LN2 ") &&
               names_find(&file->declared, name.word, name.length) == NO_ID) {
        type = BASE_F64;
    }
    Span span = {at, is_call && file_is_c(file) ? lexeme_skip(file, at + 1) : reference.end};
    return span.end > at && add_operand(reading, span, type) ? span.end : NO_ID;
}

/* Past the operand of a cast: a number, something in parentheses, a variable or a call. */
static uint32_t skip_primary(const SourceFile *file, uint32_t at) {
    if (lexeme_is_name(file, at)) {
        return lexeme_is(file, at + 1, "(") ? lexeme_skip(file, at + 1)
                                            : reference_read(file, at).end;
    }
    bool is_primary = lexeme_at(file, at).kind == LEXEME_NUMBER ||
                      (lexeme_is(file, at, "(") && cast_type(file, at) == BASE_UNKNOWN);
    return is_primary ? lexeme_skip(file, at) : NO_ID;
}

static bool write_formula(Reading *reading) {
    const SourceFile *file = reading->file;
    Span value = reading->assignment->value;
    for (uint32_t at = value.first, next; at < value.end; at = next) {
        Lexeme lexeme = lexeme_at(file, at);
        bool is_operand_due =
            at == value.first || lexeme_is_among(file, at - 1, " + - * / ** ( , ");
        next = at + 1;
        if (lexeme.kind == LEXEME_NAME ||
            (file_is_c(file) && is_operand_due && lexeme_is(file, at, "*") &&
             lexeme_is_name(file, next))) {
            next = read_name(reading, at);
        } else if (lexeme.kind == LEXEME_NUMBER) {
            next = add_operand(reading, (Span){at, next}, number_type(file, lexeme)) ? next : NO_ID;
        } else if (cast_type(file, at) != BASE_UNKNOWN && skip_primary(file, at + 3) != NO_ID) {
            next = skip_primary(file, at + 3);
            next = add_operand(reading, (Span){at, next}, cast_type(file, at)) ? next : NO_ID;
        } else if (!lexeme_is_among(file, at, " + - * / ** ( ) , ") ||
                   (!file_is_c(file) && lexeme_is(file, at - 1, "**") &&
                    !lexeme_is(file, at, "("))) {
            return refuse(reading, "left alone: '%s' is not plain arithmetic", (Span){at, next});
        } else {
            buffer_format(&reading->formula, " %s", lexeme.word);
        }
        if (next == NO_ID) {
            return false;
        }
    }
    return true;
}

static void parse_tree(Job *job, void *context) {
    Reading *reading = context;
    reading->tree =
        parse_formula(job, reading->formula.items, reading->formula.count, &(ParseOptions){0});
}

static bool is_function(Operator op) {
    return operator_has(op, TRAIT_VALUE) && (op < OP_NEGATE || op > OP_DIVIDE);
}

/* False where the type depends on more than the file shows. */
static bool find_type(Reading *reading, NodeId id) {
    Node node = graph_node(reading->tree, id);
    Typed *typed = &reading->typed[id];
    if (node.op == OP_INPUT) {
        Operand operand = reading->operands.items[node.operand[0]];
        *typed = (Typed){operand.type, operand.span, 0};
        for (uint32_t i = operand.span.first; i < operand.span.end; i++) {
            typed->width += lexeme_at(reading->file, i).length;
        }
        return true;
    }
    if (!node_arity(node) || !operator_has(node.op, TRAIT_VALUE | TRAIT_MARKER)) {
        return false;
    }
    *typed = (Typed){BASE_INTEGER, {NO_ID, 0}, 5};
    for (uint32_t k = 0; k < node_arity(node); k++) {
        Typed operand = reading->typed[node.operand[k]];
        typed->type = operand.type > typed->type ? operand.type : typed->type;
        typed->span.first =
            operand.span.first < typed->span.first ? operand.span.first : typed->span.first;
        typed->span.end = operand.span.end > typed->span.end ? operand.span.end : typed->span.end;
        typed->width += operand.width < LONGEST_OPERAND ? operand.width : LONGEST_OPERAND;
    }
    if (!file_is_c(reading->file) || !is_function(node.op)) {
        return true;
    }
    /* sin of a float is a float in C++ and under tgmath.h; sinf of a double rounds it first. */
    BaseType own = reading->calls[BASE_F32] ? BASE_F32 : BASE_F64;
    bool is_sure = typed->type == own || typed->type == BASE_INTEGER;
    typed->type = own;
    return is_sure && !(reading->calls[BASE_F32] && reading->calls[BASE_F64]);
}

static bool find_types(Reading *reading) {
    const Graph *tree = reading->tree;
    Span value = reading->assignment->value;
    reading->typed = arena_array(reading->arena, Typed, tree->nodes.count);
    const uint32_t *uses = graph_count_uses(tree, reading->arena);
    for (NodeId id = 0; id < tree->nodes.count; id++) {
        if (uses[id] && !find_type(reading, id)) {
            return refuse(reading, "left alone: a call in '%s' mixes precisions", value);
        }
        reading->typed[id].type = uses[id] ? reading->typed[id].type : BASE_UNKNOWN;
    }
    reading->type = reading->typed[tree->outputs.items[0]].type;
    for (NodeId id = 0; id < tree->nodes.count; id++) {
        Typed typed = reading->typed[id];
        bool keeps_text = typed.type < reading->type || graph_op(tree, id) == OP_INPUT;
        if (uses[id] && keeps_text && typed.width > LONGEST_OPERAND) {
            return refuse(reading, "left alone: the operand '%s' is too long", typed.span);
        }
    }
    return reading->type != BASE_INTEGER;
}

static bool parse(Reading *reading) {
    Job *job = reading->file->job;
    fewop_error error;
    fewop_status status = job_try(job, parse_tree, reading, &error);
    if (status == FEWOP_OUT_OF_MEMORY) {
        job_fail(job, status, "%s", error.message);
    }
    if (status != FEWOP_OK || reading->tree->outputs.count != 1 ||
        reading->tree->signature->inputs.list.count != reading->operands.count) {
        return refuse(reading, "left alone: '%s' is not plain arithmetic",
                      reading->assignment->value);
    }
    return true;
}

Reading *group_read(SourceFile *file, Arena *arena, const Assignment *assignment) {
    Reading *reading = arena_array(arena, Reading, 1);
    *reading = (Reading){file, arena, assignment, reference_read(file, assignment->target.first),
                         .formula.arena = arena};
    Reference target = reading->target;
    bool is_whole = target.end == assignment->target.end;
    if (is_whole && target.type == BASE_INTEGER) {
        return NULL;
    }
    if (!is_whole || !target.is_scalar || target.type >= BASE_RECORD ||
        effect_purity(file, assignment->target) == IMPURE) {
        refuse(reading, "left alone: '%s' is not known to be one real of 4 or 8 bytes",
               assignment->target);
        return NULL;
    }
    if (write_formula(reading) && parse(reading) && find_types(reading)) {
        return reading;
    }
    if (reading->tree) {
        graph_free(reading->tree);
    }
    return NULL;
}

fewop_type reading_type(const Reading *reading) {
    return reading->type == BASE_F32 ? FEWOP_TYPE_F32 : FEWOP_TYPE_F64;
}

/* ---- From one statement's tree to the group's graph ---- */

static Known *known_for(Group *group, const char *text) {
    Arena *arena = group->file->arena;
    char *key = arena_string(arena, text, strlen(text));
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        bool is_needed = *at != ' ' || !is_alphanumeric(at[1]) == !is_alphanumeric(at[-1]);
        key[length] = file_is_c(group->file) ? *at : lower_case(*at);
        length += is_needed;
    }
    uint32_t number = names_add(arena, &group->texts, key, length);
    if (number == group->known.count) {
        array_push(arena, &group->known, (Known){.node = NO_NODE});
    }
    return &group->known.items[number];
}

static uint32_t depth_of(const Group *group, Span span) {
    uint32_t depth = group->loops.count;
    while (depth > 0 &&
           !effect_changes(group->file, span,
                           group->file->loops.items[group->loops.items[depth - 1]].steps, NO_ID)) {
        depth--;
    }
    return depth;
}

static NodeId node_of_text(Group *group, Piece text, Span span) {
    uint32_t step = group->statements[group->count].step;
    Known *known = known_for(group, text.text);
    if (known->node == NO_NODE ||
        effect_changes(group->file, span, (Span){known->step, step}, NO_ID)) {
        *known = (Known){graph_input(group->written, group->inputs.count), step, NO_ID};
        array_push(group->file->arena, &group->inputs,
                   (GroupInput){text, span, group->count, 0, depth_of(group, span)});
    }
    if (known->statement == NO_ID) {
        uint32_t slot = graph_node(group->written, known->node).operand[0];
        group->inputs.items[slot].last_statement = group->count;
    } else {
        group->is_read_back.items[known->statement] = true;
    }
    return known->node;
}

/* A plain decimal literal has its value in its own type; NO_NODE for all else. */
static NodeId node_of_literal(Group *group, const Reading *reading, NodeId id) {
    const Graph *tree = reading->tree;
    id = graph_unmarked(tree, id);
    bool is_negated = graph_op(tree, id) == OP_NEGATE;
    id = is_negated ? graph_unmarked(tree, graph_node(tree, id).operand[0]) : id;
    Typed typed = reading->typed[id];
    Lexeme number = lexeme_at(group->file, typed.span.first);
    bool is_integer = typed.type == BASE_INTEGER;
    size_t length = strspn(number.word, is_integer ? "0123456789" : "0123456789.eEd+-");
    bool is_plain = is_integer ? !number.word[length] && (number.word[0] != '0' || length == 1 ||
                                                          !file_is_c(group->file))
                               : lower_case(number.word[length]) != 'x';
    if (graph_op(tree, id) != OP_INPUT || number.kind != LEXEME_NUMBER || !is_plain) {
        return NO_NODE;
    }
    char *digits = arena_string(reading->arena, number.word, length);
    for (char *mark; (mark = strchr(digits, 'd'));) {
        *mark = 'e';
    }
    NodeId literal = graph_decimal(group->written, digits, length);
    if (!is_integer) {
        fewop_type own = typed.type == BASE_F32 ? FEWOP_TYPE_F32 : FEWOP_TYPE_F64;
        double value = graph_literal_value(group->written, literal, own);
        if (!isfinite(value)) {
            return NO_NODE;
        }
        literal = graph_number(group->written, number_of_double(group->file->job, value));
    } else if (graph_literal_value(group->written, literal, FEWOP_TYPE_F64) == 0) {
        return literal;
    }
    return is_negated ? graph_unary(group->written, OP_NEGATE, literal) : literal;
}

/* The text of an operand, or of arithmetic in a narrower type. */
static Piece text_of(const Group *group, const Reading *reading, NodeId id, const Piece *texts) {
    Writer *writer = group->writers[FEWOP_TYPE_F32];
    Node node = graph_node(reading->tree, id);
    if (node.op == OP_INPUT) {
        Piece text = piece_of(lexemes_text(group->file, reading->typed[id].span, NO_ID, NULL));
        return *text.text == '*' ? writer_fill(writer, "($1)", &text) : text;
    }
    Piece operands[3];
    for (uint32_t k = 0; k < node_arity(node); k++) {
        operands[k] = texts[node.operand[k]];
    }
    return operator_has(node.op, TRAIT_MARKER) ? writer_fill(writer, "($1)", operands)
                                               : writer_spell(writer, node.op, operands);
}

/* An operand of a narrower type, converted. Fortran's integer powers stay integer powers. */
static NodeId widen(Group *group, const Reading *reading, NodeId id, Piece text, bool is_exponent) {
    NodeId literal = node_of_literal(group, reading, id);
    if (literal != NO_NODE) {
        return literal;
    }
    Typed typed = reading->typed[id];
    if (typed.type != reading->type &&
        !(is_exponent && typed.type == BASE_INTEGER && !file_is_c(group->file))) {
        unsigned conversion = group->type == FEWOP_TYPE_F32 ? SPELL_AS_FLOAT : SPELL_AS_DOUBLE;
        text = writer_spell(group->writers[group->type], conversion, &text);
    }
    return node_of_text(group, text, typed.span);
}

/* Later reads of the target are the value itself, unless the store converts or moves it. */
static void remember_target(Group *group, const Reading *reading, NodeId value) {
    const Assignment *assignment = reading->assignment;
    Span target = assignment->target;
    Span subscripts = {target.first + 1, target.end};
    uint32_t step = assignment->step;
    if (assignment->accumulates || reading->target.type != reading->type ||
        lexeme_is(group->file, target.first, "*") ||
        effect_changes(group->file, subscripts, (Span){step, step + 1}, NO_ID)) {
        return;
    }
    /* A copy of what varies is as good as the original, and reads better. */
    Node node = graph_node(group->written, value);
    if (node.op == OP_INPUT && group->inputs.items[node.operand[0]].depth == group->loops.count) {
        return;
    }
    bool is_leaf = !node_arity(node);
    *known_for(group, lexemes_text(group->file, target, NO_ID, NULL)) = (Known){
        is_leaf ? value : graph_unary(group->written, OP_ROUNDED, value), step + 1, group->count};
}

void group_add(Group *group, Reading *reading) {
    const Graph *tree = reading->tree;
    NodeId *map = arena_ids(reading->arena, tree->nodes.count);
    Piece *texts = arena_zeroed(reading->arena, Piece, tree->nodes.count);
    array_push(group->file->arena, &group->is_read_back, false);
    for (NodeId id = 0; id < tree->nodes.count; id++) {
        Node node = graph_node(tree, id);
        BaseType type = reading->typed[id].type;
        if (type == BASE_UNKNOWN) {
            continue;
        }
        if (type != reading->type || node.op == OP_INPUT) {
            texts[id] = text_of(group, reading, id, texts);
            map[id] = type == reading->type ? widen(group, reading, id, texts[id], false) : NO_NODE;
            continue;
        }
        for (uint32_t k = 0; k < node_arity(node); k++) {
            NodeId operand = node.operand[k];
            node.operand[k] =
                map[operand] != NO_NODE
                    ? map[operand]
                    : widen(group, reading, operand, texts[operand], node.op == OP_POW && k == 1);
        }
        map[id] = graph_add(group->written, node);
    }
    NodeId value = map[tree->outputs.items[0]];
    array_push(group->written->arena, &group->written->outputs, value);
    remember_target(group, reading, value);
    group->count++;
    graph_free(reading->tree);
}
