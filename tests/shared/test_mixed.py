"""Two formats of one real execution give the same rows."""
import unittest

import harness

MIXED = harness.ROOT.parent / "shared/traces/public/mixed"
SELECTIONS = ("kernels", "copies", 'calls where api == "hip"')


class Mixed(unittest.TestCase):
    def assert_agree(self, folder, other):
        for selection in SELECTIONS:
            with self.subTest(selection):
                found = harness.answers(f"list([start, name] of {selection})", MIXED / folder)
                self.assertEqual(set(found), {other, "perfetto"})
                self.assertTrue(found[other])
                self.assertEqual(len(found["perfetto"]), len(found[other]))
                for theirs, perfettos in zip(sorted(found[other]), sorted(found["perfetto"])):
                    self.assertEqual(perfettos, theirs)

    def test_rocpd_and_perfetto(self):
        self.assert_agree("rocpd-and-perfetto", "rocpd")

    def test_csv_and_perfetto(self):
        self.assert_agree("csv-and-perfetto", "rocprof_csv")

    def test_fields_that_both_carry(self):
        shared = {"copies": "end, direction, correlation", "kernels": "end, queue, correlation, lds",
                  'calls where api == "hip"': "end, tid, correlation"}
        for folder, more in (("csv-and-perfetto", ""), ("rocpd-and-perfetto", ", device")):
            for selection, fields in shared.items():
                with self.subTest(folder=folder, selection=selection):
                    fields += "" if selection.startswith("calls") else more
                    found = harness.answers(f"list([start, {fields}] of {selection})", MIXED / folder)
                    one, other = found.values()
                    self.assertTrue(one)
                    self.assertEqual(sorted(one), sorted(other))
