#!/usr/bin/env python3
"""Times examples/kernel-dispatches.vrule against the same checks written with Python's json.load.

Usage: bench/dispatches.py BUILD_DIR TRACE.json[.gz]
"""

import gzip
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 7


def check_in_python(path: str) -> int:
    """Prints the number of dispatches, and returns an exit status as vrun would."""
    with (gzip.open(path) if path.endswith(".gz") else open(path, "rb")) as file:
        process = json.load(file)["rocprofiler-sdk-tool"][0]
    dispatches = process["buffer_records"]["kernel_dispatch"]
    sound = len(dispatches) > 0
    for dispatch in dispatches:
        start, end = dispatch["start_timestamp"], dispatch["end_timestamp"]
        grid, group = dispatch["dispatch_info"]["grid_size"], dispatch["dispatch_info"]["workgroup_size"]
        sound &= 0 < start < end <= start + 1_000_000_000
        sound &= min(grid["x"], grid["y"], grid["z"]) > 0 and 0 < group["x"] * group["y"] * group["z"] <= 1024
    print(len(dispatches))
    return 0 if sound else 1


def measure(command: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB of a command, which must pass."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{command[0]} exited with {child.returncode}, so the two do not agree")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        sys.exit(__doc__)
    if arguments[0] == "--python":
        return check_in_python(arguments[1])
    build, trace = arguments
    python = [sys.executable, __file__, "--python", trace]
    count = subprocess.run(python, capture_output=True, text=True, check=True).stdout.strip()
    vrun = [f"{build}/vrun", str(ROOT / "examples/kernel-dispatches.vrule"), trace, f"-Ddispatches={count}"]
    rounds = [(measure(vrun), measure(python)) for _ in range(REPEATS)]
    ours, theirs = ([statistics.median(column) for column in zip(*side)] for side in zip(*rounds))
    print(f"{count} dispatches, medians of {REPEATS} runs\n{'':8}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for name, row in ("vrun", ours), ("Python", theirs), ("ratio", [b / a for a, b in zip(ours, theirs)]):
        print(f"{name:8}{row[0]:8.3f}{row[1]:8.3f}{row[2]:9.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
