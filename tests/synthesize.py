#!/usr/bin/env python3
"""Writes a synthetic trace from the rows on standard input, which synth/rows.py describes."""
import argparse
import importlib
import sys
from pathlib import Path

from synth import rows


def synthesize(text: str, trace_format: str, path: Path, options: dict[str, str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    importlib.import_module(f"synth.{trace_format}").write(rows.parse(text), path, **options)


def parse_options(words: list[str]) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in words)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", help="a module of synth/, such as rocpd or rocprof_json")
    parser.add_argument("path", type=Path)
    parser.add_argument("options", nargs="*", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    synthesize(sys.stdin.read(), arguments.format, arguments.path, parse_options(arguments.options))
