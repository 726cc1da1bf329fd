// NPP's OrC for each element size, in place and not. NPP 13 has only the _Ctx forms.

#include <nppcore.h>
#include <npps_arithmetic_and_logical_operations.h>

#include "common.h"

constexpr int kLength = 1000;
static void *source, *destination;

// `context` is a stream context or nothing, as the functions take.
template <class T, class Apart, class InPlace, class... Context>
static void check(T constant, Apart apart, InPlace in_place, Context... context) {
    T before[kLength], after[kLength];
    for (int i = 0; i < kLength; i++) before[i] = i * 37;
    OK(cudaMemcpy(source, before, sizeof before, cudaMemcpyHostToDevice));
    OK(apart(static_cast<T *>(source), constant, static_cast<T *>(destination), kLength, context...));
    OK(in_place(1, static_cast<T *>(destination), kLength, context...));
    OK(cudaMemcpy(after, destination, sizeof after, cudaMemcpyDeviceToHost));
    for (int i = 0; i < kLength; i++) REQUIRE(after[i] == (before[i] | constant | 1));
}

static NppStreamContext stream_context() {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    NppStreamContext context = {};
    OK(cudaStreamCreate(&context.hStream));
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

int main() {
    CuptiWindow window;
    const NppLibraryVersion *version = nppGetLibVersion();
    OK(cudaMalloc(&source, kLength * sizeof(Npp32u)));
    OK(cudaMalloc(&destination, kLength * sizeof(Npp32u)));
    NppStreamContext context = stream_context();

    // The top bits are set, to catch a sign extension.
    check<Npp8u>(0x90, nppsOrC_8u_Ctx, nppsOrC_8u_I_Ctx, context);
    check<Npp16u>(0x9000, nppsOrC_16u_Ctx, nppsOrC_16u_I_Ctx, context);
    check<Npp32u>(0x90000000, nppsOrC_32u_Ctx, nppsOrC_32u_I_Ctx, context);
#if CUDART_VERSION < 13000
    check<Npp8u>(0x90, nppsOrC_8u, nppsOrC_8u_I);
    check<Npp16u>(0x9000, nppsOrC_16u, nppsOrC_16u_I);
    check<Npp32u>(0x90000000, nppsOrC_32u, nppsOrC_32u_I);
#endif

    OK(cudaFree(source));
    OK(cudaFree(destination));
    fact("major", version->major);
    fact("minor", version->minor);
    fact("source", source);
    fact("destination", destination);
    fact("stream", context.hStream);
    fact("multiprocessors", context.nMultiProcessorCount);
}
