/* Interprets a block of rows per dispatch. engines.h includes this once for each type and
 * processor. The loops over a group's lanes have a fixed length, so that compilers vectorize them.
 */

#define VALUE_AT(view, row) (((Real *)((view).data + (row) / LANES * (view).stride))[(row) % LANES])

ENGINE_ATTRIBUTES static void ENGINE(fill_group)(View view, Real value) {
    for (size_t lane = 0; lane < LANES; lane++) {
        ((Real *)view.data)[lane] = value;
    }
}

static bool ENGINE(any_row_is)(View condition, size_t groups, bool wanted) {
    for (size_t row = 0; row < groups * LANES; row++) {
        if ((VALUE_AT(condition, row) != 0) == wanted) {
            return true;
        }
    }
    return false;
}

static void ENGINE(apply_to_rows)(const Step *step, const View *views, size_t groups) {
    Operator op = step_detail(step);
    View a = views[step->operand[0]];
    View b = views[step->operand[1]];
    Real *result = (Real *)views[step->result].data;
    size_t run = a.stride && b.stride ? groups * LANES : LANES; /* of rows that lie side by side */
    size_t row = 0;
    while (row < groups * LANES &&
           math_apply(op, ENGINE_TYPE, &VALUE_AT(a, row), &VALUE_AT(b, row), result + row, run)) {
        row += run;
    }
    for (; row < groups * LANES; row++) {
        result[row] = (Real)operator_apply(op, ENGINE_TYPE, VALUE_AT(a, row), VALUE_AT(b, row), 0);
    }
}

static void ENGINE(call_for_rows)(const Bytecode *code, const Step *step, const View *views,
                                  size_t groups) {
    const uint32_t *call = code->calls + step_detail(step);
    const HostFunction *function = &code->functions[*call++];
    Real *result = (Real *)views[step->result].data;
    for (size_t row = 0; row < groups * LANES; row++) {
        double arguments[HOST_MOST_ARGUMENTS];
        for (uint32_t i = 0; i < function->arity; i++) {
            arguments[i] = VALUE_AT(views[call[i]], row);
        }
        result[row] = (Real)function->invoke(function->binding, arguments);
    }
}

// NOLINTNEXTLINE(readability-function-size): a case per opcode
ENGINE_ATTRIBUTES static void ENGINE(run_groups)(const Bytecode *code, const Step *step,
                                                 const View *views, size_t groups) {
    for (;; step++) {
        switch (step_opcode(step)) {
            FORMULA_STEPS(COMPUTE_GROUPS)
        case STEP_UNARY:
        case STEP_BINARY:
            ENGINE(apply_to_rows)(step, views, groups);
            break;
        case STEP_CALL:
            ENGINE(call_for_rows)(code, step, views, groups);
            break;
        case STEP_SKIP_IF:
        case STEP_SKIP_UNLESS:
            if (!ENGINE(any_row_is)(views[step->operand[0]], groups,
                                    step_opcode(step) == STEP_SKIP_UNLESS)) {
                step += step_detail(step);
            }
            break;
        default:
            return;
        }
    }
}

ENGINE_ATTRIBUTES static void ENGINE(run_block)(const void *const *in, void *const *out,
                                                size_t first, size_t end, void *scratch,
                                                const void *bytecode) {
    const Bytecode *code = bytecode;
    const Real *constants = code->constants;
    View *views = lay_out_views(code, scratch, sizeof(Real));
    for (uint32_t i = 0; code->is_invariant && i < code->input_count; i++) {
        if (code->is_invariant[i]) {
            ENGINE(fill_group)(views[i], *(const Real *)in[i]);
        }
    }
    for (uint32_t i = 0; i < code->constant_count; i++) {
        ENGINE(fill_group)(views[code->input_count + i], constants[i]);
    }
    ENGINE(run_groups)(code, code->steps, views, 1);
    for (size_t row = first; row < end; row += code->rows_at_once) {
        size_t groups = (end - row < code->rows_at_once ? end - row : code->rows_at_once) / LANES;
        point_at_columns(code, views, in, out, row * sizeof(Real));
        ENGINE(run_groups)(code, code->steps + code->first_varying_step, views, groups);
        copy_other_outputs(code, views, out, row * sizeof(Real), groups, LANES * sizeof(Real));
    }
}

#undef VALUE_AT
