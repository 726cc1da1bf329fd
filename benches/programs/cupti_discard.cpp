// CUPTI at its cheapest, for CUDA_INJECTION64_PATH: runtime activity, with the records discarded.

#include <cupti.h>

#include <cstdio>
#include <cstdlib>

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records) {
    *size = 8 << 20;
    *buffer = static_cast<uint8_t *>(malloc(*size));
    *max_records = 0;
}

static void CUPTIAPI discard(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t) { free(buffer); }

extern "C" int InitializeInjection() {
    CUptiResult status = cuptiActivityRegisterCallbacks(lend, discard);
    if (status == CUPTI_SUCCESS) status = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_RUNTIME);
    if (status == CUPTI_SUCCESS) return 1;
    // Carrying on would report an untraced program's speed as CUPTI's.
    fprintf(stderr, "CUPTI failed with status %d\n", status);
    _Exit(1);
}
