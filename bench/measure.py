"""Runs commands, checks that their answers agree, and prints what they cost."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable


@dataclass
class Contender:
    name: str
    command: list[str | Path]
    # Turns its output into something that can be compared with the others'. It is None for a yardstick, which
    # does other work and only sets the scale.
    answer: Callable[[str], object] | None = json.loads
    statuses: tuple[int, ...] = (0,)
    size: int = 0  # bytes that it reads, if a rate is worth showing


@dataclass
class Cost:
    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)


def run_once(contender: Contender, cost: Cost) -> object:
    # A child inherits its parent's peak memory, so a small program must stand between.
    timer = shutil.which("time")
    if not timer:
        raise SystemExit("GNU time is needed: apt-get install time")
    with tempfile.NamedTemporaryFile("r") as usage:
        began = time.perf_counter()
        result = subprocess.run(
            [timer, "-q", "-f", "%U %S %M", "-o", usage.name, *contender.command],
            capture_output=True,
            text=True,
        )
        cost.wall.append(time.perf_counter() - began)
        user, system, kibibytes = map(float, usage.read().split())
    if result.returncode not in contender.statuses:
        raise SystemExit(f"{contender.name} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    cost.cpu.append(user + system)
    cost.memory.append(kibibytes * 1024 / 1e6)
    return contender.answer(result.stdout) if contender.answer else None


def against_yardstick(contender: Contender, yardstick: Contender, time_ratio: float) -> str:
    if contender.size == yardstick.size:
        return f"{contender.name} takes {time_ratio:.2f} times as long as {yardstick.name}."
    rate_ratio = contender.size / yardstick.size / time_ratio
    return f"{contender.name} reads {rate_ratio:.2f} times as many bytes a second as {yardstick.name}."


def race(title: str, contenders: list[Contender], repeats: int) -> None:
    """Prints medians, with ratios to the first contender. One that takes over 5 s runs only once."""
    costs = [Cost() for _ in contenders]
    answers = {}
    for _ in range(repeats):
        for contender, cost in zip(contenders, costs):
            if not cost.wall or cost.wall[0] < 5:
                answer = run_once(contender, cost)
                if contender.answer:
                    answers[contender.name] = answer
    first = answers[contenders[0].name]
    if any(answer != first for answer in answers.values()):
        raise SystemExit(f"{title}: the answers differ: {answers}")
    print(f"\n{title}. All answer {json.dumps(first)}.\n")
    print("| | wall s | CPU s | peak MB | MB/s | time ratio | CPU ratio | memory ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    medians = [[statistics.median(runs) for runs in (cost.wall, cost.cpu, cost.memory)] for cost in costs]
    for contender, (wall, cpu, memory) in zip(contenders, medians):
        rate = f"{contender.size / wall / 1e6:.0f}" if contender.size else ""
        print(
            f"| {contender.name} | {wall:.3f} | {cpu:.2f} | {memory:.0f} | {rate} "
            f"| {wall / medians[0][0]:.1f} | {cpu / max(medians[0][1], 0.01):.1f} "
            f"| {memory / medians[0][2]:.1f} |",
            flush=True,
        )
    for contender, (wall, _, _) in zip(contenders, medians):
        if not contender.answer:
            print(f"\n{against_yardstick(contenders[0], contender, medians[0][0] / wall)}", flush=True)
