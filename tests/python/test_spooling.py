"""Later passes give the answers that Python computes, although each reads only some of the spooled rows.

The trace is synthetic and seeded. There are more queries than a block of the spool has bits to tell apart.
"""

import random
import tempfile
import unittest
from pathlib import Path

import harness
from synth import chrome
from synth.rows import Process

NAMES = [f"cudaCall{number}" for number in range(9)]
STEP = {"name": "step", "tid": 1, "start": 400_000, "end": 1_100_000}


def random_calls(rng):
    starts = rng.sample(range(1000, 2_000_000, 1000), 1500)
    return [{"name": rng.choice(NAMES), "api": "cuda", "tid": rng.choice([1, 1, 1, 2, 3]), "start": start,
             "end": start + rng.randrange(1, 900), "correlation": number}
            for number, start in enumerate(starts, 1)]


def random_query(rng, calls):
    """Returns its text and its answer."""
    name, tid = rng.choice(NAMES), rng.randint(1, 3)
    condition, keeps = rng.choice([
        (f'name == "{name}"', lambda call: call["name"] == name),
        (f"tid == {tid}", lambda call: call["tid"] == tid),
        (f'tid != {tid} and name != "{name}"', lambda call: call["tid"] != tid and call["name"] != name),
        ("duration > 400ns", lambda call: call["end"] - call["start"] > 400)])
    value, of_call = rng.choice([
        ("tid", lambda call: call["tid"]),
        ("(correlation ?? 0)", lambda call: call["correlation"]),
        ("(end - start)", lambda call: call["end"] - call["start"]),
        ("launched", lambda call: call["correlation"] % 2),
        ("len(stack)", lambda call: int(call["tid"] == 1))])
    aggregate, compute = rng.choice([("min", min), ("max", max), ("sum", sum),
                                     ("set", lambda values: sorted(set(values)))])
    rows = [call for call in calls if keeps(call) and STEP["start"] <= call["start"] < STEP["end"]]
    return (f"{aggregate}({value} of calls where {condition} during markers)",
            compute(of_call(call) for call in rows))


class SpoolingTest(unittest.TestCase):
    def test_many_waiting_queries(self):
        for seed, count in enumerate([2, 5, 20, 200]):
            rng = random.Random(seed)
            calls = random_calls(rng)
            kernels = [{**call, "name": "kernel", "device": 0, "stream": 1} for call in calls[::2]]
            queries, answers = zip(*(random_query(rng, calls) for _ in range(count)))
            with self.subTest(count=count), tempfile.TemporaryDirectory() as run:
                tables = {"calls": calls, "kernels": kernels, "markers": [STEP]}
                chrome.write([Process(1, None, tables)], Path(run) / "trace")
                record = ", ".join(f"q{number}: {query}" for number, query in enumerate(queries))
                found = harness.answers(f"{{{record}}}", run)["chrome"]
                self.assertEqual([found[f"q{number}"] for number in range(count)], list(answers))


if __name__ == "__main__":
    unittest.main()
