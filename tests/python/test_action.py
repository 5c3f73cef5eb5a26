"""Runs the shell lines of action.yml: how it finds vrule, what it asks of vrun, and what it tells GitHub."""
import json
import shutil
from pathlib import Path

import harness
from github_runner import ACTION, run_action

PACK = """param word = "up"
param gpu = true
rule says { skip "no GPU" when not gpu; some log where text == word }
rule speed { measure "rate" = first(extract(log, /^rate (?<rate>\\d+)/)).rate with better: "higher" }
"""
# This stands in for Python, and notes each call. Its "wheel" holds the folder of the programs.
PYTHON = r"""#!/bin/bash
set -e
echo "$*" >> "$CALLS"
case "$2 $3" in
  "venv "*) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
  "pip wheel") mkdir -p "$5" && echo "$PROGRAMS" > "$5/vrule.whl" ;;
  "pip install") programs=$(cat "$6") && ln -s "$programs"/{vrun,vrulec} "${0%/*}" ;;
esac
"""


class Workspace(harness.FolderTest):
    def setUp(self):
        super().setUp()
        (self.folder / "my rules.vrule").write_text(PACK)
        (self.folder / "run 1.log").write_text("up\nrate 100\n")

    def action(self, code, said, inputs, **more):
        """Runs the action, which must end with `code`, and have `said` in the summary."""
        outcome = run_action({"pack": "my rules.vrule", "runs": "run 1.log", **inputs}, self.folder, **more)
        self.assertEqual(code, outcome.returncode, outcome.stdout)
        self.assertIn(said, outcome.summary)
        return outcome


class Checking(Workspace):
    def test_the_job_ends_as_vrun_does(self):
        for inputs, code, verdict, said in [
                ({}, 0, "pass", "## vrule: passed"),
                ({"params": "word=down"}, 1, "fail", "## vrule: failed"),
                ({"params": "gpu=false", "options": "--rule\nsays"}, 77, "skip", "skipped"),
                ({"runs": "run 1.log\ngone*.log"}, 2, "error", "gone*.log"),
                ({"options": "--no-such-option"}, 2, "error", "no verdict")]:
            with self.subTest(inputs):
                outputs = self.action(code, said, inputs).outputs
                self.assertEqual((verdict, str(code)), (outputs["verdict"], outputs["exit-code"]))
                self.assertIn("vrule_report", json.loads(Path(outputs["report"]).read_text()))

    def test_each_line_is_one_value_and_stays_text(self):
        word = "$(touch a) `touch b` \"c\" 'd' & * \\e"
        for name in ["-a.log", "b [1].log", "c 1.log", "c 2.log"]:
            (self.folder / name).write_text(f"{word}\nrate 1\n# {name}\n")
        self.action(0, "passed", {"runs": "-a.log\r\n\n  b [1].log \nc *.log\n", "params": f"word={word}\n",
                                  "reports": "json:a report.json\njunit:a report.xml"})
        report = json.loads((self.folder / "a report.json").read_text())
        self.assertEqual(["./-a.log", "b [1].log", "c 1.log", "c 2.log"],
                         sorted({rule["run"] for rule in report["rules"]}))
        self.assertIn("<testsuite", (self.folder / "a report.xml").read_text())

    def test_no_expression_is_pasted_into_a_script(self):
        for step in ACTION["runs"]["steps"]:
            self.assertNotIn("${{", step.get("run", ""))

    def test_a_baseline_is_compared_and_a_missing_one_is_no_pass(self):
        (self.folder / "old 1.log").write_text("up\nrate 200\n")
        self.action(1, "50% worse", {"baseline": "old *.log"})
        self.action(2, "gone*.json", {"baseline": "gone*.json"})
        self.action(2, "'baseline' is empty", {"baseline": ""})
        self.action(2, "'baseline' is empty", {"command": "diff", "baseline": " \n"})
        self.action(2, "needs the input 'baseline'", {"command": "diff"})

    def test_diff_takes_a_pack(self):
        for name in ["old", "new"]:
            shutil.copy(harness.ROOT / f"examples/training/mlp-{name}.json.gz", self.folder / f"{name} 1.gz")
        (self.folder / "loose.vrule").write_text('use "std/regression" with max_net: 900%, max_total: 900%\n')
        inputs = {"command": "diff", "baseline": "old 1.gz", "runs": "new 1.gz"}
        self.action(1, "## vrule: regression", {**inputs, "pack": ""})
        self.action(0, "## vrule: no regression", {**inputs, "pack": "loose.vrule"})

    def test_run_takes_a_suite(self):
        (self.folder / "suite.vrule").write_text('workload w { run ["false"] }\n')
        self.action(1, "## vrule: failed", {"command": "run", "pack": "suite.vrule", "runs": ""})

    def test_inputs_that_would_check_nothing_are_errors(self):
        for inputs, said in [({"pack": ""}, "'pack' is missing"), ({"runs": ""}, "no verdict"),
                             ({"command": "show"}, "must be check"), ({"command": "install"}, "no 'runs'"),
                             ({"command": "merge"}, "takes no 'pack'"), ({"options": "--help"}, "no report")]:
            with self.subTest(inputs):
                self.assertEqual("error", self.action(2, said, inputs).outputs["verdict"])

    def test_there_is_a_summary_even_if_vrun_is_killed(self):
        (self.folder / "vrun").write_text("#!/bin/sh\nkill -9 $$\n")
        (self.folder / "vrun").chmod(0o755)
        self.action(137, "ended with code 137", {}, PATH=f"{self.folder}:/usr/bin:/bin")


class Installing(Workspace):
    def setUp(self):
        super().setUp()
        # PATH has only what the action needs, since this machine may have a vrun of its own.
        tools = self.folder / "tools"
        tools.mkdir()
        for name in "bash cat cp find ln mkdir mktemp sed sha256sum sort xargs".split():
            (tools / name).symlink_to(shutil.which(name))
        (tools / "python3").write_text(PYTHON)
        (tools / "python3").chmod(0o755)
        self.source = self.folder / "the action"
        (self.source / "scripts").mkdir(parents=True)
        (self.source / "scripts/common.sh").write_text('install_packages() { echo "apt $*" >> "$CALLS"; }\n')
        self.calls = self.folder / "calls"
        self.env = {"PATH": str(tools), "CALLS": str(self.calls), "PROGRAMS": str(harness.BIN),
                    "GITHUB_ACTION_PATH": str(self.source)}

    def test_the_vrun_on_path_needs_no_installing(self):
        outcome = run_action({"command": "install"}, self.folder)
        self.assertEqual((0, [], {}), (outcome.returncode, outcome.added_to_path, outcome.used))

    def test_a_named_wheel_wins_and_adds_only_the_programs_to_path(self):
        (self.folder / "my vrule-1.whl").write_text(str(harness.BIN))
        env = {**self.env, "PATH": f"{self.env['PATH']}:{harness.BIN}"}
        [added] = self.action(0, "passed", {"wheel": "my vrule-*.whl"}, **env).added_to_path
        self.assertEqual(["vrulec", "vrun"], sorted(path.name for path in Path(added).iterdir()))
        self.action(1, "could not be installed", {"wheel": "gone.whl"}, **env)

    def test_a_build_is_cached_until_the_sources_change(self):
        def keys(**more):
            used = self.action(0, "passed", {}, **self.env, **more).used
            return [step["key"] for step in used.values()]

        restored, saved = keys()
        self.assertEqual([restored], keys(cached=True))
        self.assertEqual(restored, saved)
        self.assertEqual([1, 1], [self.calls.read_text().count(call) for call in ("apt build", "pip wheel")])
        (self.source / "new.c").touch()
        self.assertNotIn(saved, keys())
