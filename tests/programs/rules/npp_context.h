// A stream context for the default stream of device 0.
#pragma once

#include "device.h"

#include <npp.h>

static NppStreamContext filled_context() {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    NppStreamContext context = {};
    context.nMultiProcessorCount = properties.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = properties.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = properties.maxThreadsPerBlock;
    context.nSharedMemPerBlock = properties.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = properties.major;
    context.nCudaDevAttrComputeCapabilityMinor = properties.minor;
    return context;
}
