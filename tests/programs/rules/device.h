// What the CUDA cases share.
#pragma once

#include "cases.h"

static const int COUNT = 1024, BYTES = COUNT * sizeof(float);
static float host[64 * COUNT];

// Device memory that is freed at the end of the case.
template <typename T = float> struct Buffer {
    T *data = nullptr;
    explicit Buffer(size_t bytes = BYTES) { cudaMalloc(&data, bytes); }
    ~Buffer() {
        cudaDeviceSynchronize();
        cudaFree(data);
    }
    operator T *() const { return data; }
};

struct Stream {
    cudaStream_t handle;
    explicit Stream(unsigned flags = cudaStreamDefault) { cudaStreamCreateWithFlags(&handle, flags); }
    ~Stream() { cudaStreamDestroy(handle); }
    operator cudaStream_t() const { return handle; }

    void wait_for(cudaStream_t other) {
        cudaEvent_t reached;
        cudaEventCreate(&reached);
        cudaEventRecord(reached, other);
        cudaStreamWaitEvent(handle, reached);
        cudaEventDestroy(reached);
    }
};

__global__ void scale(float *data) { data[threadIdx.x % COUNT] *= 2; }
