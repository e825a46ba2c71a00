/* How many megabytes each printer writes in a second, scheduling included. */
#include "codegen/text/print.h"
#include "api/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 9, WANTED = 20 };

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double megabytes_per_second(Job *job, const Program *program, const char *language) {
    double rates[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        Buffer text = {.arena = arena_new(job)};
        double started = pipeline_clock();
        print_program(&text, program, &(PrintRequest){.language = language});
        rates[round] = text.count / (pipeline_clock() - started) / 1e6;
        arena_free(text.arena);
    }
    qsort(rates, ROUNDS, sizeof *rates, compare);
    return rates[ROUNDS / 2];
}

static Program optimize_file(Job *job, const char *path) {
    enum { LARGEST = 1 << 22 };
    char *text = arena_array(job->arena, char, LARGEST);
    FILE *file = fopen(path, "rb");
    if (!file) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "cannot read %s", path);
    }
    size_t length = fread(text, 1, LARGEST, file);
    (void)fclose(file);
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.effort = 1;
    Settings settings = options_settings(&options, true);
    return pipeline_optimize(formula_read(job, text, length, &options, NULL, 0), &settings).program;
}

static void measure(Job *job, void *unused) {
    static const char *const languages[] = {"fewop",     "c",           "cuda",  "fortran",
                                            "fortran77", "python",      "julia", "matlab",
                                            "rust",      "mathematica", "dot"};
    (void)unused;
    Program programs[] = {optimize_file(job, SOURCE_DIR "/bench/corpus/kinetics.expr"),
                          optimize_file(job, SOURCE_DIR "/bench/corpus/res_7_5.expr")};
    double slowest = 1e9;
    puts("language\tkinetics MB/s\tres_7_5 MB/s");
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        printf("%s", languages[i]);
        for (size_t k = 0; k < COUNT_OF(programs); k++) {
            double rate = megabytes_per_second(job, &programs[k], languages[i]);
            slowest = rate < slowest ? rate : slowest;
            printf("\t%.0f", rate);
        }
        putchar('\n');
    }
    printf("\ntarget\tslowest printer, MB/s\t%.0f\t>=\t%d\n", slowest, WANTED);
}

int main(void) {
    fewop_error error;
    if (job_run(measure, NULL, &error) != FEWOP_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
