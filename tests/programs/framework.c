// Stands for a framework: its call to the runtime is several frames away from the user's code.

int cudaGetLastError(void);

static volatile int calls;

static __attribute__((noinline)) void descend(int depth) {
    if (depth == 0) cudaGetLastError();
    else descend(depth - 1);
    calls++;
}

void framework_call(void) { descend(10); }
