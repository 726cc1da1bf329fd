"""Reads a Perfetto or a Chrome export as a viewer would, and prints it in one form for both.

It fails on a field that Perfetto does not define, on a reference to what was not declared, on an
id that two processes or threads share, and on slices that overlap without nesting.
"""

import json
import sys
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as proto

Item = dict[str, Any]
slices: list[Item] = []
arrows: list[tuple[Item, Item]] = []
memory: list[Item] = []
processes: dict[int, str] = {}


def declare(known: dict[Any, Any], key: Any, value: Any) -> None:
    assert key not in known, f"{key} is declared twice"
    known[key] = value


def read_perfetto(data: bytes) -> None:
    trace = proto.Trace.FromString(data)
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "it has fields that Perfetto does not define"
    assert trace.packet[0].sequence_flags == proto.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
    strings: dict[str, dict[int, str]] = defaultdict(dict)
    tracks: dict[int, tuple[int, str]] = {}
    threads: dict[int, None] = {}
    events = []

    def text(message: Any, field: str, table: str) -> str:
        number = getattr(message, f"{field}_iid")
        return strings[table][number] if number else str(getattr(message, field))

    def value(note: Any) -> Any:
        kind = note.WhichOneof("value")
        if kind.startswith("string_value"):
            return text(note, "string_value", "debug_annotation_string_values")
        return hex(note.pointer_value) if kind == "pointer_value" else getattr(note, kind)

    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id == 1
        for table, entries in packet.interned_data.ListFields():
            for entry in entries:
                name = entry.str.decode() if hasattr(entry, "str") else entry.name
                declare(strings[table.name], entry.iid, name)
        track, event = packet.track_descriptor, packet.track_event
        if track.HasField("process"):
            declare(processes, track.process.pid, track.process.process_name)
            declare(tracks, track.uuid, (track.process.pid, ""))
        elif track.HasField("thread"):
            declare(threads, track.thread.tid, None)
            declare(tracks, track.uuid, (track.thread.pid, track.thread.thread_name))
        elif packet.HasField("track_descriptor"):
            declare(tracks, track.uuid, (tracks[track.parent_uuid][0], track.name))
        elif packet.HasField("track_event"):
            pid, lane = tracks[event.track_uuid]
            item: Item = {"process": processes[pid], "lane": lane, "start_ns": packet.timestamp}
            item["name"] = text(event, "name", "event_names")
            item["category"] = "".join(strings["event_categories"][n] for n in event.category_iids)
            notes = event.debug_annotations
            item["args"] = {text(n, "name", "debug_annotation_names"): value(n) for n in notes}
            events.append((event, item))

    stacks: dict[int, list[Item]] = defaultdict(list)
    flows: dict[int, Item] = {}
    for event, item in sorted(events, key=lambda pair: pair[1]["start_ns"]):
        if event.type == event.TYPE_COUNTER:
            level = {"process": item["process"], "at_ns": item["start_ns"]}
            memory.append({**level, "bytes": event.counter_value})
        elif event.type == event.TYPE_SLICE_END:
            begun = stacks[event.track_uuid].pop()
            begun["duration_ns"] = item["start_ns"] - begun["start_ns"]
        else:
            slices.append(item)
            if event.type == event.TYPE_SLICE_BEGIN:
                stacks[event.track_uuid].append(item)
        for flow in event.flow_ids:
            if flows.setdefault(flow, item) is not item:
                arrows.append((flows[flow], item))
    assert not any(stacks.values()), "a slice never ends"


def read_chrome(data: bytes) -> None:
    lanes: dict[tuple[int, int], str] = {}
    by_start: dict[tuple[int, int, int], Item] = {}
    ends: dict[tuple[int, int], list[int]] = defaultdict(list)
    sources: dict[int, Item] = {}
    for event in json.loads(data, parse_float=Decimal)["traceEvents"]:
        pid, lane, at_ns = event["pid"], (event["pid"], event.get("tid")), event.get("ts", 0) * 1000
        match event["ph"], event["name"]:
            case "M", "process_name":
                declare(processes, pid, event["args"]["name"])
            case "M", "thread_name":
                declare(lanes, lane, event["args"]["name"])
            case "C", _:
                memory.append({"process": processes[pid], "at_ns": int(at_ns), **event["args"]})
            case "X" | "i", name:
                item = {"process": processes[pid], "lane": lanes[lane], "start_ns": int(at_ns)}
                item |= {"name": name, "category": event["cat"], "args": event["args"]}
                if "dur" in event:
                    item["duration_ns"] = int(event["dur"] * 1000)
                    ends[lane] = [end for end in ends[lane] if end > at_ns]
                    ends[lane].append(at_ns + event["dur"] * 1000)
                    assert ends[lane][-1] == min(ends[lane]), f"{event} overlaps another"
                slices.append(item)
                by_start[(*lane, at_ns)] = item
            case "s", _:
                declare(sources, event["id"], by_start[(*lane, at_ns)])
            case "f", _:
                arrows.append((sources[event["id"]], by_start[(*lane, at_ns)]))


path = Path(sys.argv[1])
(read_chrome if path.suffix == ".json" else read_perfetto)(path.read_bytes())
for source, target in arrows:
    target["queued_by"] = {key: source[key] for key in ("process", "name", "start_ns")}
slices.sort(key=lambda item: (item["process"], item["start_ns"], item["lane"], item["name"]))
memory.sort(key=lambda level: (level["process"], level["at_ns"]))
json.dump({"slices": slices, "memory": memory}, sys.stdout, default=float)
