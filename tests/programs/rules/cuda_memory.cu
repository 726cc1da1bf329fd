// Failures, lifetimes and launches in CUDA.
#include "device.h"

#include <cuda.h>

CASE(failed_wait_is_ignored) {
    Buffer<> data;
    Stream stream;
    cudaEvent_t event = nullptr;
    if (!bug) cudaEventCreate(&event);
    cudaEventRecord(event, stream); // <- failed-call
    scale<<<1, 32, 0, stream>>>(data);
    if (!bug) cudaEventDestroy(event);
}

CASE(kernel_faults) {
    Buffer<> data;
    scale<<<1, 32>>>(data);
    cudaDeviceSynchronize();
    scale<<<1, 32>>>(bug ? nullptr : data.data); // <- device-fault
    cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost);
    Buffer<> more;
}

CASE(memory_piles_up) {
    for (int step = 0; step < 20; step++) {
        float *data;
        cudaMalloc(&data, BYTES); // <- leak
        scale<<<1, 32>>>(data);
        if (!bug) cudaFree(data);
    }
}

CASE(freed_twice) {
    float *data;
    cudaMalloc(&data, BYTES);
    cudaFree(data);
    if (!bug) data = nullptr;
    cudaFree(data); // <- double-free
}

CASE(launch_on_freed_memory) {
    Buffer<> neighbour;
    float *data;
    cudaMalloc(&data, BYTES);
    if (bug) cudaFree(data);
    scale<<<1, 32>>>(data); // <- use-after-free
    cudaDeviceSynchronize();
    if (!bug) cudaFree(data);
}

CASE(driver_fill_of_freed_memory) {
    Buffer<> neighbour;
    CUdeviceptr data;
    cuMemAlloc(&data, BYTES);
    if (bug) cuMemFree(data);
    cuMemsetD32(data, 0, COUNT); // <- use-after-free
    if (!bug) cuMemFree(data);
}

CASE(pinned_memory_to_cuda_free) {
    float *staging;
    cudaMallocHost(&staging, BYTES);
    bug ? cudaFree(staging) : cudaFreeHost(staging); // <- wrong-free
}

CASE(freed_by_an_advanced_pointer) {
    float *data;
    cudaMalloc(&data, BYTES);
    cudaFree(bug ? data + 64 : data); // <- wrong-free
}

CASE(copy_past_the_end) {
    Buffer<> data, neighbour;
    cudaMemcpy(data, host, bug ? 2 * BYTES : BYTES, cudaMemcpyHostToDevice); // <- out-of-bounds
}

CASE(fill_of_one_row_too_many) {
    Buffer<> data, neighbour;
    cudaMemset2D(data, 512, 0, 100, bug ? 9 : 8); // <- out-of-bounds
}

CASE(copy_the_wrong_way) {
    Buffer<> data;
    cudaMemcpy(host, data, BYTES, bug ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost); // <- copy-direction
}

CASE(block_too_large) {
    Buffer<> data;
    scale<<<1, bug ? 2048 : 1024>>>(data); // <- launch-limit
}

CASE(grid_too_tall) {
    Buffer<> data;
    scale<<<dim3(1, bug ? 65536 : 2), 1>>>(data); // <- launch-limit
}

CASE(shared_memory_without_opting_in) {
    Buffer<> data;
    if (!bug) cudaFuncSetAttribute(scale, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10);
    scale<<<1, 32, 60 << 10>>>(data); // <- launch-limit
}
