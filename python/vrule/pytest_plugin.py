"""Makes pytest run test_*.vrule files. Each cell of a workload is an item, and so is each `test` block."""
from __future__ import annotations

import os
import re
import warnings
from fnmatch import fnmatch
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

import pytest

import vrule

from . import _programs
from ._arguments import as_utf8
from ._results import CheckResult, Error, failure_message, headline

SUITES = "test_*.vrule"
SKIPPED = 77
# The names of the parameters of each suite that has been listed.
_PARAMS = pytest.StashKey["dict[Path, set[str]]"]()


class RuleWarning(UserWarning):
    """A rule of `severity warning` does not hold."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vrule")
    group.addoption("--vrule-define", action="append", default=[], metavar="NAME=VALUE",
                    help=f"set a parameter of the {SUITES} suites, as vrun's -D does (repeatable)")
    group.addoption("--vrule-update", action="store_true",
                    help="make run.diff(FILE) write FILE, by setting VRULE_UPDATE=1")
    parser.addini("vrule_define", "one NAME=VALUE on each line, as for --vrule-define", type="linelist")


def pytest_configure(config: pytest.Config) -> None:
    known: dict[Path, set[str]] = {}
    config.stash[_PARAMS] = known
    for definition in _definitions(config):
        if not re.match(r"[^=]+=", definition):
            raise pytest.UsageError(f"--vrule-define and vrule_define take NAME=VALUE, not '{definition}'")
    # Each of xdist's workers gets the same options, and comes here too.
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    if config.getoption("vrule_update"):
        patch.setenv("VRULE_UPDATE", "1")
    else:
        # A variable that was left in the shell would make every run.diff() pass.
        patch.delenv("VRULE_UPDATE", raising=False)


@pytest.fixture(name="vrule", scope="session")
def vrule_module() -> ModuleType:
    """The module vrule, so that a test need not import it."""
    return vrule


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Suite | None:
    # As with Python files, one that the command line names may have any name.
    is_named = file_path.suffix == ".vrule" and parent.session.isinitpath(file_path)
    if is_named or fnmatch(file_path.name, SUITES):
        suite: Suite = Suite.from_parent(parent, path=file_path)
        return suite
    return None


def _definitions(config: pytest.Config) -> list[str]:
    """The command line's come last, because vrun takes the later of two values."""
    return [*config.getini("vrule_define"), *config.getoption("vrule_define")]


def _vrun(config: pytest.Config, subcommand: str, suite: Path, *words: str) -> CheckResult:
    """Runs vrun where pytest was started, even if a test has since changed the directory."""
    folder = config.invocation_params.dir
    name = os.path.relpath(suite, folder)
    # Otherwise vrun would take the name for an option or a built-in pack.
    if name.startswith(("-", "std/")):
        name = "./" + name
    # pytest does not shard by these variables, so vrun must not drop cells or a part of their work.
    if subcommand == "run" and {"SHARD_INDEX", "TOTAL_SHARDS"} & os.environ.keys():
        words += ("--shard", "1/1")
    return _programs.run(CheckResult, subcommand, [name, *words], cwd=folder)


def _params_of(config: pytest.Config, suite: Path) -> set[str]:
    known = config.stash[_PARAMS]
    if suite not in known:
        try:
            params = _vrun(config, "check", suite, "--list").report["params"]
        except Error:
            # If pytest collects this suite, the error is reported then.
            params = []
        known[suite] = {param["name"] for param in params}
    return known[suite]


def _all_suites(config: pytest.Config) -> Iterator[Path]:
    """Yields the project's suites, even those that are not collected. The quickest to find come first."""
    yield from list(config.stash[_PARAMS].keys())
    named = [config.invocation_params.dir / argument.partition("::")[0] for argument in config.args]
    yield from (path for path in named if path.suffix == ".vrule")
    for top in (*named, config.rootpath):
        for folder, folders, files in os.walk(top):
            folders[:] = [name for name in folders
                          if not any(fnmatch(name, pattern) for pattern in config.getini("norecursedirs"))]
            yield from (Path(folder, name) for name in files if fnmatch(name, SUITES))


def _id_of(cell: str) -> str:
    """Before the first bracket, `::` would begin another part of the node id."""
    workload, bracket, values = cell.partition("[")
    return workload.replace("::", ".") + bracket + values


def _marker_for(config: pytest.Config, tag: str) -> pytest.MarkDecorator:
    """Returns a registered marker that -m can spell, and that only labels an item."""
    name = re.sub(r"[^\w.+-]", "_", tag)
    # Markers that do something take arguments, and are registered like `skip(reason=None): ...`.
    lines = config.getini("markers")
    takes_arguments = any(line.startswith(name + "(") for line in lines)
    if takes_arguments or name.startswith("_") or name in ("and", "or", "not"):
        name = "tag_" + name
    if not any(line.partition(":")[0].strip() == name for line in lines):
        config.addinivalue_line("markers", f"{name}: a tag in a vrule suite")
    marker: pytest.MarkDecorator = getattr(pytest.mark, name)
    return marker


class Suite(pytest.File):
    """A .vrule file. Collecting it only lists it, which executes nothing."""

    def collect(self) -> list[Check]:
        try:
            listing = _vrun(self.config, "check", self.path, "--list").report
            defines = self._defines({param["name"] for param in listing["params"]})
            if listing["workloads"]:
                listing = _vrun(self.config, "run", self.path, "--list", *defines).report
        except Error as error:
            raise self.CollectError(str(error)) from None
        items = [Check.from_parent(self, name=_id_of(cell["name"]), entry=cell, subcommand="run",
                                   words=[*defines, "--cell", as_utf8(cell["name"])])
                 for cell in listing["cells"] or []]
        # Between brackets, a title may hold the `::` that separates the parts of a node id.
        items += [Check.from_parent(self, name=f"test[{test['name']}]", entry=test, subcommand="test",
                                    words=[*defines, "--test", as_utf8(test["name"])])
                  for test in listing["tests"]]
        if not items:
            raise self.CollectError(
                f"{self.path.name} has no workload and no test, so nothing would check its rules.\n"
                "Add a `workload` that makes a run, or a `test` that gives one. If the file is a pack for "
                "vrule.check() or `use`, give it a name that does not begin with test_.")
        return items

    def _defines(self, params: set[str]) -> list[str]:
        """Returns the -D options for this suite. A value may be meant for another, but not for none."""
        self.config.stash[_PARAMS][self.path] = params
        words = []
        for definition in _definitions(self.config):
            name = definition.partition("=")[0]
            if name in params:
                words += ["-D", definition]
            elif not any(name in _params_of(self.config, other) for other in _all_suites(self.config)):
                choices = ", ".join(sorted(params)) or "none"
                raise Error(f"--vrule-define or vrule_define sets '{name}', but no suite that compiles has "
                            f"such a parameter; {self.path.name} has: {choices}")
        return words


class Check(pytest.Item):
    """A cell or a `test` block, which one call of vrun checks."""

    def __init__(self, *, entry: dict[str, Any], subcommand: str, words: list[str], **node: Any) -> None:
        super().__init__(**node)
        self.entry, self.subcommand, self.words = entry, subcommand, words
        for tag in entry["tags"]:
            self.add_marker(_marker_for(self.config, tag))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.entry["line"] - 1, self.name

    def runtest(self) -> None:
        result = _vrun(self.config, self.subcommand, self.path, *self.words)
        rules, name = result.rules, self.entry["name"]
        if self.subcommand == "run" and [cell["name"] for cell in result.report["cells"]] != [name]:
            # vrun takes a name that no cell has for a glob.
            raise Error(f"the suite no longer has the cell {name}; it changed after it was collected")
        if result.exit_code == SKIPPED:
            # The location makes pytest's summary name the suite, and not this file.
            raise pytest.skip.Exception(_why_skipped(rules), _use_item_location=True)
        if not result:
            raise Error(failure_message(result))
        self.add_report_section("call", "stdout", result.text)
        with warnings.catch_warnings():
            # Such a rule fails nothing, even in a project that turns warnings into errors.
            warnings.simplefilter("always", RuleWarning)
            for rule in rules:
                if rule["verdict"] == "warn":
                    self.warn(RuleWarning(headline(rule)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if not isinstance(excinfo.value, Error):
            return super().repr_failure(excinfo, style)
        # The style "value" has no traceback. The summary and --tb=line show the crash, which is in the suite.
        shown: Any = excinfo.getrepr(style="value", chain=False)
        crash: Any = excinfo.getrepr(style="line", chain=False).reprcrash
        crash.path, crash.lineno, crash.message = str(self.path), self.entry["line"], str(excinfo.value)
        return type(shown)([(shown.reprtraceback, crash, None)])


def _why_skipped(rules: list[dict[str, Any]]) -> str:
    reasons = []
    for rule in rules:
        if rule["verdict"] == "waived":
            reasons.append(f"{rule['name']} is waived: {rule['waiver']['reason']}")
        elif rule["verdict"] == "skip":
            reasons += [in_format["reason"] for in_format in rule["formats"]]
    return "; ".join(dict.fromkeys(filter(None, reasons))) or "every rule was skipped"
