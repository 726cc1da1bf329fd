"""Writes the table of one API from the headers of each of its releases."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import headers
import table

DATA = Path(__file__).resolve().parent.parent / "tables" / "data"


def folders(text: str) -> list[Path]:
    return [Path(folder) for folder in text.split(os.pathsep)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("api", choices=headers.APIS)
    parser.add_argument(
        "releases", nargs="+", type=folders, metavar="DIR[:DIR...]", help="one release's headers"
    )
    parser.add_argument(
        "-I", dest="shared", action="append", default=[], type=Path, help="headers all releases use"
    )
    parser.add_argument("-o", dest="output", default=DATA, type=Path, help="the tables' folder")
    args = parser.parse_args()

    with ProcessPoolExecutor() as pool:
        searched = [own + args.shared for own in args.releases]
        releases = list(pool.map(partial(headers.read, args.api), searched))
    releases.sort(key=lambda facts: facts.release)
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in table.lines(releases))
    (args.output / f"{args.api}.jsonl").write_text(text)
    for facts in releases:
        print(f"{args.api} {table.version(facts)}: {len(facts.functions)} functions")


if __name__ == "__main__":
    main()
