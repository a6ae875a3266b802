"""The stand-ins for Interloper's classes."""

import datetime as dt
import pickle

import pandas as pd
import pydantic
import pytest

import unnest


class Spread(unnest.Normalizer):
    """Has an option of its own, another default, and both overrides."""

    prefix: str = "tag"
    flatten_max_level: int | None = 1

    def normalize(self, data):
        rows = self._coerce(data)
        for row in rows:
            row.update({f"{self.prefix}_{tag}": True for tag in row.pop("tags")})
        return super().normalize(rows)

    def column_name(self, name):
        return super().column_name(name.replace("%", "Pct"))


def test_defaults():
    rows = unnest.Normalizer().normalize([{"AdId": "7", "Bid": {"Max": 2.0}}, {"Day": "2031-03-01"}])
    assert rows == [{"ad_id": "7", "bid": {"Max": 2.0}, "day": None}, {"ad_id": None, "bid": None, "day": "2031-03-01"}]


@pytest.mark.parametrize(
    ("options", "record", "row"),
    [
        ({"flatten_max_level": 1}, {"a": {"b": {"c": 1}}}, {"a_b": {"c": 1}}),
        ({"flatten_max_level": None, "flatten_separator": "."}, {"a": {"b": {"c": 1}}}, {"a.b.c": 1}),
        ({"normalize_columns_names": False, "column_overrides": {"aB": "x"}}, {"aB": 1}, {"aB": 1}),
        ({"snake_case_digits": True, "column_overrides": {"aB": "x"}}, {"aB": 1, "top7": 2}, {"x": 1, "top_7": 2}),
        ({"replace_empty_dicts": True}, {"a": {}, "b": ""}, {"a": None, "b": ""}),
        ({"replace_empty_strings": True, "drop_na_columns": True}, {"a": {}, "b": ""}, {"a": {}}),
    ],
)
def test_options(options, record, row):
    assert unnest.Normalizer(**options).normalize(record) == [row]


def test_options_may_change_and_are_not_shared():
    normalizer = unnest.Normalizer()
    assert normalizer.normalize({"aB": 1}) == [{"a_b": 1}]
    normalizer.column_overrides["aB"] = "x"
    assert normalizer.normalize({"aB": 1}) == [{"x": 1}]
    assert unnest.Normalizer().column_overrides == {}
    with pytest.raises(TypeError, match="no option flatten"):
        unnest.Normalizer(flatten=1)


def test_inputs():
    class Ad(pydantic.BaseModel):
        adId: int

    normalizer = unnest.Normalizer()
    for data in (Ad(adId=1), [Ad(adId=1)], iter([{"adId": 1}])):
        assert normalizer.normalize(data) == [{"ad_id": 1}]
    assert normalizer.normalize(None) == normalizer.normalize([]) == []
    for data in (7, "in.json", b"{}", [{}, 7], pd.DataFrame(), {(1, 2): 3}):
        with pytest.raises(unnest.NormalizerError):
            normalizer.normalize(data)


def test_a_subclass_works_and_pickles():
    original = Spread(prefix="is", column_overrides={"Seen_Pct": "seen"})
    normalizer = pickle.loads(pickle.dumps(original))
    assert normalizer == original
    assert repr(normalizer) == "Spread(column_overrides={'Seen_Pct': 'seen'}, prefix='is')"
    rows = normalizer.normalize({"Seen": {"%": 1, "N": 2}, "Done%": 3, "tags": ["new"]})
    assert rows == [{"seen": 1, "seen_n": 2, "done_pct": 3, "is_new": True}]


def test_an_exception_in_column_name_reaches_the_caller():
    class Broken(unnest.Normalizer):
        def column_name(self, name):
            raise KeyError(name)

    with pytest.raises(KeyError):
        Broken().normalize({"a": 1})


def test_frames():
    day = dt.date(2031, 3, 1)
    frame = pd.DataFrame({"User": [{"Id": 2**60 + 1, "Days": [day]}, {"Days": []}], "Cost": [0.5, None]}, index=[7, 8])
    frame["At"] = pd.to_datetime(["2031-03-01T10:00:00Z", None])
    expected = pd.DataFrame({"user_id": pd.array([2**60 + 1, None]), "user_days": [[day], []]}, index=[7, 8])
    expected["cost"], expected["at"] = frame["Cost"], frame["At"]
    normalizer = unnest.DataFrameNormalizer(flatten_max_level=1)
    pd.testing.assert_frame_equal(normalizer.normalize(frame), expected)
    assert normalizer.normalize([{"aB": 1}]).to_dict("list") == {"a_b": [1]}
    assert normalizer.normalize(None).empty


@pytest.mark.parametrize("nested", [{}, {"user": [{"id": 1}, {"id": 2}]}])
def test_columns_of_a_frame_keep_their_types(nested):
    frame = pd.DataFrame({"a": [0.1, 2], "b": [1, None], "c": ["x", "y"], "d": [None, None], "e": [None, None]})
    frame = frame.astype({"a": "float32", "b": "Int32", "c": "category", "d": "float64", "e": "datetime64[s]"})
    flat = unnest.DataFrameNormalizer(flatten_max_level=1).normalize(frame.rename(columns=str.upper).assign(**nested))
    pd.testing.assert_frame_equal(flat, frame.assign(user_id=[1, 2]) if nested else frame)


@pytest.mark.filterwarnings("error")
def test_replacing_and_dropping_in_a_frame_warns_of_nothing():
    frame = pd.DataFrame({"a": ["", "x"], "b": ["", ""], "c": [float("nan")] * 2, "d": [1, 2]})
    flat = unnest.DataFrameNormalizer(replace_empty_strings=True, drop_na_columns=True).normalize(frame)
    assert flat.isna().to_dict("list") == {"a": [True, False], "d": [False, False]}
