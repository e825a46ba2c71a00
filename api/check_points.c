#include "api/check_points.h"

#include "api/explain_figure.h"
#include "support/hash.h"

#include <math.h>

/* Unless the caller gives a count: about a second's work. */
enum { LEAST_POINTS = 5, MOST_POINTS = 10000, MOST_WORK = 8000000 };

enum { SEED = 1 };

/* A range of one sign whose ends differ by more is also drawn evenly in the exponent. */
static const double WIDE_RATIO = 1000;

static void take_range(Job *job, Sampler *sampler, const fewop_range *range) {
    const char *name = range->name ? range->name : "all inputs";
    bool is_one_value = range->low == range->high || (isnan(range->low) && isnan(range->high));
    if (!is_one_value &&
        !(range->low < range->high && isfinite(round_to_type(range->low, sampler->type)) &&
          isfinite(round_to_type(range->high, sampler->type)))) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the range of %s must be finite, low end first", name);
    }
    if (!range->name) {
        return;
    }
    uint32_t slot = names_find(sampler->inputs, name, strlen(name));
    if (slot == NO_ID) {
        job_fail(job, FEWOP_BAD_INPUT, "'%s' is not an input of the formula", name);
    }
    sampler->ranges[slot] = range;
}

Sampler sampler_new(Job *job, const Names *inputs, fewop_type type, const fewop_points *points,
                    Spread spread_count) {
    uint32_t count = inputs->list.count;
    Sampler sampler = {.inputs = inputs,
                       .type = type,
                       .request = points ? *points : (fewop_points){0},
                       .ranges = arena_zeroed(job->arena, const fewop_range *, count),
                       .spread_count = spread_count,
                       .random = SEED,
                       .point = arena_array(job->arena, double, count)};
    if (sampler.request.range_count && !sampler.request.ranges) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the points count ranges, but have none");
    }
    const fewop_range *general = NULL;
    for (size_t i = 0; i < sampler.request.range_count; i++) {
        const fewop_range *range = &sampler.request.ranges[i];
        take_range(job, &sampler, range);
        general = range->name ? general : range;
    }
    for (uint32_t slot = 0; slot < count; slot++) {
        sampler.ranges[slot] = sampler.ranges[slot] ? sampler.ranges[slot] : general;
    }
    array_push(job->arena, &sampler.literals, 0);
    array_push(job->arena, &sampler.literals, 1);
    return sampler;
}

void sampler_add_literals(Sampler *sampler, const Graph *written) {
    for (NodeId id = 0; id < written->nodes.count; id++) {
        if (node_is_literal(graph_node(written, id))) {
            double value = graph_literal_value(written, id, sampler->type);
            array_push(written->job->arena, &sampler->literals, isfinite(value) ? value : 0);
        }
    }
}

static double draw_between(Sampler *sampler, double low, double high) {
    /* From 64 bits, so that small values too have all of their digits. */
    long double fraction = (long double)random_next(&sampler->random) * 0x1p-64L;
    return (double)(low * (1 - fraction) + high * fraction);
}

static double draw_magnitude(Sampler *sampler, double low, double high) {
    return exp2(draw_between(sampler, log2(low), log2(high)));
}

static double with_any_sign(Sampler *sampler, double value) {
    return random_below(&sampler->random, 2) ? 0 - value : value; /* never -0 */
}

static double draw_in_range(Sampler *sampler, const fewop_range *range) {
    if (!(range->low < range->high)) {
        return range->low;
    }
    bool is_wide = range->low > 0 ? range->high > WIDE_RATIO * range->low
                                  : range->high < 0 && range->low < WIDE_RATIO * range->high;
    double value =
        is_wide && random_below(&sampler->random, 2)
            ? copysign(draw_magnitude(sampler, fabs(range->low), fabs(range->high)), range->low)
            : draw_between(sampler, range->low, range->high);
    return fmin(fmax(value, range->low), range->high);
}

static double draw_near_literal(Sampler *sampler) {
    double literal =
        sampler->literals.items[random_below(&sampler->random, sampler->literals.count)];
    const double step = 0x1p-30;
    double side = (double)random_below(&sampler->random, 3) - 1;
    return with_any_sign(sampler, literal * (1 + side * step));
}

static double draw(Sampler *sampler) {
    switch (sampler_spread(sampler)) {
    case SPREAD_UNIT:
        return draw_between(sampler, 0, 1);
    case SPREAD_SIGNED:
        return draw_between(sampler, -2, 2);
    case SPREAD_POSITIVE:
        return draw_magnitude(sampler, 1 / WIDE_RATIO, WIDE_RATIO);
    case SPREAD_WIDE:
        return with_any_sign(sampler, draw_magnitude(sampler, 1 / WIDE_RATIO, WIDE_RATIO));
    default:
        return draw_near_literal(sampler);
    }
}

static bool has_free_input(const Sampler *sampler) {
    for (uint32_t slot = 0; slot < sampler->inputs->list.count; slot++) {
        if (!sampler->ranges[slot] || sampler->ranges[slot]->low < sampler->ranges[slot]->high) {
            return true;
        }
    }
    return false;
}

static bool is_done(const Sampler *sampler) {
    if (sampler->request.count || sampler->request.columns) {
        return sampler->count == sampler->request.count;
    }
    return sampler->count == MOST_POINTS || (sampler->count == 1 && !has_free_input(sampler)) ||
           (sampler->count >= LEAST_POINTS && sampler->work >= MOST_WORK);
}

bool sampler_next(Sampler *sampler) {
    if (is_done(sampler)) {
        return false;
    }
    size_t row = sampler->count++;
    const double *const *columns = sampler->request.columns;
    for (uint32_t slot = 0; slot < sampler->inputs->list.count; slot++) {
        const fewop_range *range = sampler->ranges[slot];
        double value = columns ? columns[slot][row]
                       : range ? draw_in_range(sampler, range)
                               : draw(sampler);
        sampler->point[slot] = round_to_type(value, sampler->type);
    }
    sampler->work += sampler->inputs->list.count;
    return true;
}

void sampler_print_point(const Sampler *sampler, const double *point, Buffer *text) {
    for (uint32_t slot = 0; slot < sampler->inputs->list.count; slot++) {
        buffer_format(text, "%s%s=%s", slot ? " " : " at ", sampler->inputs->list.items[slot],
                      figure_exact(point[slot], sampler->type).text);
    }
}
