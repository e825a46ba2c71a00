#include "cli/progress.h"

#include "cli/output.h"
#include "cli/report.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static const double QUIET_SECONDS = 0.5;
static const double REDRAW_SECONDS = 0.1;

/* Some senders, such as timeout(1), signal a process and then its group: that is one interrupt. */
static const double SAME_INTERRUPT_SECONDS = 0.25;

static atomic_bool is_interrupted;
static double interrupted_at;
static struct sigaction previous_action;
static bool is_terminal;
static bool is_drawn;
static double next_drawing;

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void on_interrupt(int signal_number) {
    if (!atomic_exchange(&is_interrupted, true)) {
        interrupted_at = clock_seconds();
    } else if (clock_seconds() - interrupted_at > SAME_INTERRUPT_SECONDS) {
        output_die_of(signal_number);
    }
}

static bool on_progress(const fewop_progress *progress, void *unused) {
    (void)unused;
    if (is_terminal && clock_seconds() >= next_drawing) {
        fprintf(stderr, "\r%3.0f%%  %zu operations  %.24s  (Ctrl-C takes the best so far)\033[K",
                100 * progress->fraction, progress->best_operations,
                progress->method ? progress->method : "");
        fflush(stderr);
        is_drawn = true;
        next_drawing = clock_seconds() + REDRAW_SECONDS;
    }
    return !is_interrupted;
}

void progress_begin(fewop_options *options) {
    const char *terminal = getenv("TERM");
    is_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    next_drawing = clock_seconds() + QUIET_SECONDS;
    options->progress = on_progress;
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, &previous_action);
}

void progress_end(fewop_options *options) {
    options->progress = NULL;
    if (is_drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
        is_drawn = false;
    }
    if (is_interrupted) {
        report_note("interrupted: this is the best result so far");
    } else {
        sigaction(SIGINT, &previous_action, NULL);
    }
}
