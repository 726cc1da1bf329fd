// Kernels, copies, a fill and a map on two queues.
//
// `profiled` prints the events' own times. `plain` asks for no profiling, and prints everything
// by which a program could tell that someone else did.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "check.h"
#include <CL/cl.h>

enum { ITEMS = 1 << 18, BYTES = 4 * ITEMS, ROUNDS = 50, COMMANDS = 2 * ROUNDS + 6 };

static const char *source = "kernel void scale(global float *v, float by) { v[get_global_id(0)] *= by; }\n"
                            "kernel void shift(global float *v) { v[get_global_id(0)] += 1; }\n";
static const char *broken = "kernel void broken(global int *v) { v[0] = missing_name; /* quoted line */ }";
static cl_event events[COMMANDS];
static int profiled, used;
static float host[ITEMS];

static cl_event *next_event(void) { return profiled ? &events[used++] : NULL; }

static void show_queue(cl_command_queue queue) {
    cl_ulong flags = 99, list[8] = {0};
    size_t bytes = 99;
    cl_uint references = 99;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof references, &references, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &bytes);
    int status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, bytes, list, NULL);
    printf("queue %lu %zu %d %lu %lu\n", flags, bytes, status, list[0], list[1]);
    CHECK(references > 0);
}

static cl_ulong time_of(cl_event event, cl_profiling_info what) {
    cl_ulong time;
    CHECK(!clGetEventProfilingInfo(event, what, sizeof time, &time, NULL));
    return time;
}

int main(int argc, char **argv) {
    profiled = argc > 1 && is(argv[1], "profiled");
    cl_platform_id platform;
    cl_device_id device;
    CHECK(!clGetPlatformIDs(1, &platform, NULL));
    CHECK(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue queues[] = {
        clCreateCommandQueue(context, device, profiled ? CL_QUEUE_PROFILING_ENABLE : 0, NULL),
        clCreateCommandQueueWithProperties(context, device, profiled ? list : NULL, NULL),
    };
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(!clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    cl_program failing = clCreateProgramWithSource(context, 1, &broken, NULL, NULL);
    CHECK(clBuildProgram(failing, 0, NULL, "-DWHY=1", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);

    cl_kernel kernels[] = {clCreateKernel(program, "scale", NULL), clCreateKernel(program, "shift", NULL)};
    cl_mem buffers[2];
    float by = 1;
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, 0, BYTES, NULL, NULL);
        CHECK(!clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &buffers[i]));
    }
    CHECK(!clSetKernelArg(kernels[0], 1, sizeof by, &by));
    CHECK(!clEnqueueWriteBuffer(queues[0], buffers[0], CL_FALSE, 0, BYTES, host, 0, NULL, next_event()));
    CHECK(!clEnqueueFillBuffer(queues[1], buffers[1], &by, sizeof by, 0, BYTES, 0, NULL, next_event()));
    size_t items = ITEMS;
    for (int i = 0; i < 2 * ROUNDS; i++)
        CHECK(!clEnqueueNDRangeKernel(queues[i % 2], kernels[i % 2], 1, NULL, &items, NULL, 0, NULL, next_event())); // launches
    CHECK(!clFinish(queues[1]));
    CHECK(!clEnqueueCopyBuffer(queues[0], buffers[1], buffers[0], 0, 0, BYTES / 2, 0, NULL, next_event()));
    float *mapped = clEnqueueMapBuffer(queues[0], buffers[0], CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, next_event(), NULL);
    CHECK(mapped && mapped[0] == ROUNDS + 1);
    CHECK(!clEnqueueUnmapMemObject(queues[0], buffers[0], mapped, 0, NULL, next_event()));
    cl_event *last = &events[COMMANDS - 1];
    CHECK(!clEnqueueReadBuffer(queues[0], buffers[0], CL_TRUE, 0, BYTES, host, 0, NULL, last));
    CHECK(!clWaitForEvents(1, last));

    if (profiled) {
        printf("durations=[");
        for (int i = 0; i < COMMANDS; i++) {
            cl_ulong end = time_of(events[i], CL_PROFILING_COMMAND_END);
            printf("%s%lu", i ? "," : "", end - time_of(events[i], CL_PROFILING_COMMAND_START));
        }
        printf("]\n");
    } else {
        cl_ulong time;
        printf("times %d\n", clGetEventProfilingInfo(*last, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
        for (int i = 0; i < 2; i++) show_queue(queues[i]);
    }
}
