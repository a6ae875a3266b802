"""Runs the tests' lines of Python, with deltalake and Polars as readers and as another writer.

Each line of input is JSON with the place of a lake, its storage options and some code.
Each gets a line of output: null, or what went wrong.
"""

import datetime
import decimal
import json
import operator
import sys
import traceback

import deltalake
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

COMPARISONS = (operator.eq, operator.ne, operator.le, operator.ge)


class Lake:
    def __init__(self, place, options):
        self.place = place.rstrip("/") + "/"
        self.options = options

    def table(self, name, version=None):
        return deltalake.DeltaTable(self.place + name, version=version, storage_options=self.options)

    def scan(self, name, version=None):
        return pl.scan_delta(self.place + name, version=version, storage_options=self.options)

    def write(self, name, columns, **options):
        deltalake.write_deltalake(self.place + name, pa.table(columns), storage_options=self.options, **options)

    def check(self, name, want, version=None):
        """Both readers must find just those values, of those types. The first column gives the order."""
        order = next(iter(want))
        with_arrow = self.table(name, version).to_pyarrow_table().sort_by(order).to_pydict()
        with_polars = self.scan(name, version).sort(order, nulls_last=True).collect().to_dict(as_series=False)
        for found in (with_arrow, with_polars):
            found = {column: found[column] for column in want}
            assert repr(found) == repr(want), f"{name} has\n{found}\nwant\n{want}"

    def check_skipping(self, name):
        """A filter must find the same rows whether or not a reader skips files by their statistics."""
        dataset = self.table(name).to_pyarrow_dataset()
        scan = self.scan(name)
        whole, frame = dataset.to_table(), scan.collect()
        for column in whole.column_names:
            for value in whole[column].drop_null().unique():
                if value.as_py() != value.as_py():
                    continue  # Parquet's own statistics leave NaN out.
                for compare in COMPARISONS:
                    condition = compare(pc.field(column), value)
                    assert dataset.filter(condition).count_rows() == whole.filter(condition).num_rows, condition
                    condition = compare(pl.col(column), pl.lit(value.as_py(), dtype=frame[column].dtype))
                    assert scan.filter(condition).collect().height == frame.filter(condition).height, condition
            for condition in (pc.field(column).is_null(), pc.field(column).is_valid()):
                assert dataset.filter(condition).count_rows() == whole.filter(condition).num_rows, condition


for line in sys.stdin:
    request = json.loads(line)
    names = {
        "lake": Lake(request["place"], request["options"]),
        "deltalake": deltalake,
        "pa": pa,
        "D": decimal.Decimal,
        "date": datetime.date,
        "datetime": datetime.datetime,
    }
    try:
        exec(request["code"], names)
        fault = None
    except Exception:
        fault = traceback.format_exc()
    print(json.dumps(fault), flush=True)
