// Has a new event take the place of one in its wait list. PoCL aborts on this, so the program is
// its own driver.
#include "calls.h"

static cl_int mark(cl_command_queue queue, cl_uint count, const cl_event *list, cl_event *event) {
    *event = (cl_event)0x30;
    return CL_SUCCESS;
}

int main(void) {
    cl_icd_dispatch driver = {.clEnqueueMarkerWithWaitList = mark};
    struct queue queue = {&driver};
    cl_event events[] = {(cl_event)0x10, (cl_event)0x20};
    CHECK(!clEnqueueMarkerWithWaitList((cl_command_queue)&queue, 2, events, &events[1]));
}
