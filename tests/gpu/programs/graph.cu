// Captures a graph in the strictest mode, where a stray call from the tracer would spoil it.

#include "common.h"

constexpr int kCaptured = 3, kReplays = 5;

__global__ void increment(int *value) { ++*value; }

int main() {
    CuptiWindow window;
    int *value, result;
    cudaStream_t stream;
    OK(cudaMalloc(&value, sizeof(int)));
    OK(cudaStreamCreate(&stream));
    OK(cudaMemsetAsync(value, 0, sizeof(int), stream));

    // The kernel's first launch, when a tracer would ask about it, is inside the capture.
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kCaptured; i++) increment<<<1, 1, 0, stream>>>(value);
    OK(cudaStreamEndCapture(stream, &graph));
    size_t nodes;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    REQUIRE(nodes == kCaptured);

    cudaGraphExec_t executable;
    OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < kReplays; i++) OK(cudaGraphLaunch(executable, stream));
    OK(cudaMemcpy(&result, value, sizeof result, cudaMemcpyDeviceToHost));
    REQUIRE(result == kCaptured * kReplays);
    fact("stream", stream);
    fact("graph", graph);
    fact("executable", executable);
}
