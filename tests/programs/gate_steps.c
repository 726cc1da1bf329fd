// A loop of upload, kernel, fill and download, for the gate's tests and its calibration.
//
//   gate_steps kernel|fill STEPS WORK_PERCENT [sync|allocate|poll|small|fail]...
//
// The first word chooses what takes most of the time; WORK_PERCENT scales that work alone.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call)                                                                                   \
    if ((call) != CL_SUCCESS) exit(fprintf(stderr, "line %d failed\n", __LINE__) ? 1 : 2)

enum { COPY_BYTES = 64 << 10, FILL_BYTES_PER_PERCENT = 512, ROUNDS_PER_PERCENT = 500 };

static const char *source = "kernel void stir(global uint *data, uint rounds) {"
                            "  uint x = data[0];"
                            "  while (rounds--) x = (x ^ x >> 7) * 2654435761u + 1;"
                            "  data[0] = x;"
                            "}";

static int has(char **words, const char *word) {
    while (*words && strcmp(*words, word)) words++;
    return *words != NULL;
}

static cl_kernel build(cl_context context, cl_mem data, cl_uint rounds) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "stir", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof data, &data));
    OK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
    return kernel;
}

static void poll(cl_command_queue queue, cl_event event) {
    // However fast the device is, the number of questions differs from run to run.
    unsigned extra = __builtin_ia32_rdtsc() >> 6 & 15;
    for (cl_int state = CL_QUEUED; state > CL_COMPLETE || extra--;) {
        OK(clFlush(queue));
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    }
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    static char host[COPY_BYTES];
    size_t percent = atoi(argv[3]), one = 1;
    size_t fill_bytes = percent * FILL_BYTES_PER_PERCENT;
    size_t copy_bytes = has(argv, "small") ? 64 : sizeof host;
    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 << 20, NULL, NULL);
    cl_kernel kernel = has(argv, "kernel") ? build(context, data, percent * ROUNDS_PER_PERCENT) : 0;

    for (int step = atoi(argv[2]); step > 0; step--) {
        cl_event done;
        OK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, copy_bytes, host, 0, NULL, NULL));
        if (kernel) {
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, &done));
        } else {
            OK(clEnqueueFillBuffer(queue, data, "x", 1, 0, fill_bytes, 0, NULL, &done));
        }
        if (has(argv, "poll")) poll(queue, done);
        if (has(argv, "sync")) OK(clFinish(queue)); // extra sync
        if (has(argv, "allocate")) {
            cl_mem more = clCreateBuffer(context, 0, 4096, NULL, NULL); // extra allocation
            OK(clReleaseMemObject(more));
        }
        OK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, copy_bytes, host, 0, NULL, NULL));
        OK(clReleaseEvent(done));
    }
    OK(clFinish(queue));
    return has(argv, "fail");
}
