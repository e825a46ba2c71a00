/* A formula that calls the host's function, and reads its constant and its variables. */
#include <fewop.h>
#include <stdio.h>
#include <string.h>

enum { MATERIALS = 3 };

static double look_up(int index, void *table) {
    return index >= 0 && index < MATERIALS ? ((const double *)table)[index] : 0;
}

int main(void) {
    double densities[MATERIALS] = {1000, 2700, 7800};
    fewop_callback density = {.name = "density",
                              .signature = "double(int, void *)",
                              .address = (fewop_any_fn)look_up,
                              .user_data = densities,
                              .pure = true};
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.callbacks = &density;
    options.callback_count = 1;
    options.constants = &(fewop_constant){"g", 9.81};
    options.constant_count = 1;

    const char *text = "weight = density(material) * side^3 * g";
    double material = 0;
    double side = 0.1;
    fewop_variable variables[] = {{"material", &material}, {"side", &side}};
    fewop_kernel *kernel;
    fewop_binding *binding;
    fewop_error error;
    if (fewop_compile(text, strlen(text), &options, &kernel, &error) != FEWOP_OK ||
        fewop_bind(kernel, variables, 2, &binding, &error) != FEWOP_OK) {
        fprintf(stderr, "%s\n", error.message);
        fewop_free(kernel);
        return 1;
    }
    for (int i = 0; i < MATERIALS; i++) {
        material = i;
        printf("%.2f N\n", fewop_evaluate(binding));
    }
    fewop_unbind(binding);
    fewop_free(kernel);
    return 0;
}
