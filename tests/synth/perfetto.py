"""Writes a synthetic Perfetto trace. Several processes make a merged file, whose parts use the same ids.

Options: writer=sys (the default) or v3; group=stream (the default) or queue, for the tracks of GPU rows;
compress=zlib or zstd; annotations=off.
"""
import struct
import zlib
from pathlib import Path
from typing import Any

from .rows import Process, Row

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARS_STATE, NEEDS_STATE = 1, 2
BOOT_TIME, INCREMENTAL = 6, 64
CPU_AGENTS = 2
SIDES = {"h": "HOST", "d": "DEVICE"}


def varint(number: int) -> bytes:
    number %= 2**64
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number: int, value: int | float | str | bytes | None) -> bytes:
    """Encodes a field. Bytes are a nested message, whose length is padded as Perfetto's SDK pads it."""
    if value is None:
        return b""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, str):
        text = value.encode(errors="surrogateescape")
        return varint(number << 3 | 2) + varint(len(text)) + text
    padded = bytes(len(value) >> shift & 0x7F | (0x80 if shift < 21 else 0) for shift in (0, 7, 14, 21))
    return varint(number << 3 | 2) + padded + value


def message(**fields: Any) -> bytes:
    """Encodes `f8=5` as field 8. A list is a repeated field."""
    return b"".join(field(int(name[1:]), item) for name, value in fields.items()
                    for item in (value if isinstance(value, list) else [value]))


def packet(**fields: Any) -> bytes:
    return field(1, message(**fields))


def zstd_frame(data: bytes) -> bytes:
    """The standard library has no zstd, but a frame may hold its blocks as they are."""
    frame = b"\x28\xb5\x2f\xfd\x00\x38"
    for at in range(0, len(data), 2**16):
        block = data[at:at + 2**16]
        frame += (len(block) << 3 | (at + 2**16 >= len(data))).to_bytes(3, "little") + block
    return frame


def compressed(packets: bytes, method: str) -> bytes:
    return packet(f50=zlib.compress(packets)) if method == "zlib" else packet(f133=zstd_frame(packets))


class Recording:
    """One process's packets, on one sequence."""

    def __init__(self, process: Process, options: dict[str, str]) -> None:
        self.pid = process.pid
        self.is_v3 = options.get("writer", "sys") == "v3"
        self.by_queue = options.get("group", "stream") == "queue"
        self.is_annotated = options.get("annotations") != "off"
        self.uuid = 0x5EED << 48 | self.pid << 20
        self.tracks: dict[int | str, int] = {}
        self.iids: dict[tuple[int, str], int] = {}
        self.fresh = b""
        clocks = [message(f1=BOOT_TIME, f2=1), message(f1=INCREMENTAL, f2=1, f3=1)]
        identity = zlib.crc32(repr(process).encode())
        self.packets = [
            packet(f10=1, f33=b""),
            packet(f10=1, f89=message(f1=identity, f2=self.pid)),
            packet(f10=2, f13=CLEARS_STATE, f42=1, f87=1, f6=message(f1=clocks),
                   f59=message(f58=INCREMENTAL, f11=message(f11=self.uuid + 1))),
        ]
        names = {row.get("tid", self.pid): row.get("name") for row in process.tables.get("threads", [])}
        self.thread(self.pid, names.get(self.pid))
        self.describe(message(f1=self.uuid, f3=message(f1=self.pid, f6="app")))
        for tid, name in names.items():
            self.thread(tid, name)

    def describe(self, descriptor: bytes) -> None:
        self.packets.append(packet(f8=0, f10=2, f13=NEEDS_STATE, f60=descriptor))

    def track(self, key: int | str, **fields: Any) -> int:
        if key not in self.tracks:
            self.tracks[key] = self.uuid + 1 + len(self.tracks)
            self.describe(message(f1=self.tracks[key], f5=self.uuid, **fields))
        return self.tracks[key]

    def named(self, name: str) -> int:
        return self.track(name, f2=name)

    def thread(self, tid: int, name: str | None = None) -> int:
        if self.is_v3 and tid != self.pid:
            return self.track(tid, f2=f"THREAD {len(self.tracks)} ({tid})")
        return self.track(tid, f4=message(f1=self.pid, f2=tid, f5=name))

    def intern(self, table: int, text: str) -> int:
        if (table, text) not in self.iids:
            self.iids[table, text] = len(self.iids) + 1
            self.fresh += field(table, message(f1=len(self.iids), f2=text))
        return self.iids[table, text]

    def event(self, kind: int, track: int, time: int, notes: Row, **fields: Any) -> None:
        numbers = {int: 3, float: 5, str: 6}
        annotations = [field(1, self.intern(3, key)) + field(numbers[type(value)], value)
                       for key, value in notes.items() if value is not None and self.is_annotated]
        event = message(f9=kind, f11=None if track == self.uuid + 1 else track, f4=annotations, **fields)
        self.packets.append(
            packet(f8=time, f58=BOOT_TIME, f10=2, f13=NEEDS_STATE, f11=event, f12=self.fresh or None))
        self.fresh = b""

    def slice(self, row: Row, track: int, category: str, name: str, notes: Row) -> None:
        start = row.get("start", 0)
        end = row.get("end", start + row.get("duration", 10))
        notes = {"begin_ns": start, "corr_id": row.get("correlation", 0), **notes, **row.get("args", {})}
        last = {"end_ns": end, "return": row.get("retval")}
        if self.is_v3:
            notes, last = {**notes, "end_ns": end, "tid": row.get("tid", self.pid)}, {}
        category = row.get("category", category if self.is_v3 else "rocm_" + category)
        self.event(BEGIN, track, start, notes, f3=self.intern(1, category), f10=self.intern(2, name))
        if end is not None:
            self.event(END, track, end, last)

    def on_gpu(self, row: Row, queue: str, category: str, name: str, notes: Row) -> None:
        stream = row.get("stream", 0)
        notes = {**notes, "stream_ID" if self.is_v3 else "stream_id": stream}
        if self.by_queue:
            self.slice(row, self.named(queue), category, name, notes)
        elif self.is_v3:
            self.slice(row, self.named(f'STREAM [" {stream} "] '), category, name, notes)
        else:
            self.slice(row, self.named(f"HIP Activity Stream {stream}"), "hip_stream", name, notes)

    def call(self, row: Row) -> None:
        api = row.get("api", "hip")
        if api in ("host", "mpi", "pthread", "numa"):
            row = {"category": api, **row}
        self.slice(row, self.thread(row.get("tid", self.pid)), f"{api}_api", row.get("name", "hipInit"), {})

    def marker(self, row: Row) -> None:
        self.slice(row, self.thread(row.get("tid", self.pid)), "marker_api", row.get("name", "range"), {})

    def kernel(self, row: Row) -> None:
        device, queue, name = row.get("device", 0), row.get("queue", 1), row.get("name", "kernel")
        shapes = {f"{shape}_size": [row.get(f"{shape}.{axis}", 1) for axis in "xyz"]
                  for shape in ("workgroup", "grid")}
        notes: Row
        if self.is_v3:
            track = f"COMPUTE Agent [{device + CPU_AGENTS}] QUEUE [{queue}] GPU"
            notes = {"agent": device + CPU_AGENTS, "agent_type": "GPU", "queue": queue - 1,
                     "LDS_Block_Size": row.get("lds", 0), "Scratch_Size": row.get("scratch", 0),
                     "VGPR_Count": row.get("registers", 0), "Accum_VGPR_Count": 0,
                     **{key: x * y * z for key, (x, y, z) in shapes.items()},
                     **{key.removeprefix("counter."): float(value) for key, value in row.items()
                        if key.startswith("counter.")}}
        else:
            track = f"GPU Kernel Dispatch [{device}] Queue {queue}"
            notes = {"node_id": device + CPU_AGENTS, "queue": queue, "dispatch_id": row.get("dispatch", 1),
                     "group_segment_size": row.get("lds", 0), "private_segment_size": row.get("scratch", 0),
                     **{key: f"({x},{y},{z})" for key, (x, y, z) in shapes.items()}}
        self.on_gpu(row, track, "kernel_dispatch", name, notes)

    def copy(self, row: Row) -> None:
        source, _, destination = row.get("direction", "h2d")
        agents = [row.get(key, row.get("device", 0)) + CPU_AGENTS if side == "d" else 0
                  for key, side in (("source", source), ("destination", destination))]
        notes = {"src_agent": agents[0], "dst_agent": agents[1]}
        track = f"GPU Memory Copy to Agent [{agents[1]}] Thread 0"
        if self.is_v3:
            notes["copy_bytes"] = row.get("bytes", 0)
            track = f"COPY to AGENT [{agents[1]}] THREAD [0] ({'GPU' if agents[1] else 'CPU'})"
        name = row.get("name", f"MEMORY_COPY_{SIDES[source]}_TO_{SIDES[destination]}")
        self.on_gpu(row, track, "memory_copy", name, notes)

    def counter(self, row: Row) -> None:
        track = self.track(row["name"], f2=row["name"], f8=b"")
        self.event(COUNTER, track, row.get("start", 0), {}, f44=float(row.get("value", 0)))


def write(processes: list[Process], path: Path, **options: str) -> None:
    parts = []
    for process in processes:
        recording = Recording(process, options)
        writers = {"markers": recording.marker, "calls": recording.call, "kernels": recording.kernel,
                   "copies": recording.copy, "counters": recording.counter}
        for table, write_row in writers.items():
            for row in process.tables.get(table, []):
                write_row(row)
        part = b"".join(recording.packets)
        parts.append(compressed(part, options["compress"]) if "compress" in options else part)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(parts))
