// Three threads call a function each, and count their finished calls in the file `progress`. Once
// the file `stop` exists each makes enough calls to fill its ring, and ends.
#include "calls.h"

static volatile unsigned long *finished;
static volatile int stopping;

static void *work(void *which) {
    long thread = (long)which;
    for (int left = 100000; left > 0; left -= stopping) {
        if (thread == 0) tick(finished[0]);
        if (thread == 1) clFlush(NULL);
        if (thread == 2) clRetainEvent(NULL);
        finished[thread]++;
    }
    return NULL;
}

int main(void) {
    finished = mmap(NULL, 24, PROT_READ | PROT_WRITE, MAP_SHARED, open("progress", O_RDWR), 0);
    CHECK(finished != MAP_FAILED);
    say("ready");
    pthread_t threads[3];
    for (long i = 0; i < 3; i++) CHECK(!pthread_create(&threads[i], NULL, work, (void *)i));
    await_file("stop");
    stopping = 1;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    say("done");
}
