/* Many threads compile, call and map at once. A plain program, since Criterion cannot start under
 * ThreadSanitizer. */
#include "tests/kernel/exercise.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 6, COMPILATIONS = 20, PIECES = 4 };

typedef struct Race {
    fewop_kernel *kernel; /* new, so that the threads race to make its routines */
    pthread_barrier_t start;
    _Atomic size_t pieces;
    _Atomic size_t wrong;
} Race;

static bool positional_function_works(const fewop_kernel *kernel) {
    fewop_any_fn function;
    return fewop_positional_function(kernel, &function, NULL) == FEWOP_OK &&
           ((double (*)(double, double))function)(2, 3) == 48;
}

static bool a_saved_copy_works(const fewop_kernel *kernel) {
    fewop_text saved;
    fewop_kernel *copy = NULL;
    bool works = fewop_save(kernel, &saved, NULL) == FEWOP_OK &&
                 fewop_load(saved.bytes, saved.length, NULL, &copy, NULL) == FEWOP_OK &&
                 exercise(copy, 50) == 0;
    fewop_free(copy);
    fewop_free_text(&saved);
    return works;
}

static void *run(void *context) {
    Race *race = context;
    pthread_barrier_wait(&race->start);
    race->wrong += !positional_function_works(race->kernel);
    race->wrong += exercise(race->kernel, ROWS_FOR_THREADS);
    race->wrong += !a_saved_copy_works(race->kernel);
    for (int i = 0; i < COMPILATIONS; i++) {
        race->wrong += compile_and_exercise(i % 2 ? FEWOP_ISA_INTERP : FEWOP_ISA_NATIVE, 50);
    }
    return NULL;
}

static void exercise_pieces(void *context) {
    Race *race = context;
    while (race->pieces++ < PIECES) {
        race->wrong += exercise(race->kernel, ROWS_FOR_THREADS);
    }
}

static size_t race_on(fewop_isa isa) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.isa = isa;
    options.threads = 3;
    Race race = {0};
    if (fewop_compile(EXERCISE, strlen(EXERCISE), &options, &race.kernel, NULL) != FEWOP_OK) {
        return 1;
    }
    pthread_t threads[THREADS];
    pthread_barrier_init(&race.start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        if (pthread_create(&threads[i], NULL, run, &race) != 0) {
            return 1;
        }
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    pthread_barrier_destroy(&race.start);
    fewop_share_work(race.kernel, (size_t)PIECES * ROWS_FOR_THREADS, exercise_pieces, &race);
    fewop_free(race.kernel);
    return race.wrong + (race.pieces < PIECES);
}

int main(void) {
    size_t wrong = race_on(FEWOP_ISA_NATIVE) + race_on(FEWOP_ISA_INTERP);
    printf("%zu wrong results\n", wrong);
    return wrong != 0;
}
