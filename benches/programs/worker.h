// The program's side of workers.py: makes batches of calls on request and reports their cost.
//
// usage: PROGRAM SOCKET THREADS OPERATION [LIBRARY...]
// A request is a number of calls per thread. The answer is nanoseconds per call.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), exit(1)))

enum { MAX_THREADS = 256 };

// Makes `count` calls and returns the nanoseconds they took.
typedef double (*Batch)(long count);

static inline double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

// The least that any tracer adds to a call is two of these.
static inline void read_counter(void) { __asm__ volatile("rdtsc" ::: "rax", "rdx"); }

static pthread_barrier_t barrier;
static Batch batch;
static long requested;
static double elapsed[MAX_THREADS];

// The threads outlive a batch, so that what a tracer does once per thread is not measured.
static void *work(void *result) {
    for (;;) {
        pthread_barrier_wait(&barrier);
        if (requested == 0) return NULL;
        *(double *)result = batch(requested);
        pthread_barrier_wait(&barrier);
    }
}

static int serve(char **argv, Batch chosen) {
    struct sockaddr_un address = {AF_UNIX, ""};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    int link = socket(AF_UNIX, SOCK_STREAM, 0), count = atoi(argv[2]);
    REQUIRE(count >= 1 && count <= MAX_THREADS);
    REQUIRE(connect(link, (struct sockaddr *)&address, sizeof address) == 0);
    FILE *requests = fdopen(link, "r");

    pthread_t threads[MAX_THREADS];
    batch = chosen;
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (int i = 0; i < count; i++) REQUIRE(!pthread_create(&threads[i], NULL, work, &elapsed[i]));

    while (fscanf(requests, "%ld", &requested) == 1 && requested > 0) {
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        double total = 0;
        for (int i = 0; i < count; i++) total += elapsed[i];
        dprintf(link, "%f\n", total / count / requested);
    }
    requested = 0;
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    return 0;
}
