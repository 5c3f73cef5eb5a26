"""AMD's rule files give, on real databases, what validate-rocpd.py gave."""
import csv
import tempfile
import unittest
from pathlib import Path

import harness

TRACES = harness.ROOT.parent / "shared" / "traces"


def expected_rows():
    with open(TRACES / "legacy-expected.tsv", encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


class Legacy(unittest.TestCase):
    def assert_as_before(self, row, *flags):
        result = harness.vrun("validate-rocpd", "-db", TRACES / row["database"], *flags)
        self.assertEqual(result.returncode, int(row["exit"]), result.stdout)
        self.assertIn(f"\nqueries: {row['queries_passed']} passed,", result.stdout)

    def test_every_row(self):
        self.assertGreater(len(expected_rows()), 30)
        for row in expected_rows():
            with self.subTest(**row):
                self.assert_as_before(row, "-r", TRACES / row["rules"])
                if row["rules"].endswith("/default-rules.json"):
                    self.assert_as_before(row)

    def test_a_rule_file_agrees_as_a_pack_and_as_imported_source(self):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder) / "imported.vrule"
            for row in expected_rows():
                with self.subTest(**row):
                    self.assertEqual(harness.vrulec("import", TRACES / row["rules"], "-o", source).stderr, "")
                    direct, imported = (harness.vrun(pack, TRACES / row["database"])
                                        for pack in (TRACES / row["rules"], source))
                    self.assertEqual((direct.returncode, direct.stderr), (int(row["exit"] != "0"), ""))
                    self.assertEqual(imported.stdout.replace(str(source), str(TRACES / row["rules"])),
                                     direct.stdout)

    def test_every_rule_file_compiles_in_silence(self):
        for rules in (TRACES / "public" / "legacy-rules").rglob("*rules*.json"):
            with self.subTest(rules=rules):
                result = harness.vrulec(rules)
                self.assertEqual((result.returncode, result.stderr), (0, ""))
