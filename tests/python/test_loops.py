"""A long loop, whose turns are indexed, gives what testing each row in each turn gives.

The traces are synthetic and seeded. Their steps overlap and nest, and their times tie.
"""
import random
import re
import unittest

import harness
from synth import chrome, rows

STEPS = '(markers where name == "step")'


def random_process(rng, rank, steps, kernels):
    markers = [{"name": "step", "tid": i + 1, "start": 100 * i + 10 * rng.randrange(3),
                "end": 100 * i + 10 * rng.choice([3, 8, 10, 10, 10, 25, 300])} for i in range(1, steps + 1)]
    launches = [{"name": "cudaLaunchKernel", "api": "cuda", "start": at, "end": at + 5, "correlation": i + 1}
                for i, at in enumerate(sorted(10 * rng.randrange(1, 11 * steps) for _ in range(kernels)))]
    ran = []
    for launch in launches:
        start = launch["start"] + 10 * rng.randrange(20)
        ran.append({"name": f"k{rng.randrange(9)}", "correlation": launch["correlation"], "start": start,
                    "end": start + 10 * rng.randint(1, 6), "stream": rng.randint(1, 3)})
    return rows.Process(rank + 1, rank, {"markers": markers, "calls": launches, "kernels": ran})


class Row:
    def __init__(self, rank, fields):
        vars(self).update(fields, rank=rank, duration=fields["end"] - fields["start"])


def table(processes, name):
    found = []
    for process in processes:
        for fields in process.tables[name]:
            found.append(Row(process.rank, fields))
            if name == "kernels":
                found[-1].launch = Row(process.rank, process.tables["calls"][fields["correlation"] - 1])
    return sorted(found, key=lambda row: (row.start, row.rank))


def is_outside(k, s):
    return k.rank != s.rank or not s.start <= k.launch.start < s.end


def busy(kernels):
    return 10 * len({(k.rank, time) for k in kernels for time in range(k.start, k.end, 10)})


def span(kernels):
    return max(k.end for k in kernels) - min(k.start for k in kernels) if kernels else 0


SELECTIONS = {
    "outside s": is_outside,
    "where stream > 1 outside s where duration < s.duration":
        lambda k, s: k.stream > 1 and is_outside(k, s) and k.duration < s.duration,
    "outside s where rank == s.rank": lambda k, s: is_outside(k, s) and k.rank == s.rank,
    "where s.start <= start < s.end": lambda k, s: s.start <= k.start < s.end,
    "where start > s.start where s.end + 20ns >= end": lambda k, s: s.start < k.start and k.end <= s.end + 20,
    "where launch.start < s.start": lambda k, s: k.launch.start < s.start,
    "where not (start - s.start >= 0 and end <= s.end) or stream == 3":
        lambda k, s: k.start < s.start or k.end > s.end or k.stream == 3,
    "where correlation in [s.tid, s.tid + 2]": lambda k, s: k.correlation in (s.tid, s.tid + 2),
    "where abs(start - s.end) < 200ns or max(start, s.start) < min(end, s.end)":
        lambda k, s: abs(k.start - s.end) < 200 or max(k.start, s.start) < min(k.end, s.end),
    "where correlation != s.tid": lambda k, s: k.correlation != s.tid,
    "where (start - s.start) / s.duration < 0.5 and (s.tid - correlation) * (stream - 2) < 20":
        lambda k, s: (k.start - s.start) / s.duration < 0.5 and (s.tid - k.correlation) * (k.stream - 2) < 20,
    "where if start < s.start then stream == 1 else end < (if stream > 2 then s.end else s.start + 50ns)":
        lambda k, s: k.stream == 1 if k.start < s.start
        else k.end < (s.end if k.stream > 2 else s.start + 50),
}

AGGREGATES = {
    "count(K)": lambda ks, s: len(ks),
    "sum(duration of K)": lambda ks, s: sum(k.duration for k in ks),
    "sum(stream * s.tid of K)": lambda ks, s: sum(k.stream * s.tid for k in ks),
    "max(end of K)": lambda ks, s: max((k.end for k in ks), default=None),
    "names(K)": lambda ks, s: sorted({k.name for k in ks}),
    "span(K)": lambda ks, s: sum(span([k for k in ks if k.rank == rank]) for rank in (0, 1)) or None,
    "busy(K)": lambda ks, s: busy(ks) or None,
    "list(count(g) for g in K by stream)":
        lambda ks, s: [n for n in (sum(k.stream == stream for k in ks) for stream in (1, 2, 3)) if n],
}


class Loops(harness.FolderTest):
    maxDiff = None

    def write(self, processes):
        chrome.write(processes, self.folder / "trace")
        return self.folder

    def test_aggregates(self):
        rng = random.Random(1)
        processes = [random_process(rng, rank, 40, 70) for rank in range(2)]
        run = self.write(processes)
        steps, kernels = table(processes, "markers"), table(processes, "kernels")
        for selection, keeps in SELECTIONS.items():
            cells = ", ".join(f"a{i}: {source.replace('K', f'(kernels {selection})')}"
                              for i, source in enumerate(AGGREGATES))
            found = harness.answers(f"list({{{cells}}} for s in {STEPS})", run)["chrome"]
            kept = [[k for k in kernels if keeps(k, s)] for s in steps]
            with self.subTest(selection):
                expected = [[naive(ks, s) for naive in AGGREGATES.values()] for ks, s in zip(kept, steps)]
                self.assertEqual([list(turn.values()) for turn in found], expected)

    def report(self, check, turns, threads):
        """The lines after those that name the turn, without its number."""
        loop = f"for s in {STEPS} where {turns} {{\n{check} }}"
        text = harness.vrun(f"-j{threads}", "-e", loop, self.folder).stdout
        return [" ".join(line.split()) for line in re.sub(r"step \d+", "step", text).splitlines()[3:]]

    def test_a_turn_reports_what_it_does_alone(self):
        """Only the chosen turn fails, but the long loop asks the queries of all the others with it."""
        rng = random.Random(2)
        process = random_process(rng, 0, 80, 1200)
        del process.tables["calls"][600]
        process.tables["markers"][40]["end"] = None
        self.write([process])
        bodies = ["no kernels outside s", "every kernels outside s: duration < s.duration - 60ns",
                  "no kernels where launch.start >= s.start and end <= s.end",
                  "every kernels: start < s.start or start >= s.end",
                  "every kernels: if start < s.end then 1 / (correlation - s.tid) < 1 else true"]
        for body in bodies:
            for tid in 3, 42, 70:
                # While a condition is pending, both of its branches ask for their queries.
                check = f"if count(calls where tid + 1000 < s.tid) + s.tid == {tid} {{ {body} }}"
                with self.subTest(body=body, tid=tid):
                    alone, among = self.report(check, f"tid == {tid}", 1), self.report(check, "tid > 0", 7)
                    self.assertTrue(alone[-1].startswith("0 passed"), alone)
                    self.assertEqual(among, alone)

    def test_many_steps_stay_within_the_work_limit(self):
        """Running these conditions on each row in each turn would take more steps than the rows earn."""
        count = 12_000
        markers = [{"name": "step", "start": 10 * i, "end": 10 * i + 10} for i in range(1, count + 1)]
        calls = [{"name": "f", "start": 10 * i + 1, "end": 10 * i + 3} for i in range(1, count + 1)]
        run = self.write([rows.Process(1, 0, {"markers": markers, "calls": calls})])
        totals = {"sum(end - start of calls outside s)": 2 * count * (count - 1),
                  "busy(calls outside s)": 2 * count * (count - 1),
                  "1ns * count(calls where abs(start) >= s.start and abs(start) < s.end)": count,
                  "1ns * count(calls where if start < s.start then false else (end - s.start) / 1ns < 9)":
                  count}
        query = ", ".join(f"sum({aggregate} for s in markers)" for aggregate in totals)
        self.assertEqual(harness.answers(f"[{query}]", run), {"chrome": list(totals.values())})


if __name__ == "__main__":
    unittest.main()
