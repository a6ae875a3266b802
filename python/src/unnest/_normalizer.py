"""Stand-ins for Interloper's Normalizer and DataFrameNormalizer."""

from __future__ import annotations

import copy
import functools
import inspect
import uuid
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ._data import frame_records, refuse_repeated_columns
from ._errors import NormalizerError, RecordError
from ._options import NormalizerDefaults, NormalizerOptions
from ._protocol import call
from ._report import Report, warn_of_notes
from ._values import Keeper, fields_reader, is_a, pickle_list

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack

Row = dict[str, Any]

# These notes only say that an option has done its work, which is no cause for a warning on each call.
_ASKED_FOR = ("empty_objects", "empty_strings", "null_columns")


class RowMethods:
    """The methods of a Normalizer. They stand apart from its fields, so that Interloper's own class can have them."""

    if TYPE_CHECKING:
        snake_case_digits: bool
        column_overrides: dict[str, str]
        drop_na_columns: bool
        replace_empty_strings: bool

    def normalize(self, data: Any) -> list[Row]:
        """Returns the records in data as flat rows. Values are moved, and never converted."""
        return self._normalize_rows(self._coerce(data))

    def column_name(self, name: str) -> str:
        """Returns the name of the column for a key, or for the keys of a path joined with the separator."""
        if name in self.column_overrides:
            return self.column_overrides[name]
        return _snake_case(name, self.snake_case_digits)

    def _coerce(self, data: Any) -> list[Row]:
        """Returns a record, or a list or an iterator of records, as a list of dicts. None has no records."""
        if data is None:
            return []
        if isinstance(data, Iterator):
            data = list(data)
        if not isinstance(data, list):
            return [_as_dict(data)]
        return data if set(map(type, data)) == {dict} else [_as_dict(record) for record in data]

    def _normalize_rows(self, records: list[Row]) -> list[Row]:
        options = {name: getattr(self, name) for name in NormalizerOptions.__annotations__}
        # Interloper renames through column_name alone, and calls that only if it normalizes names.
        renames = options["normalize_columns_names"]
        has_own_names = renames and getattr(self.column_name, "__func__", None) is not RowMethods.column_name
        if has_own_names or not renames:
            options["column_overrides"] = None
        try:
            rows, report = _send(records, options, self.column_name if has_own_names else None)
        except RecordError as cause:
            error = NormalizerError(*cause.args)
            vars(error).update(vars(cause))
            raise error from None
        report["notes"] = [note for note in report["notes"] if note["kind"] not in _ASKED_FOR]
        warn_of_notes(report, stacklevel=3)
        return rows


class FrameMethods(RowMethods):
    """The methods of a DataFrameNormalizer."""

    def normalize(self, data: Any) -> pandas.DataFrame:
        """Returns a frame, or anything that a Normalizer takes, as a flat pandas frame."""
        import pandas

        if not isinstance(data, pandas.DataFrame):
            return _frame_of(self._normalize_rows(self._coerce(data)), index=None, whole={})
        if data.empty:
            return data
        refuse_repeated_columns(data)
        if self.drop_na_columns:
            data = data.dropna(axis="columns", how="all")

        # A column with a type of its own only gets a new name. It stays here, and a token takes its place.
        prefix = uuid.uuid4().hex[:12]
        tokens = {name: f"{prefix}{n}" for n, name in enumerate(data.columns) if not self._may_change(data[name])}
        blank = {name: tokens.get(name) for name in data.columns}
        changing = data[[name for name in data.columns if name not in tokens]]
        records = [blank] if changing.empty else [blank | record for record in frame_records(changing)]
        whole = {token: data[name].array.copy() for name, token in tokens.items()}
        return _frame_of(self._normalize_rows(records), index=data.index, whole=whole)

    def _may_change(self, column: pandas.Series) -> bool:
        may_have_text = column.dtype.kind in "OU"
        return bool(column.dtype == "object" or self.replace_empty_strings and may_have_text and column.eq("").any())


class Normalizer(RowMethods, NormalizerDefaults):
    """Interloper's Normalizer, with its options and defaults. It returns a list of dicts.

    A subclass may override normalize and column_name. An attribute that it annotates is a further option.
    """

    def __init__(self, **options: Unpack[NormalizerOptions]) -> None:
        names = {name: None for kind in reversed(type(self).__mro__) for name in inspect.get_annotations(kind)}
        unknown = sorted(options.keys() - names.keys())
        if unknown:
            raise TypeError(f"{type(self).__name__} has no option {', '.join(unknown)}")
        defaults = {name: copy.copy(getattr(self, name)) for name in names if hasattr(self, name)}
        vars(self).update(defaults, **options)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        changed = [f"{name}={value!r}" for name, value in vars(self).items() if value != getattr(type(self), name, ...)]
        return f"{type(self).__name__}({', '.join(changed)})"


class DataFrameNormalizer(FrameMethods, Normalizer):
    """Interloper's DataFrameNormalizer. It also takes a pandas frame, and returns one."""


def _send(records: list[Row], options: dict[str, Any], name_column: Any = None) -> tuple[list[Row], Report]:
    keeper = Keeper()
    rows: list[Row] = []
    request = {
        "verb": "rows",
        "options": {"preset": "interloper", **options},
        "pickled": True,
        "namer": name_column is not None,
    }
    chunks = pickle_list(records, keeper)
    report = call(request, chunks, lambda _, pickled: rows.extend(keeper.load(pickled)), name_column)
    return rows, report


@functools.lru_cache(maxsize=4096)
def _snake_case(name: str, digits: bool) -> str:
    """Asks the binary, which alone knows the rule."""
    rows, _ = _send([{name: None}], {"snake_case_digits": digits})
    return next(iter(rows[0]))


def _as_dict(record: Any) -> Row:
    if isinstance(record, dict):
        return record
    read_fields = fields_reader(type(record))
    if read_fields:
        return read_fields(record)
    advice = "use DataFrameNormalizer" if is_a(type(record), "pandas", "DataFrame") else "give dicts or models"
    raise NormalizerError(f"Normalizer does not support type {type(record).__name__}; {advice}")


def _frame_of(rows: list[Row], index: Any, whole: dict[str, Any]) -> pandas.DataFrame:
    """Makes a frame of rows. whole has the columns that tokens stand for."""
    import pandas

    columns = {}
    for name in {name: None for row in rows for name in row}:
        first = rows[0].get(name)
        if isinstance(first, str) and first in whole:
            columns[name] = whole[first]
        else:
            values = [row.get(name) for row in rows]
            columns[name] = pandas.Series(values, dtype=_dtype_for(values)).array
    return pandas.DataFrame(columns, index=pandas.RangeIndex(len(rows)) if index is None else index)


def _dtype_for(values: list[Any]) -> str | None:
    """Keeps pandas from making floats of integers, where that would change them. None lets it choose."""
    kinds = set(map(type, values))
    if int not in kinds or kinds == {int}:
        return None
    largest = max(abs(value) for value in values if type(value) is int)
    if kinds == {int, type(None)} and largest < 2**63:
        return "Int64"
    return "object" if largest > 2**53 else None
