"""Writes synthetic traces as a directory of rocprofv3's CSV files, one set for each process.

Options: version=6.2|6.3|7.0, agents=relative|absolute|type, agent_info=no, and writer=convert for the one
merged set of `rocpd convert`.
"""
from pathlib import Path
from typing import Any

from synth.rows import Process, Row

Cells = dict[str, Any]

DOMAINS = {"hip": "HIP_RUNTIME_API", "hsa": "HSA_CORE_API", "roctx": "MARKER_CONTROL_API"}
SIDES = {"h": "HOST", "d": "DEVICE"}
# Node ids skip some numbers, as they do where a process sees only some of the machine's GPUs.
FIRST_GPU_NODE = 100


class _Writer:
    """Builds the rows of one process's files."""

    def __init__(self, process: Process, options: dict[str, str]) -> None:
        self.process = process
        self.version = options.get("version", "7.0")
        self.numbering = options.get("agents", "relative")
        self.converts = options.get("writer") == "convert"
        self.files: dict[str, list[Cells]] = {}
        self.gpus = 1
        listed = process.tables.get("devices", [])
        self.cpus = sum(row.get("kind") == "cpu" for row in listed) if listed else 2

    def since(self, version: str, **cells: Any) -> Cells:
        return cells if self.version >= version else {}

    def add(self, file: str, **cells: Any) -> None:
        guid = {"Guid": f"synthetic-{self.process.pid}"} if self.converts else {}
        self.files.setdefault(file, []).append({**guid, **cells})

    def agent(self, gpu: int | None) -> str | int:
        self.gpus = max(self.gpus, (gpu or 0) + 1)
        if self.numbering == "type":
            return "CPU 0" if gpu is None else f"GPU {gpu}"
        number = 0 if gpu is None else gpu + (FIRST_GPU_NODE if self.numbering == "absolute" else self.cpus)
        return f"Agent {number}" if self.version >= "7" else number

    def tid(self, row: Row) -> Any:
        return row.get("tid", self.process.pid)

    @staticmethod
    def times(row: Row) -> Cells:
        start = row.get("start", 1000)
        end = row.get("end", (start or 0) + row.get("duration", 10))
        return {"Start_Timestamp": start, "End_Timestamp": end}

    def timed(self, row: Row) -> Cells:
        return {"Correlation_Id": row.get("correlation") or 0, **self.times(row)}

    def add_region(self, api: str, domain: str, name: str, row: Row) -> None:
        self.add("regions_trace" if self.converts else f"{api}_api_trace", Domain=row.get("category", domain),
                 Function=str(row.get("name", name)), Process_Id=self.process.pid, Thread_Id=self.tid(row),
                 **self.timed(row))

    def add_call(self, row: Row) -> None:
        api = row.get("api", "hip")
        ending = "_EXT" if api == "hip" and self.version >= "7" else ""
        domain = DOMAINS.get(api, f"{api.upper()}_API") + ending
        self.add_region("marker" if api == "roctx" else api, domain, "hipMalloc", row)

    def add_marker(self, row: Row) -> None:
        domain = "MARKER_CORE_RANGE_API" if self.version >= "7" else "MARKER_CORE_API"
        self.add_region("marker", domain, "marker", row)

    def add_kernel(self, row: Row) -> None:
        lds, scratch, registers = row.get("lds", 0), row.get("scratch", 0), row.get("registers", 8)
        resources = self.since(
            "7", LDS_Block_Size=lds, Scratch_Size=scratch, VGPR_Count=registers - registers // 4,
            Accum_VGPR_Count=registers // 4, SGPR_Count=16
        ) or {"Private_Segment_Size": scratch, "Group_Segment_Size": lds}
        sizes = {axis: row.get(f"workgroup.{axis}", 1) for axis in "xyz"}
        dispatch = row.get("dispatch", 1 + len(self.files.get("kernel_trace", [])))
        self.add("kernel_trace", Kind="KERNEL_DISPATCH", Agent_Id=self.agent(row.get("device", 0)),
                 Queue_Id=row.get("queue", 1), **self.since("7", Stream_Id=row.get("stream", 0)),
                 **self.since("6.3", Thread_Id=self.tid(row), Dispatch_Id=dispatch), Kernel_Id=1,
                 Kernel_Name=str(row.get("name", "kernel")), **self.timed(row), **resources,
                 **{f"Workgroup_Size_{axis.upper()}": size for axis, size in sizes.items()},
                 **{f"Grid_Size_{axis.upper()}": row.get(f"grid.{axis}", size * row.get(f"blocks.{axis}", 1))
                    for axis, size in sizes.items()})

    def add_copy(self, row: Row) -> None:
        origin, _, target = row.get("direction", "h2d")
        device = row.get("device", 0)
        self.add("memory_copy_trace", Kind="MEMORY_COPY",
                 Direction=f"MEMORY_COPY_{SIDES[origin]}_TO_{SIDES[target]}",
                 **self.since("7", Stream_Id=row.get("stream", 0)),
                 Source_Agent_Id=self.agent(row.get("source", device) if origin == "d" else None),
                 Destination_Agent_Id=self.agent(row.get("destination", device) if target == "d" else None),
                 **self.timed(row))

    def add_allocation(self, row: Row) -> None:
        frees = row.get("action") == "free"
        agent, size = self.agent(row.get("device", 0)), row.get("bytes", 0)
        if row.get("scratch"):
            self.add("scratch_memory_trace", Kind="SCRATCH_MEMORY",
                     Operation="SCRATCH_MEMORY_" + ("FREE" if frees else "ALLOC"), Agent_Id=agent, Queue_Id=1,
                     Thread_Id=self.tid(row), Alloc_Flags=0, **self.times(row),
                     **self.since("7", Allocation_Size=size))
        else:
            self.add("memory_allocation_trace", Kind="MEMORY_ALLOCATION",
                     Operation="MEMORY_ALLOCATION_" + ("FREE" if frees else "ALLOCATE"),
                     Agent_Id='"' if frees and self.converts else agent, Allocation_Size=size,
                     Address=f"{row.get('address') or 0:#018x}", **self.timed(row))

    def add_counter(self, row: Row) -> None:
        """Each value is split over two hardware instances."""
        dispatch = row.get("dispatch", 1 + len(self.files.get("counter_collection", [])) // 2)
        for _ in range(2):
            self.add("counter_collection", Correlation_Id=0, Dispatch_Id=dispatch,
                     Agent_Id=self.agent(row.get("device", 0)), Queue_Id=1, Process_Id=self.process.pid,
                     Thread_Id=self.tid(row), Kernel_Name=row.get("kernel", "kernel"),
                     Counter_Name=row.get("name", "SQ_WAVES"), Counter_Value=row.get("value", 0) / 2,
                     **self.since("6.3", **self.times(row)))

    def add_agents(self) -> None:
        usual: list[Row] = [{"kind": "cpu", "name": "Synthetic CPU"}] * self.cpus + [{}] * self.gpus
        listed = sorted(self.process.tables.get("devices") or usual, key=lambda row: row.get("kind") != "cpu")
        for logical, row in enumerate(listed):
            is_cpu, name = row.get("kind") == "cpu", row.get("name", "Synthetic GPU")
            self.add("agent_info", Node_Id=logical if is_cpu else FIRST_GPU_NODE + logical - self.cpus,
                     Logical_Node_Id=logical, Agent_Type="CPU" if is_cpu else "GPU",
                     Name=name if is_cpu else row.get("arch", "gfx942"), Product_Name=name)

    def build(self) -> dict[str, list[Cells]]:
        for table, add in (("calls", self.add_call), ("markers", self.add_marker),
                           ("kernels", self.add_kernel), ("copies", self.add_copy),
                           ("allocations", self.add_allocation), ("counters", self.add_counter)):
            for row in self.process.tables.get(table, []):
                add(row)
        self.add_agents()
        return self.files


def _line(cells: list[Any], escapes: bool) -> str:
    def spell(cell: Any) -> str:
        if isinstance(cell, str):
            return '"' + (cell.replace('"', '""') if escapes else cell) + '"'
        return "" if cell is None else str(cell)
    return ",".join(map(spell, cells)) + "\n"


def write(processes: list[Process], path: Path, **options: str) -> None:
    unknown = options.keys() - {"version", "agents", "agent_info", "writer"}
    if unknown:
        raise ValueError(f"rocprof_csv has no option {min(unknown)}")
    converts = options.get("writer") == "convert"
    files: dict[str, list[Cells]] = {}
    for process in processes:
        prefix = str(process.pid) if process.rank is None else f"rank{process.rank}_{process.pid}"
        for kind, rows in _Writer(process, options).build().items():
            if kind != "agent_info" or options.get("agent_info") != "no":
                files.setdefault(f"{'out' if converts else prefix}_{kind}.csv", []).extend(rows)
    path.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        lines = [list(rows[0]), *(list(row.values()) for row in rows)]
        (path / name).write_text("".join(_line(cells, converts) for cells in lines), encoding="utf-8")
