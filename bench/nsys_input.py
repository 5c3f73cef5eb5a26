"""Makes a large synthetic Nsight Systems export, in the shape of a real one of a training job on two GPUs.

The tables have the columns of release 2025.3. Two processes use the same correlation ids, which have gaps.
There are about two calls for each kernel. Calls come in long runs of one process, and GPU rows go by start,
so that the two processes alternate.
"""

import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

PLACE = "start end deviceId contextId greenContextId streamId correlationId globalPid"
TABLES = {
    "RUNTIME": "start end eventClass globalTid correlationId nameId returnValue callchainId",
    "KERNEL": f"{PLACE} demangledName shortName mangledName launchType cacheConfig registersPerThread "
    "gridX gridY gridZ blockX blockY blockZ staticSharedMemory dynamicSharedMemory localMemoryPerThread "
    "localMemoryTotal gridId sharedMemoryExecuted graphNodeId sharedMemoryLimitConfig",
    "MEMCPY": f"{PLACE} bytes copyKind deprecatedSrcId srcKind dstKind srcDeviceId srcContextId dstDeviceId "
    "dstContextId migrationCause graphNodeId virtualAddress copyCount",
}
CALLS = [
    "cudaLaunchKernel_v7000",
    "cuLaunchKernelEx",
    "cudaMemcpyAsync_v3020",
    "cuKernelGetAttribute",
    "cudaStreamIsCapturing_v10000",
    "cudaEventRecord_v3020",
    "cudaStreamWaitEvent_v3020",
]
LAUNCH, DRIVER_LAUNCH, COPY, FIRST_OTHER = range(4)
KERNEL_NAMES = 200
KERNELS_A_STEP = 1000  # of each process
RANGE = 59

Rows = dict[str, list[tuple[Any, ...]]]


class _Process:
    def __init__(self, device: int) -> None:
        self.rng = random.Random(device)
        self.device = device
        self.id = 1 << 48 | (4100 + device) << 24
        self.thread = self.id | 4100 + device
        self.now = self.gpu_free = 60_000_000_000
        self.correlation = self.kernels = 0

    def call(self, rows: Rows, name: int) -> int:
        start = self.now + self.rng.randrange(2000, 20_000)
        self.now = start + self.rng.randrange(200, 9000)
        self.correlation += self.rng.randrange(1, 10)
        is_driver = int(not CALLS[name].startswith("cuda"))
        rows["RUNTIME"].append((start, self.now, is_driver, self.thread, self.correlation, name, 0, None))
        return start

    def on_gpu(self, launched: int) -> tuple[Any, ...]:
        start = max(self.gpu_free, self.now) + 1000
        self.gpu_free = start + self.rng.randrange(1500, 50_000)
        # The two clocks disagree now and then, so that the check has something to find.
        if self.rng.random() < 0.001:
            start = launched - 100
        return (start, self.gpu_free, self.device, 1, 0, 7, self.correlation, self.id)

    def kernel(self, rows: Rows) -> None:
        if self.rng.random() < 0.1:
            copy = self.on_gpu(self.call(rows, COPY))
            rows["MEMCPY"].append((*copy, 1 << 20, 8, None, 2, 2, *[None] * 7, 1))
        if self.rng.random() < 0.8:
            self.call(rows, self.rng.randrange(FIRST_OTHER, len(CALLS)))
        self.kernels += 1
        place = self.on_gpu(self.call(rows, DRIVER_LAUNCH if self.rng.random() < 0.1 else LAUNCH))
        name = len(CALLS) + self.rng.randrange(KERNEL_NAMES)
        shape = (self.rng.randrange(1, 100_000), 1, 1, 128, 1, 1)
        memory = (0, 0, 0, 250_871_808)
        rows["KERNEL"].append((*place, *[name] * 3, 1, 1, 32, *shape, *memory, self.kernels, 32768, None, 0))


def write(path: Path, kernels: int) -> None:
    path.unlink(missing_ok=True)
    names = [f"void at::native::kernel{i}<float, {'Functor<float>, ' * 12}4>()" for i in range(KERNEL_NAMES)]
    processes = [_Process(0), _Process(1)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL)")
        database.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate(CALLS + names))
        database.execute(
            "CREATE TABLE NVTX_EVENTS (start INTEGER, end INTEGER, eventType INTEGER, rangeId INTEGER, "
            "category INTEGER, color INTEGER, text TEXT, globalTid INTEGER, endGlobalTid INTEGER, "
            "textId INTEGER, domainId INTEGER)"
        )
        for table, columns in TABLES.items():
            declared = ", ".join(f"{column} INTEGER" for column in columns.split())
            database.execute(f"CREATE TABLE CUPTI_ACTIVITY_KIND_{table} ({declared})")
        for done in range(0, kernels, 2 * KERNELS_A_STEP):
            rows: Rows = {table: [] for table in TABLES}
            starts = [process.now for process in processes]
            for i in range(min(2 * KERNELS_A_STEP, kernels - done)):
                processes[i % 2].kernel(rows)
            for process, start in zip(processes, starts):
                database.execute(
                    "INSERT INTO NVTX_EVENTS (start, end, eventType, text, globalTid, domainId) "
                    "VALUES (?, ?, ?, 'step', ?, 0)",
                    (start, process.now, RANGE, process.thread),
                )
            for table, columns in TABLES.items():
                marks = ", ".join("?" * len(columns.split()))
                ordered = sorted(rows[table], key=lambda row: (row[3] if table == "RUNTIME" else 0, row[0]))
                database.executemany(f"INSERT INTO CUPTI_ACTIVITY_KIND_{table} VALUES ({marks})", ordered)
