// Fills an OpenCL image and a buffer, then maps part of each.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "common.h"

static void map_image(cl_context context, cl_command_queue queue) {
    cl_int status;
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = 100;
    shape.image_height = 50;
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, &status);
    OK(status);

    cl_event filled;
    const cl_uint colour[] = {1, 2, 3, 4};
    const size_t corner[] = {0, 0, 0}, whole[] = {100, 50, 1};
    OK(clEnqueueFillImage(queue, image, colour, corner, whole, 0, nullptr, &filled));

    const size_t origin[] = {4, 2, 0}, region[] = {30, 20, 1};
    size_t row_pitch, slice_pitch = 0;
    auto *pixels = static_cast<cl_uchar *>(
        clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &row_pitch,
                          &slice_pitch, 1, &filled, nullptr, &status));
    OK(status);
    for (int channel = 0; channel < 4; channel++)
        REQUIRE(pixels[19 * row_pitch + 29 * 4 + channel] == colour[channel]);
    OK(clEnqueueUnmapMemObject(queue, image, pixels, 0, nullptr, nullptr));
    OK(clFinish(queue));
    OK(clReleaseEvent(filled));
    OK(clReleaseMemObject(image));
    fact("image", image);
    fact("filled", filled);
    fact("pixels", pixels);
    fact("row_pitch", row_pitch);
    fact("slice_pitch", slice_pitch);
}

static void map_buffer(cl_context context, cl_command_queue queue) {
    cl_int status, pattern = 7;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, nullptr, &status);
    OK(status);
    OK(clEnqueueFillBuffer(queue, buffer, &pattern, sizeof pattern, 0, 4096, 0, nullptr, nullptr));
    auto *words = static_cast<cl_int *>(clEnqueueMapBuffer(
        queue, buffer, CL_TRUE, CL_MAP_WRITE, 256, 1024, 0, nullptr, nullptr, &status));
    OK(status);
    REQUIRE(words[255] == pattern);
    OK(clEnqueueUnmapMemObject(queue, buffer, words, 0, nullptr, nullptr));
    OK(clFinish(queue));
    OK(clReleaseMemObject(buffer));
    fact("buffer", buffer);
    fact("words", words);
}

int main() {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, nullptr));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    char name[256];
    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, nullptr));
    printf("platform=\"%s\"\n", name);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    OK(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    OK(status);
    map_image(context, queue);
    map_buffer(context, queue);
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}
