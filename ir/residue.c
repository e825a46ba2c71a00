#include "ir/residue.h"

#include <math.h>

Residue residue_power(Residue base, uint64_t exponent) {
    Residue result = RESIDUE_ONE;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) {
            result = residue_multiply(result, base);
        }
        base = residue_multiply(base, base);
    }
    return result;
}

Residue residue_inverse(Residue value) {
    return residue_power(value, RESIDUE_PRIME - 2);
}

Residue residue_of_double(double value) {
    if (!isfinite(value)) {
        return residue_random(isnan(value) ? 0 : 1 + (value > 0));
    }
    int exponent;
    int64_t mantissa = (int64_t)ldexp(frexp(value, &exponent), 53);
    exponent -= 53;
    Residue two = residue_of_integer(2);
    Residue half = residue_of_integer((int64_t)(RESIDUE_PRIME / 2 + 1));
    Residue scale = exponent < 0 ? residue_power(half, -exponent) : residue_power(two, exponent);
    return residue_multiply(residue_of_integer(mantissa), scale);
}
