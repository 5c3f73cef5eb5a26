"""The JSON scanner against JSONTestSuite: y_ files are sound, n_ files are not, i_ files may be either."""
import os
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

import harness

SUITE = harness.ROOT.parent / "shared/traces/public/json-conformance/test_parsing.tar.gz"


class Conformance(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        with tarfile.open(SUITE) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (cls.folder / Path(member.name).name).write_bytes(archive.extractfile(member).read())

    def verdicts(self, prefix):
        """What the scanner says of each file, which must not depend on its use of vector instructions."""
        names = sorted(path.name for path in self.folder.glob(f"{prefix}_*.json"))
        self.assertGreater(len(names), 30)
        fast, portable = (
            subprocess.run([harness.BIN / "tests/check_json", *names], cwd=self.folder, capture_output=True,
                           env={**os.environ, "VRULE_NO_SIMD": flag}, check=False) for flag in "01")
        self.assertEqual((fast.stderr, portable.stderr), (b"", b""))
        self.assertEqual(fast.stdout, portable.stdout)
        return dict(zip(names, fast.stdout.decode().splitlines(), strict=True))

    def test_sound_files_are_accepted(self):
        self.assertEqual([verdict for verdict in self.verdicts("y").values() if verdict != "ok"], [])

    def test_unsound_files_are_refused_with_a_place(self):
        for name, verdict in self.verdicts("n").items():
            self.assertTrue(verdict.startswith(f"{name}: "), name)
            self.assertRegex(verdict, r"byte \d+")

    def test_undecided_files_get_an_answer(self):
        for name, verdict in self.verdicts("i").items():
            self.assertTrue(verdict == "ok" or verdict.startswith(f"{name}: "), name)
