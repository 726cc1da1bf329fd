// Work for `check`: `opencl_objects BUFFERS CALLS` keeps so many buffers alive, and makes about so
// many calls on them. Each step sets two arguments, launches with an event, reads back and releases.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

enum { CALLS_PER_STEP = 9 };

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long count = atol(argv[1]), steps = atol(argv[2]) / CALLS_PER_STEP;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const char *source = "kernel void set(global int *data, int value) { *data = value; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL), value = 1, result;
    cl_kernel kernel = clCreateKernel(program, "set", NULL);

    cl_mem *buffers = calloc(count, sizeof *buffers);
    for (long i = 0; i < count; i++) buffers[i] = clCreateBuffer(context, 0, 256, NULL, NULL);
    for (long step = 0; step < steps && !status; step++) {
        cl_mem buffer = buffers[step * 7919 % count];
        size_t items = 1, largest;
        cl_event done;
        status |= clRetainMemObject(buffer);
        status |= clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
        status |= clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        status |= clSetKernelArg(kernel, 1, sizeof value, &value);
        status |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, &done);
        status |= clFlush(queue);
        status |= clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 1, &done, NULL);
        status |= clReleaseEvent(done);
        status |= clReleaseMemObject(buffer);
    }
    for (long i = 0; i < count; i++) clReleaseMemObject(buffers[i]);
    return status != CL_SUCCESS;
}
