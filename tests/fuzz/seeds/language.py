"""Every pack that the project holds."""
from collections.abc import Iterator

from seeds import case_files, project_files


def seeds() -> Iterator[bytes]:
    yield from project_files("rules/*.vrule", "examples/**/*.vrule", "kernels/*.vrule", "tests/**/*.vrule")
    yield from case_files("*.vrule")
