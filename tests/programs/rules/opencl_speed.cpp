// Correct but slow OpenCL.
#include "opencl.h"

CASE(buffer_made_in_each_step) {
    Cl cl;
    for (int step = 0; step < 40; step++) {
        cl_mem scratch = bug ? clCreateBuffer(cl.context, 0, BYTES, NULL, NULL) : cl.buffer; // <- allocation-in-loop
        cl.use(scratch);
        cl.launch();
        if (bug) clReleaseMemObject(scratch);
    }
}

CASE(program_built_in_each_step) {
    Cl cl;
    for (int step = 0; step < (bug ? 8 : 1); step++) {
        cl_program program = cl.source();
        clBuildProgram(program, 0, NULL, "", NULL, NULL); // <- build-in-loop
        clReleaseProgram(program);
    }
}

CASE(written_element_by_element) {
    Cl cl;
    size_t each = bug ? 4 : 256;
    clEnqueueWriteBuffer(cl.queue, cl.buffer, CL_FALSE, 256, 4, host, 0, NULL, NULL);
    for (size_t at = 0; at < 256; at += each)
        clEnqueueWriteBuffer(cl.queue, cl.buffer, CL_FALSE, at, each, host, 0, NULL, NULL); // <- tiny-copies
}

CASE(finish_after_each_launch) {
    Cl cl;
    for (int step = 0; step < 40; step++) {
        cl.launch();
        if (bug) clFinish(cl.queue); // <- sync-every-launch
    }
}

CASE(host_works_while_the_device_waits) {
    Cl cl;
    cl.launch();
    if (bug) clFinish(cl.queue);
    usleep(150000);
    clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &COUNT, NULL, 0, NULL, NULL); // <- idle-gap
}

CASE(little_work_between_long_pauses) {
    Cl cl;
    for (int step = 0; step < (bug ? 100 : 1); step++) {
        size_t items = bug ? 1 : 100;
        clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &items, NULL, 0, NULL, NULL); // <- low-utilization
        clFlush(cl.queue);
        usleep(20000);
    }
}
