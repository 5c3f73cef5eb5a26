"""The benchmark runs, on tiny inputs, and stops if the answers differ. Nothing here is timed."""

import subprocess
import sys
import tempfile
import unittest

import harness

sys.path.insert(0, str(harness.ROOT / "bench"))
from measure import Contender, race  # noqa: E402


class BenchTest(unittest.TestCase):
    def test_vrun_and_its_peers_agree(self):
        with tempfile.TemporaryDirectory() as work:
            command = [sys.executable, harness.ROOT / "bench/run.py", "--scale=0.002", "--repeats=1"]
            result = subprocess.run([*command, "--work", work], capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("All answer [450, 171, 450]", result.stdout)
        self.assertIn("All answer [2000, 128000]", result.stdout)
        self.assertNotIn('"fail"', result.stdout)

    def test_a_wrong_answer_stops_it(self):
        with self.assertRaisesRegex(SystemExit, "the answers differ"):
            race("numbers", [Contender("one", ["echo", "1"]), Contender("two", ["echo", "2"])], 1)


if __name__ == "__main__":
    unittest.main()
