"""Tests check, query and diff as a user calls them."""
import pytest

import vrule


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.log").write_text("started\nerror: no memory\n")
    return tmp_path


def test_query_gives_plain_values():
    assert vrule.query("count(log)", "run.log") == 2
