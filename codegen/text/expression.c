#include "codegen/text/expression.h"

static bool take_minus(Piece *piece) {
    bool is_negative = piece->is_literal && piece->text[0] == '-';
    piece->text += is_negative;
    piece->length -= is_negative;
    return is_negative;
}

/* Literals go first in products and last in sums, and give their signs to the operator. */
static Operator arrange_literals(Operator op, Piece *operands) {
    bool is_extracted = op != OP_FMA && operator_has(op, TRAIT_FUSED);
    bool multiplies = op == OP_MULTIPLY || is_extracted;
    if ((multiplies || op == OP_ADD) && operands[multiplies].is_literal) {
        Piece first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
    if (is_extracted) {
        static const Operator variants[2][2] = {{OP_FMADD, OP_FMSUB}, {OP_FNMADD, OP_FNMSUB}};
        bool negates = op == OP_FNMADD || op == OP_FNMSUB;
        bool subtracts = op == OP_FMSUB || op == OP_FNMSUB;
        return variants[negates != take_minus(&operands[0])][subtracts != take_minus(&operands[2])];
    }
    if ((op == OP_ADD || op == OP_SUBTRACT) && take_minus(&operands[1])) {
        return op == OP_ADD ? OP_SUBTRACT : OP_ADD;
    }
    return op;
}

Piece expression_of_operator(Writer *writer, Operator op, Piece *operands, unsigned summed) {
    bool is_logic = op == OP_AND || op == OP_OR || op == OP_NOT;
    for (uint32_t i = 0; i < OPERATOR_FACTS[op].arity; i++) {
        bool is_tested = is_logic || (op == OP_SELECT && i == 0);
        operands[i] = is_tested ? writer_as_condition(writer, operands[i])
                                : writer_as_number(writer, operands[i]);
    }
    op = arrange_literals(op, operands);
    const Spelling *spellings = writer->language->spellings;
    unsigned shield = summed == SUMMED_AS_ADDEND && spellings[SPELL_ROUNDED_ADDEND].text
                          ? SPELL_ROUNDED_ADDEND
                          : SPELL_ROUNDED_PRODUCT;
    bool is_shielded = summed && op == OP_MULTIPLY && spellings[shield].text;
    return writer_spell(writer, is_shielded ? shield : op, operands);
}

enum { HOST_DOUBLE, HOST_FLOAT, HOST_INTEGER };

/* A function that the linker must find takes and returns the formula's type. */
static int host_type(const Writer *writer, const HostFunction *function, uint32_t position) {
    if (!function->types) {
        return !function->binding && writer->type == FEWOP_TYPE_F32 ? HOST_FLOAT : HOST_DOUBLE;
    }
    char letter = function->types[position];
    return letter == 'd' ? HOST_DOUBLE : letter == 'f' ? HOST_FLOAT : HOST_INTEGER;
}

static void declare_host(Writer *writer, const HostFunction *function, Piece name) {
    const Language *language = writer->language;
    Piece *parameters = arena_array(writer->arena, Piece, function->arity);
    for (uint32_t i = 0; language->host_parameter && i < function->arity; i++) {
        Piece type = piece_of(language->host_types[host_type(writer, function, i)]);
        parameters[i] =
            writer_fill(writer, language->host_parameter, PIECES(writer_integer(writer, i), type));
    }
    Piece list =
        writer_join(writer, parameters, language->host_parameter ? function->arity : 0, ", ");
    if (!list.length && language->no_parameters) {
        list = piece_of(language->no_parameters);
    }
    Piece result = piece_of(language->host_types[host_type(writer, function, function->arity)]);
    Piece declaration = writer_fill(writer, language->declare_host, PIECES(name, list, result));
    names_add(writer->arena, &writer->helpers, declaration.text, declaration.length);
}

Piece expression_of_call(const Naming *naming, const Signature *signature, uint32_t index,
                         Piece *arguments) {
    static const unsigned conversions[] = {SPELL_AS_DOUBLE, SPELL_AS_FLOAT, SPELL_AS_INTEGER};
    Writer *writer = naming->writer;
    const HostFunction *function = &signature->functions.items[index];
    int own_type = writer->type == FEWOP_TYPE_F32 ? HOST_FLOAT : HOST_DOUBLE;
    if (writer->language->declare_host) {
        declare_host(writer, function, naming->functions[index]);
    }
    for (uint32_t i = 0; i < function->arity; i++) {
        int type = host_type(writer, function, i);
        arguments[i] = writer_as_number(writer, arguments[i]);
        if (type != own_type) {
            arguments[i] = writer_spell(writer, conversions[type], &arguments[i]);
        }
    }
    Piece list = writer_join(writer, arguments, function->arity, ", ");
    Piece call = writer_spell(writer, SPELL_HOST_CALL, PIECES(naming->functions[index], list));
    bool converts = host_type(writer, function, function->arity) != own_type;
    return converts ? writer_spell(writer, SPELL_AS_REAL, &call) : call;
}
