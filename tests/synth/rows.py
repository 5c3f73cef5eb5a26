"""Rows of the trace model, parsed from text or drawn at random, for the writers of each format."""
import random
import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

Row = dict[str, Any]

UNITS = {
    "": 1, "ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "min": 60 * 10**9,
    "B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "kB": 10**3, "MB": 10**6, "GB": 10**9,
}
WORDS = {"none": None, "true": True, "false": False}
ESCAPES = {"n": "\n", "t": "\t"}
PAIR = re.compile(r'\s*([^\s=]+)=(?:"((?:[^"\\]|\\.)*)"|([^\s"]*))(?=\s|$)')


@dataclass
class Process:
    pid: int
    rank: int | None = None
    tables: dict[str, list[Row]] = field(default_factory=dict)


def _scalar(word: str) -> Any:
    if word in WORDS:
        return WORDS[word]
    if re.fullmatch(r"-?0x[0-9a-fA-F]+", word):
        return int(word, 16)
    number = re.fullmatch(r"(-?\d+(?:\.\d+)?)([A-Za-z]*)", word)
    if not number or number[2] not in UNITS:
        return word
    if "." in word and not number[2]:
        return float(word)
    return round(Fraction(number[1]) * UNITS[number[2]])


def _unescape(escape: re.Match[str]) -> str:
    return ESCAPES.get(escape[1]) or escape[1]


def _row(text: str) -> Row:
    row: Row = {}
    at = 0
    while at < len(text):
        pair = PAIR.match(text, at)
        if not pair:
            raise ValueError(f"expected key=value at {text[at:].strip()!r}")
        key, quoted, bare = pair.groups()
        word = bare if quoted is None else re.sub(r"\\(.)", _unescape, quoted)
        if key.startswith("args."):
            row.setdefault("args", {})[key.removeprefix("args.")] = word
        else:
            row[key] = _scalar(word) if quoted is None else word
        at = pair.end()
    return row


def parse(text: str) -> list[Process]:
    """Reads lines of `TABLE key=value ...`; `process pid=7 rank=0` starts another process.

    A quoted value is text, and so is every argument, spelt as written. `none` is None: a missing value.
    Keys are not checked, so a row may carry words for its writer.
    """
    processes: list[Process] = []
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("#"):
            continue
        table, _, rest = line.partition(" ")
        row = _row(rest)
        if table == "process" or not processes:
            header = row if table == "process" else {}
            processes.append(Process(header.get("pid", 100 + len(processes)), header.get("rank")))
        if table != "process":
            processes[-1].tables.setdefault(table, []).append(row)
    return processes or [Process(100)]


KERNEL_NAMES = ["gemm", "void reduce<float>(float*, int)", "ncclAllReduce", "softmax"]
HOST_CALLS = ["hipMalloc", "hipFree", "hipDeviceSynchronize", "hipStreamSynchronize", "hipGetLastError"]
ARGUMENTS = ["0", "7", "64", "100", "4096", "-1", "0x40", "0x1000", "6.4e1", "nullptr", "hipSuccess"]


def _interval(rng: random.Random, earliest: int) -> Row:
    # A coarse grid makes ties and touching ranges common.
    start = earliest + 10 * rng.randrange(30)
    return {"start": start, "end": start + 10 * rng.choice([0, 1, 1, 2, 5, 12])}


def _kernel(rng: random.Random) -> Row:
    row: Row = {"name": rng.choice(KERNEL_NAMES), "device": 0, "stream": rng.randint(1, 3)}
    for axis in "xyz":
        size = rng.choice([32, 64, 256]) if axis == "x" else rng.choice([1, 1, 2])
        row[f"workgroup.{axis}"] = size
        row[f"grid.{axis}"] = size * rng.randint(1, 4)
    return row


def _copy(rng: random.Random) -> Row:
    direction = rng.choice(["h2d", "d2h"])
    return {"direction": direction, "bytes": rng.choice([0, 64, 4096, 2**20]), "stream": rng.randint(1, 3)}


def _random_process(rng: random.Random, pid: int, rank: int) -> Process:
    tables: dict[str, list[Row]] = {"calls": [], "kernels": [], "copies": [], "markers": []}
    launchers = {"hipLaunchKernel": ("kernels", _kernel), "hipMemcpyAsync": ("copies", _copy)}
    names = [*launchers, *rng.choices([*HOST_CALLS, *launchers, *launchers], k=rng.randint(4, 24))]
    for correlation, name in enumerate(names, 1):
        shared = {"tid": pid + rng.randrange(2), "correlation": correlation}
        args = {key: rng.choice(ARGUMENTS) for key in ("size", "flags") if rng.random() < 0.7}
        call: Row = {"api": "hip", "name": name, "args": args, **shared, **_interval(rng, 1000)}
        tables["calls"].append(call)
        if name in launchers:
            table, make = launchers[name]
            tables[table].append({**make(rng), **shared, **_interval(rng, call["start"])})
    for correlation in range(len(names) + 1, len(names) + 1 + rng.randint(1, 4)):
        marker: Row = {"name": rng.choice(["step", "step", "load"]), "tid": pid, "correlation": correlation}
        tables["markers"].append({**marker, **_interval(rng, 1000)})
    for rows in tables.values():
        rng.shuffle(rows)
    return Process(pid, rank, tables)


def random_trace(seed: int) -> list[Process]:
    """One to three processes of calls, markers, and the kernels and copies that the calls launched."""
    rng = random.Random(seed)
    return [_random_process(rng, 100 * (rank + 1), rank) for rank in range(rng.randint(1, 3))]
