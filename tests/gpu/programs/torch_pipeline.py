"""Trains with loader processes, pinned memory, a copy stream, mixed precision and timing events.

With an argument, the model goes through torch.compile in that mode.
"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(1)
model = nn.Sequential(nn.Linear(256, 512), nn.GELU(), nn.LayerNorm(512), nn.Linear(512, 8)).cuda()
forward = torch.compile(model, mode=sys.argv[1]) if sys.argv[1:] else model
optimizer = torch.optim.AdamW(model.parameters())
samples = TensorDataset(torch.randn(4096, 256), torch.randn(4096, 8))
copies = torch.cuda.Stream()
start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))

start.record()
for step, batch in enumerate(DataLoader(samples, 128, num_workers=2, pin_memory=True)):
    with torch.cuda.stream(copies):
        inputs, targets = (tensor.cuda(non_blocking=True) for tensor in batch)
    torch.cuda.current_stream().wait_stream(copies)
    for tensor in (inputs, targets):
        tensor.record_stream(torch.cuda.current_stream())
    optimizer.zero_grad()
    with torch.autocast("cuda", torch.bfloat16):
        loss = nn.functional.mse_loss(forward(inputs), targets)
    loss.backward()
    optimizer.step()
    if step % 8 == 0:
        torch.empty((step + 1) << 22, device="cuda").zero_()
        torch.cuda.empty_cache()
stop.record()
stop.synchronize()
assert start.elapsed_time(stop) > 0 and loss.isfinite().item()
