// An ordinary CUDA program: versions, copies, launches, a texture object and one failing call.

#include "common.h"

constexpr int kLength = 1024, kBlock = 128, kLaunches = 10;

__global__ void add(int *values, int amount) {
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void fetch(int *values, cudaTextureObject_t texture) {
    values[threadIdx.x] = tex1Dfetch<int>(texture, kLength - 1 - threadIdx.x);
}

static void describe() {
    int driver, runtime;
    OK(cudaDriverGetVersion(&driver));
    OK(cudaRuntimeGetVersion(&runtime));
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, add));
    fact("driver", driver);
    fact("runtime", runtime);
    fact("binaryVersion", attributes.binaryVersion);
    fact("ptxVersion", attributes.ptxVersion);
    fact("numRegs", attributes.numRegs);
    fact("maxThreadsPerBlock", attributes.maxThreadsPerBlock);
}

int main() {
    CuptiWindow window;
    int host[kLength], *values, *fetched;
    for (int i = 0; i < kLength; i++) host[i] = i;
    OK(cudaMalloc(&values, sizeof host));
    OK(cudaMalloc(&fetched, kBlock * sizeof(int)));
    OK(cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice));
    describe();

    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    for (int i = 0; i < kLaunches; i++) add<<<kLength / kBlock, kBlock, 0, stream>>>(values, 2);
    OK(cudaStreamSynchronize(stream));

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {values, {32, 0, 0, 0, cudaChannelFormatKindSigned}, sizeof host};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    fetch<<<1, kBlock>>>(fetched, texture);
    OK(cudaMemcpy(host, fetched, kBlock * sizeof(int), cudaMemcpyDeviceToHost));
    for (int i = 0; i < kBlock; i++) REQUIRE(host[i] == kLength - 1 - i + 2 * kLaunches);
    OK(cudaDestroyTextureObject(texture));

    // The tracer must neither clear the last error nor leave one of its own.
    OK(cudaGetLastError());
    REQUIRE(cudaSetDevice(9999) == cudaErrorInvalidDevice);
    OK(cudaStreamDestroy(stream));
    REQUIRE(cudaGetLastError() == cudaErrorInvalidDevice);

    OK(cudaFree(fetched));
    OK(cudaFree(values));
    fact("values", values);
    fact("host", host);
    fact("stream", stream);
}
