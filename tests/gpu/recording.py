"""A trace as `gputrace report` and `gputrace dump` describe it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

Json = dict[str, Any]


@dataclass(eq=False)
class Call:
    json: Json
    parent: "Call | None"

    @property
    def name(self) -> str:
        return str(self.json["name"])

    @property
    def api(self) -> str:
        return str(self.json["api"])

    @property
    def return_address(self) -> int:
        return int(self.json["return_address"], 16)

    def ancestors(self) -> list["Call"]:
        return [self.parent, *self.parent.ancestors()] if self.parent else []

    def has(self, expected: Json) -> bool:
        """Keys name arguments, or else fields of the call such as `result` and `pid`."""
        return contains({**self.json, **self.json["args"]}, expected)

    def __str__(self) -> str:
        return f"{self.name}({self.json['args']}) = {self.json['result']}"


def contains(actual: Any, expected: Any) -> bool:
    """Equality, except that an object may have more keys than expected."""
    if not isinstance(expected, dict):
        return bool(actual == expected)
    return isinstance(actual, dict) and all(
        key in actual and contains(actual[key], value) for key, value in expected.items()
    )


def nest(dump: list[Json]) -> list[Call]:
    """Orders calls by start and links each to the call it was made inside."""
    calls = []
    stacks: dict[tuple[int, int], list[Call]] = defaultdict(list)
    for json in sorted(dump, key=lambda json: json["start_ns"]):
        stack = stacks[json["pid"], json["tid"]]
        del stack[json["depth"] :]
        stack.append(Call(json, stack[-1] if stack else None))
        calls.append(stack[-1])
    return calls


@dataclass
class Recording:
    report: Json
    calls: list[Call]
    facts: Json
    """What the program printed about itself, as `name=JSON` lines."""

    def find(self, pattern: str, **expected: Any) -> list[Call]:
        return [c for c in self.calls if fnmatchcase(c.name, pattern) and c.has(expected)]

    def counts(self, api: str) -> Counter[str]:
        return Counter(call.name for call in self.calls if call.api == api)
