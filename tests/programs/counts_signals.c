// usage: counts_signals SIGNAL   Calls 1 each time it gets the signal, and ends at SIGUSR2.
#include "calls.h"

static void count(int number) {
    tick(1);
    say("caught");
}

static void end(int number) { _exit(0); }

int main(int argc, char **argv) {
    struct sigaction counting = {.sa_handler = count};
    sigfillset(&counting.sa_mask);
    sigaction(atoi(argv[1]), &counting, NULL);
    signal(SIGUSR2, end);
    say("ready");
    for (;;) pause();
}
