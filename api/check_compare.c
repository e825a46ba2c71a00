/* fewop_compare: whether two texts are one formula.
 *
 * Both are evaluated exactly at seeded random points, so identities of any kind count, and a
 * difference far below a double's last place shows. They may differ only by what rounding their
 * long constants explains: a printer writes 1/3 as 0.3333333333333333.
 */
#include "api/check_points.h"
#include "api/check_reference.h"
#include "api/explain_figure.h"
#include "api/pipeline.h"
#include "runtime/host.h"

#include <math.h>
#include <stdlib.h>

/* The radii are estimates. */
enum { RADIUS_MARGIN = 4, MOST_LISTED_NAMES = 8 };

typedef struct Request {
    const fewop_formula *formulas;
    const fewop_points *points;
    fewop_verdict *verdict;
} Request;

typedef struct Side {
    const Graph *written;
    Reference *reference;
    uint32_t *input_slots;  /* per input of its own, the place in a point */
    uint32_t *output_slots; /* per output of the first formula, its own */
    double *inputs;
} Side;

typedef struct Comparison {
    Job *job;
    bool ignores_case;
    Side sides[2];
    Names keys;   /* of the inputs of both */
    Names inputs; /* as each was first spelled */
    Sampler sampler;
    Buffer report;
    Buffer domain_report; /* the first point at which only one has a value */
    size_t agreements;
    bool constants_differ;
} Comparison;

static const char *const ORDINALS[] = {"first", "second"};

static bool is_fortran(const char *dialect) {
    return dialect && strncmp(dialect, "fortran", strlen("fortran")) == 0;
}

/* What two names share if they are the same: x[1] is also Fortran's x(1). */
static const char *key_of(const Comparison *comparison, const char *name) {
    char *key = arena_string(comparison->job->arena, name, strlen(name));
    for (char *at = key; *at; at++) {
        if (*at == '(' || *at == ')') {
            *at = *at == '(' ? '[' : ']';
        } else if (comparison->ignores_case && *at >= 'A' && *at <= 'Z') {
            *at = (char)(*at - 'A' + 'a');
        }
    }
    return key;
}

/* The slot that printed C or Fortran calls in[k], out[k], in(k + 1) or out(k + 1), or NO_ID. */
static uint32_t printed_slot(const char *name) {
    size_t length = strcspn(name, "[(");
    bool is_array = (length == 2 && strncmp(name, "in", length) == 0) ||
                    (length == 3 && strncmp(name, "out", length) == 0);
    if (!is_array || !name[length]) {
        return NO_ID;
    }
    char *end;
    unsigned long slot = strtoul(name + length + 1, &end, 10) - (name[length] == '(');
    return strlen(end) == 1 && slot < NO_ID ? (uint32_t)slot : NO_ID;
}

/* A printed slot goes by the name that the other formula has there. */
static const char *own_name(const char *name, const Names *others) {
    uint32_t slot = printed_slot(name);
    if (slot >= others->list.count) {
        return name;
    }
    const char *other = others->list.items[slot];
    return printed_slot(other) == NO_ID ? other : name;
}

/* Per name, the number of its key in `keys`. Names of one list never share one. */
static uint32_t *number_names(const Comparison *comparison, const Names *names, const Names *others,
                              Names *keys) {
    Arena *arena = comparison->job->arena;
    uint32_t count = names->list.count;
    uint32_t *numbers = arena_ids(arena, count);
    bool *is_taken = arena_zeroed(arena, bool, keys->list.count + count);
    for (uint32_t i = 0; i < count; i++) {
        const char *key = key_of(comparison, own_name(names->list.items[i], others));
        numbers[i] = names_add(arena, keys, key, strlen(key));
        if (is_taken[numbers[i]]) {
            Buffer distinct = {.arena = arena};
            buffer_format(&distinct, "=%s", names->list.items[i]);
            numbers[i] = names_add(arena, keys, distinct.items, distinct.count);
        }
        is_taken[numbers[i]] = true;
    }
    return numbers;
}

static void match_inputs(Comparison *comparison, Side *side, const Side *other) {
    Arena *arena = comparison->job->arena;
    const Names *inputs = &side->written->signature->inputs;
    const Names *others = &other->written->signature->inputs;
    uint32_t *numbers = number_names(comparison, inputs, others, &comparison->keys);
    for (uint32_t i = 0; i < inputs->list.count; i++) {
        if (numbers[i] >= comparison->inputs.list.count) {
            const char *name = own_name(inputs->list.items[i], others);
            numbers[i] = names_add(arena, &comparison->inputs, name, strlen(name));
        }
    }
    side->input_slots = numbers;
    side->inputs = arena_array(arena, double, inputs->list.count);
}

static const Names *outputs_of(const Comparison *comparison, int side) {
    return &comparison->sides[side].written->signature->outputs;
}

static void print_names(Buffer *text, const Names *names) {
    for (uint32_t i = 0; i < names->list.count && i < MOST_LISTED_NAMES; i++) {
        buffer_format(text, "%s%s", i ? ", " : "", names->list.items[i]);
    }
    buffer_text(text, names->list.count > MOST_LISTED_NAMES ? ", ..." : "");
}

/* By name if both have the same names, and else by position. */
static bool match_outputs(Comparison *comparison) {
    uint32_t count = outputs_of(comparison, 0)->list.count;
    if (outputs_of(comparison, 1)->list.count != count) {
        buffer_text(&comparison->report, "DIFFERENT: they have other outputs.\n");
        for (int side = 0; side < 2; side++) {
            buffer_format(&comparison->report, "  %-7s %u: ", ORDINALS[side],
                          outputs_of(comparison, side)->list.count);
            print_names(&comparison->report, outputs_of(comparison, side));
            buffer_byte(&comparison->report, '\n');
        }
        return false;
    }
    const Names *first = outputs_of(comparison, 0);
    const Names *second = outputs_of(comparison, 1);
    Names keys = {0};
    uint32_t *in_order = number_names(comparison, second, first, &keys);
    uint32_t *by_name = number_names(comparison, first, second, &keys);
    comparison->sides[0].output_slots = in_order;
    comparison->sides[1].output_slots = keys.list.count == count ? by_name : in_order;
    return true;
}

static void print_difference(const Comparison *comparison, Buffer *text, uint32_t output,
                             const Ball *const values[2]) {
    buffer_text(text, "DIFFERENT");
    sampler_print_point(&comparison->sampler, comparison->sampler.point, text);
    buffer_byte(text, '\n');
    for (int side = 0; side < 2; side++) {
        uint32_t slot = comparison->sides[side].output_slots[output];
        double value = mpfr_get_d(values[side]->center, MPFR_RNDN);
        buffer_format(text, "  %-7s %s = %s\n", ORDINALS[side],
                      outputs_of(comparison, side)->list.items[slot],
                      figure_exact(value, FEWOP_TYPE_F64).text);
    }
    if (mpfr_number_p(values[0]->center) && mpfr_number_p(values[1]->center)) {
        double distance = (double)precise_distance(values[0]->center, values[1]->center);
        buffer_format(text, "  apart by %s\n", figure_exact(distance, FEWOP_TYPE_F64).text);
    }
}

/* False, after a report, if both have a value and the values differ. */
static bool compare_output(Comparison *comparison, uint32_t output) {
    const Ball *values[2];
    long double radii[RADIUS_COUNT] = {0};
    int defined = 0;
    for (int i = 0; i < 2; i++) {
        const Side *side = &comparison->sides[i];
        values[i] = reference_output(side->reference, side->output_slots[output]);
        if (!values[i]) {
            return true;
        }
        radii[RADIUS_OWN] += RADIUS_MARGIN * values[i]->radius[RADIUS_OWN];
        radii[RADIUS_COARSE] += values[i]->radius[RADIUS_COARSE];
        defined += !mpfr_nan_p(values[i]->center);
    }
    long double distance = precise_distance(values[0]->center, values[1]->center);
    if (distance <= radii[RADIUS_OWN] + radii[RADIUS_COARSE]) {
        comparison->agreements += defined == 2;
        comparison->constants_differ |= distance > radii[RADIUS_OWN];
        return true;
    }
    if (mpfr_number_p(values[0]->center) && mpfr_number_p(values[1]->center)) {
        print_difference(comparison, &comparison->report, output, values);
        return false;
    }
    /* Round numbers hit lone singular points, such as 0 in x/x, which are no difference. */
    if (sampler_spread(&comparison->sampler) != SPREAD_LITERALS &&
        !comparison->domain_report.count) {
        print_difference(comparison, &comparison->domain_report, output, values);
    }
    return true;
}

static bool compare_point(Comparison *comparison) {
    Sampler *sampler = &comparison->sampler;
    for (Side *side = comparison->sides; side < comparison->sides + 2; side++) {
        for (uint32_t i = 0; i < side->written->signature->inputs.list.count; i++) {
            side->inputs[i] = sampler->point[side->input_slots[i]];
        }
        sampler->work += reference_evaluate(side->reference, side->inputs);
    }
    for (uint32_t output = 0; output < outputs_of(comparison, 0)->list.count; output++) {
        if (!compare_output(comparison, output)) {
            return false;
        }
    }
    return true;
}

/* Inputs under other names are the likeliest cause of a difference. */
static void print_unshared_inputs(Comparison *comparison) {
    Arena *arena = comparison->job->arena;
    for (int side = 0; side < 2; side++) {
        const Side *other = &comparison->sides[!side];
        bool *is_shared = arena_zeroed(arena, bool, comparison->inputs.list.count);
        for (uint32_t i = 0; i < other->written->signature->inputs.list.count; i++) {
            is_shared[other->input_slots[i]] = true;
        }
        Names own = {0};
        for (uint32_t slot = 0; slot < comparison->inputs.list.count; slot++) {
            const char *name = comparison->inputs.list.items[slot];
            if (!is_shared[slot]) {
                names_add(arena, &own, name, strlen(name));
            }
        }
        if (own.list.count) {
            buffer_format(&comparison->report, "Only the %s reads ", ORDINALS[side]);
            print_names(&comparison->report, &own);
            buffer_text(&comparison->report, ".\n");
        }
    }
}

static bool compare_points(Comparison *comparison) {
    Buffer *report = &comparison->report;
    while (sampler_next(&comparison->sampler)) {
        if (!compare_point(comparison)) {
            print_unshared_inputs(comparison);
            return false;
        }
    }
    size_t count = comparison->sampler.count;
    if (comparison->domain_report.count) {
        *report = comparison->domain_report;
        if (comparison->agreements) {
            buffer_text(report, "They agree at the points where both have a value.\n");
        }
        return false;
    }
    if (!comparison->agreements && outputs_of(comparison, 0)->list.count) {
        buffer_format(report,
                      "UNDECIDED: neither has a value at any of %zu point%s; give ranges.\n", count,
                      plural(count));
        return false;
    }
    buffer_format(report, "same: they agree at %zu point%s, %s.\n", count, plural(count),
                  comparison->constants_differ ? "but for the rounding of their constants"
                                               : "in exact arithmetic");
    return true;
}

static void run_comparison(Job *job, void *context) {
    const Request *request = context;
    if (!request->formulas || !request->verdict || (request->points && request->points->columns)) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "comparing needs two formulas, a verdict and no columns");
    }
    Comparison comparison = {
        .job = job, .report = {.arena = job->arena}, .domain_report = {.arena = job->arena}};
    for (int i = 0; i < 2; i++) {
        const fewop_formula *formula = &request->formulas[i];
        request->verdict->error_in = (size_t)i;
        fewop_options options = options_resolve(job, formula->options);
        comparison.sides[i].written = formula_read(
            job, formula->text, formula->length, &options,
            host_functions(job, options.callbacks, options.callback_count), options.callback_count);
        comparison.sides[i].reference =
            reference_new(comparison.sides[i].written, options.type, COARSE_CONSTANTS);
        comparison.ignores_case |= is_fortran(options.from);
    }
    request->verdict->error_in = 0;
    match_inputs(&comparison, &comparison.sides[0], &comparison.sides[1]);
    match_inputs(&comparison, &comparison.sides[1], &comparison.sides[0]);
    comparison.sampler =
        sampler_new(job, &comparison.inputs, FEWOP_TYPE_F64, request->points, SPREAD_COUNT);
    sampler_add_literals(&comparison.sampler, comparison.sides[0].written);
    sampler_add_literals(&comparison.sampler, comparison.sides[1].written);
    bool passed = match_outputs(&comparison) && compare_points(&comparison);
    *request->verdict =
        (fewop_verdict){.passed = passed, .report = buffer_export(&comparison.report)};
}

fewop_status fewop_compare(const fewop_formula formulas[2], const fewop_points *points,
                           fewop_verdict *verdict, fewop_error *error) {
    Request request = {formulas, points, verdict};
    if (verdict) {
        *verdict = (fewop_verdict){0};
    }
    return job_run(run_comparison, &request, error);
}
