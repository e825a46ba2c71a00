/* Interprets one row. engines.h includes this once for each type and processor.
 *
 * Each step ends in its own jump to the next, which the processor can predict from where it stands.
 */

/* Without a branch, which zeros among the data would make unpredictable. */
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

/* Loads the slots, and returns false if a watched input is outside the window. */
ENGINE_ATTRIBUTES static inline bool ENGINE(start_row)(const Bytecode *code, const Real *in,
                                                       Real *slots) {
    /* Each input is read on its own, as the caller has just written it: a wider read, such as
     * memcpy makes, would wait for those writes to reach the cache. */
    size_t input_count = code->input_count;
    for (size_t i = 0; i < input_count; i++) {
        slots[i] = ((const volatile Real *)in)[i];
    }
    const char *from = code->constants;
    const char *end = from + code->constant_count * sizeof(Real);
    char *to = (char *)(slots + input_count);
    do {
        memcpy(to, from, CONSTANT_CHUNK);
        to += CONSTANT_CHUNK;
        from += CONSTANT_CHUNK;
    } while (from < end);
    bool is_outside = code->vouches_for_nothing;
    for (size_t i = 0; i < code->watched_input_count; i++) {
        is_outside |= ENGINE(is_outside)(code, in[code->watched_inputs[i]]);
    }
    return !is_outside;
}

// NOLINTNEXTLINE(readability-function-size): a label per form
ENGINE_ATTRIBUTES static void ENGINE(run_row)(const void *in, void *out, const void *bytecode) {
    static const void *const FORM_LABELS[] = {FORMULA_STEPS(LABELS) OTHER_STEPS(LABELS)};
    const Bytecode *code = bytecode;
    const Step *step = code->steps;
    Real last = 0;
    Scratch scratch;
    Real *slots = (Real *)scratch_open(&scratch, code->slot_count * sizeof(Real) + CONSTANT_CHUNK);
    if (UNLIKELY(!slots)) {
        real_fill_with_nan(out, code->output_count, ENGINE_TYPE);
        return;
    }
    if (UNLIKELY(!ENGINE(start_row)(code, in, slots))) {
        goto outside;
    }
    goto *FORM_LABELS[step->form];

    FORMULA_STEPS(COMPUTE)
    COMPUTE(UNARY, (Real)((UnaryFunction *)OPERATOR_FACTS[step_detail(step)].function)(a))
    COMPUTE(BINARY, (Real)operator_apply(step_detail(step), ENGINE_TYPE, a, b, 0))
    COMPUTE(CALL, ENGINE(call_host)(code, step, slots))
    COMPUTE(EFFECT, a != 0 ? ENGINE(call_host)(code, step, slots) : 0)
    PERFORM(SKIP_IF, step += a != 0 ? step_detail(step) : 0)
    PERFORM(SKIP_UNLESS, step += a == 0 ? step_detail(step) : 0)
    PERFORM(
        WATCH, if (UNLIKELY(ENGINE(is_outside)(code, a))) { goto outside; })

END_0:
END_1:
END_2:
END_3:
    for (size_t i = 0; i < code->output_count; i++) {
        ((Real *)out)[i] = slots[code->outputs[i]];
    }
    scratch_close(&scratch);
    return;

outside:
    scratch_close(&scratch);
    code->request.cold(in, out, code->request.context);
}
