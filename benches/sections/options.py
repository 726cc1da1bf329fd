"""Time added to a cheap OpenCL call under each recording option"""

import stats
import tracers
from bench import Bench
from workers import Worker, running, take_turns

NEEDS_GPU = False
ROUNDS, CALLS = 21, 200_000
OPTIONS = ["", "--device", "--nested", "--clock=monotonic", "--flight-recorder=64MB"]
OPTIONS += ["--backtrace=clGetDeviceInfo"]


def measure(bench: Bench) -> None:
    program = [bench.build_opencl("opencl_calls.c")]
    everyone = [tracers.BARE, *(tracers.gputrace(bench, *option.split()) for option in OPTIONS)]
    workers = {tracer.name: Worker(bench, tracer, program, "1", "query") for tracer in everyone}
    with running(bench, workers):
        samples = take_turns(workers, dict.fromkeys(workers, CALLS), bench.scaled(ROUNDS))
    bare = samples.pop("bare")
    for name, values in samples.items():
        bench.figure(name, stats.added(values, bare), "ns")
