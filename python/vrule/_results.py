"""What vrun answered: a result, or the error that kept it from giving one."""
from __future__ import annotations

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
