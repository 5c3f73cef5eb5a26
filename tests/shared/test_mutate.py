"""vrun mutate on real traces."""
import json
import tempfile
import unittest
from pathlib import Path

import harness

PUBLIC = harness.ROOT.parent / "shared" / "traces" / "public"


class Mutate(unittest.TestCase):
    def mutate(self, pack, run):
        result = harness.vrun("mutate", pack, run, "--report", "json")
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return json.loads(result.stdout)

    def test_every_missed_fault_has_a_rule_that_catches_it(self):
        for run in ("mixed/csv-and-perfetto", "chrome/hta-mi250-rocm62", "chrome/catapult-forms",
                    "nsys/saxpy-mpi"):
            with self.subTest(run), tempfile.TemporaryDirectory() as directory:
                pack = Path(directory, "pack.vrule")
                pack.write_text("rule weak { expect count(events) < 1_000_000_000 }\n")
                faults = self.mutate(pack, PUBLIC / run)["faults"]
                self.assertEqual([fault for fault in faults if not fault["suggestion"]], [])
                self.assertFalse({"cid", "correlation", "stream", "dst"} & {f["argument"] for f in faults})
                pack.write_text("".join({fault["suggestion"] for fault in faults}))
                after = self.mutate(pack, PUBLIC / run)
                self.assertEqual((after["summary"]["caught"], after["exit_code"]), (len(faults), 0))
