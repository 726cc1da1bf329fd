// What the trace in `traces.rs` says was run. It is shown, never compiled.
int main() {
    cudaMalloc(&data, 1 << 20);
    for (int step = 0; step < 40; step++) {
        scale<<<256, 128, 0, stream>>>(data, 2);
        cudaStreamSynchronize(stream);
    }
    cudaFree(data);
    cudaMemset(data, 0, 64);
}
