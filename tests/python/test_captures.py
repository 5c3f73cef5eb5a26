"""std/trace-hygiene tells captured launches from lost ones, however many graphs a (synthetic) run has."""

import tempfile
import unittest
from pathlib import Path

import harness
from synth import chrome
from synth.rows import Process


def write_trace(path, captures, lost_after):
    """Each graph captures one launch and is then replayed. After some of them, a launch loses its kernel."""
    calls, kernels = [], []
    for number in range(captures):
        lost = ["cudaLaunchKernel"] if number in lost_after else []
        for name in ["cudaStreamBeginCapture", "cudaLaunchKernel", "cudaStreamEndCapture", *lost,
                     "cudaGraphLaunch"]:
            row = {"start": 10_000 * (len(calls) + 1), "end": 10_000 * (len(calls) + 1) + 1000,
                   "correlation": len(calls) + 1}
            calls.append(row | {"name": name, "api": "cuda", "tid": 1})
        kernels.append(row | {"name": "graph node", "device": 0, "stream": 1})
    chrome.write([Process(1, None, {"calls": calls, "kernels": kernels})], path)


class CapturesTest(unittest.TestCase):
    def check(self, captures, lost_after):
        with tempfile.TemporaryDirectory() as folder:
            write_trace(Path(folder) / "trace.json", captures, lost_after)
            return harness.vrun("std/trace-hygiene", folder)

    def test_captured_launches_pass(self):
        for captures in (1, 15, 16, 17, 256, 257):
            result = self.check(captures, set())
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_each_lost_launch_is_found(self):
        lost_after = {0, 14, 15, 16, 254, 255, 256, 4094, 4095, 4096, 4199}
        self.assertIn("11 of 8411 calls break it", self.check(4200, lost_after).stdout)


if __name__ == "__main__":
    unittest.main()
