/* Sorting with the comparison compiled in. Unlike qsort it is stable, so that results are the same
 * with every C library, and it costs nothing to start, for the many lists of two or three items. */
#ifndef FEWOP_SUPPORT_SORT_H
#define FEWOP_SUPPORT_SORT_H

#include "support/arena.h"

enum { SORT_RUN = 16 };

/* Defines `static void name(Arena *, Type *items, size_t count)`: a merge sort by `before`, an
 * expression in the pointers `a` and `b` that is true when *a must come before *b. */
#define DEFINE_SORT(name, Type, before)                                                            \
    typedef Type name##_item;                                                                      \
    static inline bool name##_before(const name##_item *a, const name##_item *b) {                 \
        return (before);                                                                           \
    }                                                                                              \
    static void name##_merge(name##_item *items, size_t middle, size_t end, name##_item *spare) {  \
        memcpy(spare, items, middle * sizeof *items);                                              \
        for (size_t left = 0, right = middle, next = 0; left < middle; next++) {                   \
            bool take_right = right < end && name##_before(&items[right], &spare[left]);           \
            items[next] = take_right ? items[right++] : spare[left++];                             \
        }                                                                                          \
    }                                                                                              \
    static void name(Arena *arena, name##_item *items, size_t count) {                             \
        for (size_t i = 1; i < count; i++) {                                                       \
            name##_item item = items[i];                                                           \
            size_t place = i;                                                                      \
            for (; place % SORT_RUN && name##_before(&item, &items[place - 1]); place--) {         \
                items[place] = items[place - 1];                                                   \
            }                                                                                      \
            items[place] = item;                                                                   \
        }                                                                                          \
        if (count <= SORT_RUN) {                                                                   \
            return;                                                                                \
        }                                                                                          \
        name##_item nearby[4 * SORT_RUN];                                                          \
        bool is_short = count <= sizeof nearby / sizeof *nearby;                                   \
        Arena *scratch = is_short ? NULL : arena_new(arena_job(arena));                            \
        name##_item *spare = is_short ? nearby : arena_array(scratch, name##_item, count);         \
        for (size_t run = SORT_RUN; run < count; run *= 2) {                                       \
            for (size_t start = 0; start + run < count; start += 2 * run) {                        \
                size_t end = count - start < 2 * run ? count - start : 2 * run;                    \
                name##_merge(items + start, run, end, spare);                                      \
            }                                                                                      \
        }                                                                                          \
        arena_free(scratch);                                                                       \
    }

#endif
