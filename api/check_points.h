/* The points at which formulas are checked: the caller's rows, or seeded random ones. */
#ifndef FEWOP_API_CHECK_POINTS_H
#define FEWOP_API_CHECK_POINTS_H

#include "ir/graph.h"
#include "support/buffer.h"

/* How the inputs without a range are drawn. Successive points take turns among the first few. */
typedef enum Spread {
    SPREAD_UNIT,     /* 0 to 1, where most functions are defined */
    SPREAD_SIGNED,   /* -2 to 2 */
    SPREAD_POSITIVE, /* 0.001 to 1000, evenly in the exponent */
    SPREAD_WIDE,     /* the same with signs */
    SPREAD_LITERALS, /* at or just beside the formulas' constants, where conditions change */
    SPREAD_COUNT
} Spread;

typedef struct Sampler {
    const Names *inputs;
    fewop_type type;
    fewop_points request;
    const fewop_range **ranges; /* per input, or NULL */
    Spread spread_count;
    ARRAY(double) literals;
    uint64_t random;
    uint64_t work; /* the caller adds what each point cost */
    size_t count;  /* of the points so far */
    double *point;
} Sampler;

/* `points` may be NULL. Fails the job for a range that is reversed or names no input. */
Sampler sampler_new(Job *job, const Names *inputs, fewop_type type, const fewop_points *points,
                    Spread spread_count);
void sampler_add_literals(Sampler *sampler, const Graph *written);

/* Sets sampler->point, or returns false after the last. */
bool sampler_next(Sampler *sampler);

static inline Spread sampler_spread(const Sampler *sampler) {
    return (Spread)((sampler->count - 1) % sampler->spread_count);
}

/* " at x=1 y=2", as `fewop eval` takes it. */
void sampler_print_point(const Sampler *sampler, const double *point, Buffer *text);

#endif
