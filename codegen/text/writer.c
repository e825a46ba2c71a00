#include "codegen/text/writer.h"

#include "support/decimal.h"

#include <math.h>

static const char **word(Writer *writer, char capital) {
    return &writer->words[capital - 'A'];
}

Writer *writer_new(Arena *arena, const Language *language, fewop_type type, const char *function) {
    Writer *writer = arena_array(arena, Writer, 1);
    *writer = (Writer){.arena = arena, .language = language, .type = type, .scratch.arena = arena};
    *word(writer, 'F') = function;
    *word(writer, 'T') = language->types[type].name;
    *word(writer, 'S') = language->types[type].function_suffix;
    *word(writer, 'R') = language->types[type].whole_suffix;
    *word(writer, 'O') = language->types[type].own;
    return writer;
}

void writer_set_window(Writer *writer, int exponent) {
    *word(writer, 'L') = writer_literal(writer, ldexp(1, -exponent)).text;
    *word(writer, 'H') = writer_literal(writer, ldexp(1, exponent)).text;
}

static void append_optional(Buffer *buffer, const char *text) {
    if (text) {
        buffer_text(buffer, text);
    }
}

static bool needs_parentheses(Piece piece, char place) {
    bool is_signed = piece.text[0] == '-';
    switch (place) {
    case 'c':
        return piece.level > LEVEL_COMPARISON;
    case 's':
        return piece.level > LEVEL_SUM;
    case 't':
        return piece.level > LEVEL_PRODUCT;
    case 'p':
        return piece.level > LEVEL_PRODUCT || is_signed;
    case 'l':
        return piece.level > LEVEL_ATOM;
    default:
        return piece.level > LEVEL_ATOM || is_signed;
    }
}

static void expand(Writer *writer, const char *template, const Piece *operands) {
    Buffer *to = &writer->scratch;
    to->count = 0;
    for (const char *at = template; *at; at++) {
        if (*at != '$') {
            buffer_byte(to, *at);
        } else if (*++at >= 'A' && *at <= 'Z') {
            append_optional(to, *word(writer, *at));
        } else {
            char place = *at >= 'a' ? *at++ : '\0';
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL only without operands */
            Piece operand = operands[*at - '1'];
            bool encloses = place && needs_parentheses(operand, place);
            buffer_append(to, "(", encloses);
            buffer_append(to, operand.text, operand.length);
            buffer_append(to, ")", encloses);
        }
    }
}

static Piece keep(Writer *writer, const char *text, size_t length) {
    return (Piece){.text = arena_string(writer->arena, length ? text : "", length),
                   .length = (uint32_t)length};
}

static Piece keep_scratch(Writer *writer) {
    return keep(writer, writer->scratch.items, writer->scratch.count);
}

Piece writer_fill(Writer *writer, const char *template, const Piece *operands) {
    expand(writer, template, operands);
    return keep_scratch(writer);
}

Piece writer_join(Writer *writer, const Piece *items, uint32_t count, const char *separator) {
    writer->scratch.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        buffer_text(&writer->scratch, i ? separator : "");
        buffer_append(&writer->scratch, items[i].text, items[i].length);
    }
    return keep_scratch(writer);
}

Piece writer_integer(Writer *writer, uint64_t value) {
    char digits[MOST_INTEGER_DIGITS];
    return keep(writer, digits, decimal_write_integer(value, digits));
}

static Piece finite_literal(Writer *writer, double size) {
    const TypeWords *type = &writer->language->types[writer->type];
    char digits[FEWOP_NUMBER_SIZE];
    size_t length = fewop_format_number(size, writer->type, digits);
    const char *exponent = strchr(digits, 'e');
    Buffer *text = &writer->scratch;
    text->count = 0;
    buffer_append(text, digits, exponent ? (size_t)(exponent - digits) : length);
    if (exponent) {
        buffer_text(text, type->exponent_mark ? type->exponent_mark : "e");
        buffer_text(text, exponent + 1 + (exponent[1] == '+'));
    } else {
        append_optional(text, strchr(digits, '.') ? type->fraction_suffix : type->whole_suffix);
    }
    Piece literal = keep_scratch(writer);
    return type->literal ? writer_fill(writer, type->literal, &literal) : literal;
}

Piece writer_literal(Writer *writer, double value) {
    if (isnan(value)) {
        return writer_spell(writer, SPELL_NAN, PIECES({0}));
    }
    if (value == -INFINITY && writer->language->spellings[SPELL_MINUS_INFINITY].text) {
        return writer_spell(writer, SPELL_MINUS_INFINITY, PIECES({0}));
    }
    Piece size = isinf(value) ? writer_spell(writer, SPELL_INFINITY, PIECES({0}))
                              : finite_literal(writer, fabs(value));
    Piece literal = signbit(value) ? writer_fill(writer, "-$1", &size) : size;
    literal.is_literal = true;
    return literal;
}

static void request_helpers(Writer *writer, const Spelling *spelling) {
    for (size_t i = 0; i < COUNT_OF(spelling->helpers) && spelling->helpers[i]; i++) {
        expand(writer, spelling->helpers[i], NULL);
        names_add(writer->arena, &writer->helpers, writer->scratch.items, writer->scratch.count);
    }
}

Piece writer_spell(Writer *writer, unsigned spelling, const Piece *operands) {
    const Spelling *spellings = writer->language->spellings;
    if (!spellings[spelling].text) {
        return operands[0];
    }
    bool is_operator = spelling < OPERATOR_COUNT;
    *word(writer, 'N') = is_operator ? OPERATOR_FACTS[spelling].name : NULL;
    if (!writer->has_helpers[spelling]) {
        writer->has_helpers[spelling] = true;
        request_helpers(writer, &spellings[spelling]);
    }
    Piece piece = writer_fill(writer, spellings[spelling].text, operands);
    piece.level = spellings[spelling].level;
    bool tests = is_operator ? operator_has((Operator)spelling, TRAIT_BOOLEAN)
                             : spelling == SPELL_AS_CONDITION || spelling == SPELL_OUTSIDE;
    piece.is_condition = tests && spellings[SPELL_AS_NUMBER].text;
    return piece;
}

Piece writer_as_number(Writer *writer, Piece piece) {
    return piece.is_condition ? writer_spell(writer, SPELL_AS_NUMBER, &piece) : piece;
}

Piece writer_as_condition(Writer *writer, Piece piece) {
    return piece.is_condition ? piece : writer_spell(writer, SPELL_AS_CONDITION, &piece);
}

/* Returns how many columns it takes. */
static size_t write_indent(Writer *writer, const char *margin) {
    uint32_t start = writer->text->count;
    append_optional(writer->text, margin);
    enum { DEEPEST = 8 };
    uint32_t depth = writer->depth < DEEPEST ? writer->depth : DEEPEST;
    for (uint32_t i = 0; i < depth * writer->language->indent; i++) {
        buffer_byte(writer->text, ' ');
    }
    return writer->text->count - start;
}

/* The length of the part of a line, which is longer than `room`, that goes before a break. */
static size_t find_break(const Language *language, const char *line, size_t length, size_t room) {
    size_t found = 0;
    bool is_quoted = false;
    for (size_t i = 1; i < length && (i <= room || !(found || language->breaks_anywhere)); i++) {
        is_quoted ^= line[i - 1] == '`' && language->name_style == NAMES_QUOTED;
        if (line[i] == ' ' && !is_quoted && (language->breaks_anywhere || line[i - 1] == ',')) {
            found = i;
        }
    }
    if (language->breaks_anywhere) {
        return found > room / 2 ? found : room;
    }
    return found ? found : length;
}

static void write_line(Writer *writer, const char *line, size_t length) {
    const Language *language = writer->language;
    size_t column = length ? write_indent(writer, language->margin) : 0;
    while (column + length > language->line_width) {
        size_t part = find_break(language, line, length, language->line_width - column);
        if (part == length) {
            break;
        }
        buffer_append(writer->text, line, part);
        const char *margin = strchr(language->line_break, '\n') + 1;
        buffer_append(writer->text, language->line_break, (size_t)(margin - language->line_break));
        column = language->breaks_anywhere ? strlen(margin) : write_indent(writer, margin);
        buffer_text(writer->text, language->breaks_anywhere ? margin : "");
        part += !language->breaks_anywhere;
        line += part;
        length -= part;
    }
    buffer_append(writer->text, line, length);
    buffer_byte(writer->text, '\n');
}

void writer_lines(Writer *writer, const char *template, const Piece *operands) {
    if (!template) {
        return;
    }
    expand(writer, template, operands);
    buffer_byte(&writer->scratch, '\n');
    const char *end = writer->scratch.items + writer->scratch.count;
    for (const char *line = writer->scratch.items; line < end;) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        write_line(writer, line, (size_t)(line_end - line));
        line = line_end + 1;
    }
}

void writer_comment(Writer *writer, const char *text) {
    expand(writer, writer->language->comment, PIECES(piece_of(text)));
    while (array_last(&writer->scratch) == ' ') {
        writer->scratch.count--;
    }
    buffer_append(writer->text, writer->scratch.items, writer->scratch.count);
    buffer_byte(writer->text, '\n');
}

void writer_flush_helpers(Writer *writer) {
    bool is_inside = writer->depth > 0;
    bool comes_last = writer->language->helpers_come_last;
    const char *template = comes_last ? "\n$1" : "$1\n";
    for (uint32_t i = 0; i < writer->helpers.list.count; i++) {
        writer_lines(writer, is_inside ? "$1" : template,
                     PIECES(piece_of(writer->helpers.list.items[i])));
    }
    writer->helpers = (Names){0};
    memset(writer->has_helpers, 0, sizeof writer->has_helpers);
}
