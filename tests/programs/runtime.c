// Calls the CUDA runtime, however it is linked, and prints what it answers.
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
    int version = 0;
    int status = cudaRuntimeGetVersion(&version);
    struct cudaChannelFormatDesc format = cudaCreateChannelDesc(8, 16, 0, 0, cudaChannelFormatKindFloat);
    int synchronized = cudaStreamSynchronize(0);
    printf("%d %d %d %d %d\n", status, version, format.y, synchronized, cudaGetLastError());
    return 0;
}
