// Forks 50 children, which call 2, while 500 threads start, call 1 and end.
#include "calls.h"

static void *call(void *unused) {
    tick(1);
    return NULL;
}

static void *start_threads(void *unused) {
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, call, NULL) && !pthread_join(thread, NULL));
    }
    return NULL;
}

int main(void) {
    pthread_t starter;
    CHECK(!pthread_create(&starter, NULL, start_threads, NULL));
    for (int i = 0; i < 50; i++) {
        pid_t child = fork();
        if (child == 0) {
            tick(2);
            _exit(0);
        }
        reap(child);
    }
    pthread_join(starter, NULL);
}
