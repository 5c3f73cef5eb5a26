"""The pages of one table, without the file's first page: leaves, interior pages, free blocks and overflow."""
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

PAGE = 512
VALUES: list[object] = [None, 0, 1, 1.5, 2.0, "", "text", b"\0\xff", *(-2**bits for bits in range(7, 64, 8))]
TABLES: list[list[tuple[object, ...]]] = [
    [],
    [(i * i * i - 9, value, value, "c", value) for i, value in enumerate(VALUES)],
    [(-2**63, 1, 2, 3, 4), (2**63 - 1, 1, 2, 3, 4)],
    [(i, "a" * 30, i, None, i) for i in range(40)],
    [(1, "a" * 470, 2, 3, 4), (2, 1, 2, "c" * 1200, "d"), (4, 1, 2, 3, "d" * 600)],
    # Long ids make an interior page hold few children, so that this has two levels of them.
    [(2**62 + 2 * i, "a" * 300, 2, 3, 4) for i in range(48)],
]


def pages(rows: list[tuple[object, ...]]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.db")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"""PRAGMA page_size = {PAGE}; PRAGMA synchronous = OFF;
                                       CREATE TABLE t (id INTEGER PRIMARY KEY, a, b REAL, c, d)""")
            database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows)
            database.executescript("DELETE FROM t WHERE id % 9 = 3")
        return path.read_bytes()[PAGE:]


def seeds() -> Iterator[bytes]:
    yield from map(pages, TABLES)
