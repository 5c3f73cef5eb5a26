"""Real traces give the values that a separate program computed from them."""
import csv
import unittest

import harness

TRACES = harness.ROOT.parent / "shared" / "traces"
# The files of the formats that vrun reads.
READ = ("public/chrome/*/*", "own/*.json.gz",
        "public/benchmarks/*/*.json",
        "public/rocpd/*/*.db", "public/mixed/*/*.db", "public/rocprof-json/*/*")


class Expected(unittest.TestCase):
    def test_each_value(self):
        with open(TRACES / "expected.tsv", encoding="utf-8", newline="") as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        for pattern in READ:
            chosen = [row for row in rows if (TRACES / row["file"]).match(pattern)]
            self.assertTrue(chosen, f"no row is about {pattern}")
            for row in chosen:
                with self.subTest(**row):
                    result = harness.vrun("query", row["expression"], TRACES / row["file"])
                    self.assertEqual(result.returncode, 0, result.stderr)
                    self.assertEqual(result.stdout, row["value"] + "\n")
