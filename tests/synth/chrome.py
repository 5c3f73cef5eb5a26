"""Writes synthetic traces in the layout of the PyTorch profiler's Chrome JSON.

Such a file holds one process. Several go into a directory at the path, a file each.
Options: keys=written|sorted|reversed, envelope=object|array|open (an array without its `]`), indent=N,
and categories=new|old.
"""
import json
import re
from pathlib import Path
from typing import Any

from synth.rows import Process, Row

Json = dict[str, Any]

CALL_CATEGORIES = {"torch": "cpu_op", "python": "python_function", "host": "host"}
OLD_CATEGORIES = {"cpu_op": "Operator", "cuda_runtime": "Runtime", "kernel": "Kernel",
                  "gpu_memcpy": "Memcpy", "gpu_memset": "Memset"}


def _present(members: Json) -> Json:
    return {key: value for key, value in members.items() if value is not None}


def _microseconds(nanoseconds: int) -> str:
    """No float holds these exactly, so they are marked texts until write() takes their quotes off."""
    whole, fraction = divmod(abs(nanoseconds), 1000)
    return f"\0{'-' * (nanoseconds < 0)}{whole}.{fraction:03}"


def _event(row: Row, category: str, name: str, pid: int, tid: int, args: Json) -> Json:
    start = row.get("start", 0)
    end = row.get("end", start + row.get("duration", 0))
    return _present({
        "ph": "B" if end is None else "X", "cat": row.get("category", category),
        "name": row.get("name", name), "pid": pid, "tid": tid, "ts": _microseconds(start),
        "dur": None if end is None else _microseconds(end - start),
        "args": {**_present(args), **row.get("args", {})}})


def _on_host(process: Process, row: Row, category: str, name: str, args: Json) -> Json:
    return _event(row, category, name, process.pid, row.get("tid", process.pid), args)


def _on_gpu(row: Row, category: str, name: str, args: Json) -> Json:
    device, stream = row.get("device", 0), row.get("stream", 0)
    common = {"device": device, "stream": stream, "correlation": row.get("correlation")}
    return _event(row, category, name, device, stream, {**common, **args})


def _call(process: Process, row: Row) -> Json:
    category = CALL_CATEGORIES.get(row.get("api", "hip"), "cuda_runtime")
    return _on_host(process, row, category, "hipGetLastError", {"correlation": row.get("correlation")})


def _kernel(row: Row) -> Json:
    args = {"registers per thread": row.get("registers"), "shared memory": row.get("lds")}
    if any(key.startswith(("grid.", "blocks.", "workgroup.")) for key in row):
        sizes = {axis: row.get(f"workgroup.{axis}", 1) for axis in "xyz"}
        args["block"] = list(sizes.values())
        args["grid"] = [row.get(f"blocks.{axis}", -(-row.get(f"grid.{axis}", size) // size))
                        for axis, size in sizes.items()]
    return _on_gpu(row, "kernel", "kernel", args)


def _copy(row: Row) -> Json:
    source, destination = row.get("direction", "h2d").upper().split("2")
    host = {None: "Host", True: "Pageable", False: "Pinned"}[row.get("pageable")]
    sides = {"H": host, "D": "Device"}
    name = f"Memcpy {source}to{destination} ({sides[source]} -> {sides[destination]})"
    args = {"bytes": row.get("bytes"), "fromDevice": row.get("source"), "toDevice": row.get("destination")}
    return _on_gpu(row, "gpu_memcpy", name, args)


def _allocation(process: Process, row: Row) -> Json:
    device = row.get("device", 0)
    args = {"Bytes": row.get("bytes", 1) * (-1 if row.get("action") == "free" else 1),
            "Addr": row.get("address", 4096), "Device Type": int(device is not None),
            "Device Id": -1 if device is None else device}
    event = _on_host(process, row, "cpu_instant_event", "", args)
    return _present({**event, "ph": "i", "s": "t", "name": "[memory]", "dur": None})


def _events(process: Process) -> list[Json]:
    def rows(table: str) -> list[Row]:
        return process.tables.get(table, [])

    return [
        *(_call(process, row) for row in rows("calls")),
        *(_on_host(process, row, "user_annotation", "range", {}) for row in rows("markers")),
        *(_allocation(process, row) for row in rows("allocations")),
        *map(_kernel, rows("kernels")),
        *map(_copy, rows("copies")),
        *(_on_gpu(row, "gpu_memset", "Memset (Device)", {"bytes": row.get("bytes")})
          for row in rows("memsets")),
        *({"ph": "C", "name": row["name"], "pid": process.pid, "ts": _microseconds(row.get("start", 0)),
           "args": {"value": row["value"]}} for row in rows("counters")),
        *({"ph": "M", "name": "thread_name", "pid": process.pid, "tid": row["tid"],
           "args": _present({"name": row.get("name")})} for row in rows("threads")),
    ]


def _text(process: Process, options: dict[str, str]) -> str:
    events = _events(process)
    for event in events:
        if options.get("categories") == "old" and event.get("cat") in OLD_CATEGORIES:
            event.update(cat=OLD_CATEGORIES[event["cat"]], tid=str(event["tid"]))
    devices = [{"id": row.get("index", i), "name": row.get("name", "Synthetic GPU")}
               for i, row in enumerate(process.tables.get("devices", [{}])) if row.get("kind") != "cpu"]
    job = None if process.rank is None else {"backend": "nccl", "rank": process.rank}
    root = _present({"schemaVersion": 1, "deviceProperties": devices, "distributedInfo": job,
                     "trace_id": "SYNTHETIC", "traceEvents": events})
    envelope, keys = options.get("envelope", "object"), options.get("keys")
    ordered = json.loads(json.dumps(root if envelope == "object" else events),
                         object_pairs_hook=lambda pairs: dict(pairs[::-1] if keys == "reversed" else pairs))
    indent = int(options["indent"]) if "indent" in options else None
    text = json.dumps(ordered, indent=indent, sort_keys=keys == "sorted")
    text = re.sub(r'"\\u0000([-.\d]+)"', r"\1", text)
    return text.removesuffix("]") if envelope == "open" else text


def write(processes: list[Process], path: Path, **options: str) -> None:
    unknown = options.keys() - {"keys", "envelope", "indent", "categories"}
    if unknown:
        raise ValueError(f"chrome has no option {min(unknown)}")
    if len(processes) == 1:
        path.write_text(_text(processes[0], options), encoding="utf-8")
        return
    path.mkdir(exist_ok=True)
    for position, process in enumerate(processes):
        (path / f"{position}.pt.trace.json").write_text(_text(process, options), encoding="utf-8")
