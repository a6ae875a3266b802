"""Tables in memory."""

from __future__ import annotations

import concurrent.futures
import html
import importlib.util
import pickle
from typing import TYPE_CHECKING, Any

from ._protocol import call
from ._report import Report

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

_SHOWN_ROWS = 10
_SHOWN_CHARACTERS = 80


class Table:
    """One table of a Result. DuckDB, Polars and PyArrow take it as it is."""

    def __init__(self, description: dict[str, Any], frames: list[bytes]) -> None:
        self._description = description
        # Two frames make a piece: some rows as an Arrow stream, and the cells that Arrow has changed.
        self._frames = frames

    @property
    def name(self) -> str:
        """The name that the table would have in a database."""
        return str(self._description["layout"]["name"])

    @property
    def types(self) -> dict[str, str]:
        """The type of each column, such as "int64" or "json", by its name."""
        return {column["name"]: column["type"] for column in self._description["layout"]["columns"]}

    @property
    def columns(self) -> list[str]:
        """The names of the columns, in order."""
        return list(self.types)

    def __len__(self) -> int:
        return int(self._description["layout"]["rows"])

    def to_dicts(self) -> list[dict[str, Any]]:
        """Returns the rows. json cells are lists and dicts, and in a mixed column each cell has its own type."""
        return self._dicts(self._frames)

    def _dicts(self, frames: list[bytes]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        if frames:
            chunks = ((frame, number == len(frames)) for number, frame in enumerate(frames, 1))
            request = {"verb": "dicts", "table": self._description}
            call(request, chunks, lambda _, pickled: rows.extend(pickle.loads(pickled)))
        return rows

    def to_arrow(self) -> pyarrow.Table:
        """Returns a PyArrow table, which shares this one's memory. json cells are text."""
        import pyarrow

        pieces = [pyarrow.ipc.open_stream(stream).read_all() for stream in self._frames[::2]]
        return pyarrow.concat_tables(pieces) if pieces else pyarrow.table({})

    def to_pandas(self) -> pandas.DataFrame:
        """Returns a pandas frame, with integers as Int64 and booleans as boolean. json cells are text."""
        import pandas
        import pyarrow

        if not self.types:
            return pandas.DataFrame(index=pandas.RangeIndex(len(self)))
        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        return self.to_arrow().to_pandas(types_mapper=nullable.get)

    def to_polars(self) -> polars.DataFrame:
        """Returns a Polars frame. json cells are text."""
        import polars

        # Polars copies each piece, on one core.
        with concurrent.futures.ThreadPoolExecutor(polars.thread_pool_size()) as pool:
            pieces = list(pool.map(polars.read_ipc_stream, self._frames[::2]))
        return polars.concat(pieces, rechunk=False) if pieces else polars.DataFrame()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        has_only_polars = not importlib.util.find_spec("pyarrow") and importlib.util.find_spec("polars")
        frame = self.to_polars() if has_only_polars else self.to_arrow()
        return frame.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<unnest.{type(self).__name__} {self._caption()}>"

    def _caption(self) -> str:
        return f"{self.name}: {_count(len(self), 'row')}, {_count(len(self.types), 'column')}"

    def _repr_html_(self) -> str:
        """Shows the first rows in a notebook."""
        types = self.types
        head = "".join(f"<th>{_cell(name)}<br><small>{kind}</small></th>" for name, kind in types.items())
        rows = self._dicts(self._frames[:2])[:_SHOWN_ROWS]
        body = "".join("<tr>" + "".join(f"<td>{_cell(row.get(name))}</td>" for name in types) + "</tr>" for row in rows)
        return f"<table><caption>{html.escape(self._caption())}</caption><tr>{head}</tr>{body}</table>"


class Result(Table):
    """The tables of one run. It is itself the first of them: the root, unless the records are split."""

    tables: dict[str, Table]
    """All tables by name, parents before their children."""
    report: Report
    """The counts, columns and notes of the run."""

    def __init__(self, tables: list[Table], report: Report) -> None:
        first = tables[0] if tables else Table({"layout": {"name": "data", "columns": [], "rows": 0}}, [])
        super().__init__(first._description, first._frames)
        self.tables = {table.name: table for table in tables}
        self.report = report

    def _caption(self) -> str:
        others = list(self.tables)[1:]
        return super()._caption() + (f"; also {', '.join(others)}" if others else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    return html.escape(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…")
