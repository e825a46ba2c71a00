/* Work is counted, never timed, so that every run gives the same result. A unit is about one step
 * of an inner loop, a few nanoseconds. Counting also reports progress and hears cancellation. */
#ifndef FEWOP_FACTORIZE_BUDGET_H
#define FEWOP_FACTORIZE_BUDGET_H

#include "support/job.h"

#include <stdint.h>

typedef struct Budget {
    Job *job;
    uint64_t spent;
    uint64_t limit;    /* of `spent`, for the method that is running */
    uint64_t expected; /* of the whole search, as far as is known */
    uint64_t next_report;
    fewop_progress progress;
} Budget;

enum { BUDGET_REPORT_INTERVAL = 1 << 20 };

static inline void budget_report(Budget *budget) {
    budget->next_report = budget->spent + BUDGET_REPORT_INTERVAL;
    double fraction = budget->expected ? (double)budget->spent / (double)budget->expected : 0;
    if (fraction > budget->progress.fraction) { /* it never goes back when the guess grows */
        budget->progress.fraction = fraction < 1 ? fraction : 1;
    }
    if (!job_report(budget->job, budget->progress)) {
        budget->limit = 0;
    }
}

/* Gives a method `units` to spend, unless the host has asked to stop. */
static inline void budget_start(Budget *budget, const char *method, uint64_t units) {
    budget->progress.method = method;
    budget->limit = budget->job->cancelled ? 0 : budget->spent + units;
}

static inline uint64_t budget_left(const Budget *budget) {
    return budget->limit > budget->spent ? budget->limit - budget->spent : 0;
}

/* False once the method must wind up. */
static inline bool budget_spend(Budget *budget, uint64_t units) {
    budget->spent += units;
    if (budget->spent >= budget->next_report) {
        budget_report(budget);
    }
    return budget->spent < budget->limit;
}

#endif
