/* Names that are the text of an expression without blanks: U(i+1,j), Derivative(q(t),t). */
#include "parse/lexer.h"
#include "parse/lowering.h"

const char *const BRACKET_TEXTS[][3] = {[BRACKETS_ROUND] = {"(", ",", ")"},
                                        [BRACKETS_SQUARE] = {"[", ",", "]"},
                                        [BRACKETS_CURLY] = {"{", ",", "}"},
                                        [BRACKETS_DOUBLE] = {"[[", ",", "]]"},
                                        [BRACKETS_EACH] = {"[", "][", "]"}};

static void check_length(const Lowering *lowering, size_t length) {
    if (length > MOST_NAME_BYTES) {
        lowering_refuse(lowering, "this element's name is longer than the limit of %d bytes",
                        MOST_NAME_BYTES);
    }
}

void spelling_append_integer(Lowering *lowering, int64_t integer) {
    char digits[24];
    char *start = digits + sizeof digits;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (integer < 0) {
        *--start = '-';
    }
    buffer_append(&lowering->spelling, start, (size_t)(digits + sizeof digits - start));
}

SymbolId spelling_finish(Lowering *lowering) {
    uint32_t length = lowering->spelling.count;
    check_length(lowering, length);
    lowering_charge(lowering, length / 16);
    lowering->spelling.count = 0;
    return variable_intern(lowering, lowering->spelling.items, length);
}

void spelling_append_symbol(Lowering *lowering, SymbolId symbol) {
    Symbol name = symbol_at(lowering, symbol);
    buffer_append(&lowering->spelling, name.text, name.length);
}

static void append_name(Lowering *lowering, SymbolId name) {
    VariableId variable = variable_find(lowering, name);
    Value value = variable_at(lowering, variable)->state.value;
    int64_t integer;
    if (is_scalar(value) && graph_op(lowering->graph, value.id) == OP_INPUT) {
        uint32_t slot = graph_node(lowering->graph, value.id).operand[0];
        buffer_text(&lowering->spelling, lowering->graph->signature->inputs.list.items[slot]);
    } else if (scalar_known_integer(lowering, value, &integer)) {
        spelling_append_integer(lowering, integer);
    } else if (value.kind == VALUE_NOTHING) {
        spelling_append_symbol(lowering, variable_at(lowering, variable)->name);
    } else {
        lowering_fail(lowering, "'%.*s' has a computed value, so it cannot be part of a name",
                      NAME_OF(lowering, name));
    }
}

static void append_token(Lowering *lowering, uint32_t offset) {
    Token token = {.end = offset};
    lexer_advance(lowering->tree, &token);
    const char *text = lowering->tree->source.text.items;
    for (uint32_t at = token.offset, length, code; at < token.end; at += length) {
        length = lexer_decode(text + at, &code);
        if (!length || code < ' ') {
            lowering_fail(lowering, "this cannot be part of a name");
        }
    }
    buffer_append(&lowering->spelling, text + token.offset, token.end - token.offset);
}

Brackets spelling_brackets(const Lowering *lowering, Syntax syntax) {
    char opener = lowering->tree->source.text.items[syntax.offset];
    if (syntax.kind == SYNTAX_CALL) {
        return has_trait(lowering, DIALECT_PATTERNS) ? BRACKETS_SQUARE : BRACKETS_ROUND;
    }
    if (syntax.kind == SYNTAX_INDEX) {
        return syntax.op;
    }
    return opener == '{' ? BRACKETS_CURLY : opener == '[' ? BRACKETS_SQUARE : BRACKETS_ROUND;
}

/* What stands before child `index` of a node, or after the last if `index` is `count`. */
static void append_between(Lowering *lowering, Syntax syntax, uint32_t index, uint32_t count) {
    if (syntax.kind == SYNTAX_OPERATOR ||
        (syntax.kind == SYNTAX_CALL && symbol_is(symbol_at(lowering, syntax.value), "$"))) {
        if (index + 1 == count && syntax.op == OP_MULTIPLY) {
            buffer_byte(&lowering->spelling, '*');
        } else if (index + 1 == count) {
            append_token(lowering, syntax.offset);
        }
        return;
    }
    const char *const *texts = BRACKET_TEXTS[spelling_brackets(lowering, syntax)];
    uint32_t opening = syntax.kind == SYNTAX_INDEX;
    if (index == 0 && syntax.kind == SYNTAX_CALL) {
        spelling_append_symbol(lowering, syntax.value);
    }
    if (index == opening) {
        buffer_text(&lowering->spelling, texts[0]);
    }
    if (index > opening || index == count) {
        buffer_text(&lowering->spelling, texts[index == count ? 2 : 1]);
    }
}

/* False for a node that has children. */
static bool append_leaf(Lowering *lowering, Syntax syntax) {
    switch (syntax.kind) {
    case SYNTAX_NAME:
        append_name(lowering, syntax.value);
        return true;
    case SYNTAX_NUMBER:
    case SYNTAX_STRING:
    case SYNTAX_ALL:
        append_token(lowering, syntax.offset);
        return true;
    case SYNTAX_OPERATOR:
    case SYNTAX_GROUP:
    case SYNTAX_CALL:
    case SYNTAX_INDEX:
    case SYNTAX_LIST:
        return false;
    default:
        lowering_fail(lowering, "this cannot be part of a name");
    }
}

void spelling_append(Lowering *lowering, SyntaxId root) {
    struct {
        SyntaxId node;
        uint32_t next;
    } open[MOST_NAME_BYTES];
    check_length(lowering, root - syntax_at(lowering, root).first + 1);
    open[0].node = root;
    open[0].next = 0;
    for (uint32_t depth = 1; depth > 0;) {
        SyntaxId node = open[depth - 1].node;
        uint32_t index = open[depth - 1].next++;
        if (append_leaf(lowering, syntax_at(lowering, node))) {
            depth--;
            continue;
        }
        uint32_t count = tree_child_count(lowering->tree, node);
        lowering_charge(lowering, count / 8);
        append_between(lowering, syntax_at(lowering, node), index, count);
        check_length(lowering, lowering->spelling.count);
        if (index == count) {
            depth--;
        } else {
            open[depth].node = tree_child(lowering->tree, node, index);
            open[depth++].next = 0;
        }
    }
}
