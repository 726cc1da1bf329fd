// Failures, lifetimes, launches and order in OpenCL.
#include "opencl.h"

CASE(failed_argument_is_ignored) {
    Cl cl;
    double value = 2;
    clSetKernelArg(cl.kernel, 1, bug ? sizeof value : sizeof(float), &value); // <- failed-call
    cl.launch();
}

CASE(wait_that_never_ends) {
    Cl cl;
    cl_event ready = clCreateUserEvent(cl.context, NULL);
    if (bug) alarm(1);
    else clSetUserEventStatus(ready, CL_COMPLETE);
    clWaitForEvents(1, &ready); // <- unfinished-call
    clReleaseEvent(ready);
}

CASE(events_pile_up) {
    Cl cl;
    for (int step = 0; step < 20; step++) {
        cl_event done;
        clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &COUNT, NULL, 0, NULL, &done); // <- leak
        if (!bug) clReleaseEvent(done);
    }
}

// In the next three the driver still holds the object, which keeps the bug from crashing.

CASE(buffer_released_twice) {
    Cl cl;
    cl_mem buffer = cl.allocate(0), parts[] = {cl.part_of(buffer), cl.part_of(buffer)};
    if (!bug) clRetainMemObject(buffer);
    clReleaseMemObject(buffer);
    clReleaseMemObject(buffer); // <- double-free
    if (bug) _exit(0);
    for (cl_mem part : parts) clReleaseMemObject(part);
}

CASE(argument_released_before_the_launch) {
    Cl cl;
    cl_mem buffer = cl.allocate(0), part = cl.part_of(buffer);
    cl.use(buffer);
    if (bug) clReleaseMemObject(buffer);
    clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &COUNT, NULL, 0, NULL, NULL); // <- use-after-free
    if (!bug) clReleaseMemObject(buffer);
    clFinish(cl.queue);
    clReleaseMemObject(part);
}

CASE(program_used_after_its_release) {
    Cl cl;
    cl_program program = cl.build();
    cl_kernel first = clCreateKernel(program, "fill", NULL);
    if (bug) clReleaseProgram(program);
    cl_kernel second = clCreateKernel(program, "fill", NULL); // <- use-after-free
    if (!bug) clReleaseProgram(program);
    clReleaseKernel(first);
    clReleaseKernel(second);
}

CASE(read_past_the_end) {
    Cl cl;
    clEnqueueReadBuffer(cl.queue, cl.buffer, CL_TRUE, 64, bug ? BYTES : BYTES - 64, host, 0, NULL, NULL); // <- out-of-bounds
}

CASE(sub_buffer_at_an_odd_origin) {
    Cl cl;
    cl_uint bits;
    clGetDeviceInfo(cl.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL);
    cl_buffer_region region = {bug ? 4 : bits / 8, 256};
    cl_mem part = clCreateSubBuffer(cl.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL); // <- sub-buffer-misaligned
    if (part) clReleaseMemObject(part);
}

CASE(work_group_too_large) {
    Cl cl;
    size_t global = 1 << 14, local = bug ? global : 64;
    clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &global, &local, 0, NULL, NULL); // <- launch-limit
}

CASE(global_size_not_rounded) {
    Cl cl;
    size_t global = bug ? 1000 : 1024, local = 64;
    clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &global, &local, 0, NULL, NULL); // <- uneven-work-groups
}

CASE(second_argument_forgotten) {
    Cl cl;
    cl_kernel kernel = clCreateKernel(cl.program, "fill", NULL);
    clSetKernelArg(kernel, 0, sizeof cl.buffer, &cl.buffer);
    if (!bug) clSetKernelArg(kernel, 1, sizeof host[0], host);
    clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &COUNT, NULL, 0, NULL, NULL); // <- argument-not-set
    clReleaseKernel(kernel);
}

CASE(result_read_on_another_queue) {
    Cl cl;
    cl_event done;
    cl.launch(&done);
    clFlush(cl.queue);
    clEnqueueReadBuffer(cl.other, cl.buffer, CL_TRUE, 0, BYTES, host, bug ? 0 : 1, bug ? NULL : &done, NULL); // <- unordered-access
    clReleaseEvent(done);
}

CASE(profile_read_without_waiting) {
    Cl cl;
    cl_event done;
    cl_ulong end;
    cl.launch(&done);
    if (!bug) clWaitForEvents(1, &done);
    clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL); // <- early-timing
    clReleaseEvent(done);
}
