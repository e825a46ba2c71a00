/* Everything that goes to standard error, and the exit status that goes with it. */
#ifndef FEWOP_CLI_REPORT_H
#define FEWOP_CLI_REPORT_H

#include "cli/source.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))

/* Each of these returns false, for its caller to return in turn. Messages may quote users' text:
 * control characters are made visible. */
bool report_error(const char *format, ...) PRINTF_LIKE(1);
bool report_usage(const char *format, ...) PRINTF_LIKE(1);
bool report_in_file(const char *name, size_t line, const char *format, ...) PRINTF_LIKE(3);

/* With a window of the line and a caret, if the error has a place in `source`. */
bool report_library_error(const Source *source, const fewop_error *error);

/* Lines "line:column: note: ...", each after the name of the source. */
void report_library_notes(const Source *source, const fewop_text *notes);

void report_note(const char *format, ...) PRINTF_LIKE(1);
void report_statistics(fewop_statistics statistics);

/* "'x', 'y' and 3 more", for a message. {0} is empty; free what name_list_finish returns. */
typedef struct NameList {
    char text[512];
    size_t count;
} NameList;

void name_list_add(NameList *list, const char *name);
char *name_list_finish(const NameList *list);

/* 2 if bad usage was reported, else 1. */
int report_failure_status(void);

#endif
