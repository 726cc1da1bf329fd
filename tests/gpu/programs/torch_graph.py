"""Captures and replays a CUDA graph in PyTorch."""

import torch

values = torch.zeros(64, 64, device="cuda")
identity = torch.eye(64, device="cuda")

# cuBLAS must start outside the capture.
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    values.copy_(values @ identity)
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    values.copy_(values @ identity + 1)
for _ in range(5):
    graph.replay()
assert values.eq(5).all().item()
