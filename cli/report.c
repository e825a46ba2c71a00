#include "cli/report.h"

#include "cli/memory.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum { WINDOW_BYTES_BEFORE = 50, WINDOW_BYTES_AFTER = 40, MESSAGE_SIZE = 2048, MOST_LISTED = 8 };

static bool was_usage_bad;

/* Prints text so that it cannot steer a terminal, and returns the columns that it takes. */
static int print_visible(const char *text, size_t length) {
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    int columns = 0;
    for (size_t at = 0, size; at < length; at += size) {
        wchar_t character = 0;
        size = mbrtowc(&character, text + at, length - at, &(mbstate_t){0});
        int width = size == 0 || size > length - at ? -1 : wcwidth(character);
        if (character == L'\t') {
            columns += fprintf(stderr, "    ");
        } else if (width < 0) {
            size = 1;
            columns += fprintf(stderr, "\\x%02X", (unsigned char)text[at]);
        } else if (width == 0 && character >= 0x2000) { /* invisible, unlike an accent */
            columns += fprintf(stderr, "<U+%04X>", (unsigned)character);
        } else {
            fwrite(text + at, 1, size, stderr);
            columns += width;
        }
    }
    if (utf8) {
        uselocale(previous);
        freelocale(utf8);
    }
    return columns;
}

static void print_place(const char *name, size_t line, size_t column) {
    print_visible(name, strlen(name));
    if (line) {
        fprintf(stderr, ":%zu", line);
    }
    if (column) {
        fprintf(stderr, ":%zu", column);
    }
}

static void print_message(const char *kind, const char *message) {
    fprintf(stderr, ": %s: ", kind);
    print_visible(message, strlen(message));
    fputc('\n', stderr);
}

#define PRINT_FORMATTED(kind, format)                                                              \
    do {                                                                                           \
        char message[MESSAGE_SIZE];                                                                \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(message, sizeof message, format, arguments);                                     \
        va_end(arguments);                                                                         \
        print_message(kind, message);                                                              \
    } while (0)

bool report_error(const char *format, ...) {
    print_place("fewop", 0, 0);
    PRINT_FORMATTED("error", format);
    return false;
}

bool report_usage(const char *format, ...) {
    print_place("fewop", 0, 0);
    PRINT_FORMATTED("error", format);
    fputs("Try 'fewop --help'.\n", stderr);
    was_usage_bad = true;
    return false;
}

bool report_in_file(const char *name, size_t line, const char *format, ...) {
    print_place(name, line, 0);
    PRINT_FORMATTED("error", format);
    return false;
}

void report_note(const char *format, ...) {
    print_place("fewop", 0, 0);
    PRINT_FORMATTED("note", format);
}

static bool is_line_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The window reaches an end of the line, or is cut between two characters. */
static size_t window_start(const Source *source, size_t offset) {
    size_t start = offset;
    while (start > 0 && !is_line_break(source->text[start - 1]) &&
           offset - start < WINDOW_BYTES_BEFORE + 3U * continues_character(source->text[start])) {
        start--;
    }
    return start;
}

static size_t window_end(const Source *source, size_t offset) {
    size_t end = offset;
    while (end < source->length && !is_line_break(source->text[end]) &&
           end - offset < WINDOW_BYTES_AFTER + 3U * continues_character(source->text[end])) {
        end++;
    }
    return end;
}

static void print_window(const Source *source, size_t offset) {
    const char *text = source->text;
    size_t start = window_start(source, offset);
    size_t end = window_end(source, offset);
    int caret = fprintf(stderr, start > 0 && !is_line_break(text[start - 1]) ? "  ..." : "  ");
    if (start == 0 && offset >= strlen(BYTE_ORDER_MARK)) {
        start = byte_order_mark_length(text, offset);
    }
    caret += print_visible(text + start, offset - start);
    print_visible(text + offset, end - offset);
    fprintf(stderr, "%s\n%*s^\n", end < source->length && !is_line_break(text[end]) ? "..." : "",
            caret, "");
}

bool report_library_error(const Source *source, const fewop_error *error) {
    if (error->status == FEWOP_BAD_ARGUMENT && !error->line) {
        return report_usage("%s", error->message);
    }
    print_place(source->name, error->line, error->line ? error->column : 0);
    print_message("error", error->message);
    if (error->line && error->offset <= source->length) {
        print_window(source, error->offset);
    }
    return false;
}

void report_library_notes(const Source *source, const fewop_text *notes) {
    for (size_t at = 0; at < notes->length; at++) {
        size_t length = strcspn(notes->bytes + at, "\n");
        print_place(source->name, 0, 0);
        fputc(':', stderr);
        print_visible(notes->bytes + at, length);
        fputc('\n', stderr);
        at += length;
    }
}

void report_statistics(fewop_statistics statistics) {
    fewop_cost before = statistics.before;
    fewop_cost after = statistics.after;
    fprintf(stderr, "%-18s %10s %10s\n", "", "before", "after");
    fprintf(stderr, "%-18s %10zu %10zu\n", "operations", before.operations, after.operations);
    fprintf(stderr, "%-18s %10zu %10zu\n", "instructions", before.instructions, after.instructions);
    fprintf(stderr, "%-18s %10zu %10zu\n", "FMAs", before.fmas, after.fmas);
    fprintf(stderr, "%-18s %10.0f %10.0f\n", "work (W)", before.work, after.work);
    fprintf(stderr, "%-18s %10.0f %10.0f\n", "critical path (C)", before.critical_path,
            after.critical_path);
    fprintf(stderr, "%-18s %10.1f %10.1f\n", "weighted depth (G)", before.weighted_depth,
            after.weighted_depth);
    bool is_brief = statistics.seconds < 1;
    fprintf(stderr, "%-18s %21.3f %s\n", "time", statistics.seconds * (is_brief ? 1e3 : 1),
            is_brief ? "ms" : "s");
}

void name_list_add(NameList *list, const char *name) {
    size_t length = strlen(list->text);
    if (++list->count <= MOST_LISTED) {
        snprintf(list->text + length, sizeof list->text - length, "%s'%.50s'", length ? ", " : "",
                 name);
    }
}

char *name_list_finish(const NameList *list) {
    return list->count > MOST_LISTED
               ? memory_format("%s and %zu more", list->text, list->count - MOST_LISTED)
               : memory_format("%s", list->text);
}

int report_failure_status(void) {
    return was_usage_bad ? 2 : 1;
}
