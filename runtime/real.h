/* Arrays of a kernel's type, for code that serves both types. */
#ifndef FEWOP_RUNTIME_REAL_H
#define FEWOP_RUNTIME_REAL_H

#include "fewop.h"

#include <math.h>
#include <string.h>

static inline size_t real_size(fewop_type type) {
    return type == FEWOP_TYPE_F32 ? sizeof(float) : sizeof(double);
}

/* One value, at any alignment. Unlike a memcpy of `size` bytes, it is never a call. */
static inline void real_copy(void *to, const void *from, size_t size) {
    if (size == sizeof(double)) {
        memcpy(to, from, sizeof(double));
    } else {
        memcpy(to, from, sizeof(float));
    }
}

/* `count` copies of one value. */
static inline void real_repeat(char *to, const char *from, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
        real_copy(to + i * size, from, size);
    }
}

static inline double real_read(const void *values, size_t index, fewop_type type) {
    return type == FEWOP_TYPE_F32 ? ((const float *)values)[index]
                                  : ((const double *)values)[index];
}

static inline void real_write(void *values, size_t index, fewop_type type, double value) {
    if (type == FEWOP_TYPE_F32) {
        ((float *)values)[index] = (float)value;
    } else {
        ((double *)values)[index] = value;
    }
}

/* What a call without a status gives when memory runs out. */
static inline void real_fill_with_nan(void *values, size_t count, fewop_type type) {
    for (size_t i = 0; i < count; i++) {
        real_write(values, i, type, NAN);
    }
}

#endif
