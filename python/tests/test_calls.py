"""normalize and run: their inputs, keywords, results and errors."""

import datetime as dt
import gzip
import io
import json
import os
import pickle
import socket
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest

import unnest

ORDERS = [{"id": 1, "buyer": {"name": "Ada"}, "items": [{"sku": "A"}, {"sku": "B"}]}, {"id": 2, "items": []}]
NESTED = [{"a": {"b": 1}}, {"a": {"b": None}}]
FLAT = [{"a_b": 1}, {"a_b": None}]


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def test_every_kind_of_input():
    text = json.dumps(NESTED)
    Path("in.json").write_text(text)
    inputs = [NESTED, tuple(NESTED), iter(NESTED), text.encode(), gzip.compress(text.encode()), io.StringIO(text)]
    inputs += ["in.json", "*.json", Path("in.json"), [Path("in.json")]]
    inputs += [pd.DataFrame(NESTED), pl.DataFrame(NESTED), pa.Table.from_pylist(NESTED), unnest.normalize(NESTED)]
    for data in inputs:
        assert unnest.normalize(data).to_dicts() == FLAT, data
    assert unnest.normalize(b"a_b,c\n1,x\n", from_="csv", drop="c").to_dicts() == FLAT[:1]


def test_single_columns_lazy_frames_and_models_of_lists():
    inputs = [pd.Series(NESTED), pl.Series(NESTED), pa.array(NESTED), pa.chunked_array([NESTED]), pl.LazyFrame(NESTED)]
    for data in [*inputs, pydantic.RootModel[list[dict]](NESTED)]:
        assert unnest.normalize(data).to_dicts() == FLAT, data
    for data in (pd.Series([1, 2]), pl.Series([1, 2]), pa.array([1, 2])):
        assert unnest.normalize(data).to_dicts() == [{"value": 1}, {"value": 2}], data
    mixed = [{"n": 2**60 + 1}, {"n": "x"}]
    assert unnest.normalize(pd.Series([*mixed, float("nan")])).to_dicts() == mixed


def test_pages_that_are_lists():
    assert unnest.normalize(iter([NESTED, NESTED]), records="[]").to_dicts() == FLAT * 2


def test_an_open_file_goes_by_its_name():
    Path("in.csv").write_bytes(b"a,b\n\xe9,1\n")
    for file in (open("in.csv", "rb"), open("in.csv", encoding="windows-1252")):
        with file:
            assert unnest.normalize(file, encoding="windows-1252").to_dicts() == [{"a": "é", "b": 1}]
    Path("in.json.gz").write_bytes(gzip.compress(b'{"a": 1}\n{"a":'))
    with gzip.open("in.json.gz") as file, pytest.raises(unnest.RecordError, match="in.json.gz:2"):
        unnest.normalize(file)


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", os.path.abspath("home"))
    unnest.run(NESTED, "~/out.ndjson")
    assert unnest.normalize(Path("~/out.ndjson"), rejects="~/bad.ndjson").to_dicts() == FLAT
    assert os.listdir() == ["home"]


def test_brokers():
    with pytest.raises(unnest.UsageError, match="certificates need kafkas://"):
        unnest.normalize("kafka://127.0.0.1", topic=["orders"], tls_ca="ca.pem")
    with pytest.raises(unnest.UsageError, match="run the command with --live"):
        unnest.normalize("mqtt://127.0.0.1", topic="plant/#")


@pytest.mark.parametrize("data", [None, [], b"", iter([])])
def test_nothing(data):
    result = unnest.normalize(data)
    assert (result.to_dicts(), len(result.to_pandas()), len(result.to_polars()), len(result)) == ([], 0, 0, 0)


def test_no_tables_and_no_columns():
    assert unnest.normalize([], split_by="kind").to_dicts() == []
    assert unnest.normalize([{}, {}]).to_dicts() == [{}, {}]
    assert unnest.normalize([{}, {}]).to_pandas().shape == (2, 0)


def test_a_list_of_texts_names_no_files():
    assert unnest.normalize(["in.json"]).to_dicts() == [{"value": "in.json"}]


@pytest.mark.parametrize("extra", [{}, {"mixed": [1, "x"]}])
def test_pandas_frames_with_and_without_objects(extra):
    columns = {"n": pd.array([2**60 + 1, None]), "x": [0.5, float("nan")], "day": ["2031-03-01", None]}
    frame = pd.DataFrame(columns | {"at": pd.to_datetime(["2031-03-01", None])} | extra, pd.Index([7, 8], name="id"))
    rows = unnest.normalize(frame).to_dicts()
    assert [row.pop("mixed", None) for row in rows] == extra.get("mixed", [None, None])
    assert rows == [
        {"id": 7, "n": 2**60 + 1, "x": 0.5, "day": "2031-03-01", "at": dt.datetime(2031, 3, 1)},
        {"id": 8, "n": None, "x": None, "day": None, "at": None},
    ]


def test_many_pieces_keep_their_order():
    count = 60_000
    result = unnest.normalize({"n": n, "x": n / 2 if n % 2 else n, "pad": "p" * 50} for n in range(count))
    for frame in (result.to_pandas(), result.to_polars(), unnest.normalize(result).to_pandas()):
        assert frame["n"].to_list() == list(range(count))
    assert [type(row["x"]) for row in result.to_dicts()] == [int, float] * (count // 2)


def test_results():
    result = unnest.normalize(ORDERS, arrays="tables")
    items = result.tables["data__items"]
    assert repr(result) == "<unnest.Result data: 2 rows, 3 columns; also data__items>"
    assert duckdb.sql("select sku from items where _parent_id = 1").fetchall() == [("A",), ("B",)]
    assert pl.DataFrame(items).equals(items.to_polars())
    assert pa.table(result).column_names == result.columns == ["_id", "id", "buyer_name"]
    assert result.report["tables"][0]["columns"][2] == {
        "name": "buyer_name",
        "type": "string",
        "paths": ["buyer.name"],
        "nulls": 1,
    }
    assert pickle.loads(pickle.dumps(result)).tables["data__items"].to_dicts() == items.to_dicts()


def test_pandas_keeps_integers_with_nulls():
    column = unnest.normalize([{"n": 2**60 + 1}, {}]).to_pandas()["n"]
    assert (column.dtype, column[0]) == ("Int64", 2**60 + 1)


def test_a_missing_value_differs_from_none_without_filling():
    records = [{"a": None}, {"b": 1}, {"a": "x", "b": None}]
    assert unnest.normalize(records, fill_missing=False).to_dicts() == records


def test_a_notebook_shows_text_as_text():
    shown = unnest.normalize([{"<i>": "<script>"}] * 50, keep_names=True)._repr_html_()
    assert shown.count("&lt;script&gt;") == 10
    assert "<i>" not in shown


def test_keywords():
    class Order(pydantic.BaseModel):
        id: str

    Path("spec.yaml").write_text("select: [buyer]\nflatten_separator: .\n")
    for options, first in [
        ({"explode": "items", "drop": ["buyer"]}, {"id": 1, "items_sku": "A"}),
        ({"paths": {"items": "drop"}, "rename": {"id": "No"}}, {"No": 1, "buyer_name": "Ada"}),
        ({"select": "id", "where": {"id": "2"}, "types": {"id": "string"}}, {"id": "2"}),
        ({"spec": Path("spec.yaml"), "records": None}, {"buyer.name": "Ada"}),
        ({"spec": {"select": ["buyer"]}, "select": ["id"], "threads": 1, "memory": "1GiB"}, {"id": 1}),
        ({"preset": "interloper", "select": "buyer"}, {"buyer": {"name": "Ada"}}),
        ({"preset": "interloper", "select": "buyer", "flatten_max_level": None}, {"buyer_name": "Ada"}),
        ({"select": "id", "rename": {"id": "n=1"}}, {"n=1": 1}),
        ({"select": "id", "add": {"day": dt.date(2031, 3, 1)}}, {"id": 1, "day": dt.date(2031, 3, 1)}),
        ({"select": "id", "schema": Order}, {"id": "1"}),
    ]:
        assert unnest.normalize(ORDERS, **options).to_dicts()[0] == first, options


def test_auto_reads_a_generator_twice():
    with pytest.warns(unnest.Note, match="--arrays tables"):
        result = unnest.normalize((order for _ in range(3) for order in ORDERS), auto=True)
    assert len(result.tables["data__items"]) == 6


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"recods": "data"}, 'did you mean "records"'),
        ({"arrays": "table"}, 'option `arrays`: .*did you mean "tables"'),
        ({"record_path": "data"}, 'did you mean "records"'),
        ({"live": True}, "unknown keyword"),
        ({"types": {"id": str}}, "such as"),
        ({"threads": 0}, "option `threads`: expected a whole number"),
        ({"pivot": "items"}, "option `pivot`: expected"),
        ({"max_rejects": 1}, "option `max_rejects` needs option `rejects`"),
        ({"if_exists": "append"}, "only unnest.run"),
        ({"records": object()}, "type object"),
    ],
)
def test_wrong_keywords(options, says):
    with pytest.raises(unnest.UsageError, match=says):
        unnest.normalize(ORDERS, **options)


def test_wrong_data():
    with pytest.raises(unnest.NormalizerError, match="type int"):
        unnest.normalize(7)
    for text in ('{"a": 1}', ' [ {"a": 1} ]', "{}"):
        with pytest.raises(unnest.UsageError, match="as bytes"):
            unnest.normalize(text)
    with pytest.raises(unnest.NormalizerError, match="two columns"):
        unnest.normalize(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(unnest.UsageError, match="^option `output` out.foo"):
        unnest.run(ORDERS, "out.foo")
    with pytest.raises(unnest.UsageError, match="names of files"):
        unnest.run(ORDERS, "out.sqlite", table="orders", only_new=True)
    with pytest.raises(unnest.Error, match="missing.json"):
        unnest.normalize("missing.json")
    for name in ("-", "/dev/stdin"):
        with pytest.raises(unnest.UsageError, match="sys.stdin"):
            unnest.normalize(name)
    with pytest.raises(unnest.UsageError, match="destination"):
        unnest.run(ORDERS, "-")


def test_an_error_has_its_place_and_pickles():
    Path("in.ndjson").write_text('{"a": {"n": 1}}\n{"a": {"n": "x"}}\n')
    with pytest.raises(unnest.RecordError) as caught:
        unnest.normalize("in.ndjson", types={"a_n": "int64"})
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.path) == ("in.ndjson", 2, "a.n")


def test_a_bad_record_ends_an_endless_generator():
    def records():
        yield {"n": "x"}
        while True:
            yield {"n": 1}

    with pytest.raises(unnest.RecordError, match="data:1:"):
        unnest.normalize(records(), types={"n": "int64"})


def test_notes_are_warnings_at_the_callers_line():
    with pytest.warns(unnest.Note, match="a_b_2") as notes:
        unnest.normalize({"a": {"b": 1}, "a_b": 2})
        unnest.Normalizer(flatten_max_level=1).normalize({"a": {"b": 1}, "a_b": 2})
    assert [(note.message.kind, note.filename) for note in notes] == [("name_collision", __file__)] * 2


def test_run_merges():
    options = {"table": "orders", "if_exists": "merge", "key": ["id"], "arrays": "tables"}
    unnest.run(ORDERS, Path("shop.sqlite"), **options)
    report = unnest.run([{"id": 1, "items": [{"sku": "C"}]}, {"id": 3}], "shop.sqlite", **options)
    assert (report["inserted"], report["updated"]) == (1, 1)
    assert query("shop.sqlite", "select sku from orders__items") == [("C",)]


def test_run_merges_into_delta():
    options = {"to": "delta", "table": "orders", "if_exists": "merge", "key": "id"}
    unnest.run([{"id": 1, "price": Decimal("1.50")}, {"id": 2}], "lake/", **options)
    unnest.run({"id": 2, "price": Decimal("2.25")}, "lake/", **options)
    rows = pl.read_delta("lake/orders").sort("id").to_dicts()
    assert rows == [{"id": 1, "price": Decimal("1.50")}, {"id": 2, "price": Decimal("2.25")}]


def test_run_into_postgres(postgres):
    def psql(sql):
        return subprocess.check_output(["psql", postgres, "-XAtqc", sql], text=True)

    table = f"test_{uuid.uuid4().hex}"
    record = {"n": 10**30, "price": Decimal("19.90"), "raw": b"\x00", "day": dt.date(2031, 3, 1)}
    unnest.run(record, postgres, table=table, if_exists="append")
    try:
        assert psql(f"select * from {table}") == f"{10**30}|19.90|\\x00|2031-03-01\n"
    finally:
        psql(f"drop table {table}")


@pytest.mark.parametrize("output", ["out.parquet", "out/", "out.sqlite"])
def test_a_generator_that_raises_commits_nothing(output):
    def records():
        yield from ({"n": n} for n in range(100_000))
        raise ValueError("the API is down")

    with pytest.raises(ValueError, match="^the API is down$"):
        unnest.run(records(), output)
    assert [path for path in Path().rglob("*") if path.is_file()] == []


def test_a_password_is_in_no_error():
    # The port is bound and not listening, so connections are refused.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgres://ada:s3cret@127.0.0.1:{closed.getsockname()[1]}/shop"
        for arguments in [(ORDERS, url), (url, "out.csv"), (ORDERS, url.replace("postgres", "mysql"))]:
            with pytest.raises(unnest.Error) as caught:
                unnest.run(*arguments)
            assert "s3cret" not in repr(caught.value) + repr(vars(caught.value))


def test_calls_follow_the_current_folder():
    for name in ("a", "b"):
        os.mkdir(name)
        os.chdir(name)
        Path("in.json").write_text(json.dumps({"name": name}))
        assert unnest.normalize("in.json").to_dicts() == [{"name": name}]


def test_no_other_package_is_imported():
    program = "import sys, unnest; unnest.normalize({'a': 1}).to_dicts(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"numpy", "pandas", "polars", "pyarrow", "pydantic"}.isdisjoint(modules)


def test_the_command():
    command = [sys.executable, "-m", "unnest"]
    assert subprocess.check_output(command, input=b'{"a": {"b": 1}}') == b"a_b\n1\n"
