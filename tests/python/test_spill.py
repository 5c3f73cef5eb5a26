"""What does not fit in memory goes to a temporary file, and no report shows the difference."""

import json
import os
import random
import resource
import shutil
import signal
import statistics
import subprocess
import unittest

import harness
from synth import chrome, nsys, rocpd, rocprof_csv
from synth.rows import Process

# Each relation and each aggregate that sorts, in checks that fail, so that the report shows their values.
PACK = """
use "std/trace-hygiene"
rule launches {
  expect [sum(start - launch.start of gpu where has launch) / 1ns, sum(launched of calls)] == [0]
  every kernels: launch.name == "hip1" and launch.launched == 1
  expect count(calls where blocking) == 0
}
rule percentiles {
  for k in kernels by name { expect [median(duration of k), percentile(start of k, 99.9)] == [0ns] }
}
rule sequences {
  every kernels where has launch: gap > 0 and prev.launch.start < launch.start
}
rule tree {
  expect [sum(depth of calls), sum(self_time of calls) / 1ns, sum(len(stack) of calls)] == [0]
  for c in calls by [parent.name ?? "", marker.name ?? ""] { expect count(c) == 0 }
  for m in markers { expect count(gpu where has launch within m) == 0 }
}
rule idleness {
  no idle where cause == "host" and next.launch.name == "hip2"
}
"""
SPILL_ALL = {"VRULE_SPILL_ALL": "1"}


def random_process(rng, pid, count):
    """Its rows are in no order. Calls nest, some launches are lost, and some start several kernels."""
    def timed(name, longest, **fields):
        start = 1000 + rng.randrange(20 * count)
        return {"name": name, "start": start, "end": start + rng.randint(1, longest), **fields}

    calls = [timed(f"hip{i % 5}" if i % 7 else "hipMemcpyAsync", 200, tid=pid + i % 3, correlation=i + 9)
             for i in range(count)]
    rng.shuffle(calls)
    return Process(pid, None, {
        "calls": calls,
        "kernels": [timed(f"k{i % 3}", 30, correlation=rng.randint(1, count + 20)) for i in range(count)],
        "copies": [timed("copy", 9, correlation=7 * i + 9, direction=rng.choice(["h2h", "d2d", "h2d"]),
                         bytes=8) for i in range(count // 9)],
        "markers": [timed(f"m{i}", 5 * count, tid=pid) for i in range(4)],
    })


def write_launches(path, count):
    """Returns the kernels' durations in nanoseconds."""
    event = '{"ph":"X","cat":"%s","name":"%s","pid":1,"tid":%d,"ts":%d,"dur":%g,"args":{%s"correlation":%d}}'
    durations = [1 + i * 7919 % 8191 for i in range(count)]
    events = [event % ("cuda_runtime", "cudaLaunchKernel", 1, 10 * i + 1, 1, "", i + 1) + ","
              + event % ("kernel", "k", 7, 10 * i + 3, length / 1000, '"device":0,"stream":7,', i + 1)
              for i, length in enumerate(durations)]
    path.write_text('{"schemaVersion":1,"traceEvents":[' + ",\n".join(events) + "]}")
    return durations


class SpillTest(harness.FolderTest):
    def test_spilling_changes_no_report(self):
        (self.folder / "pack.vrule").write_text(PACK)
        for seed, writer in enumerate([chrome, rocpd, rocprof_csv, nsys]):
            with self.subTest(format=writer.__name__):
                shutil.rmtree(self.folder / "run", ignore_errors=True)
                (self.folder / "run").mkdir()
                writer.write([random_process(random.Random(seed), 100, 1500)], self.folder / "run/trace")
                kept, spilled = (harness.vrun("pack.vrule", "run", "--report", "json", jobs, cwd=self.folder,
                                              env=env) for jobs, env in (("-j1", {}), ("-j3", SPILL_ALL)))
                self.assertEqual(kept.returncode, 1, kept.stderr)
                self.assertGreater(kept.stdout.count('"record"'), 10)
                self.assertEqual(spilled.stdout, kept.stdout)

    def test_percentiles_of_large_integers_are_exact(self):
        starts = [2**62 + i * 37 % 101 for i in range(101)]
        kernels = [{"name": "k", "start": start, "end": start + 1} for start in starts]
        rocpd.write([Process(1, None, {"kernels": kernels})], self.folder / "trace")
        result = harness.vrun("query", "percentile(start of kernels, 30) - min(start of kernels)", "trace",
                              cwd=self.folder, env=SPILL_ALL)
        self.assertEqual(result.stdout, "30ns\n", result.stderr)

    def test_a_temporary_folder_that_fails_gives_no_verdict(self):
        def fill_up_soon():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

        write_launches(self.folder / "trace.json", 2000)
        checks = ["expect median(duration of kernels) > 0", "every kernels: gap > 0",
                  "no calls where depth > 0", "every calls: launched == 1", "every kernels: has launch",
                  "no idle where next.duration > 1s"]
        for check in checks:
            for folder, setup, cause in ("absent", None, "No such"), (".", fill_up_soon, "File too large"):
                with self.subTest(check=check, cause=cause):
                    result = subprocess.run(
                        [harness.BIN / "vrun", "-e", check, "trace.json"], cwd=self.folder, preexec_fn=setup,
                        env={**os.environ, **SPILL_ALL, "TMPDIR": folder}, text=True, capture_output=True,
                        timeout=harness.TIME_LIMIT)
                    self.assertEqual(result.returncode, 2, result.stdout)
                    self.assertIn(f"temporary file in {folder} (TMPDIR says where): {cause}", result.stderr)

    @unittest.skipIf(harness.SANITIZED, "a sanitizer needs more memory than the limit")
    def test_a_trace_whose_relations_are_larger_than_the_limit(self):
        count = 120_001
        durations = write_launches(self.folder / "trace.json", count)
        limited = "-j2", "--max-memory", "32MiB"
        result = harness.vrun(*limited, "std/trace-hygiene", "trace.json", cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        question = ("[median(duration of kernels) / 1ns, sum(start - launch.start of kernels) / 1ns, "
                    "count(idle), sum(len(stack) of kernels)]")
        result = harness.vrun(*limited, "query", question, "trace.json", cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(json.loads(result.stdout),
                         [statistics.median(durations), 2000 * count, count - 1, count])


if __name__ == "__main__":
    unittest.main()
