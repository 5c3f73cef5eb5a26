#!/usr/bin/env python3
"""Shows that a loop over steps is a join: ten times the steps and calls take about ten times as long.

Usage: bench/steps.py BUILD_DIR
"""

import sys
import tempfile
from pathlib import Path

from dispatches import measure

CALLS_A_STEP = 100
RULE = f'for s in markers {{ expect count(calls during s) == {CALLS_A_STEP} }}'
HEADER = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"


def write_run(folder: Path, steps: int) -> None:
    """A synthetic rocprofv3 CSV set."""
    with open(folder / "1_marker_api_trace.csv", "w") as markers:
        markers.write(HEADER)
        for step in range(1, steps + 1):
            start = step * CALLS_A_STEP * 10
            markers.write(f"MARKER_CORE_RANGE_API,step,1,1,{step},{start},{start + CALLS_A_STEP * 10}\n")
    with open(folder / "1_hip_api_trace.csv", "w") as calls:
        calls.write(HEADER)
        calls.writelines(f"HIP_RUNTIME_API,hipLaunchKernel,1,1,{call},{call}0,{call}5\n"
                         for call in range(CALLS_A_STEP, (steps + 1) * CALLS_A_STEP))


def main(build: str) -> None:
    print(f"{'steps':>8}{'calls':>10}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    times = []
    for steps in 10_000, 100_000:
        with tempfile.TemporaryDirectory() as folder:
            write_run(Path(folder), steps)
            wall, cpu, memory = measure([f"{build}/vrun", "-e", RULE, folder])
        times.append(cpu)
        print(f"{steps:8}{steps * CALLS_A_STEP:10}{wall:8.2f}{cpu:8.2f}{memory:9.1f}")
    print(f"CPU ratio: {times[1] / times[0]:.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
