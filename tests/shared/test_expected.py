"""Real traces give the values that a separate program computed from them."""
import csv
import unittest

import harness

TRACES = harness.ROOT.parent / "shared" / "traces"


class Expected(unittest.TestCase):
    def assert_gives(self, file, expression, value):
        result = harness.vrun("query", expression, TRACES / file)
        self.assertEqual((result.returncode, result.stdout), (0, value + "\n"), result.stderr)

    def test_every_row(self):
        with open(TRACES / "expected.tsv", encoding="utf-8", newline="") as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        self.assertGreater(len(rows), 200)
        for row in rows:
            with self.subTest(**row):
                self.assert_gives(**row)

    def test_kernels_overlap_copies_only_in_the_pipelined_run(self):
        self.assert_gives("own/pipeline-overlap.sqlite", "overlap(kernels, copies)", "4079582ns")
        self.assert_gives("own/pipeline-serial.sqlite", "overlap(kernels, copies)", "0ns")

    def test_kernels_belong_to_the_range_that_launched_them(self):
        self.assert_gives("own/pipeline-overlap.sqlite",
                          'count(kernels during (markers where name == "step"))', "16")

    def test_a_launch_that_nsight_wrote_twice_counts_once(self):
        self.assert_gives("public/nsys/saxpy-mpi", 'list(launched of calls where name ~ /Launch/)',
                          "[1, 1, 1, 1, 1]")
