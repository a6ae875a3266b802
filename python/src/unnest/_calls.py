"""The two functions of the package."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING

from ._data import prepare
from ._options import Options, RunOptions
from ._protocol import call
from ._report import Report, warn_of_notes
from ._table import Result, Table

if TYPE_CHECKING:
    from typing_extensions import Unpack


def normalize(data: object, **options: Unpack[Options]) -> Result:
    """Returns the tables of data, in memory. help(unnest.Options) lists the keywords.

    data is one of these:

    - a record: a dict, a dataclass or a pydantic model
    - a list of records, or any other iterable, which is read as a stream
    - a pandas, Polars or Arrow frame
    - JSON as bytes, or an open file
    - a file, folder, glob or URL as a str or a Path, or a list of Paths
    - None, which has no records
    """
    tables: list[Table] = []

    def receive(letter: bytes, payload: bytes) -> None:
        if letter == b"T":
            tables.append(Table(json.loads(payload), []))
        else:
            tables[-1]._frames.append(payload)

    request, chunks = prepare(data, dict(options))
    report = call(request | {"verb": "tables"}, chunks, receive)
    warn_of_notes(report, stacklevel=2)
    return Result(tables, report)


def run(data: object, output: str | os.PathLike[str], **options: Unpack[RunOptions]) -> Report:
    """Writes the tables of data to a file, a directory or a database, and returns the report.

    data is as for normalize, and output is what the command takes after -o.
    help(unnest.RunOptions) lists the keywords. If data raises an exception, nothing is written.
    """
    request, chunks = prepare(data, {"output": output, **options})
    report = call(request | {"verb": "write"}, chunks, lambda *_: None)
    warn_of_notes(report, stacklevel=2)
    return report
