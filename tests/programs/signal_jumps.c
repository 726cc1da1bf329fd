// Calls without pause while a timer's handler jumps out of whatever it interrupts, 500 times. Prints
// the number of calls that finished, and calls clFlush 100 times.
#include "calls.h"
#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf back;
static volatile long jumps, finished;

static void handle(int number) {
    if (jumps == 500) return;
    jumps++;
    siglongjmp(back, 1);
}

int main(void) {
    tick(finished++);
    signal(SIGALRM, handle);
    if (!sigsetjmp(back, 1)) setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; jumps < 500; finished++) tick(1);
    signal(SIGALRM, SIG_IGN);
    for (int i = 0; i < 100; i++) clFlush(NULL);
    printf("%ld", finished);
}
