// usage: threads WAVES THREADS CALLS   In each wave all threads are alive at once, on the smallest
// stack that there is. Prints its address map at the end.
#include "calls.h"
#include <limits.h>

static pthread_barrier_t all_have_called;
static int calls;

static void *work(void *unused) {
    ticks(calls);
    pthread_barrier_wait(&all_have_called);
    return NULL;
}

int main(int argc, char **argv) {
    int waves = atoi(argv[1]), count = atoi(argv[2]);
    calls = atoi(argv[3]);
    pthread_t threads[count];
    pthread_attr_t small;
    pthread_attr_init(&small);
    CHECK(!pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
    pthread_barrier_init(&all_have_called, NULL, count);
    while (waves--) {
        for (int i = 0; i < count; i++) CHECK(!pthread_create(&threads[i], &small, work, NULL));
        for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    }
    FILE *map = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(map)) != EOF;) putchar(c);
}
