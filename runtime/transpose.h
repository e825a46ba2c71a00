/* Moving values of `size` bytes, 4 or 8, between strided and contiguous memory of any alignment. */
#ifndef FEWOP_RUNTIME_TRANSPOSE_H
#define FEWOP_RUNTIME_TRANSPOSE_H

#include <stddef.h>

/* Value j of line i becomes value i of line j. A line's values are adjacent, and the lines are a
 * stride of bytes apart. `from` has `lines` lines of `length` values. */
void transpose(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t lines,
               size_t length, size_t size);

#endif
