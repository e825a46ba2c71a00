/* FORM prints its results among statistics and, unless told not to, an echo of the program. */
#include "parse/source.h"

static bool contains(Line line, const char *text) {
    return memmem(line.start, (size_t)(line.end - line.start), text, strlen(text)) != NULL;
}

static bool is_noise(Line line) {
    return is_one_of(*line.start, "*~") || starts_with(line.first, line.end, "#") ||
           (starts_with(line.first, line.end, ".") && line.first + 1 < line.end &&
            is_letter(line.first[1])) ||
           contains(line, "Generated terms =") || contains(line, "Terms in output") ||
           contains(line, "Terms left") || contains(line, "Terms active") ||
           contains(line, "Terms in thread") || contains(line, "Bytes used") ||
           contains(line, " sec out of ") || contains(line, "Run: ");
}

/* The echo is indented by four blanks or more, and its statements start with a keyword. */
static bool starts_result(Line line) {
    enum { INDENT = 3, OPTIMIZED_INDENT = 6 };
    const char *at = line.first;
    while (at < line.end && *at != ' ' && *at != '=') {
        at++;
    }
    at = skip_blanks(at, line.end);
    long indent = line.first - line.start;
    return (indent == INDENT || indent == OPTIMIZED_INDENT) &&
           (starts_with(at, line.end, "=") || starts_with(at, line.end, "+="));
}

void source_prepare_form(Source *source) {
    Line line = {0};
    const char *kept = NULL; /* the start of a run of lines to copy */
    bool has_banner = false;
    bool in_statement = false;
    while (source_next_line(source, &line)) {
        bool keeps = in_statement;
        if (!in_statement) {
            has_banner |= contains(line, "FORM ") && contains(line, "Run: ");
            keeps = line.first < line.end && (has_banner ? starts_result(line) : !is_noise(line));
        }
        in_statement = keeps && !memchr(line.first, ';', (size_t)(line.end - line.first));
        if (kept && !keeps) {
            source_copy_joined(source, kept, line.start);
        }
        kept = keeps ? (kept ? kept : line.start) : NULL;
    }
    if (kept) {
        source_copy_joined(source, kept, line.start);
    }
}
