"""The example packs, compiled by vrulec, pass on real traces and fail when told to expect something else."""
import re
import tempfile
import unittest
from pathlib import Path

import harness

PUBLIC = harness.ROOT.parent / "shared" / "traces" / "public"


class Examples(unittest.TestCase):
    def check(self, example, trace, broken_by):
        with tempfile.TemporaryDirectory() as directory:
            pack = Path(directory, "example.vpack")
            compiled = harness.vrulec(harness.ROOT / "examples" / example, "-o", pack)
            self.assertEqual((compiled.returncode, compiled.stderr), (0, ""))
            result = harness.vrun(pack, PUBLIC / trace)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
            self.assertEqual(result.stdout.splitlines()[-1], "3 passed, 0 failed")
            for setting, rule in broken_by.items():
                with self.subTest(setting):
                    result = harness.vrun(pack, PUBLIC / trace, "-D", setting)
                    self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
                    self.assertEqual(re.findall(r"^FAIL (\w+)", result.stdout, re.M), [rule])

    def test_hip_launches(self):
        self.check("hip-launches.vrule", "rocpd/hip-only", {
            "launches=999": "launch_count", "buffers=5": "buffer_sizes", "buffer_bytes=64": "buffer_sizes",
            "longest_call=100ms": "sane_times"})

    def test_kernel_dispatches(self):
        self.check("kernel-dispatches.vrule", "rocprof-json/kernels", {
            "dispatches=43916": "dispatch_count", "max_workgroup=512": "launch_shapes",
            "longest_kernel=500ms": "sane_times"})
