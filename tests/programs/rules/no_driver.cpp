// Run where the runtime finds no driver.
#include <cuda_runtime_api.h>

#include "cases.h"

CASE(gpu_taken_for_granted) {
    int count = 0;
    void *data = nullptr;
    if (!bug && cudaGetDeviceCount(&count) != cudaSuccess) return;
    cudaMalloc(&data, 256); // <- no-driver
    cudaMemset(data, 0, 256);
    cudaFree(data);
}
