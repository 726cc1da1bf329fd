// NPP's signals and images.
#include "npp_context.h"

CASE(null_signal) {
    Buffer<Npp8u> signal;
    nppsOrC_8u_Ctx(bug ? nullptr : signal.data, 1, signal, BYTES, filled_context()); // <- npp-null-pointer
}

CASE(odd_address) {
    Buffer<Npp8u> bytes;
    nppsOrC_16u_I_Ctx(1, (Npp16u *)(bytes + (bug ? 1 : 2)), 100, filled_context()); // <- npp-misaligned
}

CASE(negative_length) {
    Buffer<Npp8u> signal;
    int begin = 10, end = 11;
    nppsOrC_8u_I_Ctx(1, signal, bug ? begin - end : end - begin, filled_context()); // <- npp-size
}

CASE(empty_region) {
    Buffer<Npp8u> image;
    nppiOrC_8u_C1IR_Ctx(1, image, 64, {64, bug ? 0 : 64}, filled_context()); // <- npp-size
}

CASE(length_in_bytes) {
    Npp32u *signal = nppsMalloc_32u(COUNT);
    nppsOrC_32u_I_Ctx(1, signal, bug ? BYTES : COUNT, filled_context()); // <- out-of-bounds
    cudaDeviceSynchronize();
    nppsFree(signal);
}

CASE(region_taller_than_the_image) {
    Buffer<Npp8u> image;
    const Npp8u bits[] = {1, 2, 3, 4};
    nppiOrC_8u_C4IR_Ctx(bits, image, 128, {32, bug ? 33 : 32}, filled_context()); // <- out-of-bounds
}

CASE(signal_on_the_stack) {
    Buffer<Npp8u> signal;
    Npp8u local[256] = {};
    nppsOrC_8u_I_Ctx(1, bug ? local : signal.data, 256, filled_context()); // <- npp-host-pointer
}

CASE(step_in_pixels) {
    Buffer<Npp32s> image;
    nppiOrC_32s_C1IR_Ctx(1, image, bug ? 32 : 32 * sizeof(Npp32s), {32, 32}, filled_context()); // <- npp-step
}

CASE(step_ignores_the_pitch) {
    Npp8u *image;
    size_t pitch;
    cudaMallocPitch(&image, &pitch, 100, 100);
    nppiOrC_8u_C1IR_Ctx(1, image, bug ? 100 : pitch, {100, 100}, filled_context()); // <- npp-pitch
    cudaDeviceSynchronize();
    cudaFree(image);
}

CASE(context_left_empty) {
    Buffer<Npp8u> signal;
    nppsOrC_8u_I_Ctx(1, signal, BYTES, bug ? NppStreamContext{} : filled_context()); // <- npp-stream-context
}

CASE(context_of_another_gpu) {
    Buffer<Npp8u> signal;
    NppStreamContext context = filled_context();
    if (bug) context.nCudaDevAttrComputeCapabilityMajor--;
    nppsOrC_8u_I_Ctx(1, signal, BYTES, context); // <- npp-stream-context
}

CASE(scratch_of_a_guessed_size) {
    const size_t length = 1 << 20;
    size_t bytes;
    nppsSumGetBufferSize_32f_Ctx(length, &bytes, filled_context());
    Buffer<> signal(length * sizeof(float)), sum(sizeof(float));
    Buffer<Npp8u> scratch(bug ? 16 : bytes);
    nppsSum_32f_Ctx(signal, length, sum, scratch, filled_context()); // <- npp-scratch
}
