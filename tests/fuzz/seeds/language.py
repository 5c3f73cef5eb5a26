"""Every pack that the project holds, and the queries and -e statements of its cases."""
import re
from collections.abc import Iterator

from run_cases import Command

from seeds import case_files, case_steps, project_files


def packs() -> Iterator[bytes]:
    yield from project_files("rules/*.vrule", "examples/**/*.vrule", "kernels/*.vrule", "tests/**/*.vrule")
    yield from case_files("*.vrule")


def commands() -> Iterator[bytes]:
    for step in case_steps():
        if isinstance(step, Command):
            for flag, text in re.findall(r" (query|-e) '([^']+)'", step.text):
                yield (("?" if flag == "query" else "!") + text).encode()


def seeds() -> Iterator[bytes]:
    yield from packs()
    yield from commands()
