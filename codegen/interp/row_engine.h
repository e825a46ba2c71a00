/* Interprets one row. engines.h includes this once for each type and processor.
 *
 * Each step ends in its own jump to the next, which the processor can predict from where it stands.
 */

static inline bool ENGINE(is_outside)(const Bytecode *code, Real value) {
    double size = fabs((double)value);
    return (size > code->most) | ((size < code->least) & (size > 0));
}

static Real ENGINE(call_host)(const Bytecode *code, const Step *step, const Real *slots) {
    const uint32_t *call = code->calls + step_detail(step);
    const HostFunction *function = &code->functions[*call++];
    double arguments[HOST_MOST_ARGUMENTS];
    for (uint32_t i = 0; i < function->arity; i++) {
        arguments[i] = slots[call[i]];
    }
    return (Real)function->invoke(function->binding, arguments);
}

/* Returns false at a watched value outside the window. */
// NOLINTNEXTLINE(readability-function-size): a label per form
ENGINE_ATTRIBUTES static bool ENGINE(run_steps)(const Bytecode *code, Real *slots) {
    static const void *const FORM_LABELS[] = {FORMULA_STEPS(LABELS) OTHER_STEPS(LABELS)};
    const Step *step = code->steps;
    Real last = 0;
    goto *FORM_LABELS[step->form];

    FORMULA_STEPS(COMPUTE)
    COMPUTE(UNARY, (Real)((UnaryFunction *)OPERATOR_FACTS[step_detail(step)].function)(a))
    COMPUTE(BINARY, (Real)operator_apply(step_detail(step), ENGINE_TYPE, a, b, 0))
    COMPUTE(CALL, ENGINE(call_host)(code, step, slots))
    COMPUTE(EFFECT, a != 0 ? ENGINE(call_host)(code, step, slots) : 0)
    PERFORM(
        SKIP_IF, if (a != 0) { step += step_detail(step); })
    PERFORM(
        SKIP_UNLESS, if (a == 0) { step += step_detail(step); })
    PERFORM(
        WATCH, if (ENGINE(is_outside)(code, a)) { return false; } last = a)
    PERFORM(END, return true)
}

ENGINE_ATTRIBUTES static inline void ENGINE(run_in_slots)(const Real *in, Real *out,
                                                          const Bytecode *code, Real *slots) {
    const Real *constants = code->constants;
    bool is_outside = code->vouches_for_nothing;
    for (uint32_t i = 0; i < code->watched_input_count; i++) {
        is_outside |= ENGINE(is_outside)(code, in[code->watched_inputs[i]]);
    }
    for (uint32_t i = 0; i < code->input_count; i++) {
        slots[i] = in[i];
    }
    for (uint32_t i = 0; i < code->constant_count; i++) {
        slots[code->input_count + i] = constants[i];
    }
    if (is_outside || !ENGINE(run_steps)(code, slots)) {
        code->request.cold(in, out, code->request.context);
        return;
    }
    for (uint32_t i = 0; i < code->output_count; i++) {
        out[i] = slots[code->outputs[i]];
    }
}

ENGINE_ATTRIBUTES static void ENGINE(run_row)(const void *in, void *out, const void *bytecode) {
    const Bytecode *code = bytecode;
    Scratch scratch;
    Real *slots = (Real *)scratch_open(&scratch, code->slot_count * sizeof(Real));
    if (slots) {
        ENGINE(run_in_slots)(in, out, code, slots);
    } else {
        real_fill_with_nan(out, code->output_count, ENGINE_TYPE);
    }
    scratch_close(&scratch);
}
