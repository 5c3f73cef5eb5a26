"""Spells Python's values as words of vrun's command line."""
from __future__ import annotations

import numbers
import os
import re
from datetime import timedelta
from typing import Iterable, Mapping, Union

Path = Union[str, "os.PathLike[str]"]
_REGEX_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


class Option:
    """An option of vrun, given among the inputs: Option("--rule", "no_sync_call")."""

    def __init__(self, *words: object) -> None:
        self.words = [os.fsdecode(word) if isinstance(word, os.PathLike) else str(word) for word in words]


class Command(Option):
    """A command that vrun runs, in order to check its output and files: Command("./solver", 100)."""

    def __init__(self, *words: object) -> None:
        super().__init__("--", *words)


Input = Union[Path, Option]


def command_line(inputs: Iterable[Input], params: Mapping[str, object]) -> list[str]:
    words: list[str] = []
    command: list[str] = []
    for name, value in params.items():
        text = os.fsdecode(value) if isinstance(value, os.PathLike) else as_utf8(_definition(value))
        words += ["-D", f"{name}={text}"]
    for item in inputs:
        if isinstance(item, Command):
            if command:
                raise TypeError("vrun runs only one Command")
            command = item.words
        elif isinstance(item, Option):
            words += item.words
        else:
            path = os.fsdecode(item)
            words.append("./" + path if path.startswith("-") else path)
    return words + command


def as_utf8(text: str) -> str:
    """Returns the word that reaches vrun as the text's UTF-8, whatever the locale's encoding is."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def _definition(value: object) -> str:
    """-D takes a text or a regex as it is, and anything else as a literal of the language."""
    if isinstance(value, str):
        return value
    if isinstance(value, re.Pattern):
        return _regex(value.pattern, value.flags)
    return _literal(value)


def _literal(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, (str, os.PathLike)):
        return '"' + re.sub(r'[\x00-\x1f"$\\]', lambda m: f"\\u{{{ord(m[0]):x}}}", os.fsdecode(value)) + '"'
    if isinstance(value, re.Pattern):
        # A literal ends at a slash or a line break, and `${` would begin an interpolation.
        escapes = {"/": r"\/", "${": r"$\{", "\n": "\n" if value.flags & re.VERBOSE else r"\n"}
        return _regex(re.sub(r"\\.|/|\$\{|\n", lambda m: escapes.get(m[0], m[0]), value.pattern), value.flags)
    if isinstance(value, (list, tuple, range)):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    raise TypeError(f"a parameter cannot be of type {type(value).__name__}: {value!r}")


def _regex(pattern: str, flags: int) -> str:
    return "/" + pattern + "/" + "".join(letter for flag, letter in _REGEX_FLAGS.items() if flags & flag)
