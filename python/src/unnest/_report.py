"""The report of a run, which is the one that the command writes with --report."""

import warnings
from typing import TypedDict

from ._errors import Note


class ColumnReport(TypedDict):
    name: str
    type: str
    paths: list[str]
    nulls: int


class TableReport(TypedDict):
    name: str
    rows: int
    columns: list[ColumnReport]


class _NoteDetails(TypedDict, total=False):
    items: list[str]
    first: str
    hint: bool


class NoteReport(_NoteDetails):
    kind: str
    count: int
    message: str


class _MergeCounts(TypedDict, total=False):
    inserted: int
    updated: int
    stale: int
    deleted: int


class Report(_MergeCounts):
    """What a run did. Only a merge has the counts inserted, updated, stale and deleted."""

    records: int
    rejected: int
    filtered: int
    null_records: int
    tables: list[TableReport]
    notes: list[NoteReport]


def warn_of_notes(report: Report, stacklevel: int) -> None:
    """Warns of each note that is more than advice. stacklevel counts from the caller, as that of warnings.warn."""
    for note in report["notes"]:
        if not note.get("hint"):
            warning = Note(note["message"])
            warning.kind = note["kind"]
            warnings.warn(warning, stacklevel=stacklevel + 1)
