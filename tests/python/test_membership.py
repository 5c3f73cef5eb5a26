"""`in` and `includes` give the same answers from a hash table as from going through the list.

The data is synthetic and seeded.
"""
import json
import random
import unittest

import harness

KINDS = {
    "text": lambda n: f"k{n}",
    "int": lambda n: n,
    "float": lambda n: n / 2,
    "list": lambda n: [f"k{n % 7}", f"k{n // 7}"],
    "record": lambda n: {"a": f"k{n % 7}", "b": f"k{n // 7}"},
}


class Membership(harness.FolderTest):
    def value(self, expression):
        return harness.answers(expression, self.folder)[None]

    def test_every_kind_of_item_and_of_list(self):
        rng = random.Random(1)
        for kind, make in KINDS.items():
            xs, ys = ([make(rng.randrange(150)) for _ in range(80)] for _ in range(2))
            (self.folder / "data.json").write_text(json.dumps({"xs": [{"v": x} for x in xs],
                                                               "ys": [{"v": y} for y in ys]}))
            v = {"text": "text(v)", "int": "int(v)", "float": "float(v)"}.get(kind, "v")
            x_rows, y_rows = (f'read_json("data.json", "{name}[]")' for name in ("xs", "ys"))
            listed = f"list({v} of {x_rows})"
            lists = [listed, f"set({v} of {x_rows})", f"({listed} + {listed})", f"list(x for x in {listed})"]
            found = [y in xs for y in ys]
            for whole in lists:
                with self.subTest(kind=kind, list=whole):
                    self.assertEqual(
                        self.value(f"""{{rows: list({v} in {whole} of {y_rows}),
                                        items: list(y not in {whole} for y in list({v} of {y_rows})),
                                        all: {whole} includes list({v} of {y_rows}),
                                        own: {whole} includes {listed}}}"""),
                        {"rows": found, "items": [not f for f in found], "all": all(found), "own": True})

    def test_a_number_equals_its_spellings_and_no_word(self):
        test = f'all(v in {list(range(41))} of read_json("data.json", "[]"))'
        items = [*(hex(n) for n in range(40)), "4e1"]
        for more, said in ([], "true"), (["41"], "false"), (["word"], '"word" is not a number'):
            (self.folder / "data.json").write_text(json.dumps([{"v": item} for item in items + more]))
            result = harness.vrun("query", test, self.folder)
            self.assertIn(said, result.stdout + result.stderr)

    def test_long_lists_stay_within_the_work_limit(self):
        """Going through the list for each word would take more steps than a pack may."""
        (self.folder / "run.log").write_text("".join(f"line {n}\n" for n in range(100)))
        words = " ".join(map(str, range(60_000)))
        (self.folder / "p.vrule").write_text(f"""
            let words = split("{words}")
            rule r {{
              expect all(word in words for word in words)
              for extra in list(text of log) {{ expect words includes ["7"] and extra not in words }}
              expect count(log) == 100 and all(w in words + list(text of log) for w in words)
              expect all(int(w) + 1 in set(int(v) for v in words) for w in words)
            }}""")
        result = harness.vrun(self.folder / "p.vrule", self.folder / "run.log")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("p.vrule:7", result.stdout)
        self.assertEqual(result.stdout.count("p.vrule:"), 1, result.stdout)

    def test_lists_that_come_and_go_are_not_mistaken_for_each_other(self):
        """Each turn builds its list where that of the turn before was."""
        lists = [{key: [f"k{n + i}" for n in range(40)] for key in "ab"} for i in range(9)]
        (self.folder / "data.json").write_text(json.dumps(lists))
        result = harness.vrun("-e", """
            every read_json("data.json", "[]"): all(x in b for x in a) and not "k50" in b
            for r in read_json("data.json", "[]") {
              every x in r.a: x in r.b and x in list(y for y in r.b)
              expect all(x in r.b + [text(x == "")] for x in r.a)
            }""", self.folder)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
