"""Seeds for the readers, in the form that support/reading.h describes."""
import tempfile
from collections.abc import Iterator
from pathlib import Path

from run_cases import File
from seeds import case_steps, synthetic_traces, text_of
from synthesize import synthesize

LARGEST = 8192
ROWS = """
process pid=7 rank=1
markers name=step start=5 end=100 correlation=3
calls name=hipLaunchKernel start=10 end=20 correlation=1 args.size=64
calls name=hipMemcpyAsync start=21 end=25 correlation=2 tid=101
kernels name=k.kd start=30 end=50 correlation=1 device=1 stream=3 grid.x=128 workgroup.x=64 lds=8
copies direction=d2h device=1 start=40 end=60 correlation=2 stream=4 bytes=9
"""


def joined(files: dict[str, bytes]) -> bytes:
    return b"\n".join(f"--- {name}\n".encode() + data for name, data in files.items())


def named_case_files(*patterns: str) -> Iterator[bytes]:
    for step in case_steps():
        if isinstance(step, File) and not step.formats and any(map(Path(step.path).match, patterns)):
            yield joined({step.path: text_of(step).encode()})


def case_traces(trace_format: str) -> Iterator[bytes]:
    return (seed for seed in map(joined, synthetic_traces(trace_format)) if len(seed) <= LARGEST)


def trace(trace_format: str, name: str, rows: str = ROWS, **options: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="vrule-seed-") as folder:
        synthesize(rows, trace_format, Path(folder, name), options)
        paths = sorted(Path(folder).rglob("*"))
        return joined({path.name: path.read_bytes() for path in paths if path.is_file()})
