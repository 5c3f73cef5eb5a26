"""The stored files that the project holds, synthetic ones with every key, and a -D value of each type."""
import json
from collections.abc import Iterator

from seeds import case_files, project_files

CHECK: dict[str, object] = {"verdict": "fail", "format": "chrome", "file": "a.vrule", "line": 2}
FINDING = {
    **CHECK, "source": "no calls", "turn": "x = 1", "more_turns": 1, "summary": "1 call\nbreaks it",
    "message": "why", "offenders": 2,
    "values": {"d": 5, "x": ["/a/i", None]}, "types": {"d": "duration", "x": ["regex", "fault"]},
    "rows": [{"file": "t.json", "record": "event 1", "cells": {"name": "a", "start": 5},
              "types": {"start": "duration"}}],
    "timeline": [{"kind": "call", "name": "a", "lane": "thread 1", "start": 5, "end": 9, "offender": True},
                 {"kind": "kernel", "name": "b", "lane": "stream 1", "start": 1, "end": 7}]}
MEASURES = [
    {**CHECK, "name": "copy", "labels": {"bytes": 4096}, "value": 3.5, "unit": None, "better": "higher",
     "tolerance": 0.05, "baseline": 4, "types": {"labels": {"bytes": "size"}}},
    {"name": "time", "verdict": "pass", "value": 1, "unit": "ms", "better": None}]
RULE = CHECK | {"name": "speed", "title": "A title", "run": "w[a=1]", "tags": ["a"], "severity": "error",
                "formats": [{"format": "chrome", "verdict": "fail", "reason": None}]}
CELL = {"name": "w[a=1]", "workload": "w", "kept": "out/w", "repeat": "vrun run s", "began": 1,
        "duration": 2}
WAIVER = {"reason": "known", "until": "2030-01-01", "expired": False}
ORIGIN = {"git": "https://example.org/a.git", "rev": "v1", "path": "rules"}
DEFINITIONS = ["i=0x40", "f=5%", "b=false", "d=1.5ms", "s=4KiB", "t=a b", "x=/^a+$/i", 'r={a: [1, "b"]}',
               "l=1,a,2s", "is=[1, 2]", "ds=1ms,0", 'ts=["a", "b"]', "xs=[/a/, /b/m]", "xs=[ab],c"]


def report(rule: dict[str, object], **more: object) -> object:
    verdict = rule["verdict"]
    return {"vrule_report": 1, "verdict": verdict, "summary": {verdict: 1}, "rules": [rule], **more}


def documents() -> Iterator[tuple[bytes, object]]:
    yield b"R", report({**RULE, "findings": [FINDING]})
    yield b"R", report({**RULE, "run": "run", "measures": MEASURES})
    shard = {"index": 1, "count": 1}
    yield b"R", report({**RULE, "measures": MEASURES}, cells=[CELL], shard=shard, suite="1")
    for verdict in ("skip", "pass", "waived", "warn", "unchecked"):
        yield b"R", report({**RULE, "verdict": verdict, "formats": [{"verdict": verdict}], "waiver": WAIVER})
    dependencies = {"a": ORIGIN, "b": {"path": "../b"}, "c": {"git": "../c", "rev": "main"}}
    yield b"M", {"name": "n", "version": "1", "description": "d", "dependencies": dependencies}
    fetched = {"name": "a", **ORIGIN, "commit": "a" * 40, "sha256": {"a": "b" * 64}}
    yield b"L", {"vrule_lock": 1, "packs": [fetched, {"name": "b", "path": "b", "sha256": {}}]}
    yield b"C", {"record_version": 1, "packs": [{"name": "n", "version": "1", "about": "d"}, {"name": "a"}],
                 "uses": [{"from": "a.vrule", "path": "a", "to": "a/a.vrule"}]}


def seeds() -> Iterator[bytes]:
    yield from (kind + json.dumps(document).encode() for kind, document in documents())
    yield from (b"R" + data for data in project_files("tests/compat/**/*.json") if b'"vrule_report"' in data)
    yield from (b"M" + data for data in case_files("vrule.json"))
    yield from (b"L" + data for data in project_files("tests/compat/**/*.lock"))
    yield from (b"D" + definition.encode() for definition in DEFINITIONS)
