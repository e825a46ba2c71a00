/* Tests many values against the window at once, in four instructions a vector.
 *
 * The largest size is a floating-point maximum, which skips NaN. The smallest is an integer minimum
 * of the sizes less one, so that zero wraps around and counts as huge. Single values are tested on
 * the integer side instead: see emit_window_test.
 */
#include "codegen/x86/lower.h"

#include <math.h>

enum { FEWEST_FOR_VECTORS = 4 };

static uint64_t least_bits(const Builder *builder, const Guard *guard) {
    return builder_bits_of(builder, ldexp(1, -guard->exponent));
}

static Value build_greatest(Builder *builder, const Guard *guard) {
    return build_constant(builder, ldexp(1, guard->exponent));
}

/* The least size, less one and with its sign flipped. AVX2 compares doubles by their upper words
 * alone, which widens the window by less than a millionth; the lower word stays put. */
static Value build_threshold(Builder *builder, const Guard *guard) {
    uint64_t bits = least_bits(builder, guard) + builder_sign_bit(builder) - 1;
    return build_bits(builder, builder->shape.is_double ? bits - INT32_MAX : bits);
}

static Value build_sizes(Builder *builder, Value vector, uint32_t lanes) {
    uint64_t masks[16];
    uint32_t count = shape_lanes(builder->shape);
    for (uint32_t i = 0; i < count; i++) {
        masks[i] = lanes >> i & 1 ? builder_sign_bit(builder) - 1 : 0;
    }
    return lanes + 1 == 1U << count ? build_abs(builder, vector)
                                    : build(builder, X86_AND, vector, build_vector(builder, masks));
}

void guard_watch_vector(Builder *builder, Guard *guard, Value vector, uint32_t lanes) {
    Width width = builder->shape.width;
    bool has_minimum = builder->target->isa != FEWOP_ISA_SSE2;
    if (!guard->is_used[width]) {
        guard->is_used[width] = true;
        guard->largest[width] = build_greatest(builder, guard);
        guard->smallest[width] =
            has_minimum ? build_threshold(builder, guard) : build_bits(builder, 0);
    }
    Value size = build_sizes(builder, vector, lanes);
    if (!guard->skips_largest) {
        guard->largest[width] = build(builder, X86_MAX, size, guard->largest[width]);
    }
    Value wrapped =
        build(builder, X86_ADD_BITS, size, build_bits(builder, builder_sign_bit(builder) - 1));
    if (has_minimum) {
        guard->smallest[width] = build(builder, X86_MIN_WORDS, guard->smallest[width], wrapped);
        return;
    }
    /* Here `smallest` gathers signs: the size is not zero, and is below the least. */
    Value least = build_bits(builder, least_bits(builder, guard));
    Value fails = build(builder, X86_AND, wrapped, build(builder, X86_SUBTRACT_BITS, size, least));
    guard->smallest[width] = build(builder, X86_OR, guard->smallest[width], fails);
}

void guard_watch_inputs(Builder *builder, Guard *guard, const bool *is_watched, uint32_t count) {
    uint32_t watched = 0;
    for (uint32_t slot = 0; slot < count; slot++) {
        watched += is_watched[slot];
    }
    if (watched < FEWEST_FOR_VECTORS) {
        for (uint32_t slot = 0; slot < count; slot++) {
            if (is_watched[slot]) {
                Value input = build_unary(builder, STEP_INPUT, slot, NO_ID);
                Value watch = build_unary(builder, STEP_WATCH, 0, input);
                array_push(builder->arena, &builder->roots, watch);
            }
        }
        return;
    }
    builder->shape.width = WIDTH_512;
    while (shape_bytes(builder->shape) > builder->target->vector_bytes ||
           shape_lanes(builder->shape) > count) {
        builder->shape.width--;
    }
    uint32_t lane_count = shape_lanes(builder->shape);
    for (uint32_t slot = 0; slot < count; slot++) {
        if (is_watched[slot]) {
            uint32_t first = slot + lane_count <= count ? slot : count - lane_count;
            uint32_t lanes = 0;
            for (uint32_t i = 0; i < lane_count; i++) {
                lanes |= (uint32_t)is_watched[first + i] << i;
            }
            guard_watch_vector(builder, guard, build_unary(builder, STEP_INPUT, first, NO_ID),
                               lanes);
            slot = first + lane_count - 1;
        }
    }
    builder->shape.width = WIDTH_SCALAR;
}

void guard_finish(Builder *builder, Guard *guard) {
    for (Width width = WIDTH_128; width < WIDTH_COUNT; width++) {
        if (!guard->is_used[width]) {
            continue;
        }
        builder->shape.width = width;
        Value too_small = guard->smallest[width];
        if (builder->target->isa != FEWOP_ISA_SSE2) {
            Value threshold = build_threshold(builder, guard);
            too_small = build(builder, X86_SUBTRACT_BITS, too_small, threshold);
        }
        Value greatest = build_greatest(builder, guard);
        Value too_large = build(builder, X86_SUBTRACT_BITS, greatest, guard->largest[width]);
        Value fails =
            guard->skips_largest ? too_small : build(builder, X86_OR, too_small, too_large);
        array_push(builder->arena, &builder->roots, build_unary(builder, STEP_GUARD, 0, fails));
    }
    builder->shape.width = WIDTH_SCALAR;
}
