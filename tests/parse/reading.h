/* What the tests of the readers share. */
#ifndef FEWOP_TESTS_PARSE_READING_H
#define FEWOP_TESTS_PARSE_READING_H

#include "fewop.h"

/* Evaluates as written. `values` is like "x=1 y=2", and may name more than the inputs. Returns
 * "inputs -> name=value ...", or "line:column: message", until the next call. */
const char *read_and_evaluate(const char *dialect, const char *text, const char *values);

#endif
