"""The report is the same bytes however the work is shared out: threads, MPI processes or scanner path."""

import ctypes
import gzip
import os
import resource
import shutil
import struct
import subprocess
import tarfile
import unittest

import harness
from synth import chrome, nsys, perfetto, rocpd, rocprof_csv, rocprof_json
from synth.rows import Process, random_trace

# Every kind of aggregate and trouble, in checks that mostly fail, so that the report shows their values.
PACK = """
use "std/trace-hygiene"
rule numbers {
  expect [count(calls), sum(duration of kernels) / 1ns, stddev(start of calls) / 1ns,
          mean(float(tid) / 3 of calls), percentile(duration of gpu, 90) / 1ns] == [0]
  expect [min(name of calls), first(name of kernels), last(name of calls)] == ["none"]
}
rule rows {
  every calls: duration > 2ns and start + duration > 100ns
  no calls where args.size > 5
  no kernels where duration > median(duration of kernels) and has launch
  every kernels: gap > 0
  no take(drop(calls, 1), 2) where depth == 0
}
rule ranks {
  expect same(list(name of r) for r in kernels by rank)
  expect unique(correlation of calls where has correlation)
  expect ascending(tid of calls)
  for r in kernels by rank { expect [busy(r), span(r), max_gap(r), overlap(r, calls)] == [0ns] }
  for m in markers { expect count(gpu during m) + concurrency(calls) == 99 }
}
rule idleness {
  no idle where duration > 10ns
  expect [count(idle), count(idle where cause == "host")] == [0]
  for m in markers { expect overlap(idle, m) == 1ns }
}
rule joined {
  every markers: count(kernels during row) > 9999 and max(duration of calls during row) < 1ns
  no calls where has correlation and count(kernels where correlation == outer.correlation) > 0
  expect max(count(calls within row) of markers) < 0
}
rule long_loops {
  expect sum(busy(events outside c) for c in take(calls, 70)) == 1ns
  for c in take(calls, 70) { no kernels where start >= c.start and name in names(kernels) }
}
rule others {
  expect log !~ /crash/
  expect sum(n of extract(log, /crash (?<n>\\d+)/)) == 1
  no sql("SELECT count(*) AS n FROM sqlite_master") where n > 0
  no sql("SELECT nothing FROM nowhere")
}
rule counted {
  some events where duration > 2ns
  some idle where duration > 2ns
  some calls where duration >= median(duration of calls)
  expect count(log) + count(extract(log, /crash (?<n>\\d+)/)) + count(processes) > 0 and log ~ /./
}
"""
MPI = harness.BIN / "vrun-mpi"
MPI_ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                   "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
                   "ASAN_OPTIONS": "exitcode=99:detect_leaks=0"}


def large_process():
    """Enough rows that a file is split among threads."""
    calls = [{"name": f"hip{i % 7}", "start": 10 * i + 1, "end": 10 * i + 1 + i % 9, "correlation": i + 1,
              "tid": 5 + i % 3, "args": {"size": str(i % 11)} if i % 50 else {}} for i in range(6000)]
    kernels = [{"name": f"k{i % 5}", "start": 30 * i + 5, "end": 30 * i + 6 + i % 40,
                "correlation": 3 * i + 1} for i in range(2000)]
    markers = [{"name": "step", "start": 1 + 15000 * i, "end": 15000 * (i + 1)} for i in range(4)]
    return Process(7, 0, {"calls": calls, "kernels": kernels, "markers": markers})


class ParallelTest(harness.FolderTest):
    def setUp(self):
        super().setUp()
        (self.folder / "pack.vrule").write_text(PACK)
        (self.folder / "run").mkdir()

    def write_job(self):
        processes = [process for seed in range(5) for process in random_trace(seed)]
        for rank, process in enumerate(processes):
            process.pid, process.rank = 1000 + rank, rank
            for writer in rocpd, chrome:
                writer.write([process], self.folder / f"run/rank-{rank}.{writer.__name__}")
            (self.folder / f"run/rank-{rank}.log").write_text(f"fine\ncrash {rank}\n")

    def check(self, *options, env=None):
        result = harness.vrun("pack.vrule", "run", "--report", "json", *options, cwd=self.folder, env=env)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertGreater(result.stdout.count('"record"'), 10)
        return result.stdout

    def mpirun(self, count, *arguments):
        """Returns the result, and every rank's own exit status."""
        script = '"$0" "$@"; echo $? >> statuses'
        (self.folder / "statuses").write_text("")
        command = ["mpirun", "--oversubscribe", "-n", str(count), "sh", "-c", script, MPI, *arguments]
        result = subprocess.run(command, cwd=self.folder, env=os.environ | MPI_ENVIRONMENT, text=True,
                                capture_output=True, timeout=harness.TIME_LIMIT)
        return result, (self.folder / "statuses").read_text().split()

    def test_threads_across_files(self):
        self.write_job()
        alone = self.check("-j1")
        self.assertEqual(self.check("-j2"), alone)
        self.assertEqual(self.check("-j7", env={"VRULE_SPILL_ALL": "1"}), alone)
        self.assertEqual(self.check("-j2", env={"VRULE_NO_SIMD": "1"}), alone)

    def test_threads_within_a_file(self):
        for writer in chrome, rocpd, rocprof_json, rocprof_csv, perfetto, nsys:
            with self.subTest(format=writer.__name__):
                shutil.rmtree(self.folder / "run")
                (self.folder / "run").mkdir()
                writer.write([large_process()], self.folder / "run/trace")
                alone = self.check("-j1")
                self.assertEqual(self.check("-j2"), alone)
                self.assertEqual(self.check("-j5", env={"VRULE_NO_SIMD": "1", "VRULE_SPILL_ALL": "1"}), alone)

    def test_runs_of_a_diff_side_by_side(self):
        for name, time in ("old", 20), ("new", 40):
            process = large_process()
            for kernel in process.tables["kernels"]:
                kernel["end"] = kernel["start"] + time
            process.tables["calls"] += [
                {"name": f"aten::op{i % 3}", "api": "torch", "tid": 5, "start": 30 * i, "end": 30 * i + 11,
                 "args": {"Input Dims": [[i % 2]]}} for i in range(2000)]
            chrome.write([process], self.folder / name)

        def diff(*arguments, env=None):
            return harness.vrun("diff", *arguments, "--report", "json", cwd=self.folder, env=env)

        runs = "old", "old", "--vs", "new"
        alone = diff(*runs, "-j1")
        self.assertEqual(alone.returncode, 1, alone.stderr)
        self.assertIn("aten::op2", alone.stdout)
        self.assertEqual(diff(*runs, "-j2").stdout, alone.stdout)
        self.assertEqual(diff(*runs, "-j7").stdout, alone.stdout)
        self.assertEqual(diff(*runs, "-j2", env={"VRULE_SPILL_ALL": "1"}).stdout, alone.stdout)
        # The first input's error is the one to report, although the second's is found sooner.
        (self.folder / "cut").write_bytes((self.folder / "old").read_bytes()[:-100])
        for runs in ("cut", "absent"), ("new", "cut"):
            result = diff(*runs, "-j2")
            self.assertEqual(result.returncode, 2)
            self.assertIn("cut: ", result.stderr)

    def test_decompression_beside_parsing(self):
        chrome.write([large_process()], self.folder / "plain")
        packed = gzip.compress((self.folder / "plain").read_bytes(), compresslevel=1)
        (self.folder / "run/trace.gz").write_bytes(packed)
        self.assertEqual(self.check("-j2"), self.check("-j1"))
        for size in len(packed) - 3, len(packed) * 3 // 4:
            (self.folder / "run/trace.gz").write_bytes(packed[:size])
            for jobs in "-j1", "-j2":
                result = harness.vrun("pack.vrule", "run", jobs, cwd=self.folder)
                self.assertEqual(result.returncode, 2)
                self.assertIn(f"run/trace.gz: byte {size}: the gzip data is cut short", result.stderr)

    def test_more_files_than_may_be_open(self):
        kernel = {"name": "k", "start": 1, "end": 3}
        chrome.write([Process(1, None, {"kernels": [kernel]})], self.folder / "one")
        text = (self.folder / "one").read_text()
        count = 1100 if harness.SANITIZED else 4096
        for rank in range(count):
            (self.folder / f"run/rank-{rank}.json").write_text(text.replace('"k"', f'"k{rank}"'))
        question = "[count(kernels), len(set(rank of kernels))]"
        result = subprocess.run(
            [harness.BIN / "vrun", "query", question, self.folder / "run"], text=True, capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
        self.assertEqual(result.stdout, f"[{count}, {count}]\n", result.stderr)

    @unittest.skipUnless(MPI.exists(), "vrun-mpi was not built")
    def test_mpi_processes(self):
        self.write_job()
        alone = self.check("-j1")
        for count in 1, 2, 5:
            result, statuses = self.mpirun(count, "pack.vrule", "run", "--report", "json")
            self.assertEqual(statuses, ["1"] * count, result.stderr)
            self.assertEqual(result.stdout, alone)

    def count_opens(self, action):
        """How often the files of the run are opened during the action."""
        libc = ctypes.CDLL(None)
        opened, closed, is_folder = 0x20, 0x10, 0x40000000
        watcher = libc.inotify_init1(os.O_NONBLOCK)
        self.addCleanup(os.close, watcher)
        # The kernel merges equal events that follow one another, so closing is watched too.
        self.assertGreater(libc.inotify_add_watch(watcher, bytes(self.folder / "run"), opened | closed), 0)
        action()
        events, count = os.read(watcher, 1 << 22), 0
        while events:
            _, mask, _, length = struct.unpack_from("iIII", events)
            count += mask & (opened | is_folder) == opened
            events = events[16 + length:]
        return count

    @unittest.skipUnless(MPI.exists(), "vrun-mpi was not built")
    def test_more_mpi_processes_open_no_more_files(self):
        self.write_job()
        arguments = "-j1", "-e", "some kernels", "run"
        alone = self.count_opens(lambda: self.assertEqual(self.mpirun(1, *arguments)[1], ["0"]))
        shared = self.count_opens(lambda: self.assertEqual(self.mpirun(4, *arguments)[1], ["0"] * 4))
        self.assertGreater(alone, 10)
        # The counts are not exact, because of that merging. A survey on every rank would triple this one.
        self.assertLess(shared, alone * 1.25)

    @unittest.skipUnless(MPI.exists(), "vrun-mpi was not built")
    def test_mpi_on_an_archive(self):
        self.write_job()
        with tarfile.open(self.folder / "run.tar", "w") as archive:
            archive.add(self.folder / "run", "run")
        arguments = "pack.vrule", "run.tar", "--report", "json"
        alone = harness.vrun(*arguments, cwd=self.folder).stdout
        self.assertIn('"record"', alone)
        self.assertEqual(self.mpirun(3, *arguments)[0].stdout, alone)

    @unittest.skipUnless(MPI.exists(), "vrun-mpi was not built")
    def test_mpi_ends_alike_on_every_rank(self):
        self.write_job()
        result, statuses = self.mpirun(2, "-e", "some kernels", "run")
        self.assertEqual((statuses, result.stdout.splitlines()[-1]), (["0", "0"], "1 passed, 0 failed"))
        for arguments in ["-e", "some kernels", "run", "--report", "json:/dev/full"], ["show", "run"]:
            self.assertEqual(self.mpirun(2, *arguments)[1], ["2", "2"])
        victim = self.folder / "run/rank-3.synth.chrome"
        victim.write_bytes(victim.read_bytes()[:-40])
        result, statuses = self.mpirun(5, "pack.vrule", "run")
        self.assertEqual((statuses, result.stdout), (["2"] * 5, ""))
        self.assertEqual(result.stderr.count("rank-3.synth.chrome"), 1, result.stderr)

    @unittest.skipUnless(MPI.exists(), "vrun-mpi was not built")
    def test_mpi_ranks_that_see_different_inputs_give_no_verdict(self):
        self.write_job()
        for other in "missing", "run/rank-0.synth.rocpd":
            member = ["-n", "1", MPI, "-e", "some kernels"]
            result = subprocess.run(["mpirun", "--oversubscribe", *member, "run", ":", *member, other],
                                    cwd=self.folder, env=os.environ | MPI_ENVIRONMENT, text=True,
                                    capture_output=True, timeout=harness.TIME_LIMIT)
            self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)


if __name__ == "__main__":
    unittest.main()
