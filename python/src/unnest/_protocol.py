"""One call to a child. The comment of the Go package internal/command/python describes the frames."""

import datetime
import decimal
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ._child import Child
from ._errors import ConflictError, Error, RecordError, UsageError
from ._report import Report

Chunks = Iterator[tuple[bytes, bool]]
"""The data of a call. Each part comes with whether it is the last."""


def call(
    request: dict[str, Any],
    chunks: Chunks,
    receive: Callable[[bytes, bytes], None],
    name_column: Callable[[str], str] | None = None,
) -> Report:
    """Makes a call and returns its report. receive gets the frames of the result as they come."""
    text = _REQUEST_ENCODER.encode(request).encode()
    first, is_last = next(chunks)

    # A destination may need credentials, which are then always those of the moment.
    writes = request["verb"] == "write"
    child = Child() if writes else Child.take(opens_files=request["verb"] == "tables")
    try:
        child.send((b"Q", text), _data_frame(first, is_last))
        following = None
        while True:
            # The next chunk is made while the child works on the last one.
            if following is None and not is_last:
                following = next(chunks)
            letter, payload = child.receive()
            if letter == b"F":
                break
            if letter == b"M" and following:
                child.send(_data_frame(*following))
                is_last = following[1]
                following = None
            elif letter == b"N" and name_column:
                child.send((b"N", name_column(payload.decode()).encode()))
            else:
                receive(letter, payload)
    except BaseException:
        child.close()  # Without the end of its data, it commits nothing.
        raise

    if is_last and not writes:
        child.release()
    else:
        child.close()
    result = json.loads(payload)
    if "error" in result:
        raise _error_of(result)
    report: Report = result.get("report")
    return report


def chunks_of(parts: Iterable[bytes]) -> Chunks:
    """Yields the parts, and then an empty last one."""
    for part in parts:
        yield part, False
    yield b"", True


def _data_frame(chunk: bytes, is_last: bool) -> tuple[bytes, bytes]:
    return b"E" if is_last else b"D", chunk


def _error_of(result: dict[str, Any]) -> Error:
    place = result.get("error_at", {})
    kinds: dict[str | None, type[Error]] = {"usage": UsageError, "conflict": ConflictError}
    error = kinds.get(result.get("fault"), RecordError if place else Error)(result["error"])
    vars(error).update(place)
    return error


def _option_as_json(value: object) -> object:
    """Converts what JSON lacks among the values of options."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()  # It is a pydantic model, given as the schema.
    if isinstance(value, type):
        raise UsageError(f'no option takes the class {value.__name__}; the type of a column is a word, such as "int64"')
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise UsageError(f"no option takes a value of type {type(value).__name__}")


_REQUEST_ENCODER = json.JSONEncoder(default=_option_as_json)
