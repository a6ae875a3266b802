"""These tests run against the installed package. In a checkout: pip install -e ./python && pytest python"""

import os

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def postgres():
    """The URL of a server. Without one the test skips, unless .ci/run has forbidden that."""
    url = os.environ.get("UNNEST_TEST_POSTGRES")
    if not url:
        stop = pytest.fail if os.environ.get("UNNEST_TEST_REQUIRE") else pytest.skip
        stop("needs UNNEST_TEST_POSTGRES")
    return url
