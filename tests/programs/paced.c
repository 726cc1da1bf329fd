// usage: paced STEP...   A number is so many calls, `slow` is a call that takes two seconds, and
// any other word is said, and then awaited as a file.
#include "calls.h"

static void linger(void) { sleep(2); }

int main(int argc, char **argv) {
    unsigned label = 0;
    for (int i = 1; i < argc; i++) {
        if (atoi(argv[i])) {
            // The random size keeps the trace from compressing to nothing.
            for (int left = atoi(argv[i]); left > 0; left--)
                CHECK(clSetKernelArg(NULL, label++, random(), NULL) == CL_INVALID_KERNEL);
        } else if (is(argv[i], "slow")) {
            inside_call(linger);
        } else {
            say(argv[i]);
            await_file(argv[i]);
        }
    }
}
