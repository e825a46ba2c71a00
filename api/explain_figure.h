/* Numbers for the reports of explain and check. printf's %f would follow the host's locale. */
#ifndef FEWOP_API_EXPLAIN_FIGURE_H
#define FEWOP_API_EXPLAIN_FIGURE_H

#include "fewop.h"

typedef struct Figure {
    char text[FEWOP_NUMBER_SIZE];
} Figure;

/* The digits that read back as the value. */
Figure figure_exact(double value, fewop_type type);

/* A value that is not negative, with up to three decimals; from 10^9 up, as 1.2e34. */
Figure figure_rounded(double value, int decimals);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif
