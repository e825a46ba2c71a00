/* Worker threads, started on first use and shared by all kernels. */
#ifndef FEWOP_RUNTIME_POOL_H
#define FEWOP_RUNTIME_POOL_H

/* How many processors this thread may run on. */
unsigned pool_processors(void);

/* Calls work(context) on this thread, and on up to `helpers` others that share its floating-point
 * modes. Any number of them may stay away, so each call must go on until no work is left. */
void pool_run(void (*work)(void *context), void *context, unsigned helpers);

#endif
