/* fewop_check: the rounding errors of the formula as written and of a kernel.
 *
 * Where terms cancel, both forms lose digits, and which loses more at one point is luck. So the
 * kernel is materially worse only where its error is far above both the error that the written
 * form had there, and the bound on the error that it could have had.
 */
#include "api/check_points.h"
#include "api/check_reference.h"
#include "api/explain_figure.h"
#include "api/pipeline.h"
#include "runtime/host.h"
#include "support/sort.h"

#include <float.h>
#include <math.h>

enum { MATERIAL_FACTOR = 16 };
enum { WRITTEN, OPTIMIZED, FORM_COUNT };

typedef struct Request {
    fewop_formula formula;
    const fewop_kernel *kernel;
    const fewop_points *points;
    fewop_verdict *verdict;
    fewop_kernel *strict;
} Request;

/* One output at one point. */
typedef struct Measurement {
    uint32_t slot;
    size_t row;
    double exact;
    double values[FORM_COUNT];
    double ulps[FORM_COUNT];
    double bound;  /* on the written form's error, in ULPs */
    double excess; /* the kernel's error over what can be blamed on the formula */
} Measurement;

typedef struct Check {
    Job *job;
    const fewop_kernel *kernels[FORM_COUNT];
    const Names *outputs;
    fewop_type type;
    Reference *reference;
    Sampler sampler;
    float *floats; /* inputs, then outputs */
    double *values[FORM_COUNT];
    ARRAY(double) ulps[FORM_COUNT]; /* point by point, one per output; NaN where not settled */
    size_t settled;
    size_t undefined;
    size_t worse;
    Measurement worst;
    double *worst_point;
} Check;

DEFINE_SORT(sort_doubles, double, *a < *b)

static void evaluate_kernel(Check *check, int form) {
    const fewop_kernel *kernel = check->kernels[form];
    if (check->type == FEWOP_TYPE_F64) {
        fewop_function(kernel)(check->sampler.point, check->values[form]);
        return;
    }
    size_t input_count = fewop_input_count(kernel);
    for (size_t slot = 0; slot < input_count; slot++) {
        check->floats[slot] = (float)check->sampler.point[slot];
    }
    fewop_function_f32(kernel)(check->floats, check->floats + input_count);
    for (size_t slot = 0; slot < fewop_output_count(kernel); slot++) {
        check->values[form][slot] = check->floats[input_count + slot];
    }
}

static Measurement measure(const Check *check, uint32_t slot, const Ball *exact) {
    long double last_place = unit_in_last_place(exact->size, check->type);
    Measurement measurement = {.slot = slot,
                               .row = check->sampler.count,
                               .exact = check->type == FEWOP_TYPE_F32
                                            ? mpfr_get_flt(exact->center, MPFR_RNDN)
                                            : mpfr_get_d(exact->center, MPFR_RNDN)};
    long double errors[FORM_COUNT];
    for (int form = 0; form < FORM_COUNT; form++) {
        double value = check->values[form][slot];
        MPFR_DECL_INIT(computed, DBL_MANT_DIG);
        mpfr_set_d(computed, value, MPFR_RNDN);
        bool overflows_rightly = isinf(value) && value == measurement.exact;
        errors[form] = overflows_rightly ? 0 : precise_distance(computed, exact->center);
        measurement.values[form] = value;
        measurement.ulps[form] = (double)(errors[form] / last_place);
    }
    long double bound = exact->radius[RADIUS_COARSE];
    long double blamed = fmaxl(fmaxl(errors[WRITTEN], bound), last_place);
    measurement.bound = (double)(bound / last_place);
    measurement.excess = isinf(blamed) ? 0 : (double)(errors[OPTIMIZED] / blamed);
    return measurement;
}

static bool is_material(const Measurement *measurement) {
    return measurement->excess > MATERIAL_FACTOR;
}

static bool is_worse(const Measurement *a, const Measurement *b) {
    if (is_material(a) || is_material(b)) {
        return a->excess > b->excess;
    }
    if (a->ulps[OPTIMIZED] != b->ulps[OPTIMIZED]) {
        return a->ulps[OPTIMIZED] > b->ulps[OPTIMIZED];
    }
    return a->ulps[WRITTEN] > b->ulps[WRITTEN];
}

static void check_point(Check *check) {
    Sampler *sampler = &check->sampler;
    sampler->work += reference_evaluate(check->reference, sampler->point);
    evaluate_kernel(check, WRITTEN);
    evaluate_kernel(check, OPTIMIZED);
    for (uint32_t slot = 0; slot < check->outputs->list.count; slot++) {
        const Ball *exact = reference_output(check->reference, slot);
        Measurement measurement = {.ulps = {NAN, NAN}};
        if (exact) {
            measurement = measure(check, slot, exact);
            check->worse += is_material(&measurement);
            if (!check->settled++ || is_worse(&measurement, &check->worst)) {
                check->worst = measurement;
            }
        }
        /* Agreeing on a NaN says nothing of accuracy. */
        bool is_undefined = isnan(measurement.exact) && isnan(measurement.values[WRITTEN]) &&
                            isnan(measurement.values[OPTIMIZED]);
        check->undefined += is_undefined;
        for (int form = 0; form < FORM_COUNT; form++) {
            array_push(check->job->arena, &check->ulps[form],
                       is_undefined ? NAN : measurement.ulps[form]);
        }
    }
    if (check->worst.row == sampler->count) {
        memcpy(check->worst_point, sampler->point, sampler->inputs->list.count * sizeof(double));
    }
}

/* ---- The report ---- */

static Figure figure_ulps(double ulps) {
    return isnan(ulps) ? (Figure){"-"} : figure_rounded(ulps, ulps < 1000 ? 2 : 0);
}

/* Fills `worst` with each form's largest error. */
static void print_table(const Check *check, Buffer *text, double worst[FORM_COUNT]) {
    size_t output_count = check->outputs->list.count;
    double *sorted = arena_array(text->arena, double, check->sampler.count);
    buffer_format(text, "Error in ULPs of %s at %zu point%s, against MPFR:\n\n",
                  check->type == FEWOP_TYPE_F32 ? "f32" : "f64", check->sampler.count,
                  plural(check->sampler.count));
    buffer_format(text, "%20s%20s\n", "as written", "optimized");
    buffer_format(text, "%10s%10s%10s%10s  output\n", "median", "worst", "median", "worst");
    for (size_t slot = 0; slot < output_count; slot++) {
        for (int form = 0; form < FORM_COUNT; form++) {
            size_t count = 0;
            for (size_t i = slot; i < check->ulps[form].count; i += output_count) {
                sorted[count] = check->ulps[form].items[i];
                count += !isnan(sorted[count]);
            }
            sort_doubles(text->arena, sorted, count);
            double largest = count ? sorted[count - 1] : NAN;
            worst[form] = fmax(worst[form], largest);
            buffer_format(text, " %9s %9s", figure_ulps(count ? sorted[count / 2] : NAN).text,
                          figure_ulps(largest).text);
        }
        buffer_format(text, "  %s\n", check->outputs->list.items[slot]);
    }
}

static void print_worst(const Check *check, Buffer *text) {
    const Measurement *worst = &check->worst;
    buffer_format(text, "\nThe worst point is for %s", check->outputs->list.items[worst->slot]);
    if (check->sampler.request.columns) {
        buffer_format(text, ", in row %zu,", worst->row);
    }
    sampler_print_point(&check->sampler, check->worst_point, text);
    buffer_format(text, "\n  exact       %s\n", figure_exact(worst->exact, check->type).text);
    buffer_format(text, "  as written  %-24s  %s ULPs, of a possible %s\n",
                  figure_exact(worst->values[WRITTEN], check->type).text,
                  figure_ulps(worst->ulps[WRITTEN]).text,
                  figure_ulps(fmax(worst->bound, worst->ulps[WRITTEN])).text);
    buffer_format(text, "  optimized   %-24s  %s ULPs\n",
                  figure_exact(worst->values[OPTIMIZED], check->type).text,
                  figure_ulps(worst->ulps[OPTIMIZED]).text);
}

static void print_verdict(const Check *check, Buffer *text) {
    size_t total = check->ulps[WRITTEN].count;
    buffer_byte(text, '\n');
    if (check->undefined) {
        buffer_format(text, "Left out: %zu of %zu values, which are rightly NaN in both forms.\n",
                      check->undefined, total);
    }
    if (check->settled < total) {
        buffer_format(
            text,
            "Left out: %zu of %zu values, at a pole, at the edge of a domain or a step, or far "
            "out of range.\n",
            total - check->settled, total);
    }
    if (check->worse) {
        buffer_format(text,
                      "FAILED: the optimized form is materially worse at %zu of %zu values.\n",
                      check->worse, total);
    } else if (check->settled == check->undefined) {
        buffer_text(text, "ok, but the formula has no value at any of these points.\n");
    } else {
        buffer_text(text, "ok: the optimized form is nowhere materially worse.\n");
    }
}

/* ---- The job ---- */

static void release_kernel(void *kernel) {
    fewop_free(*(fewop_kernel **)kernel);
}

static const fewop_kernel *compile_strictly(Job *job, Request *request, fewop_options options) {
    options.math = FEWOP_MATH_STRICT;
    options.progress = NULL;
    job_defer(job, release_kernel, &request->strict);
    fewop_error error;
    if (fewop_compile(request->formula.text, request->formula.length, &options, &request->strict,
                      &error) != FEWOP_OK) {
        job_fail(job, error.status, "%s", error.message);
    }
    return request->strict;
}

static bool has_slots_of(const fewop_kernel *kernel, const Signature *signature) {
    bool is_same = fewop_input_count(kernel) == signature->inputs.list.count &&
                   fewop_output_count(kernel) == signature->outputs.list.count;
    for (uint32_t slot = 0; is_same && slot < signature->inputs.list.count; slot++) {
        is_same = strcmp(fewop_input_name(kernel, slot), signature->inputs.list.items[slot]) == 0;
    }
    return is_same;
}

static void run_check(Job *job, void *context) {
    Request *request = context;
    if (!request->kernel || !request->verdict) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the kernel or the verdict is NULL");
    }
    fewop_options options = options_resolve(job, request->formula.options);
    options.type = fewop_kernel_type(request->kernel);
    const Graph *written = formula_read(
        job, request->formula.text, request->formula.length, &options,
        host_functions(job, options.callbacks, options.callback_count), options.callback_count);
    const Signature *signature = written->signature;
    if (!has_slots_of(request->kernel, signature)) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the kernel's inputs and outputs are not the formula's");
    }
    size_t input_count = signature->inputs.list.count;
    size_t output_count = signature->outputs.list.count;
    Check check = {.job = job,
                   .kernels = {compile_strictly(job, request, options), request->kernel},
                   .outputs = &signature->outputs,
                   .type = options.type,
                   .reference = reference_new(written, options.type, COARSE_OPERATIONS),
                   .sampler = sampler_new(job, &signature->inputs, options.type, request->points,
                                          SPREAD_SIGNED + 1),
                   .floats = arena_array(job->arena, float, input_count + output_count),
                   .values = {arena_array(job->arena, double, output_count),
                              arena_array(job->arena, double, output_count)},
                   .worst_point = arena_array(job->arena, double, input_count)};
    while (sampler_next(&check.sampler)) {
        check_point(&check);
    }
    Buffer text = {.arena = job->arena};
    double worst[FORM_COUNT] = {0};
    print_table(&check, &text, worst);
    if (check.settled) {
        print_worst(&check, &text);
    }
    print_verdict(&check, &text);
    *request->verdict = (fewop_verdict){.passed = !check.worse,
                                        .written_ulps = worst[WRITTEN],
                                        .optimized_ulps = worst[OPTIMIZED],
                                        .report = buffer_export(&text)};
}

fewop_status fewop_check(const char *text, size_t length, const fewop_options *options,
                         const fewop_kernel *kernel, const fewop_points *points,
                         fewop_verdict *verdict, fewop_error *error) {
    Request request = {{text, length, options}, kernel, points, verdict, NULL};
    if (verdict) {
        *verdict = (fewop_verdict){0};
    }
    return job_run(run_check, &request, error);
}
