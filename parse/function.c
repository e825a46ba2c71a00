/* Built-in functions of their arguments' values. */
#include "parse/lowering.h"

#include <math.h>

/* ---- Operators ---- */

/* A sum that was an argument has no parentheses of its own. */
static Value as_operand(Lowering *lowering, Operator op, Value value) {
    Operator top = is_scalar(value) ? graph_op(lowering->graph, value.id) : OP_NUMBER;
    if (op >= OP_NEGATE && op <= OP_DIVIDE && (top == OP_ADD || top == OP_SUBTRACT)) {
        value.id = scalar_mark(lowering, OP_PARENTHESES, value.id);
    }
    return value;
}

static Value apply_operator(Lowering *lowering, Operator op, Value *arguments, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = as_operand(lowering, op, arguments[i]);
    }
    return as_operand(lowering, op, scalar_operate(lowering, op, arguments));
}

static Value fold(Lowering *lowering, Operator op, const Value *arguments, uint32_t count) {
    bool is_reduction =
        arguments->kind == VALUE_ARRAY && (count == 1 || (arguments[1].kind == VALUE_ARRAY &&
                                                          !array_of(lowering, arguments[1]).count));
    Array array = is_reduction ? array_of(lowering, *arguments) : (Array){.count = count};
    if (!array.count || (array.rank > 1 && array.sizes[0] != 1 && array.sizes[0] != array.count)) {
        lowering_fail(lowering, "this function takes numbers, or one list of them");
    }
    Value total = NO_VALUE;
    lowering_charge(lowering, array.count);
    for (uint32_t i = 0; i < array.count; i++) {
        Value next = as_operand(
            lowering, op, is_reduction ? lowering->items.items[array.first + i] : arguments[i]);
        total = i ? scalar_operate(lowering, op, (Value[]){total, next}) : next;
    }
    return as_operand(lowering, op, total);
}

/* ---- Definitions ---- */

static const Tree *parse_definition(Lowering *lowering, const Builtin *builtin) {
    for (uint32_t i = 0; i < lowering->definitions.count; i++) {
        if (lowering->definitions.items[i].builtin == builtin) {
            return &lowering->definitions.items[i].tree;
        }
    }
    array_push(lowering->arena, &lowering->definitions, (Definition){.builtin = builtin});
    Tree *tree = &array_last(&lowering->definitions).tree;
    tree_parse(tree, lowering->arena, &FEWOP_DIALECT, builtin->definition,
               strlen(builtin->definition));
    return tree;
}

/* A definition is an expression in x, y, z, constants and the operators' own names. */
static Value evaluate_definition(Lowering *lowering, const void *context, const Value *arguments) {
    enum { MOST_DEPTH = 16 };
    const Tree *tree = context;
    Value stack[MOST_DEPTH] = {0};
    Value *top = stack;
    lowering_charge(lowering, tree->nodes.count);
    for (SyntaxId node = 0; node + 1 < tree->nodes.count; node++, top++) {
        Syntax syntax = tree->nodes.items[node];
        uint32_t count = tree_child_count(tree, node);
        Symbol name = syntax.kind == SYNTAX_NAME || syntax.kind == SYNTAX_CALL
                          ? tree->symbols.items[syntax.value]
                          : (Symbol){"", 0, 0};
        top -= count;
        if (syntax.kind == SYNTAX_NUMBER) {
            *top = real_value(
                syntax.flags & FLAG_SMALL
                    ? scalar_integer(lowering, syntax.value)
                    : scalar_literal(lowering->graph, tree->literals.items + syntax.value));
        } else if (syntax.kind == SYNTAX_NAME) {
            *top = real_value(
                name.length == 1
                    ? as_operand(lowering, OP_ADD,
                                 real_value(scalar_node(lowering, arguments[*name.text - 'x'])))
                          .id
                    : graph_constant(lowering->graph,
                                     library_find_constant(&FEWOP_LIBRARY, name)->value));
        } else if (syntax.kind == SYNTAX_GROUP) {
            top->id = scalar_mark(lowering, OP_PARENTHESES, top->id);
        } else {
            Operator op = syntax.kind == SYNTAX_CALL
                              ? library_find_function(&FEWOP_LIBRARY, name, count)->op
                          : syntax.kind == SYNTAX_IF ? OP_SELECT
                                                     : syntax.op;
            *top = real_value(
                scalar_operate(lowering, op,
                               syntax.flags & FLAG_SWAPPED ? (Value[]){top[1], top[0]} : top)
                    .id);
        }
    }
    return as_operand(lowering, OP_ADD, stack[0]);
}

/* ---- Numbers ---- */

/* Riemann's zeta at an integer above 1, by Euler and Maclaurin's formula. */
static double zeta(int64_t order) {
    enum { TERMS = 400 };
    long double s = (long double)order;
    long double last = powl(TERMS, -s);
    long double sum = last * (TERMS / (s - 1) + 0.5L + s / (12 * TERMS) -
                              s * (s + 1) * (s + 2) / (720.0L * TERMS * TERMS * TERMS));
    for (int n = TERMS - 1; n > 0; n--) {
        sum += powl(n, -s);
    }
    return (double)sum;
}

static Value read_float(Lowering *lowering, SyntaxId call, Value *arguments, uint32_t count) {
    Syntax first = syntax_at(lowering, syntax_at(lowering, call).first);
    if (first.kind == SYNTAX_STRING) {
        Symbol text = symbol_at(lowering, first.value);
        const char *digits = arena_string(lowering->arena, text.text, text.length);
        bool is_negative = *digits == '-';
        digits += is_negative;
        size_t length = strspn(digits, "0123456789");
        length += digits[length] == '.' ? 1 + strspn(digits + length + 1, "0123456789") : 0;
        const char *exponent =
            digits + length + (digits[length] == 'e' ? 1 + is_one_of(digits[length + 1], "+-") : 0);
        if (!length || exponent[strspn(exponent, "0123456789")]) {
            lowering_fail(lowering, "this string is not a number");
        }
        NodeId number = scalar_literal(lowering->graph, digits);
        return real_value(is_negative ? graph_unary(lowering->graph, OP_NEGATE, number) : number);
    }
    if (count == 1 || lowering->dialect->origin == 0) {
        return arguments[0];
    }
    Value power = scalar_operate(lowering, OP_POW,
                                 (Value[]){real_value(scalar_integer(lowering, 10)), arguments[1]});
    return scalar_operate(lowering, OP_MULTIPLY, (Value[]){arguments[0], power});
}

/* ---- Arrays ---- */

/* From numbers, or from one list of them. */
static Array read_sizes(Lowering *lowering, const Value *values, uint32_t count) {
    Array list = count == 1 && values->kind == VALUE_ARRAY ? array_of(lowering, *values)
                                                           : (Array){.count = count};
    Array shape = {.kind = ARRAY_MATRIX, .count = 1};
    for (; shape.rank < list.count; shape.rank++) {
        int64_t size;
        Value value =
            list.rank ? lowering->items.items[list.first + shape.rank] : values[shape.rank];
        if (shape.rank == MOST_SUBSCRIPTS || !scalar_known_integer(lowering, value, &size) ||
            size < 0) {
            lowering_fail(lowering, "an array's sizes must be constant whole numbers");
        }
        if (size > MOST_ITERATIONS || size * shape.count > MOST_ITERATIONS) {
            lowering_refuse(lowering, "this array is past the limit of %d elements",
                            MOST_ITERATIONS);
        }
        shape.sizes[shape.rank] = (uint32_t)size;
        shape.count *= (uint32_t)size;
    }
    if (!shape.rank) {
        lowering_fail(lowering, "an array needs a size");
    }
    return shape;
}

static Value reshape(Lowering *lowering, Value value, Array shape) {
    Array old =
        value.kind == VALUE_ARRAY ? array_of(lowering, value) : (Array){.count = shape.count};
    if (old.count != shape.count || old.kind == ARRAY_RAGGED) {
        lowering_fail(lowering, "these elements do not fill an array of %u", shape.count);
    }
    for (uint32_t i = 0; i < shape.count; i++) {
        array_add_item(lowering, old.rank ? lowering->items.items[old.first + i]
                                          : real_value(scalar_node(lowering, value)));
    }
    return array_make(lowering, shape);
}

static Value fill(Lowering *lowering, const Builtin *builtin, const Value *arguments,
                  uint32_t count) {
    Array shape = read_sizes(lowering, arguments, count);
    if (shape.rank == 1 && has_trait(lowering, DIALECT_ALL_MATRICES)) {
        shape = read_sizes(lowering, (Value[]){*arguments, *arguments}, 2);
    }
    shape.kind = shape.rank == 1 ? ARRAY_NUMERIC : ARRAY_MATRIX;
    return reshape(lowering, real_value(scalar_integer(lowering, builtin->op)), shape);
}

/* Matrix(rows), matrix(row, row...) and Matrix(height, width, elements). */
static Value make_matrix(Lowering *lowering, const Builtin *builtin, const Value *arguments,
                         uint32_t count) {
    Value last = arguments[count - 1];
    if (is_scalar(*arguments)) {
        bool has_elements = last.kind == VALUE_ARRAY;
        return reshape(lowering, has_elements ? last : real_value(scalar_integer(lowering, 0)),
                       read_sizes(lowering, arguments, count - has_elements));
    }
    Value elements = count == 1 && !has_trait(lowering, DIALECT_DEFINES_BY_ASSIGNMENT)
                         ? last
                         : array_list(lowering, arguments, count);
    Array shape =
        elements.kind == VALUE_ARRAY ? array_of(lowering, elements) : (Array){.kind = ARRAY_RAGGED};
    if (shape.kind == ARRAY_RAGGED) {
        lowering_fail(lowering, "'%s' takes rows of one length", builtin->name);
    }
    shape.kind = builtin->form == FORM_ARRAY ? ARRAY_NUMERIC : ARRAY_MATRIX;
    if (shape.rank == 1 && shape.kind == ARRAY_MATRIX) {
        shape.sizes[shape.rank++] = 1;
    }
    return reshape(lowering, elements, shape);
}

static Value python_range(Lowering *lowering, const Value *arguments, uint32_t count) {
    Value step = count > 2 ? arguments[2] : real_value(scalar_integer(lowering, 1));
    Value last =
        scalar_operate(lowering, OP_SUBTRACT,
                       (Value[]){arguments[count > 1], scalar_operate(lowering, OP_SIGN, &step)});
    return array_range(lowering, count > 1 ? arguments[0] : real_value(scalar_integer(lowering, 0)),
                       last, step);
}

static Value apply_to_numbers(Lowering *lowering, SyntaxId call, const Builtin *builtin,
                              Value *arguments, uint32_t count) {
    int64_t order = 0;
    bool has_order = (builtin->form == FORM_ZETA || builtin->form == FORM_BESSEL) &&
                     scalar_known_integer(lowering, *arguments, &order);
    for (uint32_t i = 0; i < count; i++) {
        if (arguments[i].kind == VALUE_ARRAY && builtin->form != FORM_FOLD &&
            array_of(lowering, arguments[i]).kind == ARRAY_MATRIX &&
            !has_trait(lowering, DIALECT_MAPS_FUNCTIONS)) {
            lowering_fail(lowering, "fewop cannot apply '%s' to a matrix", builtin->name);
        }
    }
    switch (builtin->form) {
    case FORM_DEFINITION:
        return array_map(lowering, evaluate_definition, parse_definition(lowering, builtin),
                         arguments, count);
    case FORM_FOLD:
        return fold(lowering, builtin->op, arguments, count);
    case FORM_ZETA:
        lowering_charge(lowering, 1000);
        return has_order && order > 1 && count == 1
                   ? real_value(graph_constant(lowering->graph, zeta(order)))
                   : call_external(lowering, call, arguments, count);
    case FORM_BESSEL:
        return has_order ? apply_operator(lowering, builtin->op, arguments, count)
                         : call_external(lowering, call, arguments, count);
    default:
        return apply_operator(lowering, builtin->op, arguments, count);
    }
}

Value function_apply(Lowering *lowering, SyntaxId call, const Builtin *builtin, Value *arguments,
                     uint32_t count) {
    Value value;
    switch (builtin->form) {
    case FORM_LIST:
        return array_list(lowering, arguments, count);
    case FORM_MATRIX:
    case FORM_ARRAY:
        return make_matrix(lowering, builtin, arguments, count);
    case FORM_FILLED:
        return fill(lowering, builtin, arguments, count);
    case FORM_RESHAPE:
        return reshape(lowering, *arguments, read_sizes(lowering, arguments + 1, count - 1));
    case FORM_TRANSPOSE:
        return array_transpose(lowering, *arguments);
    case FORM_DOT:
        return array_product(lowering, arguments[0], arguments[1]);
    case FORM_RANGE:
        return python_range(lowering, arguments, count);
    case FORM_FLOAT:
        return read_float(lowering, call, arguments, count);
    case FORM_EXTERNAL:
        return call_external(lowering, call, arguments, count);
    case FORM_FIRST:
        value = as_operand(lowering, OP_ADD, *arguments);
        break;
    default:
        for (uint32_t i = 0; i < count && builtin->result == RESULT_REAL; i++) {
            arguments[i].kind = arguments[i].kind == VALUE_INTEGER ? VALUE_REAL : arguments[i].kind;
        }
        value = apply_to_numbers(lowering, call, builtin, arguments, count);
    }
    if (is_scalar(value) && has_trait(lowering, DIALECT_INTEGERS) &&
        builtin->result != RESULT_LIKE_ARGUMENTS) {
        value.kind = builtin->result == RESULT_INTEGER ? VALUE_INTEGER : VALUE_REAL;
    }
    return value;
}
