"""Records with many keys, which are hashed, behave as small ones do. All inputs are synthetic."""

import csv
import json
import tempfile
import unittest
from pathlib import Path

import harness

KEYS = [f"k{i}" for i in range(100)]


class WideRecordTest(unittest.TestCase):
    def vrun(self, content, *arguments, status=0):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "wide.json").write_text(content)
            result = harness.vrun(*arguments, folder)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def test_rows_with_other_keys_in_another_order(self):
        rows = [{key: key.upper() for key in keys} for keys in (KEYS[:70], KEYS[:20:-1])]
        columns = KEYS[:70] + KEYS[:69:-1]

        def table(kind):
            return self.vrun(json.dumps(rows), "query", "--report", kind, 'read_json("*", "[]")')

        self.assertEqual(json.loads(table("json"))["results"][0]["value"], rows)
        self.assertEqual(list(csv.reader(table("csv").splitlines())),
                         [columns] + [[row.get(key, "") for key in columns] for row in rows])
        self.assertEqual([line.split() for line in table("text").splitlines()],
                         [columns] + [[row.get(key, "(missing)") for key in columns] for row in rows])

    def test_the_last_value_of_a_repeated_key_counts(self):
        content = '{"k1": "old", "": "", ' + json.dumps(dict.fromkeys(KEYS, "new"))[1:]
        for kind in "text", "json", "csv":
            report = self.vrun(content, "query", "--report", kind, 'read_json("*")')
            self.assertEqual((report.count("new"), report.count('"old"') + report.count("old ")), (100, 0))

    def test_each_row_has_its_own_keys(self):
        rows = [dict.fromkeys(KEYS[i:] + KEYS[:i], i) for i in range(5)]
        rules = """every read_json("*", "[]"): all(row[k] == row.k0 for k in keys(row))
            for r in read_json("*", "[]") { expect all(r[k] == r.k0 for k in keys(r)) }"""
        self.vrun(json.dumps(rows), "-e", rules)

    def test_work_grows_with_the_number_of_keys(self):
        # Searching the record for each key would pass the limit on a pack's steps.
        values = {f"k{i}": i for i in range(60_000)}
        content = json.dumps({"a": values, "b": dict(reversed(values.items())), "c": {**values, "k7": -1}})
        rules = """let file = first(read_json("*"))
            let a = file.a
            every key in keys(a): key in a and a[key] >= 0
            expect not ("k" in a) and a == file.b and a != file.c
            every read_json("*"): all(b[key] >= 0 for key in keys(b))"""
        self.vrun(content, "-e", rules)


if __name__ == "__main__":
    unittest.main()
