"""Time added to a cheap OpenCL call (clGetDeviceInfo on PoCL)"""

import stats
import tracers
from bench import Bench
from children import Failure
from workers import Worker, running, take_turns

NEEDS_GPU = False
ROUNDS = 10
# A batch is hundreds of times what a ring holds, so the recorder's pace is part of the figure.
GPUTRACE_CALLS, OTHER_CALLS = 10_000_000, 300_000


def measure(bench: Bench) -> None:
    program = [bench.build_opencl("opencl_calls.c")]
    ours = tracers.gputrace(bench)
    peers = tracers.available(bench, tracers.uftrace, tracers.intercept_layer)
    workers = {
        t.name: Worker(bench, t, program, "1", "query") for t in (tracers.BARE, ours, *peers)
    }
    workers["floor"] = Worker(bench, tracers.BARE, program, "1", "floor")
    calls = dict.fromkeys(workers, bench.scaled(OTHER_CALLS))
    calls[ours.name] = bench.scaled(GPUTRACE_CALLS)
    with running(bench, workers):
        samples = bench.samples["opencl call"] = take_turns(workers, calls, ROUNDS)

    report = tracers.whole_report(bench, ours)
    made = workers[ours.name].calls
    recorded = sum(row["count"] for row in report["calls"] if row["name"] == "clGetDeviceInfo")
    if recorded != made:
        raise Failure(f"{made} calls were made and {recorded} recorded")

    added = {name: stats.added(values, samples["bare"]) for name, values in samples.items()}
    bench.figure("the call, untraced", stats.median(samples["bare"]), "ns")
    bench.figure("two counter reads, the floor", added["floor"], "ns")
    remark = f"{made:,} calls, none lost, {report['waited_ns'] / made:.1f} ns of each waiting"
    bench.figure(ours.name, added[ours.name], "ns", remark)
    for peer in (peer for peer in peers if peer.name in added):
        bench.figure(peer.name, added[peer.name], "ns")
    cost = added[ours.name].value
    bench.figure("gputrace / floor", cost / added["floor"].value, "x", "aim: 2")
    if tracers.UFTRACE in added:
        bench.target("gputrace / uftrace", cost / added[tracers.UFTRACE].value, "x", at_most=1 / 4)
