// An injection library that prints each kernel's name and time as CUPTI gives them.

#include <cstdio>
#include <cstdlib>
#include <cupti.h>
#include <cxxabi.h>

constexpr size_t kBufferBytes = 8 << 20;

static void give(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = static_cast<uint8_t *>(calloc(1, *bytes = kBufferBytes));
    *most_records = 0;
}

static void take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t filled) {
    CUpti_Activity *record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS) {
        auto *kernel = reinterpret_cast<CUpti_ActivityKernel9 *>(record);
        char *name = abi::__cxa_demangle(kernel->name, nullptr, nullptr, nullptr);
        printf("kernel\t%s\t%lu\n", name ? name : kernel->name, kernel->end - kernel->start);
        free(name);
    }
    free(buffer);
}

extern "C" int InitializeInjection() {
    cuptiActivityRegisterCallbacks(give, take);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
    return 1;
}
