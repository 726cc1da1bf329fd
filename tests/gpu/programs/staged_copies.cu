// A loop of upload, kernel and download. With PAGEABLE the upload's buffer is no longer pinned.

#include "common.h"

constexpr int STEPS = 30, WORDS = 2 << 20;

__global__ void increment(int *data) { data[blockIdx.x * blockDim.x + threadIdx.x] += 1; }

int main() {
    int *input, *device, *output;
    cudaStream_t stream;
    size_t bytes = WORDS * sizeof(int);
    OK(cudaStreamCreate(&stream));
    OK(cudaMalloc(&device, bytes));
    OK(cudaMallocHost(&output, bytes));
#ifdef PAGEABLE
    REQUIRE((input = static_cast<int *>(malloc(bytes))));
#else
    OK(cudaMallocHost(&input, bytes));
#endif
    for (int index = 0; index < WORDS; index++) input[index] = index;

    for (int step = 0; step < STEPS; step++) {
        OK(cudaMemcpyAsync(device, input, bytes, cudaMemcpyHostToDevice, stream)); // the upload
        increment<<<WORDS / 256, 256, 0, stream>>>(device);
        OK(cudaMemcpyAsync(output, device, bytes, cudaMemcpyDeviceToHost, stream));
        OK(cudaStreamSynchronize(stream));
    }
    REQUIRE(output[WORDS - 1] == WORDS);
}
