// Checks errno around a first call, a wild pointer, and enough calls to fill a ring many times.
#include "calls.h"

static void fail(void) {
    CHECK(errno == EDOM);
    errno = ERANGE;
}

int main(void) {
    CHECK(errno == 0);
    errno = EDOM;
    ticks(300000);
    clSetKernelArg(NULL, 0, 8, (void *)4096);
    inside_call(fail);
    CHECK(errno == ERANGE && !dlerror());
}
