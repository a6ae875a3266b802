"""Runs the pycon blocks of the manual, each page in a copy of examples/."""

import doctest
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import unnest

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_examples(page):
    shutil.copytree(REPOSITORY / "examples", ".", dirs_exist_ok=True)
    blocks = re.findall(r"^```pycon\n(.*?)^```$", (REPOSITORY / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {"__name__": "manual"}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ({}, {}),
        ({"max_level": 1}, {"flatten_max_level": 1}),
        ({"record_path": "orders", "meta": [["shop", "Id"]]}, {"records": "orders", "carry": ["shop.Id"]}),
        ({"record_path": ["orders", "items"]}, {"records": "orders[].items"}),
    ],
)
def test_the_table_of_json_normalize(theirs, ours):
    shops = [{"shop": {"Id": n, "at": {"city": "Leeds"}}, "orders": [{"items": [{"sku": "A"}] * n}]} for n in (1, 2)]
    rows = unnest.normalize(shops, flatten_separator=".", keep_names=True, **ours).to_dicts()
    assert rows == pd.json_normalize(shops, **theirs).to_dict("records")
