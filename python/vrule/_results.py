"""What vrun answered: a result, or the error that kept it from giving one."""
from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any


class Error(Exception):
    """vrun gave no verdict or no value. The message names the cause."""


@dataclass(frozen=True, repr=False)
class Result:
    """vrun's exit code, its text report and its JSON report. It is true only if vrun exited with 0."""

    exit_code: int
    text: str
    report: dict[str, Any]

    @property
    def verdict(self) -> str:
        return str(self.report["verdict"])

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __repr__(self) -> str:
        return self.text


class CheckResult(Result):
    """The result of checking a pack."""

    @property
    def rules(self) -> list[dict[str, Any]]:
        """One entry for each rule on each input."""
        return list(self.report["rules"])


class DiffResult(Result):
    """The result of comparing runs. It is false for a regression."""

    @property
    def changes(self) -> list[dict[str, Any]]:
        """What moved, with the causes of a regression first."""
        return list(self.report["changes"])


def headline(rule: dict[str, Any]) -> str:
    """Returns the cause in one line, since pytest's summary shows only the first line of a failure."""
    cause = (rule["headline"] or rule["verdict"]).rstrip(":")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", f"{rule['name']}: {cause}")


def failure_message(result: Result) -> str:
    """Returns the text report. A check's may begin with rules that pass, so its first failure goes on top."""
    rules = result.rules if isinstance(result, CheckResult) else []
    failed = [rule for rule in rules if rule["verdict"] in ("fail", "unchecked")]
    return "\n".join([*map(headline, failed[:1]), result.text])
