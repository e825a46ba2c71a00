/* The pool serves one caller at a time. Another works alone, since the processors are taken. */
#include "runtime/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_WORKERS = 255, WORKER_STACK = 1 << 20 };

typedef struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t is_idle;
    bool is_taken;
    bool is_closing;
    void (*work)(void *context);
    void *context;
    fenv_t environment;
    unsigned vacancies; /* how many more workers may join in */
    unsigned working;
    unsigned worker_count;
    pthread_t workers[MOST_WORKERS];
} Pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER,                   \
        .is_idle = PTHREAD_COND_INITIALIZER                                                        \
    }

static Pool pool = EMPTY_POOL;
static bool knows_of_forks;

/* The child has none of the workers, whatever they were doing. */
static void forget_workers(void) {
    pool = (Pool)EMPTY_POOL;
}

static void watch_forks(void) {
    knows_of_forks = pthread_atfork(NULL, NULL, forget_workers) == 0;
}

static void *serve(void *unused) {
    pthread_mutex_lock(&pool.lock);
    while (!pool.is_closing) {
        if (!pool.vacancies) {
            pthread_cond_wait(&pool.has_work, &pool.lock);
            continue;
        }
        pool.vacancies--;
        pool.working++;
        pthread_mutex_unlock(&pool.lock);
        fesetenv(&pool.environment);
        pool.work(pool.context);
        pthread_mutex_lock(&pool.lock);
        pool.vacancies = 0; /* no work is left */
        if (--pool.working == 0) {
            pthread_cond_signal(&pool.is_idle);
        }
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* Workers block the signals that are meant for the host's own threads. */
static void start_workers(unsigned count) {
    pthread_attr_t attributes;
    if (pool.worker_count >= count || pthread_attr_init(&attributes) != 0) {
        return;
    }
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (pool.worker_count < count &&
           pthread_create(&pool.workers[pool.worker_count], &attributes, serve, NULL) == 0) {
        pool.worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

/* The workers must not outlive the library's code, which dlclose unmaps. */
__attribute__((destructor)) static void stop_workers(void) {
    pthread_mutex_lock(&pool.lock);
    pool.is_closing = true;
    unsigned count = pool.is_taken ? 0 : pool.worker_count;
    pthread_cond_broadcast(&pool.has_work);
    pthread_mutex_unlock(&pool.lock);
    for (unsigned i = 0; i < count; i++) {
        pthread_join(pool.workers[i], NULL);
    }
}

static bool offer_work(void (*work)(void *context), void *context, unsigned helpers) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (!knows_of_forks) {
        return false;
    }
    pthread_mutex_lock(&pool.lock);
    bool is_free = !pool.is_taken && !pool.is_closing;
    if (is_free) {
        pool.is_taken = true;
        pool.work = work;
        pool.context = context;
        pool.vacancies = helpers < MOST_WORKERS ? helpers : MOST_WORKERS;
        fegetenv(&pool.environment);
        start_workers(pool.vacancies);
        for (unsigned i = 0; i < pool.vacancies; i++) {
            pthread_cond_signal(&pool.has_work);
        }
    }
    pthread_mutex_unlock(&pool.lock);
    return is_free;
}

static void wait_for_workers(void) {
    /* The wait must not be where the host cancels this thread: the workers use its stack. */
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&pool.lock);
    pool.vacancies = 0;
    while (pool.working) {
        pthread_cond_wait(&pool.is_idle, &pool.lock);
    }
    pool.is_taken = false;
    pthread_mutex_unlock(&pool.lock);
    pthread_setcancelstate(cancellation, NULL);
}

void pool_run(void (*work)(void *context), void *context, unsigned helpers) {
    bool has_helpers = helpers && offer_work(work, context, helpers);
    work(context);
    if (has_helpers) {
        wait_for_workers();
    }
}

unsigned pool_processors(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)count : 1;
}
