// NVTX in all its forms, around calls labelled by where they are.

#include "calls.h"
#include <nvtx3/nvToolsExt.h>
#include <sys/syscall.h>

static nvtxRangeId_t crossing;

static void *end_elsewhere(void *unused) {
    nvtxRangeEnd(crossing);
    return unused;
}

int main(void) {
    nvtxNameOsThreadA(syscall(SYS_gettid), "first thread");
    tick(0);
    for (int step = 0; step < 3; step++) {
        nvtxRangePushA("step");
        tick(1);
        nvtxRangePushW(L"gr\u00fc\u00df");
        tick(2);
        nvtxRangePop();
        nvtxMarkA("mark");
        nvtxRangePop();
        tick(3);
    }

    // Each domain has a stack of its own, so these two overlap.
    nvtxDomainHandle_t domain = nvtxDomainCreateA("io");
    nvtxEventAttributes_t attributes = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain, "read");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePushA("\033[31mred");
    nvtxDomainRangePop(domain);
    tick(4);
    nvtxRangePop();

    pthread_t thread;
    crossing = nvtxRangeStartA("crossing");
    tick(5);
    CHECK(!pthread_create(&thread, NULL, end_elsewhere, NULL) && !pthread_join(thread, NULL));

    nvtxRangePop();
    nvtxRangeEnd(12345);
    nvtxMarkEx(NULL);
    nvtxMarkA((const char *)8);
    nvtxRangePushA("left open");
    tick(6);
}
