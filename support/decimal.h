/* Numbers as decimal text, the same in every locale. fewop_format_number is defined here too. */
#ifndef FEWOP_SUPPORT_DECIMAL_H
#define FEWOP_SUPPORT_DECIMAL_H

#include "fewop.h"

#include <stdint.h>

enum { MOST_INTEGER_DIGITS = 20 };

/* Writes the digits, with no zero byte after them, and returns how many there are. */
size_t decimal_write_integer(uint64_t value, char *text);

#endif
