/* Fills in fewop_options for bench/harness, which thus need not know their layout. */
#include <fewop.h>
#include <math.h>

size_t race_options_size(void) {
    return sizeof(fewop_options);
}

void race_set_options(fewop_options *options, fewop_math math, fewop_goal goal, fewop_type type,
                      fewop_isa isa, unsigned threads, const char *from, const char *inputs,
                      const char *outputs) {
    *options = FEWOP_OPTIONS_INIT;
    options->math = math;
    options->goal = goal;
    options->type = type;
    options->isa = isa;
    options->threads = threads;
    options->from = from;
    options->inputs = inputs;
    options->outputs = outputs;
}

void race_define_euler(fewop_options *options) {
    static const fewop_constant euler = {"e", M_E};
    options->constants = &euler;
    options->constant_count = 1;
}

void race_set_callbacks(fewop_options *options, const fewop_callback *callbacks, size_t count) {
    options->callbacks = callbacks;
    options->callback_count = count;
}
