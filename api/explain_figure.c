#include "api/explain_figure.h"

#include <math.h>
#include <stdio.h>

Figure figure_exact(double value, fewop_type type) {
    Figure figure;
    figure.text[fewop_format_number(value, type, figure.text)] = '\0';
    return figure;
}

Figure figure_rounded(double value, int decimals) {
    static const long SCALES[] = {1, 10, 100, 1000};
    if (!isfinite(value)) {
        return figure_exact(value, FEWOP_TYPE_F64);
    }
    Figure figure;
    char *text = figure.text;
    if (value >= 1e9) {
        int exponent = (int)floor(log10(value / 0.995));
        int tenths = (int)lround(value / pow(10, exponent - 1));
        snprintf(text, sizeof figure.text, "%d.%de%d", tenths / 10, tenths % 10, exponent);
        return figure;
    }
    long scale = SCALES[decimals];
    long units = lround(value * (double)scale);
    snprintf(text, sizeof figure.text, decimals ? "%d.%0*d" : "%d", (int)(units / scale),
             decimals & 3, (int)(units % scale));
    return figure;
}
