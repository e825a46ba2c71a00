/* Classes of bytes, whatever the locale. */
#ifndef FEWOP_REWRITE_BYTES_H
#define FEWOP_REWRITE_BYTES_H

#include <stdbool.h>
#include <string.h>

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline char lower_case(char byte) {
    return byte >= 'A' && byte <= 'Z' ? (char)(byte - 'A' + 'a') : byte;
}

static inline bool is_letter(char byte) {
    return lower_case(byte) >= 'a' && lower_case(byte) <= 'z';
}

static inline bool is_alphanumeric(char byte) {
    return is_letter(byte) || is_digit(byte) || byte == '_';
}

static inline bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline bool is_one_of(char byte, const char *bytes) {
    return byte && bytes && strchr(bytes, byte);
}

static inline const char *skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

static inline bool starts_with(const char *at, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0;
}

#endif
