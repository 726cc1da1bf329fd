// Calls 1 from a callback inside a call, and 2 from one on a thread of the driver's.
#include "pocl.h"
#include <semaphore.h>

static sem_t called;

static void on_release(cl_mem buffer, void *unused) { tick(1); }

static void on_completion(cl_event event, cl_int status, void *unused) {
    tick(2);
    sem_post(&called);
}

int main(void) {
    open_device();
    sem_init(&called, 0, 0);
    cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
    CHECK(!clSetMemObjectDestructorCallback(buffer, on_release, NULL));
    CHECK(!clReleaseMemObject(buffer));

    cl_event gate = clCreateUserEvent(context, NULL), filled;
    buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
    CHECK(!clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 64, 1, &gate, &filled));
    CHECK(!clSetEventCallback(filled, CL_COMPLETE, on_completion, NULL));
    CHECK(!clSetUserEventStatus(gate, CL_COMPLETE) && !clFinish(queue));
    sem_wait(&called);
}
