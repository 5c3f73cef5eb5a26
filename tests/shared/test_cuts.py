"""Real traces that are cut short, or end in zeroes, give exit code 2 wherever their format can show it."""
import tempfile
import unittest
from pathlib import Path

import cutting
import harness

PUBLIC = harness.ROOT.parent / "shared" / "traces" / "public"
LARGEST = (20 if cutting.IS_THOROUGH else 2) << 20
FILES_OF_A_KIND, LENGTHS = (4, 36) if cutting.IS_THOROUGH else (2, 6)
KINDS = [("chrome/hta-*/*.gz", "calls", cutting.nowhere),
         ("rocpd/*/*.db*", "events", cutting.nowhere),
         ("nsys/*/*.sqlite*", "calls", cutting.nowhere),
         ("rocprof-json/*/*.gz", "devices", cutting.nowhere),
         ("rocprof-csv/*/*kernel_trace.csv", "kernels", cutting.between_rows),
         ("rocprof-csv/*/*api_trace.csv", "events", cutting.between_rows),
         ("perfetto/*/*.pftrace", "calls", cutting.between_packets),
         ("perfetto/sys-*/*.proto", "events", cutting.between_packets)]


class Cuts(unittest.TestCase):
    def test_real_files(self):
        for pattern, table, blind in KINDS:
            paths = sorted((path.stat().st_size, path) for path in PUBLIC.glob(pattern))
            self.assertTrue(paths, pattern)
            for size, path in paths[:FILES_OF_A_KIND]:
                if size > LARGEST:
                    continue
                with self.subTest(path), tempfile.TemporaryDirectory() as folder:
                    name = "rank{}" + "".join(path.suffixes)
                    specimen = cutting.Specimen(name, path.read_bytes(), table, blind,
                                                may_end_in_nuls=blind is cutting.between_packets)
                    self.assertEqual(cutting.misses(specimen, Path(folder), LENGTHS), [])
