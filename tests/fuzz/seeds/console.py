"""Logs and test reports, also in each encoding and compression."""
import gzip
from collections.abc import Iterator

from seeds import project_files
from seeds.runs import joined, named_case_files
from synth.perfetto import zstd_frame

LOG = ("\033[1;31merror\033[0m: café 12 \U0001f600\r\n\033]0;title\007Test project /b\n    Start 1: a\n"
       "1/1 Test #1: a ....   Passed    1.50 sec\n100% tests passed, 0 tests failed out of 1\n")


def seeds() -> Iterator[bytes]:
    yield from named_case_files("*.log", "*.xml", "*.out")
    yield from project_files("tests/fixtures/benchmarks/*.txt")
    data = LOG.encode()
    yield from (LOG.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32"))
    yield gzip.compress(data, mtime=0) * 2 + bytes(5)
    yield b"\x50\x2a\x4d\x18\1\0\0\0x" + zstd_frame(data) * 2
    yield joined({"a.log": data, "a.log.gz": gzip.compress(data, mtime=0), "saved.txt": data})
    yield b"<pad>" * 8 + data
    yield b"".join(b"job | 12:00:01 [1,0]<stdout>:" + line for line in data.splitlines(keepends=True))
