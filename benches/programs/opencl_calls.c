// A worker for a cheap OpenCL call with five arguments, one of them an output.
// Operations: `query`, `floor`, which adds two counter reads, and `launch`, which queues an empty
// kernel instead. Any libraries are loaded first.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#include "worker.h"

static cl_device_id device;
static int reads_counter;

static double query(long count) {
    cl_uint units;
    cl_int status = CL_SUCCESS;
    double start = now_ns();
    for (long i = 0; i < count; i++) {
        if (reads_counter) read_counter();
        status |= clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
        if (reads_counter) read_counter();
    }
    double end = now_ns();
    REQUIRE(status == CL_SUCCESS);
    return end - start;
}

static double launch(long count) {
    static cl_command_queue queue;
    static cl_kernel kernel;
    if (!queue) {
        const char *source = "kernel void empty() {}";
        cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        REQUIRE(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
        kernel = clCreateKernel(program, "empty", NULL);
        queue = clCreateCommandQueue(context, device, 0, NULL);
    }
    size_t items = 1;
    double start = now_ns();
    for (long i = 1; i <= count; i++) {
        REQUIRE(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL));
        if (i % 100 == 0 || i == count) REQUIRE(clFinish(queue) == CL_SUCCESS);
    }
    return now_ns() - start;
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 4);
    reads_counter = strcmp(argv[3], "floor") == 0;
    for (int i = 4; i < argc; i++) REQUIRE(dlopen(argv[i], RTLD_LAZY));
    cl_platform_id platform;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    return serve(argv, strcmp(argv[3], "launch") == 0 ? launch : query);
}
