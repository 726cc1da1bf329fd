"""What one release's headers declare.

Types are spelled left to right: `*const [3]f32` is a pointer to three constant floats. A name
with no definition is an opaque struct.
"""

from dataclasses import dataclass, field

Release = tuple[int, ...]


@dataclass(frozen=True)
class Signature:
    result: str
    params: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Record:
    """A struct or a union. A field is its name, offset and type."""

    kind: str
    size: int
    align: int
    fields: tuple[tuple[str, int, str], ...]


@dataclass
class Facts:
    release: Release = ()
    functions: dict[str, Signature] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    # The integer type that holds each enum.
    enums: dict[str, str] = field(default_factory=dict)
    # Enumerators and macros by the type they belong to, "" where the headers name none.
    constants: dict[str, dict[str, int]] = field(default_factory=dict)
    # The type of the answer to each OpenCL query, by the query's type and name.
    answers: dict[str, dict[str, str]] = field(default_factory=dict)
