"""These tests run against the installed package. In a checkout: pip install -e ./python && pytest python"""

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
