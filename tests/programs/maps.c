// Maps and unmaps an image and a buffer, and prints as JSON what the calls gave back.
#include "pocl.h"

int main(void) {
    open_device();
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, 16, 8, 4};
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    cl_event events[2], mapped;
    for (int i = 0; i < 2; i++) CHECK(!clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[i]));
    printf("{\"image\": \"%p\", \"waited\": [\"%p\", \"%p\"]", image, events[0], events[1]);

    size_t origin[] = {1, 2, 3}, region[] = {4, 5, 1}, row, slice;
    void *pixels = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, origin,
                                     region, &row, &slice, 2, events, &mapped, NULL);
    CHECK(pixels && !clEnqueueUnmapMemObject(queue, image, pixels, 1, &mapped, NULL));
    printf(", \"pixels\": \"%p\", \"row\": %zu, \"slice\": %zu, \"mapped\": \"%p\"", pixels, row,
           slice, mapped);

    void *bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 128,
                                     256, 0, NULL, NULL, NULL);
    CHECK(bytes && !clEnqueueUnmapMemObject(queue, buffer, bytes, 2, events, NULL));
    printf(", \"bytes\": \"%p\"}", bytes);

    CHECK(!clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 4096, 1, 0, NULL, &mapped, NULL));
    CHECK(!clFinish(queue));
}
