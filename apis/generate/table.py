"""Merges the releases of one API into the lines of its table."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TypeVar

from facts import Facts, Signature

Line = dict[str, object]
T = TypeVar("T", bound=Hashable)


def lines(releases: list[Facts]) -> Iterator[Line]:
    """`releases` are in ascending order."""
    yield {"releases": [version(facts) for facts in releases]}
    yield from constants(releases)
    for name, since, target in changes(releases, lambda facts: facts.aliases):
        yield {"alias": name, "since": since, "type": target}
    for name, since, record in changes(releases, lambda facts: facts.records):
        layout = {"size": record.size, "align": record.align, "fields": record.fields}
        yield {record.kind: name, "since": since, **layout}
    for query, answers in sorted(releases[-1].answers.items()):
        yield {"query": query, "answers": list(answers.items())}

    # NPP's thousands of names share far fewer signatures.
    sharing: dict[tuple[Signature, str], list[str]] = {}
    for name, since, signature in changes(releases, lambda facts: facts.functions):
        sharing.setdefault((signature, since), []).append(name)
    last = {name: version(facts) for facts in releases for name in facts.functions}
    for (signature, since), names in sharing.items():
        yield {
            "functions": names,
            "since": since,
            "result": signature.result,
            "params": ", ".join(f"{name}: {ty}" for name, ty in signature.params),
        }
    for release in sorted(set(last.values()) - {version(releases[-1])}):
        yield {"last": release, "of": sorted(name for name in last if last[name] == release)}


def version(facts: Facts) -> str:
    return ".".join(map(str, facts.release))


def changes(
    releases: list[Facts], part: Callable[[Facts], Mapping[str, T]]
) -> Iterator[tuple[str, str, T]]:
    """Each name's first definition and every later one that differs, with its release."""
    for name in sorted({name for facts in releases for name in part(facts)}):
        previous = None
        for facts in releases:
            current = part(facts).get(name)
            if current is not None and current != previous:
                yield name, version(facts), current
                previous = current


def constants(releases: list[Facts]) -> Iterator[Line]:
    """One list serves a run of releases, newest names first, until a name changes its value."""
    for group in sorted({group for facts in releases for group in facts.constants}):
        runs: list[tuple[Facts, dict[str, int]]] = []
        for facts in releases:
            if (values := facts.constants.get(group)) is None:
                continue
            if runs and not renumbers(runs[-1][1], values):
                first, earlier = runs[-1]
                runs[-1] = first, values | {k: v for k, v in earlier.items() if k not in values}
            else:
                runs.append((facts, values))
        for first, values in runs:
            stored = {"enum": first.enums[group]} if group in first.enums else {}
            since = version(first)
            yield {"constants": group, "since": since, **stored, "values": list(values.items())}


def renumbers(earlier: dict[str, int], later: dict[str, int]) -> bool:
    """The count that ends some enums grows with every release, and is no renumbering."""
    return any(
        later.get(name, value) != value and not name.lower().endswith(("max", "count", "mask"))
        for name, value in earlier.items()
    )
