"""An Nsight Systems export gives the same answers on any number of threads, however its rows are laid out."""
import json
import random
import sqlite3
import unittest
from contextlib import closing

import harness
from synth import nsys
from synth.rows import Process

RUNTIME, KERNEL = "CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_KERNEL"
VERSIONED, BARE, DRIVER = 101, 102, 103  # ids in StringIds
BACKTRACE = 67


def thread(pid):
    return 1 << 48 | pid << 24 | pid


class NsysThreads(harness.FolderTest):
    def write(self, calls=(), kernels=()):
        """A call is (pid, class, correlation, name), and a kernel (pid, correlation). Row N starts at N."""
        self.path = self.folder / "report.sqlite"
        nsys.write([Process(7)], self.path, empty="kept")
        with closing(sqlite3.connect(self.path)) as database, database:
            database.executemany("INSERT INTO StringIds VALUES (?, ?)", [
                (VERSIONED, "cudaLaunchKernel_v7000"), (BARE, "cudaLaunchKernel"),
                (DRIVER, "cuLaunchKernel")])
            database.executemany(
                f"INSERT INTO {RUNTIME} (start, end, globalTid, eventClass, correlationId, nameId) "
                "VALUES (?1, ?1, ?2, ?3, ?4, ?5)",
                [(i, thread(pid), *rest) for i, (pid, *rest) in enumerate(calls, 1)])
            database.executemany(
                f"INSERT INTO {KERNEL} (start, end, globalPid, correlationId, demangledName) "
                "VALUES (?1, ?1, ?2, ?3, 1)",
                [(i, thread(pid) - pid, correlation) for i, (pid, correlation) in enumerate(kernels, 1)])

    def alike(self, expression):
        results = [harness.vrun("query", expression, self.path, jobs) for jobs in ("-j1", "-j2", "-j7")]
        for result in results[1:]:
            self.assertEqual((result.returncode, result.stdout, result.stderr),
                             (results[0].returncode, results[0].stdout, results[0].stderr))
        return results[0]

    def assert_answer(self, expression, expected):
        self.assertEqual(json.loads(self.alike(expression).stdout), expected)

    def assert_each_call_counts_once(self, calls):
        versioned = {(pid, number) for pid, _, number, name in calls if name == VERSIONED and number}
        driver = {(pid, number) for pid, _, number, name in calls if name == DRIVER and number}
        kept = [i for i, (pid, kind, number, name) in enumerate(calls, 1) if name != BARE or not (
            (pid, number) in versioned or (kind == BACKTRACE and (pid, number) in driver))]
        self.write(calls)
        self.assert_answer("[count(calls), sum(start of calls) / 1ns]", [len(kept), sum(kept)])

    def test_the_two_rows_of_a_call_on_either_side_of_a_boundary(self):
        pairs = [row for i in range(1, 2001) for row in ((7, BACKTRACE, i, BARE), (7, 0, i, VERSIONED))]
        for calls in pairs, pairs[1:], pairs[::-1], pairs[::-1][1:]:
            self.assert_each_call_counts_once(calls)

    def test_random_repeats_near_and_far(self):
        rng = random.Random(1)
        kinds = [(0, VERSIONED), (0, BARE), (1, DRIVER), (BACKTRACE, BARE)]
        for spread in 4, 4000:
            picks = [(rng.choice(kinds), i // 4 + rng.randrange(spread)) for i in range(4000)]
            self.assert_each_call_counts_once(
                [(rng.choice([7, 9]), kind, number, name) for (kind, name), number in picks])

    def test_one_unpaired_row_among_pairs(self):
        pairs = [row for i in range(1, 2001) for row in ((7, BACKTRACE, i, BARE), (7, 0, i, VERSIONED))]
        for place in 0, 2000, 4000:
            self.assert_each_call_counts_once(pairs[:place] + [(9, BACKTRACE, 1000, BARE)] + pairs[place:])

    def test_a_process_with_one_row_in_a_long_table(self):
        kernels = [(7, 0)] * 20_000
        kernels[700] = (5, 0)
        self.write(kernels=kernels)
        self.assert_answer("[count(kernels), first(process of kernels where pid == 5)]", [20_000, 0])
        self.assert_answer("count(processes)", 2)

    def test_more_processes_take_turns_than_have_a_batch(self):
        for count in 3, 17, 70:
            rows = [(100 + i % count, 1 + i // count) for i in range(4000)]
            self.write([(pid, 0, number, VERSIONED) for pid, number in rows], rows)
            self.assert_answer(
                "[count(kernels where launch.start == start and process == pid - 100), count(threads)]",
                [4000, count])

    def test_the_first_damaged_row_is_named(self):
        self.write(kernels=[(7, 0)] * 4000)
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(f"UPDATE {KERNEL} SET end = 'x' WHERE rowid IN (2000, 3999)")
        result = self.alike("count(kernels)")
        self.assertEqual(result.returncode, 2)
        self.assertIn(f"{KERNEL} row 2000: its end is not stored as a whole number", result.stderr)


if __name__ == "__main__":
    unittest.main()
