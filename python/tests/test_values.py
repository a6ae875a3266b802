"""Values on the way in and back."""

import collections
import dataclasses
import datetime as dt
import enum
import ipaddress
import json
import math
import pathlib
import random
import struct
import uuid
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pydantic
import pydantic.v1
import pytest

import unnest

UTC = dt.timezone.utc
KEYS = ["a", "b", "userId", "user_id", "", 'q"\\\n', "住所", "a b", "\ufdd0k"]
TEXTS = [
    "",
    "x",
    "2031-03-01",
    "2031-03-01T10:00:00Z",
    "7",
    "null",
    'a"\\\n\x00\x01',
    "é한😀",
    "\ufdd0QQ== 1",
    "y" * 5000,
]


def random_int(rng):
    edge = 2 ** rng.choice([0, 7, 8, 15, 16, 31, 32, 53, 63, 64, 100, 2100])
    return rng.choice([1, -1]) * (edge + rng.randint(-1, 1))


def random_float(rng):
    anything = struct.unpack("d", rng.randbytes(8))[0]
    return rng.choice([anything if math.isfinite(anything) else 0.0, rng.randint(-999, 999) / 100, 2.0, -0.0, 5e-324])


def random_datetime(rng):
    return dt.datetime(1, 1, 2) + dt.timedelta(microseconds=rng.randrange(9997 * 365 * 86400 * 10**6))


JSON_SCALARS = [lambda _: None, lambda rng: rng.random() < 0.5, random_int, random_float, lambda rng: rng.choice(TEXTS)]
TYPED_SCALARS = [
    lambda rng: Decimal(rng.randint(-(10**24), 10**24)).scaleb(rng.randint(-10, 2)),
    lambda rng: rng.randbytes(rng.choice([0, 3, 300])),
    lambda rng: random_datetime(rng).date(),
    random_datetime,
    lambda rng: random_datetime(rng).replace(tzinfo=dt.timezone(dt.timedelta(minutes=rng.randint(-700, 700)))),
    lambda rng: rng.choice([math.inf, -math.inf, 1.5]),
]


def random_value(rng, scalars, depth=0):
    shape = rng.random() + depth / 8
    if shape < 0.25:
        return random_record(rng, scalars, depth + 1)
    if shape < 0.45:
        return rng.choice([list, tuple])(random_value(rng, scalars, depth + 1) for _ in range(rng.randrange(6)))
    return rng.choice(scalars)(rng)


def random_record(rng, scalars, depth=0):
    return {key: random_value(rng, scalars, depth) for key in rng.sample(KEYS, rng.randrange(5))}


def column_of(*values):
    result = unnest.normalize([{"v": value} for value in values])
    return result.types["v"], [row["v"] for row in result.to_dicts()]


@pytest.mark.parametrize("options", [{}, {"arrays": "tables"}, {"flatten_max_level": 1, "fill_missing": False}])
def test_values_and_their_json_give_the_same_tables(options):
    for seed in range(50):
        rng = random.Random(seed)
        records = [random_record(rng, JSON_SCALARS) for _ in range(rng.choice([1, 3, 50]))]
        of_values = unnest.normalize(iter(records) if seed % 2 else records, **options)
        of_json = unnest.normalize(json.dumps(records).encode(), **options)
        assert of_values.report["tables"] == of_json.report["tables"], seed
        for name, table in of_values.tables.items():
            assert table.to_dicts() == of_json.tables[name].to_dicts(), seed


@pytest.mark.parametrize("make", [*JSON_SCALARS[1:4], *TYPED_SCALARS])
def test_a_column_comes_back_exactly(make):
    for seed in range(30):
        rng = random.Random(seed)
        values = [None, *(make(rng) for _ in range(rng.choice([1, 2, 20])))]
        _, back = column_of(*values)
        assert back == values, seed
        assert list(map(type, back)) == list(map(type, values)), seed


def test_a_normalizer_returns_any_value_as_it_was():
    normalizer = unnest.Normalizer(normalize_columns_names=False, fill_missing=False)
    odd = [math.nan, uuid.uuid4(), object(), {1}, frozenset(), bytearray(), bytearray(b"x"), Color.RED, np.int8(3), 1j]
    scalars = [*JSON_SCALARS, *TYPED_SCALARS, lambda rng: rng.choice(odd)]
    for seed in range(200):
        rng = random.Random(seed)
        records = [{f"c{i}": random_value(rng, scalars) for i in range(3)} for _ in range(rng.choice([1, 20]))]
        assert repr(normalizer.normalize(records)) == repr(records), seed


def test_mixed_columns_keep_the_type_of_each_cell():
    for kind, values in [
        ("string", [1, "1", 2.5, True, None, math.nan, 10**50]),
        ("string", [1, "x", Decimal("1.10")]),
        ("float64", [1, 2.0, math.nan, -math.inf]),
        ("decimal(20,1)", [2**60 + 1, 0.5]),
        ("json", [[1, {"a": None, "b": 2.0}], "text", 10**30, False]),
    ]:
        assert repr(column_of(*values)) == repr((kind, values))


def test_long_containers():
    record = {"list": list(range(2500)), "dict": {f"k{i}": [] for i in range(2001)}}
    assert unnest.normalize(record, flatten_max_level=0).to_dicts() == [record]


class Color(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


class Text(str):
    def __str__(self):
        return "not this"


@pytest.mark.parametrize(
    ("value", "kind", "back"),
    [
        (Decimal("19.90"), "decimal(4,2)", Decimal("19.90")),
        (Decimal("1E+3"), "decimal(4,0)", Decimal(1000)),
        (Decimal("1E-200"), "string", Decimal("1E-200")),
        (Decimal("-Infinity"), "float64", -math.inf),
        (
            dt.datetime(2031, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin")),
            "timestamptz",
            dt.datetime(2031, 7, 1, 10, tzinfo=UTC),
        ),
        (dt.time(9, 30), "string", "09:30:00"),
        (-dt.timedelta(days=1, milliseconds=500), "string", "PT-86400.5S"),
        (uuid.UUID(int=1), "string", "00000000-0000-0000-0000-000000000001"),
        (ipaddress.ip_address("192.0.2.1"), "string", "192.0.2.1"),
        (pydantic.HttpUrl("https://example.com/a"), "string", "https://example.com/a"),
        (pd.Period("2031-03"), "string", "2031-03"),
        (Color.RED, "string", "red"),
        (Level.HIGH, "int64", 3),
        (Text("this"), "string", "this"),
        (pathlib.PurePosixPath("a/b"), "string", "a/b"),
        (bytearray(), "bytes", b""),
        (memoryview(b"ab"), "bytes", b"ab"),
        ((1, ()), "json", [1, []]),
        ({7}, "json", [7]),
        (collections.deque([1]), "json", [1]),
        (
            [dt.date(2031, 3, 1), Decimal("0.1234567890123456789")],
            "json",
            ["2031-03-01", Decimal("0.1234567890123456789")],
        ),
        (np.uint64(2**64 - 1), "decimal(20,0)", 2**64 - 1),
        (np.float32(0.5), "float64", 0.5),
        (np.bool_(True), "bool", True),
        (np.array([[1], [2]]), "json", [[1], [2]]),
        (np.array([(1,)], dtype=[("a", "i4")]), "json", [{"a": 1}]),
        (np.datetime64("2031-03-01T10:00:00", "ns"), "timestamp", dt.datetime(2031, 3, 1, 10)),
        (np.datetime64("2031-03-01T10:00:00.000000001"), "string", "2031-03-01T10:00:00.000000001"),
        (pd.Timestamp("2031-03-01T10:00:00.000000001Z"), "string", "2031-03-01T10:00:00.000000001Z"),
        (pd.NaT, "string", None),
        (pd.NA, "string", None),
    ],
    ids=repr,
)
def test_other_types(value, kind, back):
    assert repr(column_of(value)) == repr((kind, [back]))


def test_records_of_other_classes():
    @dataclasses.dataclass
    class Price:
        amount: Decimal

    class Order(pydantic.BaseModel):
        day: dt.date
        price: Price

    Pair = collections.namedtuple("Pair", "day price")
    day, price = dt.date(2031, 3, 1), Price(Decimal("1.50"))
    records = [Order(day=day, price=price), Pair(day, price), collections.OrderedDict(day=day, price=price)]
    row = {"day": day, "price_amount": Decimal("1.50")}
    assert unnest.normalize(records).to_dicts() == [row] * 3
    assert [unnest.normalize(record).to_dicts() for record in records] == [[row]] * 3


def test_a_model_of_pydantic_1():
    class Order(pydantic.v1.BaseModel):
        id: int

    assert unnest.normalize(Order(id=1)).to_dicts() == [{"id": 1}]


def test_keys_that_are_not_text():
    record = {1: "a", "1": "b", None: "c", 2.5: "d", dt.date(2031, 3, 1): "e", Color.RED: "f", b"x": "g"}
    row = {"1": "a", "1_2": "b", "null": "c", "2.5": "d", "2031-03-01": "e", "red": "f", "eA==": "g"}
    assert unnest.normalize(record, keep_names=True).to_dicts() == [row]
    assert unnest.Normalizer(normalize_columns_names=False).normalize(record) == [row]


def test_a_lone_surrogate_is_counted():
    with pytest.warns(unnest.Note) as notes:
        assert column_of("a\ud83d한") == ("string", ["a\ufffd한"])
    assert notes[0].message.kind == "half_surrogates"


@pytest.mark.parametrize("value", [object(), 1j, int, len, {(1, 2): 3}], ids=lambda value: type(value).__name__)
def test_a_value_without_a_form_is_refused_with_its_place(value):
    records = [{"id": 1}] * 500 + [{"items": [0, {"x": value}]}]
    with pytest.raises(unnest.RecordError) as caught:
        unnest.normalize(records)
    assert (caught.value.file, caught.value.line) == ("data", 501)
    assert caught.value.path.startswith("items[1].x")

    result = unnest.normalize(records, rejects="bad.ndjson")
    assert (len(result), result.report["rejected"]) == (500, 1)


@pytest.mark.parametrize("wrap", [list, iter])
def test_a_cycle_is_refused(wrap):
    @dataclasses.dataclass
    class Node:
        next: object

    of_dicts, of_nodes = {}, Node(None)
    of_dicts["self"], of_nodes.next = of_dicts, of_nodes
    for cycle in (of_dicts, of_nodes):
        with pytest.raises(unnest.RecordError, match="data:2: the record contains itself"):
            unnest.normalize(wrap([{}, cycle, {}]))


def test_a_generator_may_reuse_its_record():
    def records():
        record = {}
        for record["n"] in range(30_000):
            yield record

    assert unnest.normalize(records()).to_arrow()["n"].to_pylist() == list(range(30_000))
