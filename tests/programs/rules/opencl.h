// A context, two queues, a kernel, a buffer and an image, released at the end of the case.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "cases.h"

static const size_t COUNT = 1024, BYTES = COUNT * sizeof(float), SIDE = 16;
static const size_t ORIGIN[3] = {0, 0, 0}, WHOLE[3] = {SIDE, SIDE, 1};
static float host[2 * COUNT];

struct Cl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue, other;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer, image;

    Cl() {
        cl_platform_id platform;
        if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) exit(3);
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
        other = clCreateCommandQueue(context, device, 0, NULL);
        program = build();
        kernel = clCreateKernel(program, "fill", NULL);
        buffer = allocate(CL_MEM_READ_WRITE);
        cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE};
        image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
        use(buffer);
    }

    ~Cl() {
        clFinish(queue);
        clFinish(other);
        clReleaseKernel(kernel);
        clReleaseMemObject(image);
        clReleaseMemObject(buffer);
        clReleaseProgram(program);
        clReleaseCommandQueue(other);
        clReleaseCommandQueue(queue);
        clReleaseContext(context);
    }

    cl_program source(const char *text = "kernel void fill(global float *data, float value) { data[get_global_id(0) % 1024] = value; }") {
        return clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    }

    cl_program build() {
        cl_program built = source();
        if (clBuildProgram(built, 0, NULL, "", NULL, NULL)) exit(3);
        return built;
    }

    cl_mem allocate(cl_mem_flags flags) { return clCreateBuffer(context, flags, BYTES, NULL, NULL); }

    cl_mem part_of(cl_mem whole) {
        cl_buffer_region part = {0, 256};
        return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, NULL);
    }

    void use(cl_mem data) {
        float value = 1;
        clSetKernelArg(kernel, 0, sizeof data, &data);
        clSetKernelArg(kernel, 1, sizeof value, &value);
    }

    void launch(cl_event *done = NULL) { clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &COUNT, NULL, 0, NULL, done); }

    char *map(cl_map_flags flags, size_t bytes = BYTES) {
        return (char *)clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, bytes, 0, NULL, NULL, NULL);
    }

    void unmap(cl_mem object, void *pointer) {
        if (pointer) clEnqueueUnmapMemObject(queue, object, pointer, 0, NULL, NULL);
    }
};
