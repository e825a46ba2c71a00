/* The bytes of a saved kernel. Later versions of fewop must go on reading version 1.
 *
 * A count is unsigned LEB128. A word is 8 bytes, lowest first, and a real is a double's bits as a
 * word. A string is a count of bytes, then the bytes. A list is a count, then the items.
 *
 *   file       "fewopkrn", count version, body, word checksum (FNV-1a of all before it)
 *   body       settings, cost as written, list of inputs, list of outputs' names, list of
 * functions, list of operators' names, graph optimized, count 0 or 1 and so many guards settings
 * counts: fewop_type, fewop_math, fewop_goal, effort, may be fused, is fused cost       counts:
 * operations, instructions, FMAs; reals: W, C, G input      string name, count is a parameter
 *   function   string name, count is pure, string of a letter per argument and one for the result
 *   graph      list of nodes; per output a count, its node; count, the last effect's node + 1, or 0
 *   node       count index into the operators' names; then for `input` and `function` a count, its
 *              index, for `constant` a real, and else per operand a count, how far back it is
 *   guard      counts: the window's exponent or 0, shows in outputs; list of watched nodes; graph
 *              as written
 */
#ifndef FEWOP_API_SAVED_H
#define FEWOP_API_SAVED_H

#include "ir/signature.h"

#define SAVED_MAGIC "fewopkrn"
enum { SAVED_VERSION = 1, SAVED_WORD = 8 };

static inline uint64_t saved_checksum(const char *bytes, size_t length) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001B3);
    }
    return hash;
}

static inline char saved_type_letter(const HostFunction *function, uint32_t index) {
    return function->types ? function->types[index] : 'd';
}

#endif
