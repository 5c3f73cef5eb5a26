"""Reads JSON reports back through `vrun merge`: as they were written, re-saved, and damaged."""
import gzip
import json

import harness

PACK = r"""param limit = 1500us
param sizes = [4KiB, 8KiB]
param pattern = /a\/b/i
rule slow "Calls are short" {
  tags a, b
  for s in markers where name == "step" { every calls during s: duration < limit and name !~ pattern }
  expect count(calls) * 1B in sizes
}
rule scores {
  measure "time" = max(duration of calls) with better: "lower", labels: {size: 4KiB, mode: "x"}
  measure "rate" = 0.1 + 0.2 with unit: "GB/s", tolerance: 2.5%
  measure "most" = 18446744073709551615
}
rule excused { no calls }
rule skips { skip "no GPU" when true; some calls }
waive "excused" "a known fault" until "2999-01-01"
"""
TRACE = harness.ROOT / "examples/training/train-sync.json.gz"


class ReadingBack(harness.FolderTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "r.json"
        self.path.with_name("p.vrule").write_text(PACK)
        result = harness.vrun("p.vrule", TRACE, "--report", "json:r.json", cwd=self.folder)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.text, self.json = result.stdout, self.path.read_text(encoding="utf-8")

    def merged(self, contents, kind="json"):
        self.path.write_bytes(contents)
        return harness.vrun("merge", "r.json", "--report", kind, cwd=self.path.parent)

    def test_it_is_written_again_as_it_was(self):
        self.assertIn("18446744073709551615", self.json)
        self.assertIn("limit = 1.5 ms", self.text)
        self.assertEqual(self.merged(self.json.encode()).stdout, self.json)
        self.assertEqual(self.merged(self.json.encode(), "text").stdout, self.text)
        self.assertEqual(harness.vrun("merge", "-", "--report", "json", input=self.json).stdout, self.json)

    def test_cells_and_timelines_are_kept(self):
        report = json.loads(self.json)
        report["cells"] = [{"name": "w[n=1]", "workload": "w", "kept": "out/w-1", "repeat": "vrun run s",
                            "notes": "one\ntwo", "began": 1798184462123456789, "duration": 5}]
        report["rules"][0]["findings"][0]["timeline"] = [
            {"kind": "call", "name": "f", "lane": "thread 1", "start": 2**53 + 1, "end": 2**53 + 3,
             "offender": True}]
        self.assertEqual(json.loads(self.merged(json.dumps(report).encode()).stdout), report)

    def test_a_stored_timeline_puts_no_markup_in_a_page(self):
        report = json.loads(self.json)
        finding = next(f for rule in report["rules"] for f in rule["findings"] if f["rows"])
        finding["timeline"] = [{"kind": '"><b id="stray">', "name": "f", "start": 1, "end": 2}]
        page = self.merged(json.dumps(report).encode(), "html").stdout
        self.assertIn("</html>", page)
        self.assertNotIn('id="stray"', page)
        self.assertNotIn('aria-label="Timeline"', page)

    def test_saving_it_another_way_changes_nothing(self):
        report = json.loads(self.json)
        rules = [{**rule, "later": 1} for rule in report["rules"]]
        extended = {"later": [{"x": None}], **report, "rules": rules}
        for name, contents in {
            "UTF-16": self.json.encode("utf-16"), "gzip": gzip.compress(self.json.encode()),
            "Windows": self.json.replace("\n", "\r\n").encode("utf-8-sig"),
            "sorted": json.dumps(report, sort_keys=True).encode(),
            "unknown keys": json.dumps(extended).encode(),
            "floats": self.json.replace('"skip": 1,', '"skip": 1.0,').encode(),
        }.items():
            with self.subTest(name):
                merged = json.loads(self.merged(contents).stdout)
                # A headline lists a row's fields in the order of their keys, which sorting changes.
                for rule, original in zip(merged["rules"], report["rules"]):
                    if name == "sorted" and rule["headline"]:
                        words = [it["headline"].replace(",", "").split() for it in (rule, original)]
                        self.assertCountEqual(*words)
                        rule["headline"] = original["headline"]
                self.assertEqual(merged, report)

    def test_a_report_that_is_cut_short_gives_no_verdict(self):
        for length in range(0, len(self.json) - 2, len(self.json) // 40):
            result = self.merged(self.json.encode()[:length], "text")
            self.assertEqual((result.returncode, result.stdout), (2, ""), length)
            self.assertIn("r.json", result.stderr)

    def test_damage_is_named_with_its_place(self):
        for damage, message in [
            (lambda r: r["rules"].pop(0), "summary.fail is 1, but `rules` holds 0"),
            (lambda r: r.pop("rules"), "rules is missing"),
            (lambda r: r.update(verdict="pass"), "verdict is not the worst of the rules'"),
            (lambda r: r.update(shard={"index": 3, "count": 2}),
             "shard.index is not a whole number from 1 to 2"),
            (lambda r: r["rules"].insert(1, None), "rules[1] is not an object"),
            (lambda r: r["rules"][1].pop("verdict"), "rules[1].verdict is missing"),
            (lambda r: r["rules"][1].update(verdict="ok"), "rules[1].verdict is 'ok', which is no verdict"),
            (lambda r: r["rules"][1].update(name=5), "rules[1].name is not a string"),
            (lambda r: r["rules"][0].update(verdict="pass"),
             "rules[0].formats holds a worse verdict than the rule's own, pass"),
            (lambda r: r["rules"][0].update(formats=r["rules"][0]["formats"] * 20),
             "rules[0].formats has more entries than there are formats"),
            (lambda r: r["rules"][1]["measures"][1].update(value="fast"),
             "rules[1].measures[1].value is not a number"),
        ]:
            with self.subTest(message):
                report = json.loads(self.json)
                damage(report)
                result = self.merged(json.dumps(report).encode(), "text")
                self.assertEqual((result.returncode, result.stderr),
                                 (2, f"vrun: error: r.json: the report is damaged: {message}\n"))
