"""Real Google Benchmark output and real nccl-tests logs."""
import re
import unittest

import harness

PUBLIC = harness.ROOT.parent / "shared" / "traces" / "public" / "benchmarks"
SLURM = PUBLIC / "hip-on-slurm"
NCCL_PACK = harness.ROOT / "examples" / "nccl-tests.vrule"


class GoogleBenchmark(unittest.TestCase):
    def query(self, expression, path):
        result = harness.vrun("query", expression, path)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip()

    def test_every_row_of_each_file_is_read_once(self):
        total = 0
        for path in SLURM.iterdir():
            with self.subTest(path.name):
                rows = len(re.findall(r'^(?:Comm_| +"name": )', path.read_text(), re.M))
                self.assertEqual(self.query("count(benchmarks)", path), str(rows))
                total += rows
        self.assertEqual(self.query("count(benchmarks)", SLURM), str(total))

    def test_console_rates_agree_with_sizes_and_times(self):
        worst = ('max(abs(bytes_per_second * real_ns / 1e9 / bytes - 1) of '
                 'benchmarks where run_type == "iteration")')
        self.assertLess(float(self.query(worst, SLURM)), 0.001)

    def test_a_crash_before_the_header_records_nothing(self):
        self.assertEqual(self.query("recorded(benchmarks)", SLURM / "r8-1465535.out"), "false")

    def test_json_cut_short_is_damage(self):
        result = harness.vrun("show", PUBLIC / "cut-short")
        self.assertEqual(result.returncode, 2)
        self.assertIn("implicit_mapped_HostWrGPU.json: cut short at byte 840", result.stderr)


class NcclTests(unittest.TestCase):
    def failures(self, path, *options):
        result = harness.vrun(NCCL_PACK, path, *options)
        failed = re.findall(r"^FAIL (\w+)", result.stdout, re.M)
        self.assertEqual(result.returncode, 1 if failed else 0, result.stdout + result.stderr)
        return failed

    def test_real_logs_pass(self):
        for path in [PUBLIC / "nccl-tests", *(PUBLIC / "nccl-tests").iterdir()]:
            with self.subTest(path.name):
                self.assertEqual(self.failures(path), [])

    def test_the_bandwidth_is_that_of_the_largest_size(self):
        log = PUBLIC / "nccl-tests" / "nccl_reduce.log"
        self.assertEqual(self.failures(log, "-D", "min_busbw=228.3"), [])
        self.assertEqual(self.failures(log, "-D", "min_busbw=228.4"), ["bandwidth"])

    def test_these_runs_compared_no_results(self):
        self.assertEqual(self.failures(PUBLIC / "nccl-tests", "-D", "must_validate=true"), ["right_results"])
