// A worker for CUDA runtime calls.
// Operations: `query` (cudaGetDevice), `floor` (the same and two counter reads), `launch`.

#include <cstring>

#include "worker.h"

static bool reads_counter;

static double query(long count) {
    // A thread without a current context takes a path that is 25 times slower, and locks.
    int device, status = cudaSetDevice(0);
    double start = now_ns();
    for (long i = 0; i < count; i++) {
        if (reads_counter) read_counter();
        status |= cudaGetDevice(&device);
        if (reads_counter) read_counter();
    }
    double end = now_ns();
    REQUIRE(status == cudaSuccess);
    return end - start;
}

__global__ void empty() {}

static double launch(long count) {
    // Few enough that the launch queue never fills, or this would time the device.
    constexpr long kBurst = 250;
    double total = 0;
    for (long done = 0; done < count; done += kBurst) {
        double start = now_ns();
        for (long i = done; i < done + kBurst && i < count; i++) empty<<<1, 1>>>();
        total += now_ns() - start;
        REQUIRE(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess);
    }
    return total;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 4);
    reads_counter = strcmp(argv[3], "floor") == 0;
    REQUIRE(cudaFree(nullptr) == cudaSuccess);
    return serve(argv, strcmp(argv[3], "launch") == 0 ? launch : query);
}
