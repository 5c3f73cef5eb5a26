"""The project's own fixtures, from which each module here picks the seeds of one fuzz target."""
import tempfile
from collections.abc import Iterator
from pathlib import Path

from run_cases import ROOT, Command, File, parse_cases, parse_page, without_blank_end
from synthesize import synthesize


def project_files(*patterns: str) -> Iterator[bytes]:
    """The contents of the files that match, from the project's root."""
    for pattern in patterns:
        yield from (path.read_bytes() for path in sorted(ROOT.glob(pattern)) if path.is_file())


def case_steps() -> Iterator[File | Command]:
    """The files and commands of every .case file and page, each once."""
    for path in sorted([*ROOT.glob("tests/cases/*/*.case"), *ROOT.glob("docs/**/*.md"), ROOT / "README.md"]):
        lines = path.read_bytes().decode().removesuffix("\n").split("\n")
        cases = parse_page(lines) if path.suffix == ".md" else parse_cases(lines)
        yield from {id(step): step for case in cases for step in case.steps}.values()


def text_of(file: File) -> str:
    return "".join(line + "\n" for line in without_blank_end(file.lines))


def case_files(*patterns: str) -> Iterator[bytes]:
    """The files that cases and pages spell out, whose names match."""
    for step in case_steps():
        if isinstance(step, File) and not step.formats and any(map(Path(step.path).match, patterns)):
            yield text_of(step).encode()


def synthetic_traces(trace_format: str) -> Iterator[dict[str, bytes]]:
    """Each trace that a case asks of synth/FORMAT.py, as the contents of its files by their paths."""
    for step in case_steps():
        if isinstance(step, File) and trace_format in step.formats:
            with tempfile.TemporaryDirectory(prefix="vrule-seed-") as name:
                synthesize(text_of(step), trace_format, Path(name, step.path), step.options)
                yield {str(path.relative_to(name)): path.read_bytes()
                       for path in sorted(Path(name).rglob("*")) if path.is_file()}
