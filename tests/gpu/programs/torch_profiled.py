"""Profiles itself with torch.profiler, which needs CUPTI, and prints what the profiler saw."""

import torch
from torch.profiler import ProfilerActivity, profile

values = torch.ones(1024, device="cuda")
values.add_(1)
torch.cuda.synchronize()

with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
    for _ in range(25):
        values.add_(1)
    torch.cuda.synchronize()

events = profiler.events()
on_device = [event for event in events if event.device_type == torch.autograd.DeviceType.CUDA]
print(f"kernels={sum('elementwise' in event.name for event in on_device)}")
print(f"launches={sum(event.name == 'cudaLaunchKernel' for event in events)}")
