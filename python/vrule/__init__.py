"""Checks GPU traces, logs and benchmark results from Python, by running vrun and reading its JSON."""
from ._arguments import Command, Option
from ._commands import check, diff, query
from ._profile import Run, profile
from ._results import CheckResult, DiffResult, Error, Result

__all__ = [
    "CheckResult", "Command", "DiffResult", "Error", "Option", "Result", "Run",
    "check", "diff", "profile", "query",
]
