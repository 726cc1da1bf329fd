"""Time added to CUDA runtime calls"""

import stats
import tracers
from bench import Bench
from children import Failure
from workers import Worker, running, take_turns

NEEDS_GPU = True
THREADS = 16
PEER_TARGETS = {tracers.NSYS: 1 / 4, tracers.CUPTI: 1 / 3}


def _compare(
    bench: Bench, function: str, threads: int, calls: int, peer_calls: int, rounds: int
) -> dict[str, float]:
    """Prints and returns the nanoseconds that each tracer adds."""
    title = f"{function}, {threads} thread{'s' * (threads > 1)}"
    operation = "query" if function == "cudaGetDevice" else "launch"
    program = [bench.build("cuda_calls.cu", "-O2", "-arch=native")]
    ours, peers = tracers.gputrace(bench), tracers.available(bench, tracers.cupti, tracers.nsys)
    workers = {
        tracer.name: Worker(bench, tracer, program, str(threads), operation)
        for tracer in (tracers.BARE, ours, *peers)
    }
    if operation == "query":
        workers["floor"] = Worker(bench, tracers.BARE, program, str(threads), "floor")
    else:
        workers["untraced again"] = Worker(bench, tracers.BARE, program, str(threads), operation)
    sizes = dict.fromkeys(workers, calls) | {peer.name: peer_calls for peer in peers}
    with running(bench, workers):
        samples = bench.samples[title] = take_turns(workers, sizes, bench.scaled(rounds))

    report, made = tracers.whole_report(bench, ours), workers[ours.name].calls * threads
    recorded = sum(row["count"] for row in report["calls"] if row["name"] == function)
    if recorded != made:
        raise Failure(f"{made} calls of {function} were made and {recorded} recorded")

    bare = samples.pop("bare")
    bench.figure(f"{title}, untraced", stats.median(bare), "ns")
    added = {name: stats.added(values, bare) for name, values in samples.items()}
    remark = f"{made:,} calls, none lost, {report['waited_ns'] / made:.1f} ns of each waiting"
    for name, estimate in added.items():
        bench.figure(f"  {name}", estimate, "ns", remark if name == ours.name else "")
    return {name: estimate.value for name, estimate in added.items()}


def measure(bench: Bench) -> None:
    one = _compare(bench, "cudaGetDevice", 1, calls=1_000_000, peer_calls=50_000, rounds=21)
    for peer, at_most in PEER_TARGETS.items():
        if peer in one:
            bench.target(f"  gputrace / {peer}", one["gputrace"] / one[peer], "x", at_most)

    # The recorder needs a share of a core for each busy thread, so half as many are shown too.
    for threads in (THREADS // 2, THREADS):
        many = _compare(bench, "cudaGetDevice", threads, 200_000, peer_calls=10_000, rounds=15)
        bench.target("  gputrace, against 1 thread", many["gputrace"] / one["gputrace"], "x", 1.25)
        remark = "what sharing cores alone does"
        bench.figure("  floor, against 1 thread", many["floor"] / one["floor"], "x", remark)

    _compare(bench, "cudaLaunchKernel", 1, calls=2000, peer_calls=2000, rounds=61)
