// usage: forks HOW   Calls 1, has a child call 2, and calls 3.
#include "calls.h"
#include <sys/syscall.h>

static pid_t child;

static void fork_here(void) { child = fork(); }

int main(int argc, char **argv) {
    tick(1);
    if (is(argv[1], "fork")) child = fork();
    if (is(argv[1], "_Fork")) child = _Fork();
    if (is(argv[1], "syscall")) child = syscall(SYS_fork);
    if (is(argv[1], "inside-call")) inside_call(fork_here);
    if (child == 0) {
        tick(2);
        _exit(0);
    }
    reap(child);
    tick(3);
}
