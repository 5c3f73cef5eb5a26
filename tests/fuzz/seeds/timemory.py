"""timemory's tables: saved, printed, and both in one run."""
from collections.abc import Iterator

from seeds.runs import named_case_files


def seeds() -> Iterator[bytes]:
    files = [data for data in named_case_files("*.txt", "*.json", "*.log") if b">>>" in data]
    yield from files
    for table in (data for data in files if b"LABEL" in data):
        lines = table.splitlines(keepends=True)[1:]
        yield table + b"\n--- run.log\n" + b"".join(lines)
        yield b"--- ci.log\n" + b"".join(b"2031-01-02T03:04:05.5Z app | [1,%d]<stdout>:%s" % (rank, line)
                                         for line in lines for rank in (0, 1))
    yield b"\n".join(data for data in files if data.startswith(b"--- wall_clock-41"))
