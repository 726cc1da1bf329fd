// Prints the descriptors that it has after a call. Then it has none to spare while a new thread
// calls 2 five times, and closes them all before another calls 3.
#include "calls.h"
#include <sys/resource.h>

static void *call(void *label) {
    for (int i = 0; i < 5; i++) tick((long)label);
    return NULL;
}

static void in_thread(long label) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, call, (void *)label) && !pthread_join(thread, NULL));
}

int main(void) {
    tick(1);
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) != -1) dprintf(1, "%d\n", fd);
    CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}));
    while (dup(0) != -1) {}
    in_thread(2);
    closefrom(0);
    in_thread(3);
}
