// usage: unwinds HOW   Leaves a call by another way than returning, between calls 1 and 3. Call 2
// is made while cleaning up.
#include "calls.h"
#include <csetjmp>

struct Cleanup {
    ~Cleanup() { tick(2); }
};

static jmp_buf back;

static void *cancelled(void *) {
    Cleanup cleanup;
    inside_call([] {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    });
    return nullptr;
}

int main(int, char **argv) {
    tick(1);
    if (is(argv[1], "throw")) {
        try {
            Cleanup cleanup;
            inside_call([] { throw 42; });
        } catch (int thrown) {
            CHECK(thrown == 42);
        }
    } else if (is(argv[1], "cancel")) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, nullptr, cancelled, nullptr);
        CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
    } else {
        Cleanup cleanup;
        if (!setjmp(back)) inside_call([] { longjmp(back, 1); });
    }
    tick(3);
}
