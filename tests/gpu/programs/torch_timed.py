"""Trains a network whose kernels are long enough for two runs to take the same device time."""

import torch
from torch import nn

torch.manual_seed(1)
layers = [nn.Linear(512, 512), nn.GELU(), nn.LayerNorm(512), nn.Linear(512, 512)]
model = nn.Sequential(*layers).cuda()
optimizer = torch.optim.AdamW(model.parameters())
inputs = torch.randn(65536, 512, device="cuda")
for _ in range(30):
    with torch.cuda.nvtx.range("step"):
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()
torch.cuda.synchronize()
