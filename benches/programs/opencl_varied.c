// Work for the reading commands: `opencl_varied THREADS CALLS` makes about so many calls in all.
// With no threads it repeats one query. Otherwise each thread has a queue of its own, and picks
// functions and arguments at random.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdlib.h>

enum { BUFFERS = 8, MIN_BYTES = 256, MAX_THREADS = 1024 };

static cl_device_id device;
static cl_context context;
static cl_program program;
static long calls_each;
// PoCL 3.1 can abort when two threads launch one kernel at once.
static pthread_mutex_t launching = PTHREAD_MUTEX_INITIALIZER;

#define CALL(call) (calls++, (call) == CL_SUCCESS ? (void)0 : exit(3))

static cl_mem new_buffer(unsigned size) {
    return clCreateBuffer(context, 0, MIN_BYTES << size % 6, NULL, NULL);
}

static void *work(void *number) {
    unsigned seed = (size_t)number;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernels[] = {clCreateKernel(program, "set", NULL), clCreateKernel(program, "add", NULL)};
    cl_mem buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) buffers[i] = new_buffer(i);
    char host[MIN_BYTES] = {0};
    for (long calls = 0; calls < calls_each;) {
        cl_int choice = rand_r(&seed) % 100, value = rand_r(&seed) % 256;
        cl_mem *buffer = &buffers[rand_r(&seed) % BUFFERS];
        cl_kernel kernel = kernels[value % 2];
        size_t items = 1 + value % 16, size;
        cl_uint count;
        cl_event done;
        if (choice < 30) {
            CALL(clSetKernelArg(kernel, 1, sizeof value, &value));
        } else if (choice < 45) {
            CALL(clGetMemObjectInfo(*buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
        } else if (choice < 60) {
            CALL(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof count, &count, NULL));
        } else if (choice < 70) {
            CALL(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
        } else if (choice < 85) {
            CALL(clRetainMemObject(*buffer));
            CALL(clReleaseMemObject(*buffer));
        } else if (choice < 88) {
            CALL(clReleaseMemObject(*buffer));
            CALL(!(*buffer = new_buffer(value)));
        } else if (choice < 91) {
            CALL(clEnqueueWriteBuffer(queue, *buffer, CL_TRUE, 0, 4 * items, host, 0, NULL, NULL));
        } else if (choice < 94) {
            CALL(clEnqueueReadBuffer(queue, *buffer, CL_TRUE, 0, 4 * items, host, 0, NULL, NULL));
        } else if (choice < 96) {
            CALL(clFinish(queue));
        } else {
            size_t group = 1;
            CALL(clSetKernelArg(kernel, 0, sizeof *buffer, buffer));
            CALL(clSetKernelArg(kernel, 1, sizeof value, &value));
            pthread_mutex_lock(&launching);
            CALL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, &done));
            CALL(clWaitForEvents(1, &done));
            pthread_mutex_unlock(&launching);
            CALL(clReleaseEvent(done));
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? atol(argv[1]) : -1, calls = 0;
    if (count < 0 || count > MAX_THREADS) return 2;
    cl_platform_id platform;
    CALL(clGetPlatformIDs(1, &platform, NULL));
    CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    calls_each = atol(argv[2]) / (count ? count : 1);
    if (count == 0) {
        cl_uint units;
        while (calls < calls_each)
            CALL(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
        return 0;
    }
    const char *source = "kernel void set(global int *v, int to) { v[get_global_id(0)] = to; }\n"
                         "kernel void add(global int *v, int by) { v[get_global_id(0)] += by; }";
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CALL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < count; i++) CALL(pthread_create(&threads[i], NULL, work, (void *)i));
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
}
