// Calls through the runtime's header templates and through a library without debug information.

#include <cuda_runtime.h>

extern "C" void framework_call();

static inline __attribute__((always_inline)) void inlined() {
    cudaDeviceSynchronize(); // inlined
}

int main() {
    float *values;
    cudaMalloc(&values, 64); // template
    inlined();
    framework_call(); // framework
    return 0;
}
