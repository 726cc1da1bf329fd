// Calls from every kind of constructor and destructor, in the order of the labels.
#include "calls.h"
#include <thread>

struct Calling {
    unsigned at_end;
    ~Calling() { tick(at_end); }
};

static Calling global = (tick(2), Calling{8});

int main() {
    std::thread([] {
        thread_local Calling local{4};
        tick(local.at_end - 1);
        // Its destructor runs after the tracer's own, and asks for a second round.
        static pthread_key_t key;
        pthread_key_create(&key, [](void *label) {
            tick((long)label);
            if ((long)label == 5) pthread_setspecific(key, (void *)6);
        });
        pthread_setspecific(key, (void *)5);
    }).join();
    atexit([] { tick(7); });
}
