// Calls 1 and exits, leaving a daemon with no descriptors that calls 2 and, once told to, 3.
#include "calls.h"

int main(void) {
    tick(1);
    CHECK(daemon(1, 0) == 0);
    closefrom(0);
    tick(2);
    await_file("go");
    tick(3);
}
