"""std/code on real code objects, and what `vrun diff` and `vrun learn` make of its measures."""
import json
import shutil

import harness
from harness import vrun
from synth import code

OLD, NEW = (harness.ROOT / "examples/no-gpu" / name for name in ("old.hsaco", "new.hsaco"))
LEAN = {"registers": 32, "scratch": 0, "lds": 0, "spills": 0, "scalar spills": 0, "occupancy": 8}
CUBIN = {"spills": None, "scalar spills": None}


class Builds(harness.FolderTest):
    def report(self, name, kernels):
        """A synthetic report of std/code, in which each kernel differs from LEAN by the given values."""
        report = json.loads(vrun("std/code", OLD, "--report", "json").stdout)
        rule = next(rule for rule in report["rules"] if rule["measures"])
        models = {measure["labels"]["kind"]: measure for measure in rule["measures"]}
        rule["measures"] = [{**models[kind], "name": kernel, "value": value}
                            for kernel, values in kernels.items()
                            for kind, value in {**LEAN, **values}.items() if value is not None]
        (self.folder / name).write_text(json.dumps(report, indent=2))
        return self.folder / name

    def diff(self, old, new):
        result = vrun("diff", self.report("old.json", old), self.report("new.json", new), "--report", "json")
        changes = json.loads(result.stdout).get("changes", [])
        return result.returncode, [(change["name"], change["reason"]) for change in changes]

    def test_what_fails_and_what_does_not(self):
        for old, new, status, reason in [
                ({}, {"spills": 1}, 1, "more spills"),
                ({}, {"scalar spills": 1}, 1, "more spills"),
                (CUBIN, {**CUBIN, "scratch": 8}, 1, "more scratch"),
                ({}, {"occupancy": 7}, 1, "lower occupancy"),
                ({"spills": 9}, {"spills": 0, "occupancy": 7}, 1, "lower occupancy"),
                ({}, {"registers": 40}, 0, "more registers"),
                ({"spills": 9}, {"spills": 9, "lds": 64}, 0, "more LDS"),
                ({"spills": 9}, {"spills": 2}, 0, "better")]:
            with self.subTest(old=old, new=new):
                self.assertEqual(self.diff({"k": old}, {"k": new}), (status, [("k", reason)]))

    def test_kernels_that_come_and_go(self):
        self.assertEqual(self.diff({"a": {}, "b": {}}, {"a": {}, "c": {}}),
                         (0, [("b", "gone"), ("c", "new")]))
        self.assertEqual(self.diff({"a": {}}, {"a": {}, "c": {"spills": 3}}), (1, [("c", "new")]))

    def test_other_parameters_make_no_other_kernel(self):
        self.assertEqual(self.diff({"k(int)": {"spills": 3}}, {"k(long)": {"spills": 3}}), (0, []))
        self.assertEqual(self.diff({"k(int)": {}}, {"k(long)": {"occupancy": 4}}),
                         (1, [("k(long)", "lower occupancy")]))

    def test_a_spill_in_a_copy_that_is_not_the_worst(self):
        for old, new, status in [
                ((40, 0), (40, 20), 1), ((40, 0), (0, 40), 0), ((40, 0), (40, 0, 0), 0), ((40, 0), (40,), 0),
                ((40, 0), (40, 40, 0), 0), ((40, 0), (40, 20, 20), 1), ((40, 0), (8, 8, 8), 1),
                ((40, 8, 0), (40, 8), 0), ((40, 8, 0), (40, 20), 1), ((40, 20, 0), (40, 8, 8), 1)]:
            for name, copies in [("old.co", old), ("new.co", new)]:
                objects = (code.code_object("gfx942", private_segment_fixed_size=size) for size in copies)
                (self.folder / name).write_bytes(code.bundle(*objects))
            with self.subTest(old=old, new=new):
                self.assertEqual(vrun("diff", "old.co", "new.co", cwd=self.folder).returncode, status)

    def test_the_worst_comes_first(self):
        new = {"a": {"registers": 33}, "b": {"registers": 60}, "c": {"occupancy": 7}, "d": {"occupancy": 2},
               "e": {"spills": 1}, "f": {"spills": 50}}
        self.assertEqual([name for name, _ in self.diff(dict.fromkeys(new, {}), new)[1]], list("fedcba"))

    def test_no_verdict_without_evidence(self):
        self.assertEqual(self.diff({"a": {}}, {"b": {}})[0], 2)
        unknown = {"occupancy": None}
        self.assertEqual(self.diff({"k": unknown}, {"k": {**unknown, "registers": 99}})[0], 2)
        trace = harness.ROOT / "examples/training/mlp-old.json.gz"
        self.assertEqual([vrun("diff", *pair).returncode for pair in [(OLD, trace), (trace, OLD)]], [2, 2])

    def test_real_builds_and_their_folders(self):
        for name, source in [("old", OLD), ("new", NEW)]:
            (self.folder / name).mkdir()
            shutil.copy(source, self.folder / name)
        for words, status in [((OLD, OLD), 0), ((NEW, NEW), 0), ((NEW, OLD), 0), ((OLD, NEW), 1),
                              (("old", "new"), 1), ((OLD, NEW, "-Dexempt=filter"), 1),
                              ((OLD, NEW, "-Dexempt=filter|smooth"), 0)]:
            with self.subTest(words):
                self.assertEqual(vrun("diff", *words, cwd=self.folder).returncode, status)

    def test_a_report_that_failed_its_budgets_stands_in(self):
        self.assertEqual(vrun("std/code", NEW, "--report", "json:main.json", cwd=self.folder).returncode, 1)
        self.assertEqual(vrun("diff", "main.json", NEW, cwd=self.folder).returncode, 0)

    def test_learned_budgets(self):
        for teachers, status in [([OLD], 1), ([NEW], 0), ([OLD, NEW], 0)]:
            with self.subTest(teachers):
                self.assertEqual(vrun("learn", *teachers, "-o", "p.vrule", cwd=self.folder).returncode, 0)
                self.assertEqual([vrun("p.vrule", build, cwd=self.folder).returncode for build in (OLD, NEW)],
                                 [0, status])

    def test_a_program_without_kernels_never_passes(self):
        program = harness.BIN / "vrulec"
        self.assertEqual([vrun(*words).returncode for words in
                          [("std/code", program), ("diff", program, program), ("learn", program)]], [1, 2, 2])
