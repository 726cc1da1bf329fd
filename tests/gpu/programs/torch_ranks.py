"""One rank of a torchrun job, fed by DataLoader workers that are forked after CUDA has started."""

import os

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, TensorDataset

# Gloo, because NCCL refuses two ranks on one GPU.
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.manual_seed(rank)
model = torch.nn.Linear(101, 1).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

# Each rank copies batches of its own size, which tells the ranks apart in the trace.
batch_size = 7 + rank
dataset = TensorDataset(torch.randn(12 * batch_size, 101))
loader = DataLoader(
    dataset, batch_size, num_workers=2, pin_memory=True, multiprocessing_context="fork"
)
for (batch,) in loader:
    optimizer.zero_grad()
    model(batch.cuda(non_blocking=True)).square().mean().backward()
    for parameter in model.parameters():
        dist.all_reduce(parameter.grad)
    optimizer.step()
torch.cuda.synchronize()
dist.barrier()
dist.destroy_process_group()

# One write, so that the ranks' lines do not mix.
os.write(1, f"rank{rank}=[{os.getpid()}, {batch_size * 101 * 4}, {len(loader)}]\n".encode())
