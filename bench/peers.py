"""The checks as teams write them by hand. Usage: peers.py NAME FILE. Each prints its answer as JSON."""

import csv
import gzip
import json
import sqlite3
import statistics
import sys
from typing import Any, Callable

LONG_KERNEL_US = 60
COUNTED = ["hipLaunchKernel", "hipMalloc", "hipFree", "hipMemcpyAsync", "hipStreamSynchronize"]
# One query for each check, on the data views.
ROCPD_COUNTS = [f"SELECT COUNT(*) FROM regions WHERE name = '{name}'" for name in COUNTED] + [
    "SELECT COUNT(*) FROM regions WHERE start = 0",
    'SELECT COUNT(*) FROM regions WHERE "end" < start',
    "SELECT COUNT(*) FROM regions WHERE category = 'HIP_RUNTIME_API_EXT'",
]
ROCPD_ARGUMENT = """SELECT SUM(CAST(a.value AS INTEGER)) FROM region_args a
    JOIN regions r ON r.id = a.id AND r.guid = a.guid WHERE r.name = 'hipMalloc' AND a.name = 'size'"""
# Each kernel is joined to its launch by process and correlation id. SQLite does all the work, and indexes the
# join by itself, which is faster than fetching the rows into Python.
NSYS_LAUNCHES = """SELECT COUNT(*), SUM(k.end - k.start), SUM(k.start < r.start),
    SUM(s.value LIKE 'cudaLaunchKernel%') FROM CUPTI_ACTIVITY_KIND_KERNEL k
    LEFT JOIN CUPTI_ACTIVITY_KIND_RUNTIME r
    ON r.correlationId = k.correlationId AND r.globalTid >> 24 = k.globalPid >> 24
    LEFT JOIN StringIds s ON s.id = r.nameId"""


def load(path: str) -> Any:
    with gzip.open(path) if path.endswith(".gz") else open(path, "rb") as file:
        return json.load(file)


def pytorch(path: str) -> list[int]:
    events = load(path)["traceEvents"]
    kernels = [event for event in events if event.get("cat") == "kernel"]
    launches = [e for e in events if e.get("cat") == "cuda_runtime" and e["name"] == "cudaLaunchKernel"]
    return [len(kernels), sum(kernel["dur"] > LONG_KERNEL_US for kernel in kernels), len(launches)]


def launches(path: str) -> list[int]:
    events = load(path)["traceEvents"]
    starts = {e["args"]["correlation"]: e["ts"] for e in events if e["cat"] == "cuda_runtime"}
    kernels = [event for event in events if event["cat"] == "kernel"]
    delays = [kernel["ts"] - starts[kernel["args"]["correlation"]] for kernel in kernels]
    median = statistics.median(kernel["dur"] for kernel in kernels)
    return [1000 * sum(delays), sum(kernel["dur"] > median for kernel in kernels)]


def arguments(path: str) -> list[int]:
    process = load(path)["rocprofiler-sdk-tool"][0]
    kinds = process["strings"]["buffer_records"]
    calls = process["buffer_records"]["hip_api"]
    mallocs = [call for call in calls if kinds[call["kind"]]["operations"][call["operation"]] == "hipMalloc"]
    sizes = [int(arg["value"], 0) for call in mallocs for arg in call["args"] if arg["name"] == "size"]
    return [sum(0 < call["start_timestamp"] < call["end_timestamp"] for call in calls), sum(sizes)]


def dispatches(path: str) -> list[int]:
    kernels = load(path)["rocprofiler-sdk-tool"][0]["buffer_records"]["kernel_dispatch"]
    groups = [kernel["dispatch_info"]["workgroup_size"] for kernel in kernels]
    return [
        len(kernels),
        sum(0 < kernel["start_timestamp"] < kernel["end_timestamp"] for kernel in kernels),
        sum(0 < group["x"] * group["y"] * group["z"] <= 1024 for group in groups),
    ]


def api_csv(path: str) -> list[int]:
    sane = launches = 0
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            sane += 0 < int(row["Start_Timestamp"]) < int(row["End_Timestamp"])
            launches += row["Function"] == "hipLaunchKernel"
    return [sane, launches]


def nsys(path: str) -> list[int]:
    return list(sqlite3.connect(path).execute(NSYS_LAUNCHES).fetchone())


def queries(statements: list[str]) -> Callable[[str], list[int]]:
    return lambda path: [sqlite3.connect(path).execute(statement).fetchone()[0] for statement in statements]


PEERS = {
    "pytorch": pytorch,
    "launches": launches,
    "arguments": arguments,
    "dispatches": dispatches,
    "csv": api_csv,
    "nsys": nsys,
    "counts": queries(ROCPD_COUNTS),
    "argument": queries([ROCPD_ARGUMENT]),
}

if __name__ == "__main__":
    print(json.dumps(PEERS[sys.argv[1]](sys.argv[2])))
