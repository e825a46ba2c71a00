/* Lists and matrices. They exist only while reading: the graph gets their elements. */
#include "parse/lowering.h"

#include <math.h>

Array array_vector(ArrayKind kind, uint32_t count) {
    return (Array){.kind = kind, .rank = 1, .count = count, .sizes = {count}};
}

static Array matrix_shape(uint32_t rows, uint32_t columns) {
    return (Array){
        .kind = ARRAY_MATRIX, .rank = 2, .count = rows * columns, .sizes = {rows, columns}};
}

void array_add_item(Lowering *lowering, Value item) {
    lowering_charge(lowering, 1);
    item.is_assigned = false;
    array_push(lowering->arena, &lowering->items, item);
}

Value array_make(Lowering *lowering, Array shape) {
    shape.first = lowering->items.count - shape.count;
    shape.has_places = shape.count && lowering->items.items[shape.first].kind == VALUE_PLACE;
    array_push(lowering->arena, &lowering->arrays, shape);
    return (Value){VALUE_ARRAY, false, lowering->arrays.count - 1};
}

void array_next_subscripts(const Lowering *lowering, const Array *array, uint32_t *subscripts) {
    for (uint32_t i = 0; i < array->rank; i++) {
        uint32_t axis = has_trait(lowering, DIALECT_COLUMN_MAJOR) ? i : array->rank - 1 - i;
        if (++subscripts[axis] < array->sizes[axis]) {
            return;
        }
        subscripts[axis] = 0;
    }
}

static bool have_one_shape(const Array *a, const Array *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

static bool can_stack(const Lowering *lowering, const Value *values, uint32_t count) {
    const Array *arrays = lowering->arrays.items;
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].kind != VALUE_ARRAY || arrays[values[i].id].kind != ARRAY_LIST ||
            !have_one_shape(&arrays[values->id], &arrays[values[i].id])) {
            return false;
        }
    }
    return count && arrays[values->id].rank < MOST_SUBSCRIPTS &&
           !has_trait(lowering, DIALECT_COLUMN_MAJOR);
}

Value array_list(Lowering *lowering, const Value *values, uint32_t count) {
    Array shape = array_vector(ARRAY_LIST, count);
    if (can_stack(lowering, values, count)) {
        Array inner = array_of(lowering, values[0]);
        memcpy(shape.sizes + 1, inner.sizes, inner.rank * sizeof *inner.sizes);
        shape.rank += inner.rank;
        shape.count *= inner.count;
        for (uint32_t i = 0; i < shape.count; i++) {
            array_add_item(lowering,
                           lowering->items.items[array_of(lowering, values[i / inner.count]).first +
                                                 i % inner.count]);
        }
        return array_make(lowering, shape);
    }
    for (uint32_t i = 0; i < count; i++) {
        shape.kind =
            is_scalar(values[i]) || values[i].kind == VALUE_PLACE ? shape.kind : ARRAY_RAGGED;
        array_add_item(lowering, values[i]);
    }
    return array_make(lowering, shape);
}

/* ---- Matrices ---- */

/* A number is 1 by 1, and a list one column. */
static Array as_matrix(Lowering *lowering, Value value) {
    if (value.kind != VALUE_ARRAY) {
        array_add_item(lowering, real_value(scalar_node(lowering, value)));
        Array single = matrix_shape(1, 1);
        single.first = lowering->items.count - 1;
        return single;
    }
    Array array = array_of(lowering, value);
    if (array.rank > 2 || array.kind == ARRAY_RAGGED) {
        lowering_fail(lowering, "this needs a vector or a matrix");
    }
    array.sizes[1] = array.rank == 2 ? array.sizes[1] : 1;
    return array;
}

static Value *entry_of(const Lowering *lowering, const Array *matrix, uint32_t row,
                       uint32_t column) {
    return lowering->items.items + matrix->first +
           (has_trait(lowering, DIALECT_COLUMN_MAJOR) ? column * matrix->sizes[0] + row
                                                      : row * matrix->sizes[1] + column);
}

Value array_concatenate(Lowering *lowering, const Value *values, uint32_t count,
                        bool side_by_side) {
    uint32_t along = side_by_side;
    uint32_t sizes[2] = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        Array part = as_matrix(lowering, values[i]);
        if (part.count && sizes[along] && part.sizes[!along] != sizes[!along]) {
            lowering_fail(lowering, "the %s of this matrix differ in length",
                          side_by_side ? "columns" : "rows");
        }
        lowering_charge(lowering, part.count);
        sizes[along] += part.count ? part.sizes[along] : 0;
        sizes[!along] = part.count ? part.sizes[!along] : sizes[!along];
    }
    Array whole = matrix_shape(sizes[0], sizes[1]);
    whole.first = lowering->items.count;
    array_reserve(lowering->arena, &lowering->items, whole.count);
    lowering->items.count += whole.count;
    uint32_t start[2] = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        Array part = as_matrix(lowering, values[i]);
        for (uint32_t column = 0; column < part.sizes[1] && part.count; column++) {
            for (uint32_t row = 0; row < part.sizes[0]; row++) {
                *entry_of(lowering, &whole, start[0] + row, start[1] + column) =
                    *entry_of(lowering, &part, row, column);
            }
        }
        start[along] += part.count ? part.sizes[along] : 0;
        lowering->items.count = whole.first + whole.count;
    }
    return array_make(lowering, whole);
}

Value array_transpose(Lowering *lowering, Value value) {
    if (value.kind != VALUE_ARRAY) {
        return value;
    }
    Array matrix = as_matrix(lowering, value);
    Array shape = matrix_shape(matrix.sizes[1], matrix.sizes[0]);
    uint32_t at[2] = {0, 0};
    for (uint32_t i = 0; i < shape.count; i++, array_next_subscripts(lowering, &shape, at)) {
        array_add_item(lowering, *entry_of(lowering, &matrix, at[1], at[0]));
    }
    shape.kind = matrix.rank == 2 ? matrix.kind : ARRAY_MATRIX;
    return array_make(lowering, shape);
}

static Value inner_product(Lowering *lowering, const Array *left, const Array *right,
                           const uint32_t *at) {
    Value sum = real_value(scalar_integer(lowering, 0));
    lowering_charge(lowering, 2 * (int64_t)right->sizes[0]);
    for (uint32_t k = 0; k < right->sizes[0]; k++) {
        Value factors[] = {*entry_of(lowering, left, at[0], k),
                           *entry_of(lowering, right, k, at[1])};
        factors[0].is_assigned = factors[1].is_assigned = true;
        Value terms[] = {sum, scalar_operate(lowering, OP_MULTIPLY, factors)};
        sum = k ? scalar_operate(lowering, OP_ADD, terms) : terms[1];
    }
    sum.id = scalar_mark(lowering, OP_PARENTHESES, sum.id);
    return sum;
}

/* A list is a row on the left and a column on the right, and adds no axis to the result. */
Value array_product(Lowering *lowering, Value left, Value right) {
    if (left.kind != VALUE_ARRAY || right.kind != VALUE_ARRAY) {
        lowering_fail(lowering, "a product of matrices needs their elements: write them as lists");
    }
    Array a = as_matrix(lowering, left);
    Array b = as_matrix(lowering, right);
    if (a.rank == 1 && b.sizes[0] == a.count) {
        a.sizes[0] = 1;
        a.sizes[1] = a.count;
    }
    if (a.sizes[1] != b.sizes[0]) {
        lowering_fail(lowering, "cannot multiply a %u by %u matrix with a %u by %u one", a.sizes[0],
                      a.sizes[1], b.sizes[0], b.sizes[1]);
    }
    lowering_charge(lowering, (int64_t)a.sizes[0] * b.sizes[1]);
    Array shape = matrix_shape(a.sizes[0], b.sizes[1]);
    uint32_t at[2] = {0, 0};
    for (uint32_t i = 0; i < shape.count; i++, array_next_subscripts(lowering, &shape, at)) {
        array_add_item(lowering, inner_product(lowering, &a, &b, at));
    }
    if (shape.count == 1 && (a.rank + b.rank == 2 || has_trait(lowering, DIALECT_COLUMN_MAJOR))) {
        return array_last(&lowering->items);
    }
    if (b.rank == 1 || (a.rank == 1 && a.sizes[0] == 1)) {
        shape = array_vector(ARRAY_NUMERIC, shape.count);
    }
    return array_make(lowering, shape);
}

/* ---- Ranges ---- */

static double known_bound(Lowering *lowering, Value bound) {
    Known known = scalar_known(lowering, scalar_node(lowering, bound));
    if (!known.is_known || isnan(known.value)) {
        lowering_fail(lowering,
                      "the bounds of this range must be constant numbers, since it is unrolled");
    }
    return known.value;
}

Value array_range(Lowering *lowering, Value from, Value to, Value step) {
    double first = known_bound(lowering, from);
    double last = known_bound(lowering, to);
    double stride = step.kind == VALUE_NOTHING ? 1 : known_bound(lowering, step);
    if (has_trait(lowering, DIALECT_HAS_LET)) {
        first = ceil(first);
    }
    if (first != trunc(first) || stride != trunc(stride) || stride == 0 || isinf(stride)) {
        lowering_fail(lowering, "a range needs a whole start and a whole step that is not zero");
    }
    double count = fmax(0, floor(((stride > 0 ? floor(last) : ceil(last)) - first) / stride) + 1);
    if (count > MOST_ITERATIONS || (count > 0 && fmax(fabs(first), fabs(last)) >= 0x1p53)) {
        lowering_refuse(lowering, "this range is past the limit of %d values", MOST_ITERATIONS);
    }
    ValueKind kind = has_trait(lowering, DIALECT_INTEGERS) ? VALUE_INTEGER : VALUE_REAL;
    for (uint32_t i = 0; i < count; i++) {
        array_add_item(lowering, (Value){kind, false,
                                         scalar_integer(lowering, (int64_t)(first + i * stride))});
    }
    return array_make(lowering, has_trait(lowering, DIALECT_ALL_MATRICES)
                                    ? matrix_shape(1, (uint32_t)count)
                                    : array_vector(ARRAY_NUMERIC, (uint32_t)count));
}

/* ---- Element by element ---- */

static void check_mappable(Lowering *lowering, const Array *shape, const Array *next) {
    if (next->kind == ARRAY_RAGGED ||
        (next->kind == ARRAY_LIST && has_trait(lowering, DIALECT_LISTS_CONCATENATE))) {
        lowering_fail(lowering, "this needs a number or a matrix, but gets a list");
    }
    /* A list matches a column. */
    bool are_columns = shape->count == next->count && shape->sizes[0] == shape->count &&
                       next->sizes[0] == next->count && has_trait(lowering, DIALECT_COLUMN_MAJOR);
    if (!are_columns && !have_one_shape(shape, next)) {
        lowering_fail(lowering, "these arrays differ in shape");
    }
}

Value array_map(Lowering *lowering, ScalarFunction *function, const void *context,
                const Value *operands, uint32_t count) {
    const Value *model = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == VALUE_ARRAY) {
            model = model ? model : &operands[i];
            check_mappable(lowering, &lowering->arrays.items[model->id],
                           &lowering->arrays.items[operands[i].id]);
        }
    }
    if (!model) {
        return function(lowering, context, operands);
    }
    Array shape = array_of(lowering, *model);
    for (uint32_t k = 0; k < shape.count; k++) {
        Value elements[3] = {0};
        for (uint32_t i = 0; i < count; i++) {
            elements[i] = operands[i];
            if (operands[i].kind == VALUE_ARRAY) {
                elements[i] = lowering->items.items[array_of(lowering, operands[i]).first + k];
                elements[i].is_assigned = true;
            }
        }
        array_add_item(lowering, function(lowering, context, elements));
    }
    return array_make(lowering, shape);
}
