// Every way to bind a texture reference. These exist up to CUDA 11.8.

#include "common.h"

constexpr int kWidth = 16, kHeight = 4, kSkipped = 3;

texture<float, 1> line;
texture<float, 2> pitched, tiled;

__global__ void read_line(float *out, int index) { *out = tex1Dfetch(line, index); }
__global__ void read_pitched(float *out) { *out = tex2D(pitched, 5, 2); }
__global__ void read_tiled(float *out) { *out = tex2D(tiled, 7, 3); }
__global__ void read_object(float *out, cudaTextureObject_t object) {
    *out = tex2D<float>(object, 1, 1);
}

static float host[kHeight * kWidth], *out;
constexpr size_t kRow = kWidth * sizeof(float);

static float result() {
    float value;
    OK(cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static void bind_misaligned(const cudaChannelFormatDesc &format) {
    float *linear;
    OK(cudaMalloc(&linear, sizeof host));
    OK(cudaMemcpy(linear, host, sizeof host, cudaMemcpyHostToDevice));
    const textureReference *reference;
    OK(cudaGetTextureReference(&reference, &line));

    size_t offset, asked;
    REQUIRE(cudaGetTextureAlignmentOffset(&asked, reference) == cudaErrorInvalidTextureBinding);
    REQUIRE(cudaBindTexture(nullptr, reference, linear + kSkipped, &format, kRow) != cudaSuccess);
    OK(cudaBindTexture(&offset, reference, linear + kSkipped, &format, kRow));
    OK(cudaGetTextureAlignmentOffset(&asked, reference));
    REQUIRE(asked == offset);
    read_line<<<1, 1>>>(out, offset / sizeof(float));
    REQUIRE(result() == kSkipped);
    OK(cudaUnbindTexture(reference));
    OK(cudaFree(linear));
    fact("line", &line);
    fact("reference", reference);
    fact("misaligned", linear + kSkipped);
}

static void bind_pitched(const cudaChannelFormatDesc &format) {
    void *rows;
    size_t pitch, offset;
    OK(cudaMallocPitch(&rows, &pitch, kRow, kHeight));
    OK(cudaMemcpy2D(rows, pitch, host, kRow, kRow, kHeight, cudaMemcpyHostToDevice));
    OK(cudaBindTexture2D(&offset, &pitched, rows, &format, kWidth, kHeight, pitch));
    read_pitched<<<1, 1>>>(out);
    REQUIRE(result() == 2 * kWidth + 5);
    OK(cudaUnbindTexture(&pitched));
    OK(cudaFree(rows));
    fact("rows", rows);
    fact("pitch", pitch);
}

static void bind_array(const cudaChannelFormatDesc &format) {
    cudaArray_t array;
    OK(cudaMallocArray(&array, &format, kWidth, kHeight));
    OK(cudaMemcpy2DToArray(array, 0, 0, host, kRow, kRow, kHeight, cudaMemcpyHostToDevice));
    cudaChannelFormatDesc found;
    OK(cudaGetChannelDesc(&found, array));
    OK(cudaBindTextureToArray(&tiled, array, &found));
    read_tiled<<<1, 1>>>(out);
    REQUIRE(result() == 3 * kWidth + 7);
    OK(cudaUnbindTexture(&tiled));

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    cudaTextureObject_t object;
    OK(cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
    read_object<<<1, 1>>>(out, object);
    REQUIRE(result() == kWidth + 1);
    OK(cudaDestroyTextureObject(object));
    OK(cudaFreeArray(array));
    fact("array", array);
}

int main() {
    for (int i = 0; i < kHeight * kWidth; i++) host[i] = i;
    OK(cudaMalloc(&out, sizeof(float)));
    int driver, runtime;
    OK(cudaDriverGetVersion(&driver));
    OK(cudaRuntimeGetVersion(&runtime));
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, read_line));
    fact("driver", driver);
    fact("runtime", runtime);
    fact("binaryVersion", attributes.binaryVersion);
    fact("ptxVersion", attributes.ptxVersion);
    fact("numRegs", attributes.numRegs);
    fact("maxThreadsPerBlock", attributes.maxThreadsPerBlock);

    cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
    bind_misaligned(format);
    bind_pitched(format);
    bind_array(format);
    OK(cudaFree(out));
}
