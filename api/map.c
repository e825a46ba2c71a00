/* Evaluating a kernel over columns. */
#include "api/kernel.h"

#include "runtime/real.h"
#include "runtime/scratch.h"

fewop_status fewop_map_strided(const fewop_kernel *kernel, size_t rows, const fewop_column *in,
                               const fewop_column *out) {
    if (!kernel) {
        return FEWOP_BAD_ARGUMENT;
    }
    size_t size = real_size(kernel->program.type);
    Scratch scratch;
    char *values = scratch_open(&scratch, (kernel_inputs(kernel) + kernel_outputs(kernel)) * size);
    for (ptrdiff_t row = 0; values && row < (ptrdiff_t)rows; row++) {
        char *results = values + kernel_inputs(kernel) * size;
        for (uint32_t i = 0; i < kernel_inputs(kernel); i++) {
            real_copy(values + i * size, (char *)in[i].data + row * in[i].stride, size);
        }
        kernel_run_row(kernel, values, results);
        for (uint32_t i = 0; i < kernel_outputs(kernel); i++) {
            real_copy((char *)out[i].data + row * out[i].stride, results + i * size, size);
        }
    }
    scratch_close(&scratch);
    return values ? FEWOP_OK : FEWOP_OUT_OF_MEMORY;
}

static fewop_status map_contiguous(const fewop_kernel *kernel, fewop_type type, size_t rows,
                                   const void *const *in, void *const *out) {
    if (!kernel || kernel->program.type != type) {
        return FEWOP_BAD_ARGUMENT;
    }
    uint32_t inputs = kernel_inputs(kernel);
    uint32_t count = inputs + kernel_outputs(kernel);
    Scratch scratch;
    fewop_column *columns = (fewop_column *)scratch_open(&scratch, count * sizeof *columns);
    fewop_status status = FEWOP_OUT_OF_MEMORY;
    if (columns) {
        for (uint32_t i = 0; i < count; i++) {
            columns[i] = (fewop_column){i < inputs ? (void *)in[i] : out[i - inputs],
                                        (ptrdiff_t)real_size(type)};
        }
        status = fewop_map_strided(kernel, rows, columns, columns + inputs);
    }
    scratch_close(&scratch);
    return status;
}

fewop_status fewop_map(const fewop_kernel *kernel, size_t rows, const double *const *in,
                       double *const *out) {
    return map_contiguous(kernel, FEWOP_TYPE_F64, rows, (const void *const *)in,
                          (void *const *)out);
}

fewop_status fewop_map_f32(const fewop_kernel *kernel, size_t rows, const float *const *in,
                           float *const *out) {
    return map_contiguous(kernel, FEWOP_TYPE_F32, rows, (const void *const *)in,
                          (void *const *)out);
}
