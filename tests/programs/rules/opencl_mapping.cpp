// Mapping buffers and images.
#include "opencl.h"

CASE(buffer_released_while_mapped) {
    Cl cl;
    void *mapped = clEnqueueMapBuffer(cl.queue, cl.buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL); // <- never-unmapped
    if (!bug) cl.unmap(cl.buffer, mapped);
}

CASE(image_mapped_at_exit) {
    Cl cl;
    size_t pitch;
    void *mapped = clEnqueueMapImage(cl.queue, cl.image, CL_TRUE, CL_MAP_READ, ORIGIN, WHOLE, &pitch, NULL, 0, NULL, NULL, NULL); // <- never-unmapped
    if (bug) exit(0);
    cl.unmap(cl.image, mapped);
}

CASE(unmapped_twice) {
    Cl cl;
    char *mapped = cl.map(CL_MAP_READ);
    cl.unmap(cl.buffer, mapped);
    clFinish(cl.queue);
    if (bug) clEnqueueUnmapMemObject(cl.queue, cl.buffer, mapped, 0, NULL, NULL); // <- bad-unmap
}

CASE(unmapped_by_an_advanced_pointer) {
    Cl cl;
    char *mapped = cl.map(CL_MAP_READ);
    clEnqueueUnmapMemObject(cl.queue, cl.buffer, bug ? mapped + 16 : mapped, 0, NULL, NULL); // <- bad-unmap
}

CASE(region_in_bytes) {
    Cl cl;
    size_t pitch, region[] = {bug ? SIDE * 4 : SIDE, SIDE, 1};
    void *mapped = clEnqueueMapImage(cl.queue, cl.image, CL_TRUE, CL_MAP_READ, ORIGIN, region, &pitch, NULL, 0, NULL, NULL, NULL); // <- image-region
    cl.unmap(cl.image, mapped);
}

CASE(origin_outside_the_image) {
    Cl cl;
    size_t origin[] = {0, bug ? SIDE : SIDE - 1, 0}, row[] = {SIDE, 1, 1};
    clEnqueueReadImage(cl.queue, cl.image, CL_TRUE, origin, row, 0, 0, host, 0, NULL, NULL); // <- image-region
}

CASE(write_maps_overlap) {
    Cl cl;
    char *first = cl.map(CL_MAP_WRITE, 256);
    void *second = clEnqueueMapBuffer(cl.queue, cl.buffer, CL_TRUE, CL_MAP_WRITE, bug ? 128 : 256, 256, 0, NULL, NULL, NULL); // <- overlapping-maps
    cl.unmap(cl.buffer, first);
    cl.unmap(cl.buffer, second);
}

CASE(kernel_on_a_mapped_buffer) {
    Cl cl;
    char *mapped = cl.map(CL_MAP_WRITE);
    if (!bug) cl.unmap(cl.buffer, mapped);
    clEnqueueNDRangeKernel(cl.queue, cl.kernel, 1, NULL, &COUNT, NULL, 0, NULL, NULL); // <- use-while-mapped
    if (bug) cl.unmap(cl.buffer, mapped);
}

CASE(write_to_part_of_a_mapped_buffer) {
    Cl cl;
    cl_mem part = cl.part_of(cl.buffer);
    char *mapped = cl.map(CL_MAP_READ);
    if (bug) clEnqueueWriteBuffer(cl.queue, part, CL_TRUE, 0, 256, host, 0, NULL, NULL); // <- use-while-mapped
    else clEnqueueReadBuffer(cl.queue, part, CL_TRUE, 0, 256, host, 0, NULL, NULL);
    cl.unmap(cl.buffer, mapped);
    clReleaseMemObject(part);
}

CASE(write_map_of_a_read_only_buffer) {
    Cl cl;
    cl_mem buffer = cl.allocate(bug ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
    void *mapped = clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, NULL); // <- host-access
    cl.unmap(buffer, mapped);
    clReleaseMemObject(buffer);
}

CASE(contents_both_read_and_discarded) {
    Cl cl;
    cl_map_flags flags = CL_MAP_READ | (bug ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE);
    void *mapped = clEnqueueMapBuffer(cl.queue, cl.buffer, CL_TRUE, flags, 0, BYTES, 0, NULL, NULL, NULL); // <- map-flags
    cl.unmap(cl.buffer, mapped);
}

CASE(no_place_for_the_pitch) {
    Cl cl;
    size_t pitch;
    void *mapped = clEnqueueMapImage(cl.queue, cl.image, CL_TRUE, CL_MAP_READ, ORIGIN, WHOLE, bug ? NULL : &pitch, NULL, 0, NULL, NULL, NULL); // <- missing-pitch
    cl.unmap(cl.image, mapped);
}

CASE(padded_rows) {
    Cl cl;
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE, 0, 0, bug ? SIDE * 8 : SIDE * 4};
    cl_mem image = clCreateImage(cl.context, CL_MEM_USE_HOST_PTR, &format, &shape, host, NULL);
    size_t pitch;
    void *mapped = clEnqueueMapImage(cl.queue, image, CL_TRUE, CL_MAP_READ, ORIGIN, WHOLE, &pitch, NULL, 0, NULL, NULL, NULL); // <- padded-pitch
    cl.unmap(image, mapped);
    clReleaseMemObject(image);
}
