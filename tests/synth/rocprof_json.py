"""Writes synthetic traces in the layout of rocprofv3's JSON output.

Options: version=6.2|6.3|7.0, keys=written|sorted|reversed, envelope=array|object, indent=N, and host=NAME.
A row may hold `omit=retval,args` to leave members out of its record, and `record.size=0` to set one.
"""
import json
import zlib
from pathlib import Path
from typing import Any

from synth.rows import Process, Row

Json = dict[str, Any]

ROCSHMEM = [f"{name}_on_stream" for name in (
    "barrier_all", "quiet", "sync_all", "alltoallmem", "broadcastmem", "getmem", "putmem", "putmem_signal",
    "signal_wait_until")]
API_KINDS = {"hip": "HIP_RUNTIME_API", "hsa": "HSA_CORE_API", "roctx": "MARKER_CONTROL_API"}
HAVE_ARGUMENTS = ("hip", "rocdecode", "rocshmem")
SIDES = {"h": "HOST", "d": "DEVICE"}
SECTIONS = (
    "kernel_dispatch", "hip_api", "hsa_api", "marker_api", "rccl_api", "memory_copy", "scratch_memory")
SECTIONS_OF_7 = ("memory_allocation", "rocdecode_api", "rocjpeg_api", "rocshmem_api", "pc_sample_host_trap")
FIRST_HANDLE = {"cpu": 7000, "gpu": 8000}
# Above any correlation id that a test gives by hand.
FIRST_OWN_ID = 1_000_000


def _present(members: Json) -> Json:
    return {key: value for key, value in members.items() if value is not None}


def _handle(number: int | None) -> Json | None:
    return None if number is None else {"handle": number}


def _pairs(texts: dict[int, str]) -> list[Json]:
    return [{"key": key, "value": text} for key, text in texts.items()]


def _axes(row: Row, field: str, defaults: Json) -> Json:
    return _present({axis: row.get(f"{field}.{axis}", defaults.get(axis)) for axis in "xyz"})


class _Writer:
    """Builds one process object, adding to its lookup tables as records need them."""

    def __init__(self, process: Process, version: str) -> None:
        self.process = process
        self.is_7 = version >= "7"
        self.has_labels = version >= "6.3"
        self.kinds: dict[str, list[str]] = {"NONE": []}
        self.symbols: list[tuple[str, int]] = []
        self.counters: list[str] = []
        self.messages: dict[int, str] = {}
        self.labels: dict[int, str] = {}
        self.gpus = 1
        self.sections: dict[str, list[Json]] = {
            name: [] for name in SECTIONS + (SECTIONS_OF_7 if self.is_7 else ())}

    def rows(self, table: str) -> list[Row]:
        return self.process.tables.get(table, [])

    @staticmethod
    def position(items: list[Any], item: Any) -> int:
        if item not in items:
            items.append(item)
        return items.index(item)

    def api_kinds(self, api: str) -> list[str]:
        """The kinds that list an api's operations. Its records are of the last."""
        kind = API_KINDS.get(api, f"{api.upper()}_API")
        return [kind, f"{kind}_EXT"] if self.is_7 and api in HAVE_ARGUMENTS else [kind]

    def list_operations(self) -> None:
        listed = self.rows("operations")
        if not listed and self.is_7:
            listed = [{"api": "rocshmem", "name": name} for name in ROCSHMEM]
        for kind in self.api_kinds("hip"):
            self.kinds[kind] = []
        for row in listed:
            for kind in self.api_kinds(row.get("api", "hip")):
                self.position(self.kinds.setdefault(kind, []), row["name"])

    def agent(self, gpu: int | None) -> Json | None:
        self.gpus = max(self.gpus, (gpu or 0) + 1)
        return _handle(FIRST_HANDLE["cpu"] if gpu is None else FIRST_HANDLE["gpu"] + gpu)

    def stream(self, row: Row) -> Json | None:
        return _handle(row.get("stream", 0)) if self.is_7 else None

    def add(self, section: str, kind: str, operation: str, row: Row, external: int = 0,
            **members: Any) -> None:
        kind = row.get("category", kind)
        operation_id = self.position(self.kinds.setdefault(kind, []), operation)
        start = row.get("start", 1000)
        record = {
            "size": 96, "kind": list(self.kinds).index(kind), "operation": operation_id,
            "thread_id": row.get("tid", self.process.pid),
            "correlation_id": {"internal": row.get("correlation") or 0, "external": external},
            "start_timestamp": start, "end_timestamp": row.get("end", (start or 0) + row.get("duration", 10)),
            **members}
        record.update({key.removeprefix("record."): row[key] for key in row if key.startswith("record.")})
        record.update(dict.fromkeys(str(row.get("omit", "")).split(",")))
        self.sections.setdefault(section, []).append(_present(record))

    def add_call(self, row: Row) -> None:
        api = row.get("api", "hip")
        members: Json = {}
        if self.is_7 and (api in HAVE_ARGUMENTS or "args" in row):
            members["args"] = [
                {"type": "size_t", "name": name, "value": str(value)}
                for name, value in row.get("args", {}).items()]
            members["retval"] = _present({"uint64_t_retval": row.get("retval", 0)})
        section = "marker_api" if api == "roctx" else f"{api}_api"
        self.add(section, self.api_kinds(api)[-1], row.get("name", "hipMalloc"), row, **members)

    def add_marker(self, row: Row) -> None:
        correlation = row.get("correlation") or FIRST_OWN_ID + len(self.messages)
        self.messages[correlation] = str(row.get("name", "marker"))
        kind, operation = ("MARKER_CORE_RANGE_API", "roctxThreadRangeA") if self.is_7 else (
            "MARKER_CORE_API", "roctxRangePushA")
        is_mark = "end" in row and row["end"] == row.get("start")
        self.add("marker_api", kind, "roctxMarkA" if is_mark else operation,
                 {**row, "correlation": correlation})

    def dispatch_info(self, row: Row, name: str, dispatch: int) -> Json:
        workgroup = _axes(row, "workgroup", dict.fromkeys("xyz", 1))
        grid = {axis: size * row.get(f"blocks.{axis}", 1) for axis, size in workgroup.items()}
        return _present({
            "size": 72, "agent_id": self.agent(row.get("device", 0)),
            "queue_id": _handle(row.get("queue", 1)),
            "kernel_id": 1 + self.position(self.symbols, (name, row.get("registers", 8))),
            "dispatch_id": row.get("dispatch", dispatch), "private_segment_size": row.get("scratch", 0),
            "group_segment_size": row.get("lds", 0), "workgroup_size": workgroup,
            "grid_size": _axes(row, "grid", grid)})

    def add_kernel(self, row: Row) -> None:
        external = len(self.labels) + 1 if row.get("label") else 0
        if external:
            self.labels[external] = row["label"]
        info = self.dispatch_info(row, row.get("name", "kernel"), 1 + len(self.sections["kernel_dispatch"]))
        self.add("kernel_dispatch", "KERNEL_DISPATCH", "KERNEL_DISPATCH_COMPLETE", row, external,
                 dispatch_info=info, stream_id=self.stream(row))

    def add_copy(self, row: Row) -> None:
        direction = row.get("direction", "h2d")
        source, destination = (
            row.get(field, row.get("device", 0)) if side == "d" else None
            for field, side in (("source", direction[0]), ("destination", direction[2])))
        operation = f"MEMORY_COPY_{SIDES[direction[0]]}_TO_{SIDES[direction[2]]}"
        self.add("memory_copy", "MEMORY_COPY", operation, row,
                 dst_agent_id=self.agent(destination), src_agent_id=self.agent(source),
                 bytes=row.get("bytes", 0), stream_id=self.stream(row))

    def add_allocation(self, row: Row) -> None:
        frees = row.get("action") == "free"
        agent, size, address = self.agent(row.get("device", 0)), row.get("bytes", 0), row.get("address", 0)
        if row.get("scratch"):
            self.add("scratch_memory", "SCRATCH_MEMORY", "SCRATCH_MEMORY_" + ("FREE" if frees else "ALLOC"),
                     row, agent_id=agent, queue_id=_handle(1), allocation_size=size if self.is_7 else None)
        else:
            operation = "MEMORY_ALLOCATION_" + ("FREE" if frees else "ALLOCATE")
            self.add("memory_allocation", "MEMORY_ALLOCATION", operation, row, agent_id=agent,
                     address=None if address is None else f"{address:#018x}", allocation_size=size)

    def counter_record(self, row: Row) -> Json:
        """Each value is split over two hardware instances."""
        counter = _handle(1 + self.position(self.counters, row.get("name", "SQ_WAVES")))
        start = row.get("start", 1000)
        times = {"start_timestamp": start, "end_timestamp": start + 10} if self.has_labels else {}
        return {
            "dispatch_data": {"size": 120, "correlation_id": {"internal": 0, "external": 0}, **times,
                              "dispatch_info": self.dispatch_info(row, row.get("kernel", "kernel"), 1)},
            "records": [{"counter_id": counter, "value": row.get("value", 0) / 2}] * 2,
            "thread_id": self.process.pid}

    def agents(self) -> list[Json]:
        usual: list[Row] = [{"kind": "cpu", "name": "Synthetic CPU"}] + [{"kind": "gpu"}] * self.gpus
        agents: list[Json] = []
        for row in self.rows("devices") or usual:
            kind = row.get("kind", "gpu")
            number = 1 if kind == "cpu" else 2
            index = row.get("index", sum(agent["type"] == number for agent in agents))
            name = row.get("name", "Synthetic GPU")
            agents.append(_present({
                "size": 312, "id": _handle(FIRST_HANDLE[kind] + index), "type": number,
                "logical_node_type_id": index if self.has_labels else None,
                "name": name if kind == "cpu" else row.get("arch", "gfx942"), "product_name": name}))
        return agents

    def kernel_symbols(self) -> list[Json]:
        symbols: list[Json] = [{"size": 0, "kernel_id": 0, "formatted_kernel_name": "0"}]
        for name, registers in self.symbols:
            counts = {"arch_vgpr_count": registers - registers // 4, "accum_vgpr_count": registers // 4}
            symbols.append({"size": 88, "kernel_id": len(symbols), "kernel_name": f"{name}.kd",
                            **(counts if self.is_7 else {}), "formatted_kernel_name": name})
        return symbols

    def build(self, init_time: int, host: str) -> Json:
        self.list_operations()
        for table, add in (("calls", self.add_call), ("markers", self.add_marker),
                           ("kernels", self.add_kernel), ("copies", self.add_copy),
                           ("allocations", self.add_allocation)):
            for row in self.rows(table):
                add(row)
        readings = [self.counter_record(row) for row in self.rows("counters")]
        return {
            "metadata": _present({
                "node": {"hostname": host} if self.is_7 else None, "pid": self.process.pid,
                "init_time": init_time}),
            "agents": self.agents(),
            "counters": [{"id": _handle(1 + i), "name": name} for i, name in enumerate(self.counters)],
            "strings": _present({
                "callback_records": [{"kind": "NONE", "operations": []}],
                "buffer_records": [{"kind": kind, "operations": ops} for kind, ops in self.kinds.items()],
                "marker_api": _pairs(self.messages),
                "correlation_id": {"external": _pairs(self.labels)} if self.has_labels else None}),
            "code_objects": [],
            "kernel_symbols": self.kernel_symbols(),
            "callback_records": {"counter_collection": readings},
            "buffer_records": self.sections}


def _reversed_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _reversed_keys(value[key]) for key in reversed(value)}
    return [_reversed_keys(item) for item in value] if isinstance(value, list) else value


def write(processes: list[Process], path: Path, **options: str) -> None:
    """Writes all the processes into one file. Those of different files are never the same process."""
    unknown = options.keys() - {"version", "keys", "envelope", "indent", "host"}
    if unknown:
        raise ValueError(f"rocprof_json has no option {min(unknown)}")
    # Always ten digits, so that byte offsets do not depend on the folder.
    init_time = 10**9 + zlib.crc32(f"{path.parent.name}/{path.name}".encode())
    version, host = options.get("version", "7.0"), options.get("host", "synthetic")
    objects = [_Writer(process, version).build(init_time + i, host) for i, process in enumerate(processes)]
    root = {"rocprofiler-sdk-tool": objects[0] if options.get("envelope") == "object" else objects}
    indent = int(options["indent"]) if "indent" in options else None
    path.write_text(json.dumps(
        _reversed_keys(root) if options.get("keys") == "reversed" else root, indent=indent,
        sort_keys=options.get("keys") == "sorted", separators=(",", ": " if indent else ":")),
        encoding="utf-8")
