"""Sources, which the target compiles before they are mutated, and the project's compiled packs."""
from collections.abc import Iterator

from seeds import language, project_files


def seeds() -> Iterator[bytes]:
    yield from language.packs()
    yield from (b"rule r {\n" + text[1:] + b"\n}" for text in language.commands() if text.startswith(b"!"))
    yield from project_files("tests/**/*.vpack")
