// Cheap calls through the real OpenCL loader, for programs whose subject is something else.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include "check.h"
#include <CL/cl_icd.h>

// One call, with `label` as its arg_index. The loader refuses it without starting a driver.
static inline void tick(unsigned label) {
    CHECK(clSetKernelArg(NULL, label, 0, NULL) == CL_INVALID_KERNEL);
}

static inline void ticks(unsigned count) {
    for (unsigned label = 0; label < count; label++) tick(label);
}

// The loader finds an object's driver through its first word, so a program can be its own driver.
struct queue {
    cl_icd_dispatch *driver;
    void (*work)(void);
};

static inline cl_int finish(cl_command_queue queue) {
    ((struct queue *)queue)->work();
    return CL_SUCCESS;
}

// Runs `work` in the middle of a call to clFinish.
static inline void inside_call(void (*work)(void)) {
    static cl_icd_dispatch driver;
    driver.clFinish = finish;
    struct queue queue = {&driver, work};
    CHECK(clFinish((cl_command_queue)&queue) == CL_SUCCESS);
}
