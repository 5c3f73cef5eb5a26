"""The call tree agrees with a naive implementation, which compares every row with every other.

The traces are synthetic and seeded. They have ties, overlapping and unended ranges, and several threads.
"""
import importlib
import json
import math
import random
import tempfile
import unittest
from pathlib import Path

import harness
from synth import chrome, rows

SEEDS = 40
# From the outermost to the innermost, for rows with the same times.
KINDS = ("marker", "module", "frame", "library", "operator", "call")
RANK_OF_KIND = {"marker": 0, "module": 1, "frame": 1, "library": 1, "operator": 2, "call": 3}
NAMES = {"marker": "range {}", "module": "nn.Module: Layer_{}", "frame": "model.py({}): forward",
         "library": "torch/nn/functional.py({}): linear", "operator": "aten::op{}", "call": "cudaLaunch{}"}
APIS = {"module": "python", "frame": "python", "library": "python", "operator": "torch", "call": "cuda"}


def random_process(rng, rank, kinds, has_unended):
    process = rows.Process(100 * (rank + 1), rank, {"calls": [], "markers": [], "kernels": []})
    host, taken = [], set()
    for number, kind in enumerate([*kinds, *rng.choices(kinds, k=rng.randint(5, 50))], 1):
        start = 1000 * rng.randint(1, 14)
        end = start + 1000 * rng.choice([0, 1, 1, 2, 3, 5, 9, 14])
        if has_unended and kind != "call" and rng.random() < 0.1:
            end = None
        tid = process.pid + rng.randrange(3)
        # Only the file's order could tell such rows apart, and the writers choose that.
        if (tid, start, end, RANK_OF_KIND[kind]) in taken:
            continue
        taken.add((tid, start, end, RANK_OF_KIND[kind]))
        row = {"name": NAMES[kind].format(1000 * rank + number), "tid": tid, "start": start, "end": end}
        if kind == "call":
            row["correlation"] = number
            process.tables["kernels"] += [
                {"name": f"kernel {rank} {number} {i}", "correlation": number, "device": 0, "stream": 1,
                 "start": 50_000 + 100 * number + 10 * i, "end": 50_005 + 100 * number + 10 * i}
                for i in range(rng.randint(1, 2))]
        if kind == "marker":
            process.tables["markers"].append(row)
        else:
            process.tables["calls"].append({**row, "api": APIS[kind]})
        host.append({**row, "kind": kind, "end": math.inf if end is None else end})
    for table in process.tables.values():
        rng.shuffle(table)
    return process, host


def order(row):
    return row["start"], -row["end"], RANK_OF_KIND[row["kind"]]


def innermost(host, row, kinds=KINDS):
    holders = [other for other in host
               if other["kind"] in kinds and other["tid"] == row["tid"] and order(other) < order(row)
               and row["start"] < other["end"] and row["end"] <= other["end"]]
    return max(holders, key=order, default=None)


def chain(host, row, kinds=KINDS):
    """From the outermost row round this one to the innermost."""
    outer = innermost(host, row, kinds)
    return [*chain(host, outer, kinds), outer] if outer else []


def marker_of(host, row):
    def place(marker):
        return marker["start"], -marker["end"], marker["tid"]

    candidates = [other for other in host if other["kind"] == "marker"
                  and other["start"] <= row["start"] < other["end"]
                  and (row["kind"] != "marker" or place(other) < place(row))]
    shortest = max(candidates, key=lambda it: (it["start"] - it["end"], place(it)), default=None)
    return innermost(host, row, ["marker"]) or shortest


def name_of(row):
    return row and row["name"]


def expected_rows(process, host):
    found = {}
    for row in host:
        stack = [outer["name"] for outer in chain(host, row)]
        children = [other for other in host if innermost(host, other) is row]
        modules = [outer["name"].removeprefix("nn.Module: ") for outer in chain(host, row, ["module"])]
        found[row["name"]] = {
            "stack": stack,
            "op.name": name_of(innermost(host, row, ["operator"])),
            "marker.name": name_of(marker_of(host, row)),
            "frame": name_of(innermost(host, row, ["frame"])),
            "module": "/".join(modules) or None,
            "self_time": None if row["end"] == math.inf
            else row["end"] - row["start"] - sum(child["end"] - child["start"] for child in children)}
    for kernel in process.tables["kernels"]:
        launch, = (row["name"] for row in host if row.get("correlation") == kernel["correlation"])
        found[kernel["name"]] = {**found[launch], "stack": [*found[launch]["stack"], launch], "self_time": 5}
    for fields in found.values():
        *_, fields["parent.parent.name"], fields["parent.name"] = None, None, *fields["stack"]
    return found


class CallTree(unittest.TestCase):
    maxDiff = None

    def compare(self, trace_format, seed, kinds, fields, has_unended):
        rng = random.Random(seed)
        made = [random_process(rng, rank, kinds, has_unended) for rank in range(rng.randint(1, 2))]
        expected = {name: row for process, host in made for name, row in expected_rows(process, host).items()}
        with tempfile.TemporaryDirectory() as run:
            writer = importlib.import_module(f"synth.{trace_format}")
            writer.write([process for process, _ in made], Path(run) / "trace")
            record = ", ".join(f"f{i}: {field}" for i, field in enumerate(["name", *fields]))
            table = "markers" if seed % 3 == 0 else "calls"
            first, *rest = (row["name"] for process, _ in made for row in process.tables[table])
            holders = {first, *(name for name in rest if rng.random() < 0.4)}
            selection = f"({table} where name in {json.dumps(sorted(holders))})"
            found, inside, others = harness.answers(
                f"[list({{{record}}} of events), list(name of events within {selection}),"
                f" list(name of events not within {selection})]", run)[trace_format]
        self.assertEqual({row["f0"]: list(row.values())[1:] for row in found},
                         {name: [row[field] for field in fields] for name, row in expected.items()})
        within = {name for name, row in expected.items() if holders & set(row["stack"])}
        self.assertEqual(sorted(inside), sorted(within))
        self.assertEqual(sorted(others), sorted(set(expected) - within))

    def test_pytorch(self):
        fields = ["parent.name", "parent.parent.name", "stack", "self_time", "op.name", "marker.name",
                  "frame", "module"]
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                self.compare("chrome", seed, KINDS, fields, has_unended=seed % 2)

    def test_a_tree_built_for_a_few_rows(self):
        """A rule that asks about a few calls or markers gets a tree of only the rows round them."""
        fields = ["parent.name", "stack", "op.name", "marker.name", "frame"]
        for seed in range(SEEDS):
            rng = random.Random(seed)
            made = [random_process(rng, rank, KINDS, has_unended=seed % 2) for rank in range(2)]
            expected = {name: row for it in made for name, row in expected_rows(*it).items()}
            table = "markers" if seed % 3 == 0 else "calls"
            names = [row["name"] for process, _ in made for row in process.tables[table]]
            few, holders = rng.sample(names, min(len(names), 4)), rng.sample(names, 2)
            rows_of = f"({table} where name in {json.dumps(few)})"
            record = ", ".join(f"f{i}: {field}" for i, field in enumerate(["name", *fields]))
            query = (f"[list({{{record}}} of {rows_of}),"
                     f" list(name of {rows_of} within ({table} where name in {json.dumps(holders)}))]")
            with self.subTest(seed=seed), tempfile.TemporaryDirectory() as run:
                chrome.write([process for process, _ in made], Path(run) / "trace")
                found, inside = harness.answers(query, run)["chrome"]
                self.assertEqual({row["f0"]: list(row.values())[1:] for row in found},
                                 {name: [expected[name][field] for field in fields] for name in few})
                self.assertEqual(set(inside), {it for it in few if set(holders) & set(expected[it]["stack"])})

    def test_other_formats(self):
        fields = ["parent.name", "parent.parent.name", "stack", "self_time", "marker.name"]
        for trace_format in ("rocpd", "rocprof_json", "rocprof_csv", "nsys"):
            for seed in range(SEEDS // 8):
                with self.subTest(trace_format, seed=seed):
                    self.compare(trace_format, seed, ("marker", "call"), fields, has_unended=False)


if __name__ == "__main__":
    unittest.main()
