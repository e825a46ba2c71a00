/* fewop: rewrites a formula to take fewer operations, then prints it or compiles it.
 *
 * The library never prints, exits or reads the locale. Every function may be called from any
 * thread, and one kernel may be called from many threads at once. docs/api.md is the reference.
 */
#ifndef FEWOP_H
#define FEWOP_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FEWOP_VERSION "0.1.0"
#define FEWOP_API __attribute__((visibility("default")))

FEWOP_API const char *fewop_version(void);

/* ---- Errors ---- */

typedef enum fewop_status {
    FEWOP_OK = 0,
    FEWOP_BAD_INPUT,    /* the text is not a formula that fewop can take */
    FEWOP_BAD_ARGUMENT, /* an argument or an option is wrong */
    FEWOP_TOO_LARGE,    /* the input is past a limit of docs/limits.md */
    FEWOP_UNSUPPORTED,  /* this processor or system lacks what was asked for */
    FEWOP_OUT_OF_MEMORY,
    FEWOP_INTERNAL_ERROR
} fewop_status;

typedef struct fewop_error {
    fewop_status status;
    size_t line;   /* from 1; 0 when the error has no place in the text */
    size_t column; /* from 1, in characters */
    size_t offset; /* from 0, in bytes */
    char message[256];
} fewop_error;

/* ---- Options ---- */

typedef enum fewop_math { FEWOP_MATH_SAFE, FEWOP_MATH_STRICT, FEWOP_MATH_FAST } fewop_math;
typedef enum fewop_goal { FEWOP_GOAL_SPEED, FEWOP_GOAL_LATENCY, FEWOP_GOAL_OPS } fewop_goal;
typedef enum fewop_type { FEWOP_TYPE_F64, FEWOP_TYPE_F32 } fewop_type;

typedef enum fewop_isa {
    FEWOP_ISA_DEFAULT, /* native for a kernel; one fixed model, with FMA, for text */
    FEWOP_ISA_NATIVE,
    FEWOP_ISA_SSE2,
    FEWOP_ISA_AVX2,
    FEWOP_ISA_AVX512,
    FEWOP_ISA_INTERP
} fewop_isa;

/* A function of the host program that formulas may call. */
typedef struct fewop_callback {
    const char *name;
    const char *signature; /* such as "double(double, int, void *)" */
    void (*address)(void);
    void *user_data; /* passed for the signature's `void *` */
    bool pure;       /* pure calls are shared and folded; others run once each, in written order */
} fewop_callback;

typedef struct fewop_constant {
    const char *name;
    double value;
} fewop_constant;

typedef struct fewop_progress {
    const char *method;     /* what the search is trying */
    double fraction;        /* of its budget spent, 0 to 1 */
    size_t best_operations; /* in the best form so far */
} fewop_progress;

/* Returns false to end the search, which then succeeds with the best form so far. */
typedef bool (*fewop_progress_fn)(const fewop_progress *progress, void *user_data);

/* Start from FEWOP_OPTIONS_INIT. Nothing that the options point to needs to outlive the call,
 * except a callback's address and user data. Lists of names are separated by commas. */
typedef struct fewop_options {
    size_t size; /* of this struct, so that later versions can add fields */
    int effort;  /* 0 to 3 */
    fewop_math math;
    fewop_goal goal;
    fewop_type type;
    fewop_isa isa;
    bool no_fma;
    unsigned threads;       /* the most that fewop_map may use; 0 for one per processor */
    const char *from;       /* the input's dialect; NULL for "fewop" */
    const char *to;         /* the output's language; NULL for "fewop" */
    const char *name;       /* of the printed function; NULL for "formula" */
    const char *inputs;     /* chooses and orders the inputs */
    const char *outputs;    /* chooses and orders the outputs */
    const char *parameters; /* inputs that change rarely */
    const char *jacobian;   /* inputs to differentiate every output by */
    const fewop_callback *callbacks;
    size_t callback_count;
    const fewop_constant *constants;
    size_t constant_count;
    fewop_progress_fn progress;
    void *progress_data;
} fewop_options;

FEWOP_API fewop_options fewop_default_options(void);
#define FEWOP_OPTIONS_INIT fewop_default_options()

/* The dialect that a file's name stands for. Fails where the extension is ambiguous (".m"). */
FEWOP_API fewop_status fewop_dialect_of_file(const char *path, const char **dialect,
                                             fewop_error *error);

/* ---- Statistics ---- */

typedef struct fewop_cost {
    size_t operations;   /* a fused multiply-add counts twice */
    size_t instructions; /* ... and once here */
    size_t fmas;
    double work;           /* W: the cycles of all operations, added up */
    double critical_path;  /* C: the cycles of the longest chain */
    double weighted_depth; /* G: how far the average cycle of work lies below the result */
} fewop_cost;

typedef struct fewop_statistics {
    fewop_cost before; /* as written, nothing shared */
    fewop_cost after;
    double seconds;
} fewop_statistics;

/* ---- Text to text ---- */

typedef struct fewop_text {
    char *bytes; /* followed by a zero byte; release with fewop_free_text */
    size_t length;
} fewop_text;

/* Prints the optimized formula in the language options->to. statistics may be NULL. */
FEWOP_API fewop_status fewop_optimize(const char *text, size_t length, const fewop_options *options,
                                      fewop_text *result, fewop_statistics *statistics,
                                      fewop_error *error);

/* Describes what each stage does to the formula. */
FEWOP_API fewop_status fewop_explain(const char *text, size_t length, const fewop_options *options,
                                     fewop_text *result, fewop_error *error);

/* Optimizes the marked regions of a C or Fortran source file, in the dialect options->from.
 * notes, which may be NULL, gets a line "line:column: note: ..." per statement left alone. */
FEWOP_API fewop_status fewop_rewrite(const char *source, size_t length,
                                     const fewop_options *options, fewop_text *result,
                                     fewop_text *notes, fewop_error *error);

FEWOP_API void fewop_free_text(fewop_text *text);

/* Writes the fewest digits that read back as `value` in `type`, and returns their length. */
#define FEWOP_NUMBER_SIZE 32
FEWOP_API size_t fewop_format_number(double value, fewop_type type, char text[FEWOP_NUMBER_SIZE]);

/* ---- Kernels ---- */

typedef struct fewop_kernel fewop_kernel;

/* `out` may overlap `in`. */
typedef void (*fewop_fn)(const double *in, double *out);
typedef void (*fewop_fn_f32)(const float *in, float *out);

/* options and error may be NULL. On failure, *kernel is NULL. */
FEWOP_API fewop_status fewop_compile(const char *text, size_t length, const fewop_options *options,
                                     fewop_kernel **kernel, fewop_error *error);
FEWOP_API void fewop_free(fewop_kernel *kernel);

/* Names live as long as the kernel. An index out of range gives NULL. */
FEWOP_API size_t fewop_input_count(const fewop_kernel *kernel);
FEWOP_API const char *fewop_input_name(const fewop_kernel *kernel, size_t index);
FEWOP_API size_t fewop_output_count(const fewop_kernel *kernel);
FEWOP_API const char *fewop_output_name(const fewop_kernel *kernel, size_t index);
FEWOP_API fewop_type fewop_kernel_type(const fewop_kernel *kernel);
FEWOP_API fewop_isa fewop_kernel_isa(const fewop_kernel *kernel); /* the tier that it runs on */
FEWOP_API fewop_statistics fewop_kernel_statistics(const fewop_kernel *kernel);

/* The machine code itself, valid until fewop_free. NULL for a kernel of the other type. */
FEWOP_API fewop_fn fewop_function(const fewop_kernel *kernel);
FEWOP_API fewop_fn_f32 fewop_function_f32(const fewop_kernel *kernel);

/* For a kernel with one output: a pointer to cast to `double (*)(double x, double y, ...)`. */
typedef void (*fewop_any_fn)(void);
FEWOP_API fewop_status fewop_positional_function(const fewop_kernel *kernel, fewop_any_fn *function,
                                                 fewop_error *error);

/* Evaluates `rows` rows, given one column per name. An output may be an input's column, but
 * must not overlap one in any other way. */
FEWOP_API fewop_status fewop_map(const fewop_kernel *kernel, size_t rows, const double *const *in,
                                 double *const *out);
FEWOP_API fewop_status fewop_map_f32(const fewop_kernel *kernel, size_t rows,
                                     const float *const *in, float *const *out);

/* Values of the kernel's type, `stride` bytes apart. An input with stride 0 has one value for all
 * rows, and work on such inputs alone is done once. */
typedef struct fewop_column {
    void *data;
    ptrdiff_t stride;
} fewop_column;

FEWOP_API fewop_status fewop_map_strided(const fewop_kernel *kernel, size_t rows,
                                         const fewop_column *in, const fewop_column *out);

/* For a job of `rows` rows that takes many short maps: calls work(context) on this thread, and on
 * as many others as one long map would use. Any of those may stay away, so each call must go on
 * until no work is left. Maps made inside it stay on their own thread. */
FEWOP_API void fewop_share_work(const fewop_kernel *kernel, size_t rows,
                                void (*work)(void *context), void *context);

/* A kernel of the other inputs, with these fixed and all work on them alone done. It takes no new
 * search, and does not depend on `general` staying alive. */
FEWOP_API fewop_status fewop_specialize(const fewop_kernel *general, const fewop_constant *values,
                                        size_t count, fewop_kernel **kernel, fewop_error *error);

/* A variable of the host program, of the kernel's type. */
typedef struct fewop_variable {
    const char *name;
    void *address;
} fewop_variable;

typedef struct fewop_binding fewop_binding;

/* Ties each input, and any outputs, to the variables of their names. The kernel and the variables
 * must outlive the binding. */
FEWOP_API fewop_status fewop_bind(const fewop_kernel *kernel, const fewop_variable *variables,
                                  size_t count, fewop_binding **binding, fewop_error *error);
FEWOP_API void fewop_unbind(fewop_binding *binding);

/* Reads the inputs' variables, writes the outputs' variables, and returns the last output. */
FEWOP_API double fewop_evaluate(const fewop_binding *binding);

/* A kernel's optimized form, as bytes that any processor and any later version can load without
 * searching again. Of its options, fewop_load reads isa, threads and callbacks. */
FEWOP_API fewop_status fewop_save(const fewop_kernel *kernel, fewop_text *saved,
                                  fewop_error *error);
FEWOP_API fewop_status fewop_load(const char *saved, size_t length, const fewop_options *options,
                                  fewop_kernel **kernel, fewop_error *error);

/* ---- Checking ---- */

typedef struct fewop_range {
    const char *name; /* of an input; NULL for every input without a range of its own */
    double low;
    double high;
} fewop_range;

/* Where to evaluate. Without `columns`, points are drawn from the ranges with a fixed seed. */
typedef struct fewop_points {
    size_t count; /* when drawn, 0 for as many as the formula's size allows */
    const fewop_range *ranges;
    size_t range_count;
    const double *const *columns; /* fewop_check only: `count` values per input of the kernel */
} fewop_points;

typedef struct fewop_verdict {
    bool passed;
    double written_ulps;   /* fewop_check: the worst error of the formula as written, */
    double optimized_ulps; /* and of the kernel */
    size_t error_in;       /* fewop_compare: the index of the formula that an error is about */
    fewop_text report;     /* release with fewop_free_text */
} fewop_verdict;

/* Measures the formula as written, and a kernel compiled from it, against its exact value. Passes
 * unless the kernel is materially worse. options, points and error may be NULL. */
FEWOP_API fewop_status fewop_check(const char *text, size_t length, const fewop_options *options,
                                   const fewop_kernel *kernel, const fewop_points *points,
                                   fewop_verdict *verdict, fewop_error *error);

typedef struct fewop_formula {
    const char *text;
    size_t length;
    const fewop_options *options;
} fewop_formula;

/* Passes if the two are one formula, but for the rounding of their constants. */
FEWOP_API fewop_status fewop_compare(const fewop_formula formulas[2], const fewop_points *points,
                                     fewop_verdict *verdict, fewop_error *error);

#ifdef __cplusplus
}
#endif

#endif
