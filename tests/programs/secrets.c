// Handles kernel source and buffer contents that hold the word "classified".
#include "pocl.h"

int main(void) {
    open_device();
    const char *source = "kernel void k(void) { int classified; misspelt }";
    char data[4096] = "classified contents";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "-DPUBLIC_OPTION", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    CHECK(!clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof data, data, NULL));
    CHECK(strstr(data, "misspelt"));
    CHECK(!clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof data, data, NULL));
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    CHECK(!clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 64, data, 0, NULL, NULL));
    CHECK(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, data, 0, NULL, NULL));
    CHECK(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL));
}
