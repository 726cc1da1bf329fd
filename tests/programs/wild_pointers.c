// Passes pointers and lengths that the loader refuses without looking at them.
#include "calls.h"

int main(void) {
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(page, 'x', 8192);
    // While it can still be read, so that anything the tracer remembers of it goes stale.
    CHECK(clSetKernelArg(NULL, 0, 8, page + 4096) == CL_INVALID_KERNEL);
    CHECK(!mprotect(page + 4096, 4096, PROT_NONE));
    void *pointers[] = {NULL, (void *)1, (void *)-1, (void *)(1ul << 63), page + 4096, page + 4093};
    for (int i = 0; i < 6; i++) {
        void *wild = pointers[i];
        CHECK(clSetKernelArg(NULL, 0, 8, wild) == CL_INVALID_KERNEL);
        CHECK(clSetKernelArg(NULL, 0, -1, wild) == CL_INVALID_KERNEL);
        CHECK(clGetDeviceInfo(NULL, CL_DEVICE_NAME, -1, wild, wild) == CL_INVALID_DEVICE);
        CHECK(clEnqueueMarkerWithWaitList(NULL, -1, wild, wild) == CL_INVALID_COMMAND_QUEUE);
        CHECK(!clCreateKernel(NULL, wild, NULL));
        CHECK(!clCreateCommandQueueWithProperties(NULL, NULL, wild, NULL));
        CHECK(!clEnqueueMapImage(NULL, NULL, 1, 0, wild, wild, wild, wild, -1, wild, wild, NULL));
    }
}
