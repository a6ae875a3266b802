"""Turns nested records into flat, typed tables, and loses no value on the way.

    result = unnest.normalize(pages, records="data", arrays="tables")
    result.to_pandas()
    unnest.run(pages, "shop.sqlite", table="orders", if_exists="merge", key=["id"])

The work is done by the unnest binary, which this package holds and runs as a child process.
"""

from ._calls import normalize, run
from ._errors import ChildError, ConflictError, Error, NormalizerError, Note, RecordError, UsageError
from ._normalizer import DataFrameNormalizer, Normalizer
from ._options import Options, RunOptions
from ._report import Report
from ._table import Result, Table

__all__ = [
    "ChildError",
    "ConflictError",
    "DataFrameNormalizer",
    "Error",
    "Normalizer",
    "NormalizerError",
    "Note",
    "Options",
    "RecordError",
    "Report",
    "Result",
    "RunOptions",
    "Table",
    "UsageError",
    "normalize",
    "run",
]
