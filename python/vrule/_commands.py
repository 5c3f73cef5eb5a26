"""vrun's check, query and diff as functions. Every keyword argument sets a parameter of the pack."""
from __future__ import annotations

import os
from typing import Any, Iterable

from . import _programs
from ._arguments import Input, Option, Path, as_utf8, command_line
from ._results import CheckResult, DiffResult, Error, Result


def check(pack: Input, /, *inputs: Input, **params: object) -> CheckResult:
    """Checks each input against the pack. The result is false if a rule fails, or if all are skipped."""
    return _programs.run(CheckResult, "check", command_line([pack, *inputs], params))


def diff(old: Path | Iterable[Path], new: Path | Iterable[Path], /, *options: Option,
         **params: object) -> DiffResult:
    """Compares two runs, or two lists of runs. The result is false if the new side is slower."""
    sides = [[side] if isinstance(side, (str, bytes, os.PathLike)) else side for side in (old, new)]
    words = command_line([*options, *sides[0], Option("--vs"), *sides[1]], params)
    return _programs.run(DiffResult, "diff", words)


def query(expression: str, /, *inputs: Input) -> Any:
    """Returns the expression's value. With several inputs, it returns rows that each name their `run`."""
    # The space keeps a leading minus sign from being taken for an option.
    words = [as_utf8(" " * expression.startswith("-") + expression), *command_line(inputs, {})]
    answer = _programs.run(Result, "query", words, text=False)
    if not answer:
        reasons = (result["reason"] for result in answer.report["results"] if result["reason"])
        raise Error(f"`{expression}` has no value: " + (answer.text or "; ".join(reasons)))
    values: dict[str, Any] = {}
    for result in answer.report["results"]:
        if values.setdefault(result["run"], result["value"]) != result["value"]:
            formats = (other["format"] for other in answer.report["results"] if other["run"] == result["run"])
            raise Error(f"the formats in {result['run']} ({', '.join(formats)}) disagree on `{expression}`; "
                        "name the file of one format")
    if sum(not isinstance(item, Option) for item in inputs) <= 1:
        return answer.report["results"][0]["value"]
    return [{"run": run, **(item if isinstance(item, dict) else {"value": item})}
            for run, value in values.items() for item in (value if isinstance(value, list) else [value])]
