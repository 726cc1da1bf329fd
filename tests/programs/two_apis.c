// Calls OpenCL and the CUDA runtime, with calls 2 and 4 in the profiler's ranges.
#include "calls.h"

int cudaProfilerStart(void), cudaProfilerStop(void), cudaDriverGetVersion(int *);

int main(void) {
    cudaDriverGetVersion(&(int){0});
    clFlush(NULL);
    for (int label = 1; label < 5; label += 2) {
        tick(label);
        cudaProfilerStart();
        tick(label + 1);
        cudaProfilerStop();
    }
    tick(5);
}
