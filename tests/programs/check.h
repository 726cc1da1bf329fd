// How a test program fails, and how it takes turns with its test.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition),      \
                    _exit(99)))

static inline int is(const char *one, const char *other) { return strcmp(one, other) == 0; }

static inline void say(const char *word) { dprintf(1, "%d %s\n", getpid(), word); }

// The limit keeps the orphans of a failed test from staying for good.
static inline void await_file(const char *name) {
    for (int waited_ms = 0; access(name, F_OK) != 0; waited_ms += 2) {
        CHECK(waited_ms < 120000);
        usleep(2000);
    }
}

static inline void reap(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
