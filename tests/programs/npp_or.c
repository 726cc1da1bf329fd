// Calls NPP with null pointers, which no GPU is needed to answer.
#include <npp.h>
#include <stdio.h>

int main(void) {
    NppStreamContext context = {.nCudaDeviceId = 3, .nMultiProcessorCount = 132};
    int major = nppGetLibVersion()->major;
    int signal = nppsOrC_16u_I_Ctx(0xbeef, NULL, 1000, context);
    int image = nppiOrC_8u_C1IR_Ctx(7, NULL, 64, (NppiSize){48, 32}, context);
    printf("%d %d %d\n", major, signal, image);
}
