/* fewop bench: the formula as written, which is its kernel under --math strict, against the
 * optimized one. Samples of the two take turns, so that a busy machine slows both alike. */
#include "cli/progress.h"
#include "cli/ranges.h"

enum { WRITTEN, OPTIMIZED, FORM_COUNT };
enum { PER_CALL, PER_ROW, WAY_COUNT };

/* Rows are few enough to stay in the cache. Columns start a cache line past a multiple of their
 * length, or they would all fall into the same sets. */
enum { SAMPLES = 21, LEAST_ROWS = 64, MOST_ROWS = 1024, CACHED_VALUES = 1 << 15, LINE_BYTES = 64 };

/* A huge formula gets fewer still, so that the whole takes seconds. */
enum { LEAST_SLOW_ROWS = 16, MOST_CYCLES = 1 << 24 };

static const double SAMPLE_SECONDS = 0.005;
static const fewop_range DEFAULT_RANGE = {NULL, 0.25, 0.75};

typedef struct Bench {
    const fewop_kernel *kernels[FORM_COUNT];
    fewop_type type;
    size_t rows;
    size_t input_count;
    size_t output_count;
    char *points; /* row by row */
    void *results;
    char *storage;
    fewop_column *columns; /* the inputs, then the outputs */
    bool has_failed;
} Bench;

typedef struct Timing {
    size_t repeats;
    double nanoseconds[SAMPLES];
} Timing;

static void allocate(Bench *bench) {
    size_t size = type_size(bench->type);
    size_t column_count = bench->input_count + bench->output_count;
    bench->rows = MOST_ROWS;
    while (bench->rows > LEAST_ROWS && bench->rows * column_count > CACHED_VALUES) {
        bench->rows /= 2;
    }
    double work = fewop_kernel_statistics(bench->kernels[WRITTEN]).after.work;
    while (bench->rows > LEAST_SLOW_ROWS && (double)bench->rows * work > MOST_CYCLES) {
        bench->rows /= 2;
    }
    size_t column_size = bench->rows * size + LINE_BYTES;
    bench->points = memory_zeroed(bench->rows * bench->input_count, size);
    bench->results = memory_zeroed(bench->output_count, size);
    bench->storage = memory_checked(aligned_alloc(LINE_BYTES, (column_count + 1) * column_size));
    bench->columns = memory_zeroed(column_count, sizeof(fewop_column));
    for (size_t i = 0; i < column_count; i++) {
        bench->columns[i] = (fewop_column){bench->storage + i * column_size, (ptrdiff_t)size};
    }
}

static void draw_points(Bench *bench, const Inputs *inputs, const Ranges *ranges,
                        const bool *is_parameter) {
    const fewop_range **range_of = memory_zeroed(inputs->count, sizeof *range_of);
    const fewop_range *general = &DEFAULT_RANGE;
    for (size_t i = 0; i < ranges->count; i++) {
        const fewop_range *range = &ranges->items[i];
        if (range->name) {
            range_of[inputs_find(inputs, range->name)] = range;
        } else {
            general = range;
        }
    }
    unsigned short seed[3] = {1, 2, 3};
    for (size_t slot = 0; slot < inputs->count; slot++) {
        const fewop_range *range = range_of[slot] ? range_of[slot] : general;
        bool is_fixed = is_parameter[slot] || inputs->is_given[slot];
        double value = 0;
        for (size_t row = 0; row < bench->rows; row++) {
            if (row == 0 || !is_fixed) {
                double fraction = erand48(seed);
                value = range->low * (1 - fraction) + range->high * fraction;
            }
            value = inputs->is_given[slot] ? inputs->values[slot] : value;
            typed_store(bench->points, bench->type, row * inputs->count + slot, value);
            typed_store(bench->columns[slot].data, bench->type, row, value);
        }
        bench->columns[slot].stride *= !is_fixed;
    }
    free(range_of);
}

static void call_on_each_row(const Bench *bench, const fewop_kernel *kernel) {
    size_t rows = bench->rows;
    size_t step = bench->input_count;
    void *out = bench->results;
    fewop_fn function = fewop_function(kernel);
    fewop_fn_f32 function_f32 = fewop_function_f32(kernel);
    const void *in = bench->points;
    for (size_t row = 0; function && row < rows; row++) {
        function((const double *)in + row * step, out);
    }
    for (size_t row = 0; function_f32 && row < rows; row++) {
        function_f32((const float *)in + row * step, out);
    }
}

static double time_repeats(Bench *bench, int way, int form, size_t repeats) {
    const fewop_kernel *kernel = bench->kernels[form];
    double started = clock_seconds();
    for (size_t i = 0; i < repeats; i++) {
        if (way == PER_CALL) {
            call_on_each_row(bench, kernel);
        } else {
            bench->has_failed |= fewop_map_strided(kernel, bench->rows, bench->columns,
                                                   bench->columns + bench->input_count) != FEWOP_OK;
        }
    }
    return clock_seconds() - started;
}

static size_t choose_repeats(Bench *bench, int way, int form) {
    time_repeats(bench, way, form, 1); /* the first map may compile */
    size_t repeats = 1;
    while (time_repeats(bench, way, form, repeats) < SAMPLE_SECONDS / 2) {
        repeats *= 2;
    }
    return repeats;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints the median with half of the interquartile range, and returns the median. */
static double print_timing(FILE *file, Timing *timing) {
    double *times = timing->nanoseconds;
    qsort(times, SAMPLES, sizeof *times, compare_doubles);
    double median = times[SAMPLES / 2];
    double spread = (times[3 * SAMPLES / 4] - times[SAMPLES / 4]) / 2 / median;
    fprintf(file, " %10.*f ns +-%4.1f%%", median < 100 ? 2 : 0, median, 100 * spread);
    return median;
}

static void race(Bench *bench, int way, FILE *file) {
    Timing timings[FORM_COUNT];
    for (int form = 0; form < FORM_COUNT; form++) {
        timings[form].repeats = choose_repeats(bench, way, form);
    }
    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int form = 0; form < FORM_COUNT; form++) {
            Timing *timing = &timings[form];
            double seconds = time_repeats(bench, way, form, timing->repeats);
            timing->nanoseconds[sample] = 1e9 * seconds / (double)(timing->repeats * bench->rows);
        }
    }
    fprintf(file, "%-10s", way == PER_CALL ? "per call" : "per row");
    double written = print_timing(file, &timings[WRITTEN]);
    double optimized = print_timing(file, &timings[OPTIMIZED]);
    fprintf(file, " %8.2fx\n", written / optimized);
}

static void print_report(Bench *bench, FILE *file) {
    fewop_statistics written = fewop_kernel_statistics(bench->kernels[WRITTEN]);
    fewop_statistics optimized = fewop_kernel_statistics(bench->kernels[OPTIMIZED]);
    fprintf(file, "%-10s %13s %21s %17s\n", "", "as written", "optimized", "speedup");
    race(bench, PER_CALL, file);
    race(bench, PER_ROW, file);
    fprintf(file, "%-10s %10zu %21zu\n", "operations", written.after.operations,
            optimized.after.operations);
    fprintf(file, "%-10s %10.3f ms %18.3f ms\n", "compiling", 1e3 * written.seconds,
            1e3 * optimized.seconds);
    fewop_isa isa = fewop_kernel_isa(bench->kernels[OPTIMIZED]);
    fprintf(file,
            "\nMedians of %d samples, +- half the interquartile range, on %zu rows in %s with %s.\n"
            "As written is --math strict, which computes a repeated subexpression once.\n",
            SAMPLES, bench->rows, OPTIONS[OPTION_TYPE].choices[bench->type],
            OPTIONS[OPTION_ISA].choices[isa - FEWOP_ISA_NATIVE]);
}

static bool measure(Run *run, const fewop_kernel *strict, const Inputs *inputs,
                    const Ranges *ranges) {
    Bench bench = {.kernels = {strict, run->kernel},
                   .type = fewop_kernel_type(strict),
                   .input_count = inputs->count,
                   .output_count = fewop_output_count(strict)};
    allocate(&bench);
    bool *is_parameter = inputs_among(inputs, run->arguments->options.parameters);
    draw_points(&bench, inputs, ranges, is_parameter);
    print_report(&bench, run->output.file);
    free(is_parameter);
    free(bench.points);
    free(bench.results);
    free(bench.storage);
    free(bench.columns);
    return !bench.has_failed || report_error("out of memory");
}

static bool compile_strictly(const Input *input, fewop_kernel **kernel) {
    fewop_options options = input->options;
    options.math = FEWOP_MATH_STRICT;
    fewop_error error;
    return fewop_compile(input->source.text, input->source.length, &options, kernel, &error) ==
               FEWOP_OK ||
           report_library_error(&input->source, &error);
}

bool command_bench(Run *run) {
    Input *input = &run->inputs[0];
    if (!run_option(run, OPTION_THREADS)) {
        input->options.threads = 1;
    }
    fewop_kernel *strict = NULL;
    Inputs inputs = {0};
    Ranges ranges = {0};
    bool ok = run_compile(run) && inputs_assign(&inputs, run) &&
              ranges_read(&ranges, run, &inputs) && compile_strictly(input, &strict) &&
              measure(run, strict, &inputs, &ranges);
    ranges_free(&ranges);
    inputs_free(&inputs);
    fewop_free(strict);
    return ok;
}
