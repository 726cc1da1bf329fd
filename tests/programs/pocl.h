// A context and a queue on the first device.
#pragma once

#include "calls.h"

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void open_device(void) {
    CHECK(!clGetPlatformIDs(1, &platform, NULL));
    CHECK(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK((context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)));
    CHECK((queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL)));
}
