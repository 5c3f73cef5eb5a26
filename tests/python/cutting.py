"""Cuts a file at many lengths, and finds those that vrun misses although the format shows the cut."""
import os
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import harness

IS_THOROUGH = bool(os.environ.get("VRULE_THOROUGH"))
SQLITE_PAGE = 4096
ZEROES_OF_A_CRASH = 8

# Whether the first so many bytes of a file look like a whole one. docs/damage.md has the same list.
Blind = Callable[[bytes, int], bool]


def nowhere(data: bytes, length: int) -> bool:
    return False


def in_trailing_space(data: bytes, length: int) -> bool:
    return not data[length:].strip()


def between_rows(data: bytes, length: int) -> bool:
    """At a line end, or just before one."""
    return length > 0 and (data[length - 1] in b"\r\n" or data[length] in b"\r\n")


def between_packets(data: bytes, length: int) -> bool:
    at = 0
    while at < length:
        size = shift = 0
        while True:
            at += 1
            size |= (data[at] & 0x7F) << shift
            shift += 7
            if data[at] < 0x80:
                break
        at += 1 + size
    return 0 < length == at


def between_events(data: bytes, length: int) -> bool:
    """Of a Chrome trace that is a bare array, whose `]` is optional."""
    bare = re.sub(rb'"(\\.|[^"\\])*"', b"", data[:length])
    return b"}" in bare and b'"' not in bare and bare.count(b"{") == bare.count(b"}")


@dataclass
class Specimen:
    """One rank's file. `name` has {} in place of the rank."""
    name: str
    data: bytes
    table: str
    blind: Blind = nowhere
    opening: int = 0  # given alone, text that is shorter is a log with no such table
    may_end_in_nuls: bool = False  # a few may be strays, or part of its last value


def lengths(data: bytes, count: int) -> list[int]:
    """Near the start, where a file is recognised; near the end; round line ends; and anywhere."""
    rng = random.Random(len(data))
    ends = [match.start() + step for match in re.finditer(b"\n", data[:20000]) for step in (-2, -1, 0, 1)]
    pools = [range(8), range(400), range(len(data) - 12, len(data)), ends or [0], range(len(data)),
             range(0, len(data), SQLITE_PAGE)]
    chosen = {0, *(rng.choice(pools[i % len(pools)]) for i in range(count))}
    return sorted(length for length in chosen if 0 <= length < len(data))


def damaged(specimen: Specimen, count: int) -> Iterator[tuple[str, bytes, bool, int]]:
    """What was done, the bytes, whether the damage cannot show, and how much is left."""
    data = specimen.data
    for length in lengths(data, count):
        yield f"cut at {length}", data[:length], specimen.blind(data, length), length
        if data.startswith(b"SQLite"):  # It has no checksums, so only a page that is lost whole shows.
            length -= length % SQLITE_PAGE
        if any(data[length:]) and (IS_THOROUGH or length % 2 == 0):
            is_blind = specimen.may_end_in_nuls and len(data) - length < ZEROES_OF_A_CRASH
            yield f"zeroes from {length}", data[:length].ljust(len(data), b"\0"), is_blind, length


def misses(specimen: Specimen, folder: Path, count: int) -> list[str]:
    """Tries each damaged form alone, and in a directory beside a sound file."""
    sound, other = (folder / specimen.name.format(rank) for rank in (0, 1))
    sound.write_bytes(specimen.data)
    query = ("-j", "2", "-e", f"some {specimen.table}")
    whole = harness.vrun(*query, sound)
    found = [f"the whole file: {whole.stderr}"] if whole.returncode else []
    for what, data, is_blind, length in damaged(specimen, count):
        other.write_bytes(data)
        for run in (other, folder):
            result = harness.vrun(*query, run)
            is_named = result.returncode == 2 and other.name in result.stderr
            is_unchecked = result.returncode == 1 and run == other and length < specimen.opening
            if not (is_named or is_unchecked or (is_blind and result.returncode in (0, 1))):
                found.append(f"{what}, after {specimen.data[:length][-24:]!r}, "
                             f"{'alone' if run == other else 'beside another'}: "
                             f"exit code {result.returncode} {result.stderr[:99]}")
    sound.unlink()
    other.unlink()
    return found
