// Device work of steady length, so that two runs can be compared: `streams`, `graph` or `npp`.

#include <cstring>
#include <npps.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include "common.h"

constexpr int kStreams = 3, kRounds = 20, kBytes = 256 << 20;

__device__ long long now() {
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

namespace work {
template <int Tag> __global__ void spin(char *target, int ns) {
    for (long long start = now(); now() - start < ns;) {}
    *target = Tag;
}
} // namespace work

static void queue(cudaStream_t stream, char *memory, char *pinned) {
    work::spin<1><<<2, 32, 0, stream>>>(memory, 300000); // launches
    OK(cudaMemsetAsync(memory, 0, 4096, stream));
    work::spin<2><<<1, 64, 0, stream>>>(memory, 200000);
    OK(cudaMemcpyAsync(pinned, memory, 1024, cudaMemcpyDeviceToHost, stream));
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    char *memory, *pinned;
    cudaStream_t streams[kStreams];
    OK(cudaMalloc(&memory, kBytes));
    OK(cudaMallocHost(&pinned, 4096));
    for (cudaStream_t &stream : streams) OK(cudaStreamCreate(&stream));
    nvtxNameCudaStreamA(streams[0], "first");
    fact("memory", memory);

    nvtxRangePushA("work");
    if (!strcmp(argv[1], "streams")) {
        for (int i = 0; i < kRounds * kStreams; i++) queue(streams[i % kStreams], memory, pinned);
    } else if (!strcmp(argv[1], "graph")) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        OK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
        queue(streams[0], memory, pinned);
        // Long enough for the tracer's own thread to wake during the capture.
        struct timespec pause = {0, 400000000};
        nanosleep(&pause, nullptr);
        OK(cudaStreamEndCapture(streams[0], &graph));
        OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
        for (int i = 0; i < kRounds; i++) OK(cudaGraphLaunch(executable, streams[0]));
    } else {
        NppStreamContext context = {streams[0], 0, 132, 2048, 1024, 49152, 9, 0, 0};
        for (int i = 0; i < 10 * kRounds; i++) OK(nppsOrC_8u_I_Ctx(1, (Npp8u *)memory, kBytes, context));
    }
    OK(cudaDeviceSynchronize());
    nvtxRangePop();
    OK(cudaGetLastError());
}
