#include "support/job.h"

#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>

struct Deferred {
    void (*release)(void *);
    void *data;
    Deferred *next;
};

fewop_status job_try(Job *job, JobBody *body, void *context, fewop_error *error) {
    jmp_buf escape;
    jmp_buf *outer_escape = job->escape;
    fewop_error *outer_error = job->error;
    error->status = FEWOP_OK;
    error->line = error->column = error->offset = 0;
    error->message[0] = '\0';
    job->escape = &escape;
    job->error = error;
    if (setjmp(escape) == 0) {
        if (!job->arena) {
            job->arena = arena_new(job);
        }
        body(job, context);
    }
    job->escape = outer_escape;
    job->error = outer_error;
    return error->status;
}

fewop_status job_run(JobBody *body, void *context, fewop_error *error) {
    fewop_error unread;
    Job job = {0};
    fewop_status status = job_try(&job, body, context, error ? error : &unread);
    for (const Deferred *deferred = job.deferred; deferred; deferred = deferred->next) {
        deferred->release(deferred->data);
    }
    arena_free_all(&job);
    return status;
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static void set_message(fewop_error *error, const char *format, va_list arguments) {
    size_t size = sizeof error->message;
    if ((size_t)vsnprintf(error->message, size, format, arguments) < size) {
        return;
    }
    /* The cut may have split a character, which would leave invalid UTF-8. */
    size_t end = size - 2;
    while (end > 0 && continues_character(error->message[end])) {
        end--;
    }
    error->message[end] = '\0';
}

static void locate(fewop_error *error, const char *text, size_t length, size_t offset) {
    bool has_byte_order_mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0;
    error->offset = offset < length ? offset : length;
    error->line = error->column = 1;
    for (size_t i = has_byte_order_mark ? 3 : 0; i < error->offset; i++) {
        bool lone_return = text[i] == '\r' && (i + 1 == length || text[i + 1] != '\n');
        if (text[i] == '\n' || lone_return) {
            error->line++;
            error->column = 1;
        } else if (!continues_character(text[i])) {
            error->column++;
        }
    }
}

void job_fail(Job *job, fewop_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(job->error, format, arguments);
    va_end(arguments);
    job->error->status = status;
    longjmp(*job->escape, 1);
}

void job_fail_at(Job *job, fewop_status status, size_t offset, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_message(job->error, format, arguments);
    va_end(arguments);
    locate(job->error, job->text, job->length, offset);
    job->error->status = status;
    longjmp(*job->escape, 1);
}

void job_defer(Job *job, void (*release)(void *), void *data) {
    Deferred *deferred = arena_array(job->arena, Deferred, 1);
    *deferred = (Deferred){release, data, job->deferred};
    job->deferred = deferred;
}

bool job_report(Job *job, fewop_progress progress) {
    if (!job->cancelled && job->progress && !job->progress(&progress, job->progress_data)) {
        job->cancelled = true;
    }
    return !job->cancelled;
}
