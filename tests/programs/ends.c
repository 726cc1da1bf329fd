// usage: ends HOW   Makes 1,000 calls, and ends in the middle of one more.
#include "calls.h"
#include <sys/resource.h>

static const char *how;

static void end(void) {
    if (is(how, "kill")) raise(SIGKILL);
    if (is(how, "fault")) *(volatile int *)8 = 0;
    if (is(how, "abort")) abort();
    if (is(how, "_exit")) _exit(7);
    if (is(how, "exit")) exit(8);
    say("hanging");
    await_file("never");
}

int main(int argc, char **argv) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    how = argv[1];
    ticks(1000);
    inside_call(end);
}
