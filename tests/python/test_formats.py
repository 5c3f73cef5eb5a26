"""One random trace, written in each format, gives back the same tables, with the manual's fields."""
import importlib
import json
import random
import re
import tempfile
import unittest
from pathlib import Path

import harness
from synth import rows

SEEDS = 8
FORMATS = ("rocpd", "rocprof_json", "rocprof_csv", "perfetto", "chrome", "nsys", "otf2", "xplane", "rpd",
           "ncu")
ON_GPU = ("kernels", "copies", "memsets")
# No double holds a time like this to the nanosecond.
EPOCH = 1_712_195_495_519_689_047


def documented():
    """The manual's table of who carries what, as {format: {table: {field: whether it does}}}."""
    page = (harness.ROOT / "docs/tables.md").read_text(encoding="utf-8").split("## Which format carries")[1]
    _, _, *lines = ([cell.strip() for cell in line.split("|")[1:-1]]
                    for line in page.splitlines() if line.startswith("|"))
    carried = {name: {} for name in FORMATS}
    table = None
    for first, fields, formats in lines:
        table = first.strip("`") or table
        names = [name for field in re.findall("`(.*?)`", fields)
                 for name in ([field[:-1] + axis for axis in "xyz"] if field.endswith("*") else [field])]
        named = set(re.findall("`(.*?)`", formats))
        assert named <= set(FORMATS), formats
        carriers = set(FORMATS) - {"ncu"} - named if formats.startswith("all") else named
        for trace_format, tables in carried.items():
            tables.setdefault(table, {}).update(dict.fromkeys(names, trace_format in carriers))
    return carried


def add_other_tables(rng, process):
    tables, pid = process.tables, process.pid
    fill = {"tid": pid, "correlation": 500, "start": 1500, "end": 1500 + rng.randint(1, 9)}
    tables["calls"].append({"name": "hipMemsetAsync", "args": {}, **fill})
    tables["memsets"] = [{**fill, "bytes": rng.randint(1, 99), "device": 1, "stream": 2}]
    tables["allocations"] = [
        {"action": action, "bytes": 4096, "address": 2**47 + pid, "device": 1, "scratch": False, "tid": pid,
         "start": start, "end": start} for action, start in (("alloc", 900), ("free", 2000))]
    tables["devices"] = [{"kind": "cpu", "index": 0}, *({"kind": "gpu", "index": i} for i in range(2))]
    tables["threads"] = [{"tid": pid + i, "name": f"worker {i}"} for i in range(2)]
    tables["counters"] = [{"name": "SQ_WAVES", "value": 64, "dispatch": 1, "start": 1000}]


def random_trace(seed, trace_format):
    """rows.random_trace(), with a value for every field that a format can carry."""
    rng = random.Random(seed)
    processes = rows.random_trace(seed)
    for process in processes:
        tables = process.tables
        add_other_tables(rng, process)
        for call in tables["calls"]:
            call.update(retval=rng.randrange(3), api="cuda" if trace_format == "nsys" else "hip")
        for marker in tables["markers"]:
            del marker["correlation"]
        for dispatch, kernel in enumerate(tables["kernels"], 1):
            kernel.update(device=rng.randrange(2), queue=rng.randint(1, 4), dispatch=dispatch,
                          lds=512 * rng.randrange(4), scratch=rng.randrange(99),
                          registers=8 * rng.randint(1, 9))
            if trace_format == "rpd":
                kernel["queue"] = kernel["stream"]  # roctracer has one number for both.
        for copy in tables["copies"]:
            device = rng.randrange(2)
            source, destination = (device if side == "d" else None for side in copy["direction"].split("2"))
            copy.update(device=device, source=source, destination=destination, pageable=rng.random() < 0.5)
        for row in (row for table in tables.values() for row in table):
            row.update({time: row[time] + EPOCH for time in ("start", "end") if time in row})
            if trace_format == "rpd" and "correlation" in row:
                row["correlation"] += process.rank << 32  # Its processes share one table of calls.
    return processes


def as_read(process, table, row, carried):
    """The row with the fields that follow from it."""
    tables = process.tables
    on_gpu = [work for kind in ON_GPU if any(carried[kind].values()) for work in tables[kind]]
    row = {**row, "pid": process.pid, "process": process.rank, "duration": row["end"] - row["start"]}
    if table == "calls":
        row.update({f"args.{key}": row["args"].get(key) for key in ("size", "flags")})
        del row["args"]  # Perfetto's also has the profiler's own annotations.
        waits_for_copy = any(copy["correlation"] == row["correlation"] and copy["direction"] == "d2h"
                             and copy["pageable"] and carried["copies"].get("pageable")
                             for copy in tables["copies"])
        row.update(retval=str(row["retval"]),
                   blocking=row["name"].endswith(("Synchronize", "Free")) or waits_for_copy,
                   launched=sum(work["correlation"] == row["correlation"] for work in on_gpu))
    if table == "kernels":
        row.update({f"blocks.{axis}": row[f"grid.{axis}"] // row[f"workgroup.{axis}"] for axis in "xyz"})
    if table in ON_GPU:
        launch, = (call for call in tables["calls"] if call["correlation"] == row["correlation"])
        row.update({"launch.name": launch["name"], "launch.start": launch["start"]})
    return row


def in_order(table):
    return sorted(table, key=lambda row: json.dumps(row, sort_keys=True))


class Formats(unittest.TestCase):
    maxDiff = None

    def write(self, trace_format, processes, **options):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        importlib.import_module(f"synth.{trace_format}").write(processes, Path(folder.name) / "trace",
                                                               **options)
        return folder.name

    def compare(self, trace_format, run, processes, table, carried):
        expected = [as_read(process, table, row, carried)
                    for process in processes for row in process.tables[table]]
        fields = ["process", *(field for field in expected[0]
                               if carried[table].get(re.sub(r"^(launch|args)\..*", r"\1", field)))]
        self.assertIn("start", fields)
        record = ", ".join(f"f{i}: {field}" for i, field in enumerate(fields))
        found = harness.answers(f"list({{{record}}} of {table})", run)[trace_format]
        self.assertEqual(in_order(dict(zip(fields, row.values(), strict=True)) for row in found),
                         in_order({field: row[field] for field in fields} for row in expected))

    def compare_all(self, trace_format, tables, seeds=SEEDS, **options):
        for seed in range(seeds):
            processes = random_trace(seed, trace_format)
            run = self.write(trace_format, processes, **options)
            for table in ("calls", "markers", "allocations", *ON_GPU):
                with self.subTest(format=trace_format, seed=seed, table=table):
                    if any(tables[table].values()):
                        self.compare(trace_format, run, processes, table, tables)

    def test_same_tables(self):
        for trace_format, tables in documented().items():
            self.compare_all(trace_format, tables)

    def test_rocpd_draft_schema(self):
        self.compare_all("rocpd", documented()["rocpd"], seeds=4, version="4.1.0")

    def test_rpd_from_rocprofiler_sdk(self):
        tables = documented()["rpd"]
        tables["kernels"].update(lds=True, scratch=True)
        tables["memsets"]["stream"] = False
        self.compare_all("rpd", tables, seeds=4, schema="3", tracer="sdk")

    def shown(self, run):
        """What `vrun show` says that each table with rows does not carry."""
        result = harness.vrun("show", run)
        self.assertEqual(result.returncode, 0, result.stderr)
        tables = re.findall(r"^  (\w+): [1-9]\d* rows?\n(?:    apis: .*\n)?(?:    not carried: (.*))?",
                            result.stdout, re.MULTILINE)
        return {table: set(filter(None, fields.split(", "))) for table, fields in tables}

    def test_manual_says_what_show_says(self):
        for trace_format, tables in documented().items():
            with self.subTest(trace_format):
                lacking = {table: {field for field in fields if not fields[field]}
                           for table, fields in tables.items() if any(fields.values())}
                run = self.write(trace_format, random_trace(0, trace_format))
                self.assertEqual(self.shown(run), lacking)


if __name__ == "__main__":
    unittest.main()
