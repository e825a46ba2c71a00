#include "codegen/text/expression.h"

Piece expression_of_operator(Writer *writer, unsigned spelling, Piece *operands) {
    uint32_t arity = spelling < OPERATOR_COUNT ? OPERATOR_FACTS[spelling].arity : 2;
    bool is_logic = spelling == OP_AND || spelling == OP_OR || spelling == OP_NOT;
    for (uint32_t i = 0; i < arity; i++) {
        bool is_tested = is_logic || (spelling == OP_SELECT && i == 0);
        operands[i] = is_tested ? writer_as_condition(writer, operands[i])
                                : writer_as_number(writer, operands[i]);
    }
    return writer_spell(writer, spelling, operands);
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
