/* The right-hand side of the Lorenz system, with its parameters fixed, under Runge-Kutta steps. */
#include <fewop.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 3, STAGES = 4, STEPS = 1000 };

static const char LORENZ[] = "input x, y, z, sigma, rho, beta;"
                             "dx = sigma*(y - x);"
                             "dy = x*(rho - z) - y;"
                             "dz = x*y - beta*z;";

static void take_step(fewop_fn slope_at, double state[SIZE], double step) {
    static const double REACH[STAGES] = {0, 0.5, 0.5, 1};
    static const double WEIGHT[STAGES] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};
    double slope[SIZE] = {0};
    double change[SIZE] = {0};
    for (int stage = 0; stage < STAGES; stage++) {
        double point[SIZE];
        for (int i = 0; i < SIZE; i++) {
            point[i] = state[i] + REACH[stage] * step * slope[i];
        }
        slope_at(point, slope);
        for (int i = 0; i < SIZE; i++) {
            change[i] += WEIGHT[stage] * step * slope[i];
        }
    }
    for (int i = 0; i < SIZE; i++) {
        state[i] += change[i];
    }
}

int main(void) {
    const fewop_constant values[] = {{"sigma", 10}, {"rho", 28}, {"beta", 8.0 / 3}};
    fewop_kernel *general;
    fewop_kernel *kernel;
    fewop_error error;
    if (fewop_compile(LORENZ, strlen(LORENZ), NULL, &general, &error) != FEWOP_OK ||
        fewop_specialize(general, values, 3, &kernel, &error) != FEWOP_OK) {
        fprintf(stderr, "%s\n", error.message);
        fewop_free(general);
        return 1;
    }
    double state[SIZE] = {1, 1, 1};
    for (int i = 0; i < STEPS; i++) {
        take_step(fewop_function(kernel), state, 1.0 / STEPS);
    }
    printf("at t = 1: %.4f %.4f %.4f\n", state[0], state[1], state[2]);
    fewop_free(kernel);
    fewop_free(general);
    return 0;
}
