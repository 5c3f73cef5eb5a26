#!/usr/bin/env python3
"""Cuts Nsight Systems exports down to their CUDA and NVTX records, in place, so that they can be published.

An export also holds the environment, paths and process list of the machine that recorded it.
"""

import sqlite3
import sys
from contextlib import closing

KEPT = ("CUPTI_ACTIVITY_KIND_", "NVTX_EVENTS", "ENUM_", "StringIds", "TARGET_INFO_GPU", "META_DATA_EXPORT",
        "TARGET_INFO_SESSION_START_TIME")
STRING_COLUMNS = {"nameId", "textId", "demangledName", "shortName", "mangledName"}


def strip(database: sqlite3.Connection) -> None:
    used = ["SELECT -1"]
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        quoted = '"' + table.replace('"', '""') + '"'
        if not table.startswith(KEPT):
            database.execute(f"DROP TABLE {quoted}")
            continue
        columns = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}
        for name in sorted(columns & STRING_COLUMNS):
            used.append(f"SELECT {name} FROM {quoted} WHERE {name} NOT NULL")
    database.execute(f"DELETE FROM StringIds WHERE id NOT IN ({' UNION '.join(used)})")
    database.execute("DELETE FROM META_DATA_EXPORT WHERE name GLOB '*_PARAM_*PUT_*'"
                     " OR name IN ('EXPORT_HOST', 'EXPORT_USER')")
    database.execute("UPDATE TARGET_INFO_GPU SET uuid = ''")
    database.commit()
    database.execute("VACUUM")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(f"usage: {sys.argv[0]} EXPORT.sqlite...")
    for path in sys.argv[1:]:
        with closing(sqlite3.connect(path)) as export:
            strip(export)
