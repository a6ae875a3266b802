"""Pickles records for the child, which reads pickles as data and runs nothing in them.

The pickler writes None, bool, int, float, str, bytes, dict, list, tuple and set by
itself. Any other value is written as a call of one of the classes below, whose
names tell the child what the argument means.
"""

import dataclasses
import datetime
import decimal
import enum
import io
import ipaddress
import operator
import os
import pickle
import struct
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

from ._errors import RecordError
from ._protocol import Chunks


class Same:
    """The argument stands for the value."""


class Time:
    """The argument is a date or a time in ISO form."""


class Number:
    """The argument is the text of a finite Decimal."""


class Refused:
    """The argument says why the value cannot be taken."""


class Kept:
    """The value stays here, and the second argument is its number. The first stands for it as a key."""


Reduced = tuple[type, tuple[Any, ...]]
Reducer = Callable[[Any], Reduced]

_CHUNK_BYTES = 256 << 10
# The pickler refuses a cycle with one of the first two, and a local class or a lambda with the others.
_REFUSALS = (ValueError, RecursionError, pickle.PicklingError, AttributeError)


def is_a(kind: type, module: str, name: str) -> bool:
    """Tells whether kind descends from a class of an optional package, without importing that."""
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(kind, base)


def fields_reader(kind: type) -> Callable[[Any], dict[Any, Any]] | None:
    """Returns what makes a dict of the values of a type, if they are records."""
    if issubclass(kind, Mapping):
        return lambda value: dict(value.items())
    if is_a(kind, "pydantic.main", "BaseModel") or is_a(kind, "pydantic.v1.main", "BaseModel"):
        return operator.methodcaller("model_dump" if hasattr(kind, "model_dump") else "dict")
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda value: {name: getattr(value, name) for name in names}
    if issubclass(kind, tuple) and hasattr(kind, "_asdict"):
        return lambda value: value._asdict()
    return None


def _same(convert: Callable[[Any], object]) -> Reducer:
    return lambda value: (Same, (convert(value),))


def _datetime(value: datetime.datetime) -> Reduced:
    if value.utcoffset() is None:
        return Time, (value.isoformat(),)
    try:
        in_utc = value.astimezone(datetime.timezone.utc)
    except OverflowError:
        return Refused, (f"the time {value} is outside the years 1 to 9999 in UTC",)
    return Time, (in_utc.isoformat().removesuffix("+00:00") + "Z",)


def _decimal(value: decimal.Decimal) -> Reduced:
    if value.is_finite():
        return Number, (decimal.Decimal.__str__(value),)
    return Same, (float("nan") if value.is_nan() else float(value),)


def _duration(value: datetime.timedelta) -> str:
    """Spells a duration as unnest does one from Arrow."""
    nanoseconds = value // datetime.timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0)
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    digits = f"{seconds}.{fraction:09}".rstrip("0").removesuffix(".")
    return f"PT{'-' if nanoseconds < 0 else ''}{digits}S"


def _numpy(value: Any) -> Reduced:
    """Reduces a scalar or an array. Their own tolist would turn fine times into integers."""
    if value.ndim > 0:
        return Same, (list(value) if value.dtype.kind in "mMV" else value.tolist(),)
    if value.dtype.names:
        return Same, ({name: value[name] for name in value.dtype.names},)
    plain = value.tolist()
    if value.dtype.kind == "M" and isinstance(plain, int):
        return Time, (str(value).removesuffix("000"),)
    if value.dtype.kind == "m" and isinstance(plain, int):
        return Same, (str(value),)
    if type(plain) is type(value):  # A long double has no Python type, but its digits are a number.
        return Same, (decimal.Decimal(str(value)) if value.dtype.kind == "f" else complex(value),)
    return Same, (plain,)


# The first class that a type descends from decides.
_REDUCERS: list[tuple[type | tuple[type, ...], Reducer]] = [
    (enum.Enum, _same(lambda value: value.value)),
    (datetime.datetime, _datetime),
    (datetime.date, lambda value: (Time, (value.isoformat(),))),
    (datetime.time, _same(datetime.time.isoformat)),
    (datetime.timedelta, _same(_duration)),
    (decimal.Decimal, _decimal),
    (uuid.UUID, _same(str)),
    ((ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network), _same(str)),
    (os.PathLike, _same(os.fspath)),
    (str, _same(str.__str__)),
    (int, _same(int.__int__)),
    (float, _same(float.__float__)),
    ((bytes, bytearray, memoryview), _same(bytes)),
    ((Sequence, Set), _same(list)),
]


def _reducer_for(kind: type) -> Reducer:
    if is_a(kind, "numpy", "generic") or is_a(kind, "numpy", "ndarray"):
        return _numpy
    if kind.__module__.startswith("pandas") and kind.__name__ in ("NAType", "NaTType"):
        return lambda _: (Same, (None,))
    if is_a(kind, "pandas", "Period") or is_a(kind, "pydantic.networks", "AnyUrl"):
        return _same(str)
    if is_a(kind, "pandas", "Interval"):
        return _same(lambda value: {"left": value.left, "right": value.right})
    read_fields = fields_reader(kind)
    if read_fields:
        return _same(read_fields)
    for base, reducer in _REDUCERS:
        if issubclass(kind, base):
            return reducer
    return lambda _: (Refused, (f"a value of type {kind.__name__} has no place in a table; convert it first",))


class Reducers(dict[type, Reducer]):
    """The pickler's dispatch table, which has an answer for every type."""

    def __missing__(self, kind: type) -> Reducer:
        self[kind] = _reducer_for(kind)
        return self[kind]


class Keeper(Reducers):
    """A dispatch table for a call that only moves values. It keeps them here, so the same objects come back."""

    def __init__(self) -> None:
        self._kept: list[object] = []

    def __missing__(self, kind: type) -> Reducer:
        if issubclass(kind, Mapping):
            return super().__missing__(kind)
        return self._keep

    def _keep(self, value: object) -> Reduced:
        if isinstance(value, str) and not value:
            return Same, ("",)  # It must count as an empty string.
        self._kept.append(value)
        return Kept, (_as_key(value), len(self._kept) - 1)

    def load(self, pickled: bytes) -> list[dict[str, Any]]:
        """Unpickles rows from the child, with the kept values in their places."""
        rows: list[dict[str, Any]] = _KeptUnpickler(pickled, self._kept).load()
        return rows


def _as_key(value: object) -> object:
    """Returns the text of a value that may be a key, and an empty list for any other."""
    if isinstance(value, enum.Enum):
        return str(value.value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    is_scalar = isinstance(value, str | int | float | decimal.Decimal | uuid.UUID)
    return str(value) if is_scalar or is_a(type(value), "numpy", "generic") else []


class _KeptUnpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, kept: list[object]) -> None:
        # From a file that it cannot peek into, the unpickler reads each opcode with a call of its own.
        super().__init__(io.BufferedReader(io.BytesIO(pickled), len(pickled)))
        self._meanings = {"Kept": lambda _, number: kept[number], "Same": lambda value: value}

    def find_class(self, module: str, name: str, /) -> Any:
        return self._meanings[name] if module == __name__ else super().find_class(module, name)


class _Chunk:
    """Some pickled lists of records, and then the number of those records."""

    def __init__(self, reducers: Reducers, before: int) -> None:
        self.buffer = io.BytesIO()
        self.before = before
        self.records = 0
        self._reducers = reducers
        self._pickler = pickle.Pickler(self.buffer, protocol=3)
        self._pickler.dispatch_table = reducers
        # Without a memo, a value that is used twice is written twice, as in JSON.
        self._pickler.fast = True

    def add(self, records: list[Any]) -> None:
        try:
            self._pickler.dump(records)
        except _REFUSALS as cause:
            if len(records) == 1:
                raise _refusal(self.before + self.records + 1, cause) from cause
            # One by one, the record at fault shows.
            for number, record in enumerate(records, self.before + self.records):
                _Chunk(self._reducers, number).add([record])
            raise
        self.records += len(records)

    def finish(self) -> bytes:
        self.buffer.write(struct.pack("<I", self.records))
        return self.buffer.getvalue()


def _refusal(number: int, cause: Exception) -> RecordError:
    is_cycle = isinstance(cause, RecursionError) or "cyclic" in str(cause)
    why = "the record contains itself, or is nested too deeply" if is_cycle else f"a value cannot be taken: {cause}"
    error = RecordError(f"data:{number}: {why}")
    error.file = "data"
    error.line = number
    return error


def pickle_list(records: Sequence[Any], reducers: Reducers) -> Chunks:
    """Yields a list of records in chunks, each as long as the size of the last one suggests."""
    done, count = 0, 32
    is_last = False
    while not is_last:
        chunk = _Chunk(reducers, done)
        chunk.add(list(records[done : done + count]))
        done += chunk.records
        pickled = chunk.finish()
        is_last = done >= len(records)
        yield pickled, is_last
        count = min(count * 4, 1 + count * _CHUNK_BYTES // len(pickled))


def pickle_stream(records: Iterable[Any], reducers: Reducers) -> Chunks:
    """Yields records in chunks. Each is pickled as it comes, since a generator may reuse what it has yielded."""
    chunk = _Chunk(reducers, 0)
    for record in records:
        chunk.add([record])
        if chunk.buffer.tell() >= _CHUNK_BYTES:
            yield chunk.finish(), False
            chunk = _Chunk(reducers, chunk.before + chunk.records)
    yield chunk.finish(), True
