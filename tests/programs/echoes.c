// Calls with each number on its input as the label.
#include "calls.h"

static void resumed(int number) { say("resumed"); }

int main(void) {
    signal(SIGCONT, resumed);
    say("ready");
    for (unsigned label; scanf("%u", &label) == 1; say("called")) tick(label);
}
