// usage: signal_storm STACK   Calls without pause while a timer's handler makes 2,000 calls of its
// own, on the `same` stack or an `alternate` one. Prints the number of the former.
#include "calls.h"
#include <sys/time.h>

static volatile sig_atomic_t handled;

static void handle(int number) {
    if (handled == 2000) return;
    clFlush(NULL);
    handled++;
}

int main(int argc, char **argv) {
    char stack[32768];
    CHECK(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    int flags = is(argv[1], "alternate") ? SA_ONSTACK : 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long made = 0;
    for (; handled < 2000; made++) tick(1);
    signal(SIGALRM, SIG_IGN);
    printf("%ld", made);
}
