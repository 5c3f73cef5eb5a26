"""Runs the shell lines of examples/ci/pull-request.yml, with a stand-in for gh."""
import gzip
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml

import github_runner
import harness

# It answers the two queries from the environment, and notes each comment that it is asked to write.
GH = r"""gh() {
  case "$*" in
    "run list "*) echo "$LAST_RUN" ;;
    "run download 7 --name main-report") cp kept.json main.json ;;
    "api --paginate repos/a/b/issues/3/comments "*) echo "$COMMENT_IDS" ;;
    "api --silent --method "*" --field body=@comment.md") echo "$4 $5"; cat comment.md ;;
    *) return 9 ;;
  esac
}
"""


class PullRequest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        job = yaml.safe_load((harness.ROOT / "examples/ci/pull-request.yml").read_text())["jobs"]["speed"]
        self.steps = {step["name"]: step["run"] for step in job["steps"] if "run" in step}
        self.actions = {step["name"]: step["with"] for step in job["steps"]
                        if step.get("uses") == github_runner.NAME}

    def record(self, name):
        trace = (harness.ROOT / f"examples/training/mlp-{name}.json.gz").read_bytes()
        (self.folder / "trace.json").write_bytes(gzip.decompress(trace))

    def step(self, name, status, **variables):
        env = {**os.environ, "GITHUB_REPOSITORY": "a/b", "NUMBER": "3", **variables}
        result = subprocess.run(["bash", "-ec", GH + self.steps[name]], cwd=self.folder, env=env, text=True,
                                capture_output=True, timeout=harness.TIME_LIMIT, check=False)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def action(self, name, status):
        outcome = github_runner.run_action(self.actions[name], self.folder)
        self.assertEqual(outcome.returncode, status, outcome.stdout)
        return outcome

    def test_a_regression_is_commented_on_and_its_fix_updates_the_comment(self):
        self.record("old")
        self.action("measure", 0)
        (self.folder / "main.json").rename(self.folder / "kept.json")
        self.record("new")
        self.step("fetch", 0, LAST_RUN="7")
        compared = self.action("compare", 1)
        self.assertIn("::error title=Regression::aten::", compared.stdout)
        self.assertIn("## vrule: regression", compared.summary)
        self.assertIn("<title>vrule: Regression", (self.folder / "diff.html").read_text())
        request, mark, heading = self.step("comment", 0, COMMENT_IDS="").splitlines()[:3]
        self.assertEqual((request, heading), ("POST repos/a/b/issues/3/comments", "## vrule: regression"))
        self.assertIn(f'startswith("{mark}")', self.steps["comment"])
        self.record("old")
        self.action("compare", 0)
        self.assertEqual(self.step("comment", 0, COMMENT_IDS="11\n12").splitlines()[:3],
                         ["PATCH repos/a/b/issues/comments/12", mark, "## vrule: no regression"])

    def test_there_is_no_pass_without_a_report_of_main(self):
        self.record("old")
        self.assertIn("not yet succeeded on main", self.step("fetch", 1, LAST_RUN=""))
        self.action("compare", 2)
        self.assertIn("## vrule: error, no verdict", self.step("comment", 0, COMMENT_IDS=""))
