"""Decides what kind of data a caller has passed, and how it gets to the child."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ._errors import NormalizerError, UsageError
from ._options import FILE_KEYWORDS
from ._protocol import Chunks, chunks_of
from ._values import Reducers, fields_reader, is_a, pickle_list, pickle_stream

_CHUNK_BYTES = 512 << 10
_BATCH_ROWS = 16384
_JSON_START = re.compile(r'\s*[\[{]\s*[\[\]{}"]')


def prepare(data: Any, options: dict[str, Any]) -> tuple[dict[str, Any], Chunks]:
    """Returns the fields of a request that describe data, and the chunks to send."""
    options = {name: _at_home(value) if name in FILE_KEYWORDS else value for name, value in options.items()}
    data = _as_records_or_frame(data)
    kind = type(data)
    if isinstance(data, str | os.PathLike):
        return _files([data], options)
    if isinstance(data, list | tuple) and data and all(isinstance(item, os.PathLike) for item in data):
        return _files(data, options)
    if isinstance(data, bytes | bytearray | memoryview):
        return {"options": options}, chunks_of(_read(io.BytesIO(data)))

    records: dict[str, Any] = {"options": options, "pickled": True}
    if data is None:
        return records, pickle_list([], Reducers())
    if fields_reader(kind):
        return records, pickle_list([data], Reducers())
    if isinstance(data, list | tuple):
        return records, pickle_list(data, Reducers())
    if is_a(kind, "pandas", "DataFrame"):
        data = _with_named_index(data)
        refuse_repeated_columns(data)
        # Arrow would give all dicts of a column the same keys, and refuse values of several types.
        if len(data) and any(dtype == "object" for dtype in data.dtypes):
            return records | {"typed": True}, pickle_stream(frame_records(data), Reducers())
    if hasattr(kind, "__arrow_c_stream__"):
        return {"options": options | {"from_": "arrow"}}, chunks_of(_arrow_stream(data))
    if hasattr(data, "read"):
        return _open_file(data, options)
    if isinstance(data, Iterable):
        return records, pickle_stream(data, Reducers())
    raise NormalizerError(
        f"unnest does not support type {kind.__name__}; give records, a frame, JSON as bytes, or the name of a file"
    )


def _at_home(place: Any) -> Any:
    """Expands the ~ of a name, as a shell does for the command."""
    return os.path.expanduser(place) if isinstance(place, str | os.PathLike) else place


def _as_records_or_frame(data: Any) -> Any:
    """Turns a single column, a lazy frame or a model of a list into a kind of data that can be sent."""
    kind = type(data)
    if is_a(kind, "pydantic.root_model", "RootModel") and isinstance(data.root, list):
        return data.root
    if is_a(kind, "pandas", "Series"):
        return (record["value"] for record in frame_records(data.to_frame("value")))
    if is_a(kind, "polars", "LazyFrame"):
        return data.collect()
    if is_a(kind, "polars", "Series"):
        return data.struct.unnest() if data.dtype.base_type().__name__ == "Struct" else data.to_frame("value")
    if is_a(kind, "pyarrow", "Array") or is_a(kind, "pyarrow", "ChunkedArray"):
        import pyarrow

        if pyarrow.types.is_struct(data.type):
            return pyarrow.table(data.flatten(), names=[field.name for field in data.type])
        return pyarrow.table({"value": data})
    return data


def _open_file(file: Any, options: dict[str, Any]) -> tuple[dict[str, Any], Chunks]:
    if isinstance(file, io.TextIOBase):
        options = options | {"encoding": None}  # Python has decoded it.
    request: dict[str, Any] = {"options": options}
    name = getattr(file, "name", None)
    if isinstance(name, str) and os.path.isfile(name):
        request["name"] = name  # It tells the format, and errors show it.
    return request, chunks_of(_read(file))


def _files(names: Iterable[Any], options: dict[str, Any]) -> tuple[dict[str, Any], Chunks]:
    inputs = [os.fsdecode(_at_home(name)) for name in names]
    # Taken for a name, the text would come back whole in the error.
    if _JSON_START.match(inputs[0]):
        raise UsageError("a str names a file or a URL; pass JSON as bytes, with text.encode()")
    return {"options": options, "inputs": inputs}, chunks_of([])


def _read(file: Any) -> Iterator[bytes]:
    while part := file.read(_CHUNK_BYTES):
        yield part.encode() if isinstance(part, str) else part


def _with_named_index(frame: Any) -> Any:
    """Makes columns of the levels of an index that have a name of their own. The others only number the rows."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def refuse_repeated_columns(frame: Any) -> None:
    if not frame.columns.is_unique:
        raise NormalizerError("the frame has two columns with one name")


def frame_records(frame: Any) -> Iterator[dict[Any, Any]]:
    """Yields the rows of a pandas frame, with None for what pandas calls missing."""
    names = list(frame.columns)
    for start in range(0, len(frame), _BATCH_ROWS):
        batch = frame.iloc[start : start + _BATCH_ROWS]
        cells = batch.astype(object).to_numpy(copy=True)
        cells[batch.isna().to_numpy(dtype=bool)] = None
        for row in cells.tolist():
            yield dict(zip(names, row, strict=True))


def _arrow_stream(frame: Any) -> Iterator[bytes]:
    """Yields a frame as an Arrow stream."""
    buffer = io.BytesIO()
    if is_a(type(frame), "polars", "DataFrame"):
        frame.write_ipc_stream(buffer)  # This way needs no PyArrow.
        buffer.seek(0)
        yield from _read(buffer)
        return

    import pyarrow

    if is_a(type(frame), "pandas", "DataFrame"):
        frame = pyarrow.Table.from_pandas(frame, preserve_index=False)
    batches = pyarrow.RecordBatchReader.from_stream(frame)
    with pyarrow.ipc.new_stream(buffer, batches.schema) as writer:
        for batch in batches:
            for start in range(0, len(batch), _BATCH_ROWS):
                writer.write_batch(batch.slice(start, _BATCH_ROWS))
                yield buffer.getvalue()
                buffer.seek(0)
                buffer.truncate()
    yield buffer.getvalue()
