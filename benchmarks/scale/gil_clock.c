/* Preloaded into Python, this counts the time that each thread spends without the GIL. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

static __thread double released_at, free_seconds, releases;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

void *PyEval_SaveThread(void) {
    static void *(*release)(void);
    if (!release) release = dlsym(RTLD_NEXT, "PyEval_SaveThread");
    released_at = now();
    return release();
}

void PyEval_RestoreThread(void *state) {
    static void (*take)(void *);
    if (!take) take = dlsym(RTLD_NEXT, "PyEval_RestoreThread");
    take(state);
    if (released_at) free_seconds += now() - released_at, releases++;
    released_at = 0;
}

/* This thread's CPU seconds with the GIL and without it, and how often it let go. */
void read_gil_clock(double *out) {
    out[0] = now() - free_seconds, out[1] = free_seconds, out[2] = releases;
}
