"""Tests check, query and diff as a user calls them."""
import json
import os
import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

import vrule


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run.log").write_text("started\nerror: no memory\n")


def pack(text):
    Path("pack.vrule").write_text(text, encoding="utf-8")
    return Path("pack.vrule")


def trace(name, count=3, time=100):
    """Writes a synthetic trace whose times need more digits than a float has."""
    Path(name).write_text(json.dumps({"traceEvents": [
        {"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, "ts": 1700000000000001 + 1000 * i,
         "dur": time} for i in range(count)]}))
    return name


@pytest.mark.parametrize("body, verdict, shown", [
    ("expect log ~ /started/", "pass", "PASS it"),
    ("no log where text ~ /^error/", "fail", "error: no memory"),
    ("no kernels", "unchecked", "UNCHECKED it"),
    ('skip "not here" when count(log) > 0\nno log', "skip", "not here"),
])
def test_only_a_pass_is_true(body, verdict, shown):
    result = vrule.check(pack(f"rule it {{\n{body}\n}}"), "run.log")
    assert (bool(result), result.verdict) == (verdict == "pass", verdict)
    assert [rule["name"] for rule in result.rules] == ["it"]
    assert shown in str(result) and shown in repr(result)


@pytest.mark.parametrize("name", ["-", "--", "-e", "--help"])
def test_a_name_is_never_an_option(name):
    os.mkdir("diff")
    pack("rule it { some kernels }").rename("diff/pack.vrule")
    assert vrule.check("diff", trace(name), Path(name))
    assert vrule.query("-count(kernels)", name) == -3
    assert vrule.diff(name, Path(name))


@pytest.mark.parametrize("default, value, literal", [
    ("false", True, "true"),
    ("0", -2**62 - 1, str(-2**62 - 1)),
    ("0.5", 1e-7, "0.0000001"),
    ("0.5", 1e22, "1e22"),
    ('""', ' "a", [b]=\n${c} µ ', r'" \"a\", [b]=\n\${c} µ "'),
    ('"x"', "", '""'),
    ('""', Path("a/b"), '"a/b"'),
    ("0s", timedelta(days=1, microseconds=1), "86400000001us"),
    ("0s", "1.5ms", "1500us"),
    ('["x"]', ['a,"b"', " ${c}\\\n", ""], r'["a,\"b\"", " \${c}\\\n", ""]'),
    ('["x"]', [], "[]"),
    ("[0]", (1, -2), "[1, -2]"),
    ("[[0s]]", [[timedelta(seconds=1)]], "[[1s]]"),
    ("{a: 0}", {"a": 1}, "{a: 1}"),
])
def test_a_parameter_arrives_as_it_is(default, value, literal):
    assert vrule.check(pack(f"param p = {default}\nrule it {{ expect p == {literal} }}"), "run.log", p=value)


@pytest.mark.parametrize("flags, matches", [(re.IGNORECASE, True), (0, False)])
def test_a_regex_keeps_its_slashes_and_flags(flags, matches):
    regex = re.compile("/usr/a,\\/\n$", flags)
    rules = pack('param one = /x/\nparam all = [/x/]\nrule a { expect "/USR/a,/\\n" ~ one }\n'
                 'rule b { expect "/USR/a,/\\n" ~ all[0] }')
    result = vrule.check(rules, "run.log", one=regex, all=[regex])
    assert [rule["verdict"] == "pass" for rule in result.rules] == [matches, matches]


def test_a_parameter_may_have_an_arguments_name():
    rules = pack("param pack = 0\nparam inputs = 0\nrule it { expect pack + inputs == 3 }")
    assert vrule.check(rules, "run.log", pack=1, inputs=2)
    with pytest.raises(TypeError, match="NoneType"):
        vrule.check(rules, "run.log", pack=None)


def test_options_and_a_command_go_among_the_inputs():
    rules = pack("param n = 0\nrule a { expect log ~ /said ${n}/ }\nrule b { no log }")
    assert vrule.check(rules, vrule.Command("echo", "said", 7), vrule.Option("--rule", "a"), n=7)


def test_a_query_gives_every_row_exactly():
    rows = vrule.query("kernels", trace("a.json", count=2000))
    assert [row["start"] for row in rows] == [1700000000000001000 + 1000000 * i for i in range(2000)]
    assert vrule.query('kernels where name == "other"', "a.json") == []
    assert vrule.query("2ms + 1ns") == 2000001


def test_rows_of_several_inputs_name_their_run():
    inputs = trace("a.json", count=1), trace("b.json", count=2)
    assert [row["run"] for row in vrule.query("kernels", *inputs)] == ["a.json", "b.json", "b.json"]
    assert vrule.query("count(kernels)", *inputs) == [{"run": "a.json", "value": 1},
                                                      {"run": "b.json", "value": 2}]


def test_diff_is_false_for_a_regression():
    old, new = trace("old.json"), trace("new.json", time=150)
    result = vrule.diff(old, new)
    assert not result and "REGRESSION" in repr(result) and result.changes[0]["name"] == "gemm"
    assert vrule.diff([old, trace("again.json")], [new], max_net=1.0, max_total="100%")


@pytest.mark.parametrize("call, cause", [
    (lambda: vrule.check("std/no-crash", "gone.log"), "gone.log"),
    (lambda: vrule.check("std/no-crash"), "INPUT"),
    (lambda: vrule.check("std/no-crash", "run.log", misspelt=1), "misspelt"),
    (lambda: vrule.check(pack("rule it { no kernls }"), "run.log"), r"pack.vrule:1:14.*kernls"),
    (lambda: vrule.query("max(line of log where line > 9)", "run.log"), "has no value: .+"),
    (lambda: vrule.diff(trace("a.json"), "run.log"), "run.log"),
])
def test_an_error_names_its_cause(call, cause):
    with pytest.raises(vrule.Error, match=cause):
        call()


def test_a_killed_vrun_is_an_error(monkeypatch):
    Path("vrun").write_text("#!/bin/sh\nkill -KILL $$\n")
    os.chmod("vrun", 0o755)
    monkeypatch.setattr("vrule._programs.find", os.path.abspath)
    with pytest.raises(vrule.Error, match="killed by signal 9"):
        vrule.check("std/no-crash", "run.log")


def test_text_arrives_whatever_the_locale():
    pack('param p = ""\nrule it { expect p == "µ" }')
    script = r"""import vrule
assert vrule.check("pack.vrule", "run.log", p="\xb5")
assert vrule.query('"\xb5"', "run.log") == "\xb5"
"""
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", script], check=True, env=env)


def test_a_path_need_not_be_utf8():
    name = trace(os.fsdecode(b"a \xff.json"))
    assert vrule.diff(name, os.fsencode(name))


def test_importing_brings_in_no_large_package():
    for name in "torch", "pandas", "pytest":
        Path(name + ".py").write_text("raise SystemExit(1)")
    subprocess.run([sys.executable, "-c", "import vrule"], check=True)
