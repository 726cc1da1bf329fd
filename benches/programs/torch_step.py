"""A worker (see worker.h) that trains a transformer too small to keep the GPU busy.

usage: torch_step.py SOCKET CORE
"""

import gc
import os
import socket
import statistics
import sys
import threading
import time

import torch
from torch import nn

torch.manual_seed(1)
layer = nn.TransformerEncoderLayer(128, nhead=4, dim_feedforward=256, batch_first=True)
model = nn.TransformerEncoder(layer, num_layers=4).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
inputs = torch.randn(8, 32, 128).cuda()


def step() -> int:
    start = time.perf_counter_ns()
    optimizer.zero_grad()
    model(inputs).square().mean().backward()
    optimizer.step()
    torch.cuda.synchronize()
    return time.perf_counter_ns() - start


threads = {threading.get_native_id()}
hook = next(model.parameters()).register_hook(lambda _: threads.add(threading.get_native_id()))
for _ in range(10):
    step()
hook.remove()
gc.disable()

# The forward and backward threads take turns, so one core serves both. They are pinned only now,
# and alone, so that no tracer's own threads are confined to that core.
for thread in threads:
    os.sched_setaffinity(thread, {int(sys.argv[2])})

with socket.socket(socket.AF_UNIX) as link:
    link.connect(sys.argv[1])
    for request in link.makefile():
        step()  # Another worker had the caches and the GPU.
        times = [step() for _ in range(int(request))]
        link.sendall(f"{statistics.fmean(times)}\n".encode())
