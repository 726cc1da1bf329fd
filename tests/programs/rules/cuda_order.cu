// Order and speed in CUDA.
#include "device.h"

#include <sys/wait.h>

__global__ void linger(float *data) {
    for (long long start = clock64(); clock64() - start < 20000000;) {}
    data[0] = 1;
}

CASE(kernel_races_with_its_upload) {
    Buffer<> data;
    Stream upload, compute;
    cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload);
    if (!bug) compute.wait_for(upload);
    scale<<<1, 32, 0, compute>>>(data); // <- unordered-access
}

CASE(default_stream_misses_a_non_blocking_one) {
    Buffer<> data;
    Stream compute(bug ? cudaStreamNonBlocking : cudaStreamDefault);
    scale<<<1, 32, 0, compute>>>(data);
    cudaMemcpyAsync(host, data, BYTES, cudaMemcpyDeviceToHost); // <- unordered-access
}

CASE(freed_on_another_stream) {
    Stream compute, other;
    float *data;
    cudaMallocAsync(&data, BYTES, compute);
    linger<<<1, 1, 0, compute>>>(data);
    cudaFreeAsync(data, bug ? other : compute); // <- early-free
    cudaDeviceSynchronize();
}

CASE(elapsed_time_without_waiting) {
    Buffer<> data;
    cudaEvent_t start, stop;
    float ms;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    linger<<<1, 1>>>(data);
    cudaEventRecord(stop);
    if (!bug) cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop); // <- early-timing
    cudaEventDestroy(start);
    cudaEventDestroy(stop);
}

CASE(wait_during_capture) {
    Buffer<> data;
    Stream stream;
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    scale<<<1, 32, 0, stream>>>(data);
    if (bug) cudaStreamSynchronize(stream); // <- capture-violation
    scale<<<1, 32, 0, stream>>>(data);
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
}

CASE(child_of_a_cuda_process) {
    if (bug) cudaFree(nullptr);
    if (fork() == 0) {
        float *data = nullptr;
        cudaMalloc(&data, BYTES); // <- cuda-after-fork
        cudaMemset(data, 0, BYTES);
        cudaFree(data);
        _exit(0);
    }
    wait(nullptr);
}

CASE(upload_from_pageable_memory) {
    Buffer<> data(sizeof host);
    Stream stream;
    if (!bug) cudaHostRegister(host, sizeof host, 0);
    cudaMemcpyAsync(data, host, sizeof host, cudaMemcpyHostToDevice, stream); // <- pageable-copy
    cudaStreamSynchronize(stream);
    if (!bug) cudaHostUnregister(host);
}

CASE(fill_on_the_default_stream) {
    Buffer<> data, other_data;
    Stream compute, other;
    linger<<<1, 1, 0, compute>>>(data);
    bug ? cudaMemset(other_data, 0, BYTES) : cudaMemsetAsync(other_data, 0, BYTES, other); // <- stalling-copy
}

CASE(properties_read_in_each_step) {
    Buffer<> data;
    cudaDeviceProp properties;
    for (int step = 0; step < 40; step++) {
        if (bug || step == 0) cudaGetDeviceProperties(&properties, 0); // <- query-in-loop
        scale<<<1, properties.warpSize>>>(data);
    }
}

CASE(scratch_allocated_in_each_step) {
    for (int step = 0; step < 40; step++) {
        float *scratch;
        bug ? cudaMalloc(&scratch, BYTES) : cudaMallocAsync(&scratch, BYTES, 0); // <- allocation-in-loop
        scale<<<1, 32>>>(scratch);
        bug ? cudaFree(scratch) : cudaFreeAsync(scratch, 0);
    }
}

CASE(wait_after_each_launch) {
    Buffer<> data;
    for (int step = 0; step < 40; step++) {
        scale<<<1, 32>>>(data);
        if (bug) cudaDeviceSynchronize(); // <- sync-every-launch
    }
}
