"""Makes large synthetic inputs, by repeating the records of small ones. Each is made once and kept."""

import json
import random
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Callable

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from synth import perfetto, rocpd, rocprof_json  # noqa: E402
from synth.rows import Process, Row  # noqa: E402

CALLS = [
    "hipLaunchKernel",
    "hipGetLastError",
    "hipMemcpyAsync",
    "hipMalloc",
    "hipFree",
    "hipEventRecord",
    "hipStreamSynchronize",
    "hipSetDevice",
]
KERNELS_A_STEP = 20
CALLS_A_STEP = 100
API_HEADER = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
EPOCH = 243_656_557_515_917


def cached(path: Path, make: Callable[[Path], None]) -> Path:
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        draft = path.with_name("draft-" + path.name)
        make(draft)
        draft.rename(path)
    return path


def sample(count: int) -> list[Process]:
    def call(i: int) -> Row:
        args = {"ptr": hex(0x7F0000001000 + i), "size": str(64 << i % 8), "stream": "0x3dd4ee0", "flags": "0"}
        return {
            "name": CALLS[i % 8],
            "start": EPOCH + 1000 * i,
            "end": EPOCH + 1000 * i + 700,
            "correlation": i + 1,
            "args": args,
        }

    return [Process(4100, None, {"calls": [call(i) for i in range(count)]})]


def write_pytorch(path: Path, steps: int) -> None:
    def event(category: str, name: str, at: int, length: float, args: dict[str, object]) -> str:
        return (
            f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": 620, "tid": 620,\n'
            f'    "ts": {7318474058236 + at}.424, "dur": {length},\n    "args": {json.dumps(args)}\n  }}'
        )

    with open(path, "w") as out:
        out.write('{\n  "schemaVersion": 1,\n  "deviceProperties": [],\n  "traceEvents": [\n')
        for step in range(steps):
            events = [event("user_annotation", "step", step * 50_000, 49_000, {})]
            for i in range(450):
                at, link = step * 50_000 + 100 * i + 1, {"correlation": step * 450 + i + 1}
                shapes: dict[str, object] = {
                    "Input Dims": [[64, 256, 14, 14]] * 6,
                    "Input type": ["float"] * 6,
                }
                events += [event("cpu_op", f"aten::op{i % 40}", at, 50, shapes)] * 6
                events.append(event("cuda_runtime", "cudaLaunchKernel", at + 1, 4.5, {**link}))
                events.append(
                    event(
                        "kernel",
                        f"void kernel{i % 60}<float>()",
                        at + 9,
                        30 + i % 50,
                        {**link, "device": 0, "stream": 7},
                    )
                )
            out.write(("" if step == 0 else ",\n") + ",\n".join(events))
        out.write("\n  ]\n}\n")


def write_slower(path: Path, original: Path, factor: float) -> None:
    """Copies a trace in PyTorch's layout, and multiplies the duration of every kernel."""
    is_kernel = False
    with open(original, "rb") as lines, open(path, "wb") as out:
        for line in lines:
            if is_kernel:
                line = re.sub(rb'(?<="dur": )[\d.]+', lambda old: b"%.3f" % (float(old[0]) * factor), line)
            is_kernel = b'"cat": "kernel"' in line
            out.write(line)


def write_launches(path: Path, launches: int) -> None:
    """A PyTorch trace of nothing but launches and their kernels, on two streams, in compact events."""
    event = '{"ph":"X","cat":"%s","name":"%s","pid":%d,"tid":%d,"ts":%d,"dur":%s,"args":{%s"correlation":%d}}'
    rng = random.Random(1)
    with open(path, "w") as out:
        out.write('{"schemaVersion":1,"traceEvents":[')
        for i in range(launches):
            at, stream = 7318474058236 + 50 * i, 7 + i % 2
            call = event % ("cuda_runtime", "cudaLaunchKernel", 620, 620, at, 4, "", 3 * i + 1)
            length, lane = rng.randrange(1000, 80_000) / 1000, f'"device":0,"stream":{stream},'
            kernel = event % ("kernel", f"k{i % 60}", 0, stream, at + 5 + i % 7, length, lane, 3 * i + 1)
            out.write(f"{',' if i else ''}\n{call},\n{kernel}")
        out.write("\n]}\n")


def write_rocprof_json(path: Path, calls: int) -> None:
    rocprof_json.write(sample(8), path)
    document = json.loads(path.read_text())
    sections = document["rocprofiler-sdk-tool"][0]["buffer_records"]
    records, sections["hip_api"] = sections["hip_api"], ["HERE"]
    for record in records:
        record.update(start_timestamp="@", end_timestamp="@", correlation_id={"internal": "@", "external": 0})
    templates = [json.dumps(record, separators=(",", ":")).replace('"@"', "%d") for record in records]
    order = [key for key in records[0] if key in ("start_timestamp", "end_timestamp", "correlation_id")]
    head, tail = json.dumps(document, separators=(",", ":")).split('"HERE"')
    with open(path, "w") as out:
        out.write(head)
        for i in range(calls):
            values = {
                "start_timestamp": EPOCH + 1000 * i,
                "end_timestamp": EPOCH + 1000 * i + 700,
                "correlation_id": i + 1,
            }
            out.write(("," if i else "") + templates[i % 8] % tuple(values[key] for key in order))
        out.write(tail)


def write_rocpd(path: Path, regions: int, shuffled: bool) -> None:
    """Each region has four arguments. Shuffled, neither regions nor arguments go by event."""
    path.unlink(missing_ok=True)
    rocpd.write(sample(8), path)
    order = "random()" if shuffled else "1"
    with closing(sqlite3.connect(path)) as database:
        (suffix,) = database.execute("SELECT value FROM rocpd_metadata WHERE tag = 'uuid'").fetchone()
        database.execute(
            "CREATE TEMP TABLE copy AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL "
            "SELECT i + 8 FROM n WHERE i + 8 < ?) SELECT i FROM n",
            [regions],
        )
        moved = {
            "event_id": "event_id + i",
            "stack_id": "stack_id + i",
            "start": "start + 1000 * i",
            "end": '"end" + 1000 * i',
        }
        for kind in "event", "region", "arg":
            table = f'"rocpd_{kind}{suffix}"'
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            cells = {**moved, "id": "id + i" if kind == "event" else "NULL"}
            database.executescript(
                f"""
                CREATE TEMP TABLE model AS SELECT * FROM {table}; DELETE FROM {table};
                INSERT INTO {table} SELECT {", ".join(cells.get(name, f'"{name}"') for name in columns)}
                FROM copy CROSS JOIN model ORDER BY {"1" if kind == "event" else order}; DROP TABLE model;"""
            )


def write_perfetto(path: Path, calls: int) -> None:
    processes = sample(calls)
    for call in processes[0].tables["calls"]:
        call["args"] = {"size": call["args"]["size"]}
    perfetto.write(processes, path)


def write_csv_set(folder: Path, steps: int) -> None:
    folder.mkdir(exist_ok=True)
    length = CALLS_A_STEP * 1000
    with open(folder / "1_marker_api_trace.csv", "w") as out:
        out.write(API_HEADER)
        out.writelines(
            f'"MARKER_CORE_RANGE_API","step",4100,4100,{i + 1},{EPOCH + i * length},'
            f"{EPOCH + (i + 1) * length}\n"
            for i in range(steps)
        )
    with open(folder / "1_hip_api_trace.csv", "w") as out:
        out.write(API_HEADER)
        out.writelines(
            f'"HIP_RUNTIME_API_EXT","{CALLS[i % 8]}",4100,4100,{steps + i + 1},{EPOCH + i * 1000},'
            f"{EPOCH + i * 1000 + 700}\n"
            for i in range(steps * CALLS_A_STEP)
        )


def write_loop_trace(path: Path, steps: int) -> None:
    """Each step launches KERNELS_A_STEP kernels, and no two kernels have the same name."""
    with open(path, "w") as out:
        out.write('{"traceEvents": [\n')
        for i in range(steps * KERNELS_A_STEP):
            if i % KERNELS_A_STEP == 0:
                out.write(
                    f'{{"ph": "X", "cat": "user_annotation", "name": "step", "pid": 1, "tid": 1, '
                    f'"ts": {1000 + 10 * i}, "dur": {10 * KERNELS_A_STEP}}},\n'
                )
            out.write(
                f'{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, '
                f'"ts": {1001 + 10 * i}, "dur": 2, "args": {{"correlation": {i + 1}}}}},\n'
                f'{{"ph": "X", "cat": "kernel", "name": "kernel_{i}", "pid": 0, "tid": 7, '
                f'"ts": {1004 + 10 * i}, "dur": 5, "args": {{"stream": 7, "correlation": {i + 1}}}}},\n'
            )
        out.write('{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python"}}]}\n')


def wide_row(columns: int) -> dict[str, str]:
    """The last value is the same for any number of columns."""
    return {f"column_{i}": f"v{columns - i}" for i in range(columns)}


def write_wide_csv(path: Path, columns: int) -> None:
    row = wide_row(columns)
    path.write_text(",".join(row) + "\n" + 3 * (",".join(row.values()) + "\n"))


def write_wide_json(path: Path, keys: int) -> None:
    path.write_text(json.dumps(wide_row(keys)))


def write_log(path: Path, megabytes: int) -> None:
    rng = random.Random(1)
    words = (
        "rank step loss kernel stream copied bytes thread started finished Output Test device queue".split()
    )
    lines = [
        f"[{i / 100:10.2f}] [info] {' '.join(rng.choices(words, k=8))} {rng.randrange(10**6)}\n"
        for i in range(20_000)
    ]
    block = "".join(lines)[:1_000_000].rpartition("\n")[0] + "\n"
    with open(path, "w") as out:
        out.writelines([block] * megabytes)
        out.write("Exit code: 3\n")
