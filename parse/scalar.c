/* Numbers, operators on them, and what is known of them while reading. */
#include "parse/lowering.h"

#include <math.h>
#include <stdlib.h>

NodeId scalar_integer(Lowering *lowering, int64_t integer) {
    if ((uint64_t)integer >= COUNT_OF(lowering->small_numbers)) {
        return graph_number(lowering->graph, number_fraction(lowering->job, integer, 1));
    }
    if (lowering->small_numbers[integer] == NO_NODE) {
        lowering->small_numbers[integer] = graph_number(lowering->graph, NUMBER_SMALL(integer));
    }
    return lowering->small_numbers[integer];
}

/* Digits past a double's only decide the rounding, so they become one last bit. */
static double read_hexadecimal(const char *at) {
    enum { MOST_EXPONENT = 1 << 20 };
    uint64_t bits = 0;
    int64_t exponent = 0;
    for (bool has_point = false; *at && *at != 'p'; at++) {
        unsigned digit = is_digit(*at) ? *at - '0' : lower_case(*at) - 'a' + 10;
        if (*at == '.') {
            has_point = true;
        } else if (bits >> 60) {
            bits |= digit != 0;
            exponent += has_point ? 0 : 4;
        } else {
            bits = bits << 4 | digit;
            exponent -= has_point ? 4 : 0;
        }
    }
    double power = (double)exponent + (*at ? (double)strtoll(at + 1, NULL, 10) : 0);
    return ldexp((double)bits, (int)fmax(-MOST_EXPONENT, fmin(power, MOST_EXPONENT)));
}

NodeId scalar_literal(Graph *graph, const char *text) {
    if (text[0] == '0' && text[1] == 'x') {
        return graph_constant(graph, read_hexadecimal(text + 2));
    }
    return graph_decimal(graph, text, strlen(text));
}

NodeId scalar_mark(Lowering *lowering, Operator marker, NodeId node) {
    Operator op = graph_op(lowering->graph, node);
    return OPERATOR_FACTS[op].arity == 0 || op == marker
               ? node
               : graph_unary(lowering->graph, marker, node);
}

NodeId scalar_node(Lowering *lowering, Value value) {
    if (is_scalar(value)) {
        return value.is_assigned ? scalar_mark(lowering, OP_ROUNDED, value.id) : value.id;
    }
    if (value.kind == VALUE_ARRAY) {
        Array array = array_of(lowering, value);
        if (array.count == 1 && array.kind == ARRAY_MATRIX &&
            is_scalar(lowering->items.items[array.first])) {
            return lowering->items.items[array.first].id;
        }
        lowering_fail(lowering, "this needs one number, but gets a list of %u", array.count);
    }
    lowering_fail(lowering, "this needs a number, but gets something that has no value");
}

/* ---- What is known ---- */

static Known know(const Lowering *lowering, NodeId id) {
    Node node = graph_node(lowering->graph, id);
    Known known = {0, true, true};
    if (node_is_literal(node)) {
        known.value = graph_literal_value(lowering->graph, id, FEWOP_TYPE_F64);
    } else if (operator_has(node.op, TRAIT_MARKER)) {
        /* A marked literal stands for a sum's index: see closed_form.c. */
        bool is_index = node_is_literal(graph_node(lowering->graph, node.operand[0]));
        return is_index ? (Known){0} : lowering->known.items[node.operand[0]];
    } else if (operator_has(node.op, TRAIT_VALUE) && node.op != OP_JN && node.op != OP_YN) {
        double operands[3] = {0};
        for (uint32_t i = 0; i < node_arity(node); i++) {
            Known operand = lowering->known.items[node.operand[i]];
            if (!operand.is_known) {
                return operand;
            }
            known.is_exact &= operand.is_exact;
            operands[i] = operand.value;
        }
        known.value =
            operator_apply(node.op, FEWOP_TYPE_F64, operands[0], operands[1], operands[2]);
    } else {
        return (Known){0};
    }
    known.is_exact &= round_to_type(known.value, FEWOP_TYPE_F32) == known.value;
    return known;
}

Known scalar_known(Lowering *lowering, NodeId node) {
    if (node_arity(graph_node(lowering->graph, node)) == 0) {
        return know(lowering, node);
    }
    while (lowering->known.count <= node) {
        array_push(lowering->arena, &lowering->known, know(lowering, lowering->known.count));
    }
    return lowering->known.items[node];
}

bool scalar_known_integer(Lowering *lowering, Value value, int64_t *integer) {
    Known known = is_scalar(value) ? scalar_known(lowering, value.id) : (Known){0};
    if (!known.is_known || !(fabs(known.value) < 0x1p53) || known.value != trunc(known.value)) {
        return false;
    }
    *integer = (int64_t)known.value;
    return true;
}

/* ---- Integers, in C and Fortran ---- */

static bool is_bit_operator(Operator op) {
    return op >= OP_BIT_AND && op <= OP_SHIFT_RIGHT;
}

static bool keeps_integers(Operator op) {
    return (op >= OP_NEGATE && op <= OP_DIVIDE) || op == OP_POW || op == OP_ABS || op == OP_MIN ||
           op == OP_MAX || op == OP_FMOD || op == OP_MOD || is_bit_operator(op);
}

static NodeId operate_on_integers(Lowering *lowering, Operator op, const Value *operands,
                                  NodeId as_reals) {
    int64_t right;
    int64_t result;
    bool knows_right =
        OPERATOR_FACTS[op].arity == 2 && scalar_known_integer(lowering, operands[1], &right);
    if (knows_right && right == 0 && (op == OP_DIVIDE || op == OP_FMOD)) {
        lowering_fail(lowering, "this divides an integer by zero");
    }
    bool truncates = op == OP_DIVIDE || (op == OP_POW && !(knows_right && right >= 0));
    NodeId node = truncates ? graph_unary(lowering->graph, OP_TRUNC, as_reals) : as_reals;
    bool is_known = knows_right && scalar_known_integer(lowering, real_value(node), &result);
    return is_known ? scalar_integer(lowering, result) : node;
}

static Value give_type(Lowering *lowering, Operator op, const Value *operands, NodeId node) {
    bool are_integers = true;
    for (uint32_t i = op == OP_SELECT; i < OPERATOR_FACTS[op].arity; i++) {
        are_integers &= operands[i].kind == VALUE_INTEGER;
    }
    if (is_bit_operator(op) && !are_integers) {
        lowering_fail(lowering, "%s",
                      op == OP_BIT_XOR ? "in C, '^' is no power: write pow(x, y)"
                                       : "this operator takes integers");
    }
    if (are_integers && keeps_integers(op)) {
        return (Value){VALUE_INTEGER, false, operate_on_integers(lowering, op, operands, node)};
    }
    bool is_integer = operator_has(op, TRAIT_BOOLEAN) || (op == OP_SELECT && are_integers);
    return (Value){is_integer ? VALUE_INTEGER : VALUE_REAL, false, node};
}

static Value convert_one(Lowering *lowering, const void *to_integer, const Value *operand) {
    NodeId node = scalar_node(lowering, *operand);
    if (!*(const bool *)to_integer) {
        return real_value(node);
    }
    int64_t integer;
    if (operand->kind != VALUE_INTEGER) {
        node = graph_unary(lowering->graph, OP_TRUNC, node);
        if (scalar_known_integer(lowering, real_value(node), &integer)) {
            node = scalar_integer(lowering, integer);
        }
    }
    return (Value){VALUE_INTEGER, false, node};
}

Value scalar_convert(Lowering *lowering, Value value, bool to_integer) {
    return array_map(lowering, convert_one, &to_integer, &value, 1);
}

/* ---- Operators ---- */

/* The algebra systems write exp(x) as a power of e. */
static bool is_exponential(const Lowering *lowering, Node node) {
    Node base = graph_node(lowering->graph, node.operand[0]);
    return base.op == OP_CONSTANT && node_constant(base) == M_E &&
           !has_trait(lowering, DIALECT_HAS_LET | DIALECT_ONE_VALUE);
}

static Value operate_on_numbers(Lowering *lowering, const void *context, const Value *operands) {
    Node node = {*(const Operator *)context, {NO_NODE, NO_NODE, NO_NODE}};
    for (uint32_t i = 0; i < OPERATOR_FACTS[node.op].arity; i++) {
        node.operand[i] = scalar_node(lowering, operands[i]);
    }
    if (node.op == OP_POW && is_exponential(lowering, node)) {
        return real_value(graph_unary(lowering->graph, OP_EXP, node.operand[1]));
    }
    NodeId result = graph_add(lowering->graph, node);
    return has_trait(lowering, DIALECT_INTEGERS) ? give_type(lowering, node.op, operands, result)
                                                 : real_value(result);
}

static bool is_ordinary(Value value) {
    return is_scalar(value) && !value.is_assigned;
}

Value scalar_operate(Lowering *lowering, Operator op, const Value *operands) {
    bool is_arithmetic = (op >= OP_ADD && op <= OP_DIVIDE) ||
                         (op == OP_POW && is_scalar(*operands) &&
                          graph_op(lowering->graph, operands->id) != OP_CONSTANT);
    /* One real operand makes the result real. */
    if (is_arithmetic && is_ordinary(operands[0]) && is_ordinary(operands[1]) &&
        (operands[0].kind == VALUE_REAL || operands[1].kind == VALUE_REAL)) {
        return real_value(graph_binary(lowering->graph, op, operands[0].id, operands[1].id));
    }
    return array_map(lowering, operate_on_numbers, &op, operands, OPERATOR_FACTS[op].arity);
}
