#!/usr/bin/env python3
"""Runs .case files, and the examples in Markdown pages, against the built programs.

A .case file holds:

    === TITLE                  starts a case, in a fresh directory; files before the first go to every case
    --- PATH                   a file; its lines follow
    --- PATH as FORMAT k=v     a synthetic trace, which synth/FORMAT.py writes from the rows that follow;
                               `as A,B` runs the case once for each, with $FORMAT set
    $ COMMAND                  a bash command, continued by lines that begin with `> `; its output follows
    [N]                        its exit status, if not 0

An expected line that ends in ` (glob)` may hold `*`. In a page, `console` blocks hold such commands, and
blocks with title="PATH" are files; the whole page runs in one directory, which holds examples/.
"""
import argparse
import difflib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from synthesize import parse_options, synthesize

ROOT = Path(__file__).resolve().parents[1]
GLOB = " (glob)"


class CaseError(Exception):
    """The case is ill-formed, or one of its commands never ended."""


@dataclass
class File:
    path: str
    formats: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)


@dataclass
class Command:
    text: str
    output_at: int  # how many lines of the case file come before its output
    lines: list[str] = field(default_factory=list)


@dataclass
class Case:
    title: str
    line: int
    steps: list[File | Command]
    has_examples: bool = False


def without_blank_end(lines: list[str]) -> list[str]:
    end = len(lines)
    while end and not lines[end - 1]:
        end -= 1
    return lines[:end]


def parse_file_header(header: str) -> File:
    path, _, how = header.partition(" as ")
    formats, *options = how.split() or [""]
    return File(path.strip(), formats.split(",") if formats else [], parse_options(options))


def add_line(steps: list[File | Command], line: str, number: int) -> None:
    """Starts a command, continues one, or adds a line to the last step."""
    last = steps[-1] if steps else None
    if line.startswith("$ "):
        steps.append(Command(line[2:], number))
    elif isinstance(last, Command) and not last.lines and line.startswith("> "):
        last.text += "\n" + line[2:]
        last.output_at = number
    elif last:
        last.lines.append(line)
    elif line and not line.startswith("#"):
        raise CaseError(f"line {number} belongs to no file or command")


def parse_cases(lines: list[str]) -> list[Case]:
    common: list[File | Command] = []
    cases: list[Case] = []
    for number, line in enumerate(lines, 1):
        steps = cases[-1].steps if cases else common
        if line.startswith("=== "):
            cases.append(Case(line[4:], number, []))
        elif line.startswith("--- "):
            steps.append(parse_file_header(line[4:]))
        else:
            add_line(steps, line, number)
    if not cases:
        raise CaseError("there is no case")
    for case in cases:
        if not any(isinstance(step, Command) for step in case.steps):
            raise CaseError(f"the case at line {case.line} has no command")
        case.steps[:0] = common
    return cases


def parse_page(lines: list[str]) -> list[Case]:
    steps: list[File | Command] = []
    block: list[File | Command] | None = None
    fence = ""
    for number, line in enumerate(lines, 1):
        if not fence and (opening := re.match(r"(`{3,})(\w*)(?: title=\"(.*)\")?", line)):
            fence = opening[1]
            block = [parse_file_header(opening[3])] if opening[3] else [] if opening[2] == "console" else None
        elif fence and line == fence:
            steps += block or []
            fence, block = "", None
        elif block and isinstance(block[0], File):
            block[0].lines.append(line)
        elif block is not None:
            add_line(block, line, number)
    if fence:
        raise CaseError("a code block is not closed")
    return [Case("examples", 1, steps, has_examples=True)]


def formats_of(case: Case) -> list[str]:
    """The formats to run the case with. Files that offer a choice must all offer the same one."""
    choices = {tuple(s.formats) for s in case.steps if isinstance(s, File) and len(s.formats) > 1}
    if len(choices) > 1:
        raise CaseError(f"the files of the case at line {case.line} list different formats")
    return list(choices.pop()) if choices else [""]


def write_file(file: File, chosen: str, directory: Path) -> None:
    path = directory / file.path
    text = "".join(line + "\n" for line in without_blank_end(file.lines))
    if file.formats:
        synthesize(text, chosen if len(file.formats) > 1 else file.formats[0], path, file.options)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def run_command(command: Command, directory: Path, env: dict[str, str], time_limit: float) -> list[str]:
    with subprocess.Popen(["bash", "-c", command.text], cwd=directory, env=env, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True) as shell:
        try:
            output = shell.communicate(timeout=time_limit)[0]
        except subprocess.TimeoutExpired:
            os.killpg(shell.pid, signal.SIGKILL)
            raise CaseError(f"line {command.output_at}: still running after {time_limit:g} s") from None
    printed = without_blank_end(output.decode(errors="backslashreplace").split("\n"))
    lines = keep_globs(command.lines, printed)
    return lines + [f"[{shell.returncode}]"] if shell.returncode else lines


def glob_matches(expected: str, line: str) -> bool:
    pattern = ".*".join(map(re.escape, expected.removesuffix(GLOB).split("*")))
    return expected.endswith(GLOB) and re.fullmatch(pattern, line) is not None


def keep_globs(expected: list[str], actual: list[str]) -> list[str]:
    """Spells each actual line as the expected line that it matches, trying the one in its place first."""
    result = []
    for index, line in enumerate(actual):
        candidates = expected[index:index + 1] + expected
        result.append(next((want for want in candidates if want == line or glob_matches(want, line)), line))
    return result


def run_case(case: Case, chosen: str, options: argparse.Namespace) -> list[tuple[Command, list[str]]]:
    """Gives each command with what it printed."""
    env = {key: value for key, value in os.environ.items() if key not in ("NO_COLOR", "GITHUB_ACTIONS")}
    # Commands use this Python, since one behind a version manager takes twice as long to start.
    path = f"{options.bin.resolve()}:{Path(sys.executable).parent}:{env['PATH']}"
    env.update(PATH=path, ROOT=str(ROOT), FORMAT=chosen, LC_ALL="C.UTF-8")
    # The manual's examples of pytest use the checkout's plugin, and no other that this machine may have.
    env.update(PYTHONPATH=os.pathsep.join(filter(None, [str(ROOT / "python"), env.get("PYTHONPATH")])),
               PYTHONDONTWRITEBYTECODE="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
               PYTEST_PLUGINS="vrule.pytest_plugin")
    results = []
    with tempfile.TemporaryDirectory(prefix="vrule-case-") as name:
        directory = Path(name)
        if case.has_examples:
            shutil.copytree(ROOT / "examples", directory / "examples")
        for step in case.steps:
            if isinstance(step, File):
                write_file(step, chosen, directory)
            else:
                results.append((step, run_command(step, directory, env, options.time_limit)))
    return results


def rewrite(path: Path, lines: list[str], outputs: dict[int, tuple[int, list[str]]]) -> None:
    """Replaces, at each line, so many old lines with the new ones."""
    for at, (old, new) in sorted(outputs.items(), reverse=True):
        lines[at:at + old] = new
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def run_file(path: Path, options: argparse.Namespace) -> bool:
    lines = path.read_bytes().decode("utf-8").removesuffix("\n").split("\n")
    cases = parse_page(lines) if path.suffix == ".md" else parse_cases(lines)
    outputs: dict[int, tuple[int, list[str]]] = {}
    ran = failed = 0
    for case in cases:
        for chosen in formats_of(case):
            for command, actual in run_case(case, chosen, options):
                expected = without_blank_end(command.lines)
                if options.update:
                    # The first format sets the output, and the others must still agree with it.
                    expected = outputs.setdefault(command.output_at, (len(expected), actual))[1]
                ran += 1
                if actual != expected:
                    failed += 1
                    print(f"FAIL {path}:{command.output_at}: {case.title}", f"[{chosen}]" if chosen else "")
                    diff = difflib.unified_diff(expected, actual, "expected", "actual", lineterm="")
                    print(f"$ {command.text}", *diff, "", sep="\n")
    if options.update:
        rewrite(path, lines, outputs)
    print(f"{path}: {ran - failed} of {ran} commands gave the expected output")
    return failed == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--bin", type=Path, default=ROOT / "build", help="the folder of vrun and vrulec")
    parser.add_argument("--update", action="store_true", help="rewrite the expected output")
    parser.add_argument("--time-limit", type=float, default=120, help="seconds that one command may take")
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    passed = True
    for path in options.files:
        try:
            passed &= run_file(path, options)
        except (CaseError, OSError, ValueError) as error:
            print(f"ERROR {path}: {error}")
            passed = False
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
