"""Trains a small network through cuDNN and cuBLAS, deterministically, and prints its losses."""

import os

import torch
from torch import nn

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
torch.backends.cudnn.deterministic = True
torch.manual_seed(1)

model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 14 * 14, 4)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
images, targets = torch.randn(16, 3, 16, 16).cuda(), torch.randn(16, 4).cuda()
losses = []
for _ in range(10):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(images), targets)
    loss.backward()
    optimizer.step()
    losses.append(round(loss.item(), 4))
assert losses[-1] < losses[0], losses

# An odd size, to find this copy in the trace.
assert torch.ones(12347, dtype=torch.uint8).cuda().sum().item() == 12347
print(f"losses={losses}")
