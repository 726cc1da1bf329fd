// What only CUDA 11 has: texture references, and NPP's global stream.
#include "device.h"

#include <npp.h>
#include <thread>

texture<float> table;
texture<float, 2> image;

__global__ void fetch(float *out, int first) { out[0] = tex1Dfetch(table, first); }

CASE(offset_is_not_passed_on) {
    Buffer<> data, out;
    size_t offset;
    cudaBindTexture(&offset, table, data + 3, 256); // <- texture-offset-ignored
    fetch<<<1, 1>>>(out, bug ? 0 : offset / sizeof(float));
    cudaUnbindTexture(table);
}

CASE(no_place_for_the_offset) {
    Buffer<> data;
    size_t offset;
    cudaBindTexture(bug ? nullptr : &offset, table, data + 3, 256); // <- texture-misaligned
    cudaUnbindTexture(table);
}

CASE(reference_with_packed_rows) {
    Buffer<> data;
    cudaBindTexture2D(nullptr, image, data, 9, 4, bug ? 36 : 64); // <- texture-pitch
    cudaUnbindTexture(image);
}

CASE(offset_asked_before_binding) {
    Buffer<> data;
    size_t offset;
    if (!bug) cudaBindTexture(nullptr, table, data, BYTES);
    cudaGetTextureAlignmentOffset(&offset, table); // <- texture-not-bound
    cudaUnbindTexture(table);
}

CASE(floats_bound_as_integers) {
    Buffer<> data, out;
    cudaChannelFormatDesc format = bug ? cudaCreateChannelDesc<int>() : cudaCreateChannelDesc<float>();
    cudaBindTexture(nullptr, table, data, format, BYTES); // <- texture-format
    fetch<<<1, 1>>>(out, 0);
    cudaUnbindTexture(table);
}

CASE(bound_past_the_end) {
    Buffer<> data;
    cudaBindTexture(nullptr, table, data, bug ? 4 * BYTES : BYTES); // <- out-of-bounds
    cudaUnbindTexture(table);
}

CASE(freed_while_bound) {
    Buffer<> out;
    float *data;
    cudaMalloc(&data, BYTES);
    cudaBindTexture(nullptr, table, data, BYTES);
    if (bug) cudaFree(data);
    fetch<<<1, 1>>>(out, 0); // <- texture-memory-freed
    cudaDeviceSynchronize();
    if (!bug) cudaFree(data);
    // This kernel reads no texture, so the stale binding does no harm.
    scale<<<1, 32>>>(out);
}

CASE(two_threads_share_a_reference) {
    Buffer<> mine, theirs, out;
    auto other = [&] {
        cudaBindTexture(nullptr, table, theirs, BYTES); // <- texture-rebound
        fetch<<<1, 1>>>(out, 0);
    };
    cudaBindTexture(nullptr, table, mine, BYTES);
    if (bug) std::thread(other).join();
    fetch<<<1, 1>>>(out, 0);
    if (!bug) std::thread(other).join();
    cudaUnbindTexture(table);
}

CASE(global_stream_switched_too_soon) {
    Buffer<Npp8u> first, second;
    Stream one, another;
    nppSetStream(one);
    nppsOrC_8u_I(1, first, BYTES);
    if (!bug) cudaStreamSynchronize(one);
    nppSetStream(another); // <- npp-stream-switch
    nppsOrC_8u_I(1, second, BYTES);
}
