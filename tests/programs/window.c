// usage: window opens|closes   Calls until 100 calls were recorded, or until one was not, and
// prints how many were. A recorded call has the tracer's frame on its stack.
#include "calls.h"
#include <execinfo.h>

static int is_recorded;

static void look(void) {
    void *frames[16];
    Dl_info owner;
    is_recorded = 0;
    for (int i = backtrace(frames, 16); i--;)
        is_recorded |= dladdr(frames[i], &owner) && strstr(owner.dli_fname, "libgputrace");
}

int main(int argc, char **argv) {
    int recorded = 0;
    do {
        inside_call(look);
        recorded += is_recorded;
        usleep(1000);
    } while (is(argv[1], "opens") ? recorded < 100 : is_recorded);
    printf("%d", recorded);
}
