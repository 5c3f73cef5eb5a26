"""A condition or a sum is the same whether it is computed by columns or, one row at a time, interpreted."""

import random
import tempfile
import unittest
from pathlib import Path

import harness
from synth import nsys, rocpd
from synth.rows import Process

LARGE = 2**62


def duration(rng, depth=0):
    if depth < 2 and rng.random() < 0.4:
        return f"({duration(rng, depth + 1)} {rng.choice('+-')} {duration(rng, depth + 1)})"
    return rng.choice(["start", "end", "duration", "5ns", "duration * tid", f"{LARGE}ns"])


def condition(rng, depth=0):
    if depth < 2 and rng.random() < 0.5:
        joined = f"{condition(rng, depth + 1)} {rng.choice(['and', 'or'])} {condition(rng, depth + 1)}"
        return f"{rng.choice(['', 'not '])}({joined})"
    comparison = rng.choice(["==", "!=", "<", "<=", ">", ">="])
    numbers = [f"correlation {comparison} tid", f"(correlation ?? 2) {comparison} tid", "has correlation"]
    # Columns cannot decide this one, but may decide the row by what comes before it.
    numbers.append("text(tid) == \"2\"")
    return rng.choice([*numbers, f"end - start {comparison} {duration(rng)} + 1ns"])


class ColumnsTest(unittest.TestCase):
    def summary(self, table, text, trace):
        """The lines that count the rows which break the condition. They must be the same either way."""
        # Columns know nothing of `if`, so the second form is always interpreted.
        forms = text, f"if start > 0 then ({text}) else start < 0"
        results = [harness.vrun("-e", f"every {table}: {form}", trace) for form in forms]
        if any("can never" in result.stderr for result in results):
            return []
        summaries = [[line for line in r.stdout.splitlines() if " break" in line] for r in results]
        self.assertEqual(summaries[0], summaries[1], text)
        self.assertEqual(results[0].returncode, results[1].returncode, text)
        return summaries[0]

    def test_texts_and_fields_of_a_launch(self):
        rng = random.Random(2)
        calls = [{"name": rng.choice(["cudaLaunchKernel", "cuLaunchKernel"]), "start": rng.randrange(1, 9),
                  "correlation": i} for i in range(1, 50)]
        # Some have no launch, and the name of a graph is unchecked.
        kernels = [{"name": rng.choice("ab"), "start": rng.randrange(1, 9), "correlation": i}
                   | ({"graph": 1} if i % 2 else {}) for i in range(1, 60)]
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder) / "trace.sqlite"
            nsys.write([Process(1, None, {"calls": calls, "kernels": kernels})], trace)
            for text in ("start >= launch.start", 'launch.name == "cuLaunchKernel"', "has launch.name",
                         'launch.name != "cuLaunchKernel" or start > 4ns', 'name == "a" and start > 2ns',
                         "not (has name and start > 2ns)"):
                self.assertTrue(self.summary("kernels", text, trace), text)

    def test_columns_agree_with_the_interpreter(self):
        rng = random.Random(1)
        calls = []
        for _ in range(60):
            start = rng.choice([1, 5, 9, LARGE])
            call = {"name": "hipFree", "start": start, "end": start + rng.choice([-1, 0, 6, LARGE - 2])}
            calls.append(call | {"tid": rng.randrange(1, 5), "correlation": rng.choice([None, 1, 2, 3])})
        verdicts = set()
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder) / "trace.db"
            rocpd.write([Process(1, None, {"calls": calls})], trace)
            for text in (condition(rng) for _ in range(40)):
                verdicts.update(self.summary("calls", text, trace))
        self.assertGreater(len(verdicts), 10)

    def test_sums_agree_with_the_interpreter(self):
        calls = [{"name": "hipFree", "start": start, "end": start + 6, "tid": tid, "correlation": correlation}
                 for start in (1, LARGE) for tid in (1, 3) for correlation in (None, 5)]
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder) / "trace.db"
            rocpd.write([Process(1, None, {"calls": calls})], trace)
            self.assertEqual(harness.vrun("query", "sum(duration of calls) / 1ns", trace).stdout, "48\n")
            # These have missing values, rows that overflow, and totals that do.
            for value in ("duration * tid", "correlation", "correlation ?? 2", "start", "start * tid"):
                for aggregate in ("sum", "mean"):
                    forms = value, f"if start > 0 then ({value}) else ({value})"
                    results = [harness.vrun("query", f"{aggregate}(({it}) of calls)", trace) for it in forms]
                    self.assertEqual(*[(r.returncode, r.stdout) for r in results], value)


if __name__ == "__main__":
    unittest.main()
