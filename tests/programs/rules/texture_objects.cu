// Texture objects.
#include "device.h"

__global__ void fetch(cudaTextureObject_t table, float *out) { out[0] = tex1Dfetch<float>(table, 0); }

static const cudaTextureDesc PLAIN = {};

static cudaResourceDesc linear(float *data, size_t bytes) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {data, cudaCreateChannelDesc<float>(), bytes};
    return resource;
}

CASE(object_at_an_odd_address) {
    Buffer<> data;
    cudaTextureObject_t table;
    cudaResourceDesc resource = linear(data + (bug ? 3 : 128), 256);
    if (!cudaCreateTextureObject(&table, &resource, &PLAIN, nullptr)) // <- texture-misaligned
        cudaDestroyTextureObject(table);
}

CASE(object_with_packed_rows) {
    Buffer<> data;
    cudaTextureObject_t image;
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {data, cudaCreateChannelDesc<float>(), 9, 4, size_t(bug ? 36 : 64)};
    if (!cudaCreateTextureObject(&image, &resource, &PLAIN, nullptr)) // <- texture-pitch
        cudaDestroyTextureObject(image);
}

CASE(object_destroyed_before_its_launch) {
    Buffer<> data, out;
    cudaTextureObject_t table;
    cudaResourceDesc resource = linear(data, BYTES);
    cudaCreateTextureObject(&table, &resource, &PLAIN, nullptr);
    if (bug) cudaDestroyTextureObject(table);
    fetch<<<1, 1>>>(table, out); // <- texture-destroyed
    cudaDeviceSynchronize();
    if (!bug) cudaDestroyTextureObject(table);
}

CASE(object_outlives_its_memory) {
    Buffer<> out;
    float *data;
    cudaMalloc(&data, BYTES);
    cudaTextureObject_t table;
    cudaResourceDesc resource = linear(data, BYTES);
    cudaCreateTextureObject(&table, &resource, &PLAIN, nullptr);
    if (bug) cudaFree(data);
    fetch<<<1, 1>>>(table, out); // <- texture-memory-freed
    cudaDeviceSynchronize();
    cudaDestroyTextureObject(table);
    if (!bug) cudaFree(data);
}
