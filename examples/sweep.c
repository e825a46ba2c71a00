/* A parameter sweep: the resonance curve of a damped oscillator, for several dampings. */
#include <fewop.h>
#include <stdio.h>
#include <string.h>

enum { POINTS = 2001 };
static double frequencies[POINTS];
static double gains[POINTS];

static int find_peak(void) {
    int peak = 0;
    for (int i = 1; i < POINTS; i++) {
        peak = gains[i] > gains[peak] ? i : peak;
    }
    return peak;
}

int main(void) {
    const char *text = "gain = 1/sqrt((1 - w^2)^2 + 4*damping^2*w^2)";
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.inputs = "w, damping";
    options.parameters = "damping";
    fewop_kernel *kernel;
    fewop_error error;
    if (fewop_compile(text, strlen(text), &options, &kernel, &error) != FEWOP_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (int i = 0; i < POINTS; i++) {
        frequencies[i] = i / 1000.0;
    }
    fewop_status status = FEWOP_OK;
    for (int step = 1; step <= 3 && status == FEWOP_OK; step++) {
        double damping = step / 10.0;
        fewop_column in[] = {{frequencies, sizeof(double)}, {&damping, 0}};
        fewop_column out[] = {{gains, sizeof(double)}};
        status = fewop_map_strided(kernel, POINTS, in, out);
        int peak = find_peak();
        printf("damping %.1f: gain %.3f at %.3f\n", damping, gains[peak], frequencies[peak]);
    }
    fewop_free(kernel);
    return status != FEWOP_OK;
}
