"""A JSON trace that is read in parts gives the rows and errors of one thread. All are synthetic."""

import gzip
import json
import random
import shutil
import tempfile
import unittest
from pathlib import Path

import harness
from synth import rocprof_json
from synth.rows import Process

COUNT = 4000
ROWS = ("[count(calls), count(kernels), sum(duration of events) / 1ns, list(tid of threads), "
        "last(name of calls), sum(tid * process of calls)]")
BOUNDARY = '},{"ph":"X","cat":"kernel","name":"false","pid":0,"tid":0,"ts":1,"dur":1},{'


def call(i, **more):
    return {"ph": "X", "cat": "cuda_runtime", "name": f"cudaCall{i % 7}", "pid": 7, "tid": 100 - i // 500,
            "ts": 10 * i, "dur": 1 + i % 5, "args": {"correlation": i + 1}, **more}


def kernel(i):
    return call(i, cat="kernel", name="k", pid=0, tid=3,
                args={"correlation": i + 1, "grid": [64, 1, 1], "block": [4, 1, 1]})


def calls(**more):
    return [call(i, **more) for i in range(COUNT)]


def noisy_calls():
    """These fill several ranges of a stream, and compress so badly that the file still gets two threads."""
    rng = random.Random(1)
    return [call(i, args={"note": rng.randbytes(40).hex() + " " * 500}) for i in range(COUNT)]


def trace(events, **after):
    return json.dumps({"traceEvents": events, **after}, indent=1)


class PartsTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(tempfile.mkdtemp()) / "trace.json"
        self.addCleanup(shutil.rmtree, self.path.parent)

    def ask(self, content, question=ROWS, status=0):
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        alone, *shared = (harness.vrun("query", f"-j{count}", question, self.path) for count in (1, 2, 5))
        self.assertEqual(alone.returncode, status, alone.stderr)
        for result in shared:
            self.assertEqual((result.returncode, result.stdout, result.stderr),
                             (status, alone.stdout, alone.stderr))
        return alone.stderr if status else alone.stdout

    def assert_calls(self, content, count=COUNT):
        self.assertRegex(self.ask(content), rf"^\[{count}, 0, ")

    def test_strings_that_look_like_a_boundary(self):
        self.assert_calls(trace(calls(args={"note": BOUNDARY, "other": "},{"})))

    def test_events_nested_in_args(self):
        self.assert_calls(trace(calls(args={"inner": [kernel(i) for i in range(3)]})))

    def test_events_in_another_member(self):
        self.assert_calls(trace(calls(), other=[kernel(i) for i in range(COUNT)]))

    def test_a_long_member_after_the_events(self):
        self.assert_calls(trace(calls(), samples=[{"weight": i} for i in range(20 * COUNT)]))

    def test_a_rank_after_the_events(self):
        self.assertEqual(self.ask(trace(calls(), distributedInfo={"rank": 3}), "max(rank of calls)"), "3\n")

    def test_a_bare_array(self):
        text = json.dumps(calls())
        for content in text, text[:-1], text[:-1] + ",\n":
            self.assert_calls(content)

    def test_encodings_and_compression(self):
        text = trace(calls())
        for content in text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode()):
            self.assert_calls(content)

    def ask_packed(self, text, status=0):
        return self.ask(gzip.compress(text.encode(), 1), status=status)

    def test_a_compressed_trace(self):
        text = trace(noisy_calls(), distributedInfo={"rank": 0})
        plain = self.ask(text)
        self.assertEqual(self.ask_packed(text), plain)
        self.assertEqual(self.ask(text.encode("utf-8-sig")), plain)
        self.assertEqual(self.ask_packed(json.dumps(noisy_calls())[:-1]), plain)

    def test_wrong_guesses_in_a_compressed_trace(self):
        nested = [{**event, "args": {"inner": [kernel(0)] * 3, **event["args"]}} for event in noisy_calls()]
        for text in json.dumps(nested), trace(calls(), other=noisy_calls()):
            self.assertRegex(self.ask_packed(text), rf"^\[{COUNT}, 0, ")

    def test_damage_in_a_compressed_trace(self):
        text = trace(noisy_calls())
        for i in 1, COUNT // 2, COUNT - 1:
            broken = text.replace(f'"ts": {10 * i},\n   "dur"', '"ts": 1,,"dur"')
            self.assertIn("invalid JSON", self.ask_packed(broken, status=2))
        packed = gzip.compress(text.encode(), 1)
        self.assertIn("gzip data is cut short", self.ask(packed[:len(packed) * 9 // 10], status=2))
        self.assertIn("checksum does not match", self.ask(packed[:-8] + bytes(4) + packed[-4:], status=2))

    def test_several_processes(self):
        self.assert_calls(trace([call(i, cat="work", pid=i % 3) for i in range(COUNT)]))

    def test_the_ranks_of_a_merged_trace(self):
        for pid in lambda rank: f"[TP0{rank}] 7", lambda rank: 7 + rank:
            events = [call(i, pid=pid(i // 1500)) for i in range(COUNT)]
            self.assertEqual(self.ask(trace(events), "[count(calls where rank == 1), max(rank of calls)]"),
                             "[1500, 2]\n")

    def test_a_closing_step_in_another_part_than_its_contents(self):
        def steps(last):
            return [call(0, cat="user_annotation", name="ProfilerStep#2", ts=last, dur=20), *calls(),
                    call(0, cat="user_annotation", name="ProfilerStep#1", dur=last)]
        self.assertEqual(self.ask(trace(steps(10 * COUNT)), "count(markers)"), "1\n")
        self.assertEqual(self.ask(trace(steps(10 * COUNT - 15)), "count(markers)"), "2\n")

    def test_a_range_that_spans_parts(self):
        events = calls()
        events[1500] = call(1500, ph="B", name="long")
        events[3500] = call(3500, ph="E", tid=97)
        self.assertEqual(self.ask(trace(events), 'sum(duration of calls where name == "long") / 1ms == 20'),
                         "true\n")

    def test_a_thread_has_its_first_name(self):
        events = calls()
        for i in range(1200, COUNT, 400):
            events[i] = call(i, ph="M", name="thread_name", tid=100, args={"name": f"at {i}"})
        self.assertIn('"at 1200"', self.ask(trace(events), "list(name of threads where tid == 100)"))

    def test_launches_that_count_work_items(self):
        events = [call(i, name="hipExtModuleLaunchKernel" if i % 2 else "hipLaunchKernel")
                  for i in range(COUNT)] + [kernel(i) for i in range(COUNT)]
        devices = {"deviceProperties": [{"name": "AMD Instinct MI300X"}]}
        for head in devices, {}:
            text = json.dumps({**head, "traceEvents": events})
            self.assertEqual(self.ask(text, "sum(blocks.x of kernels)"), f"{(16 + 64) * COUNT // 2}\n")
            self.assertRegex(self.ask(text), rf"^\[{COUNT}, {COUNT}, ")

    def test_a_shape_has_three_whole_numbers(self):
        def with_grid(grid):
            return trace(calls() + [{**kernel(1), "args": {"grid": grid}}])
        self.assertEqual(self.ask(with_grid([2, "3", 4.0]), "sum(blocks.y * blocks.z of kernels)"), "12\n")
        for grid in [], [1, 1], [1, 1, 1, 1], [1.5, 1, 1], [[1], 1, 1], 5:
            self.assertIn("not three whole numbers", self.ask(with_grid(grid), status=2))

    def test_damage_in_each_part(self):
        text = trace(calls())
        for i in range(1100, COUNT, 700):
            mark = f'"ts": {10 * i},\n   "dur"'
            self.assertIn("invalid JSON", self.ask(text.replace(mark, '"ts": 1,,"dur"'), status=2))
            twice = text.replace(mark, '"ts": 1,"other"')[:-9]
            self.assertIn("has no `dur`", self.ask(twice, status=2))

    def test_damage_at_the_end(self):
        text = trace(calls())
        for content in text[:-1], text[:text.rindex("]")], text[:-30]:
            self.assertIn("cut short", self.ask(content, status=2))
        for content in text + "]", text[:text.rindex("]")] + ",]}":
            self.assertIn("invalid JSON", self.ask(content, status=2))

    def rocprof(self, **options):
        rows = [{"name": f"hipCall{i % 7}", "start": 10 * i + 1, "end": 10 * i + 4, "tid": 100 - i // 500,
                 "correlation": i + 1, "args": {"size": str(i), "note": "},{"}} for i in range(COUNT)]
        tables = {"calls": rows + [{**row, "api": "hsa", "name": "hsa_init"} for row in rows[:900]],
                  "kernels": [{**row, "name": "k"} for row in rows[:1500]], "markers": rows[:700]}
        rocprof_json.write([Process(7, None, tables)], self.path, **options)
        return self.path.read_text()

    def test_rocprof_sections(self):
        for options in {}, {"envelope": "object", "indent": "1"}, {"keys": "sorted"}, {"keys": "reversed"}:
            text = self.rocprof(**options)
            self.assertRegex(self.ask(text), rf"^\[{COUNT + 900}, 1500, ")
            self.assertEqual(self.ask(text, 'count(markers where name == "hipCall3")'), "100\n")

    def test_compressed_rocprof_sections(self):
        text = self.rocprof().replace("},{", "},{" + " " * 300)
        # A gzip file that is only stored is large enough to get threads.
        self.assertEqual(self.ask(gzip.compress(text.encode(), 0)), self.ask(text))

    def test_rocprof_damage_in_each_part(self):
        text = self.rocprof()
        for i in range(1600, COUNT, 700):
            broken = text.replace(f'"end_timestamp":{10 * i + 4},', '"end_timestamp":"late",')
            self.assertIn(f"buffer_records.hip_api[{i}].end_timestamp", self.ask(broken, status=2))
        self.assertIn("cut short", self.ask(text.rstrip()[:-2], status=2))


if __name__ == "__main__":
    unittest.main()
