/* One call into the library: its memory, its error and its progress callback.
 *
 * A job owns every arena made for it. job_fail unwinds straight to job_run, which frees them all,
 * so passes need no error paths, and running out of memory is one more failure. What is not in an
 * arena (a mapping, a GMP variable) is released through job_defer.
 */
#ifndef FEWOP_SUPPORT_JOB_H
#define FEWOP_SUPPORT_JOB_H

#include "fewop.h"

#include <setjmp.h>

typedef struct Arena Arena;
typedef struct Deferred Deferred;
typedef struct NumberTable NumberTable;

typedef struct Job {
    Arena *arena;     /* lives as long as the job */
    const char *text; /* what the offsets of job_fail_at refer to */
    size_t length;
    fewop_progress_fn progress;
    void *progress_data;
    bool cancelled;
    NumberTable *numbers; /* made on first use, by ir/number.c */

    Arena *arenas;
    Arena *spare_arenas; /* freed ones, kept since passes come and go faster than malloc */
    Deferred *deferred;
    fewop_error *error;
    jmp_buf *escape;
} Job;

typedef void JobBody(Job *job, void *context);

/* Runs `body` in a new job. `error` may be NULL. */
fewop_status job_run(JobBody *body, void *context, fewop_error *error);

/* Runs `body` in this job, and returns its failure instead of unwinding further. */
fewop_status job_try(Job *job, JobBody *body, void *context, fewop_error *error);

_Noreturn void job_fail(Job *job, fewop_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails with the line and column of byte `offset` of job->text. */
_Noreturn void job_fail_at(Job *job, fewop_status status, size_t offset, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Calls release(data) when the job ends, however it ends, before its arenas go. */
void job_defer(Job *job, void (*release)(void *), void *data);

/* Tells the host how far a search is. False once the host has asked to stop. */
bool job_report(Job *job, fewop_progress progress);

#endif
