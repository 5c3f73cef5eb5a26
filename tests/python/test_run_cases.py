"""The runner of case files fails when it should, since every other data-file test relies on that."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness


def run_cases(text, *options, name="t.case"):
    """Gives the exit status, the output, and the file as it was left."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, name)
        path.write_text(text)
        result = subprocess.run([sys.executable, "-B", harness.ROOT / "tests/run_cases.py", *options, path],
                                capture_output=True, text=True, check=False)
        return result.returncode, result.stdout, path.read_text()


class RunCases(unittest.TestCase):
    def assert_fails(self, text, message, *options, **keywords):
        status, output, _ = run_cases(text, *options, **keywords)
        self.assertEqual(status, 1)
        self.assertIn(message, output)

    def test_right_output_passes(self):
        text = "--- a\nx 1\n\n=== one\n$ cat a\nx * (glob)\n\n=== two\n$ cat a &&\n> exit 3\nx 1\n[3]\n"
        status, output, _ = run_cases(text)
        self.assertEqual(status, 0)
        self.assertIn("2 of 2 commands", output)

    def test_wrong_output_or_status_fails(self):
        self.assert_fails("=== t\n$ echo a\nb\n", "-b\n+a\n")
        self.assert_fails("=== t\n$ echo a\nb* (glob)\n", "+a\n")
        self.assert_fails("=== t\n$ echo a >&2\n", "+a\n")
        self.assert_fails("=== t\n$ false\n", "+[1]\n")
        self.assert_fails("=== t\n$ false\n* (glob)\n", "+[1]\n")

    def test_a_case_that_checks_nothing_is_an_error(self):
        self.assert_fails("=== t\n--- a\nx\n", "has no command")
        self.assert_fails("", "there is no case")

    def test_a_command_that_hangs_is_stopped(self):
        self.assert_fails("=== t\n$ sleep 600\n", "still running", "--time-limit", "0.1")

    def test_update_keeps_globs_and_spacing(self):
        status, _, text = run_cases("=== t\n$ echo ab; echo c\na* (glob)\nold\n\n$ false\n", "--update")
        self.assertEqual((status, text), (0, "=== t\n$ echo ab; echo c\na* (glob)\nc\n\n$ false\n[1]\n"))

    def test_the_examples_of_a_page_run(self):
        page = '```vrule title="a"\nx\n```\n```sh\n$ false\n```\n```console\n$ cat a\n%s\n```\n'
        self.assertEqual(run_cases(page % "x", name="t.md")[0], 0)
        self.assert_fails(page % "y", "-y\n+x\n", name="t.md")
