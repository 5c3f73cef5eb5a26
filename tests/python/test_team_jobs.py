"""Runs the CI job that ends each team's page, in a project made of the files that the page shows."""
import gzip
import json
import os
import shutil
import subprocess
import sys

import yaml

import harness
import run_cases

EXAMPLES = harness.ROOT / "examples"
CONDITIONS = {"github.event_name == 'push'": "push", "github.event_name == 'pull_request'": "pull_request",
              "failure()": "failure"}
# Whatever the block does, this stand-in for PyTorch exports the file recording.json.
TORCH = """import shutil
from unittest.mock import MagicMock
cuda, profiler = MagicMock(), MagicMock()
profiler.profile().export_chrome_trace = lambda path: shutil.copy("recording.json", path)
"""


class TeamJob(harness.FolderTest):
    def start_project(self, page, workflow):
        """Writes the page's files. Its workflow must be the one in examples/ci, which is linted."""
        lines = (harness.ROOT / page).read_text().split("\n")
        for step in run_cases.parse_page(lines)[0].steps:
            if isinstance(step, run_cases.File):
                run_cases.write_file(step, "", self.folder)
        (shown,) = (self.folder / ".github/workflows").iterdir()
        self.assertEqual(shown.read_text(), (EXAMPLES / "ci" / workflow).read_text())
        self.jobs = yaml.safe_load(shown.read_text())["jobs"]
        self.cache = {}
        self.env = {**os.environ, "PATH": f"{self.folder}/tools:{harness.BIN}:{os.environ['PATH']}",
                    "GITHUB_STEP_SUMMARY": "summary.md", "TMPDIR": str(self.folder), "SHARD_INDEX": "",
                    "TOTAL_SHARDS": ""}

    def stand_in(self, path, script):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / path).chmod(0o755)

    def use_cache(self, step):
        path = self.folder / step["with"]["path"]
        if "/save@" in step["uses"]:
            self.cache[step["with"]["key"]] = path.read_bytes()
            path.unlink()
        elif found := [key for key in self.cache if key.startswith(step["with"]["restore-keys"])]:
            path.write_bytes(self.cache[found[-1]])

    def run_job(self, name, failing_step=None, event="pull_request"):
        """Gives what the job printed. It must fail at the named step, or pass if none is named."""
        output, failed = "", None
        for step in self.jobs[name]["steps"]:
            if failed or ("if" in step and CONDITIONS[step["if"]] != event):
                continue
            if step.get("uses", "").startswith("actions/cache/"):
                self.use_cache(step)
            elif "run" in step:
                result = subprocess.run(["bash", "-ec", step["run"]], cwd=self.folder, env=self.env,
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                        timeout=harness.TIME_LIMIT, check=False)
                output += result.stdout
                failed = step.get("name", step["run"]) if result.returncode else None
        self.assertEqual(failed, failing_step, output)
        return output

    def stand_in_for_rocprofv3(self, path):
        """It writes whatever lies in the folder `recording` to the folder that follows -d."""
        shutil.copytree(EXAMPLES / "rocprofv3-run", self.folder / "recording")
        self.stand_in(path, 'while [ "$1" != -d ]; do shift; done; rm -rf "$2"; cp -r recording "$2"')

    def test_the_profiler_job(self):
        self.start_project("docs/for-profilers.md", "profiler.yml")
        (self.folder / "CMakeLists.txt").write_text("project(profiler LANGUAGES NONE)\n")
        self.stand_in_for_rocprofv3("build/bin/rocprofv3")
        self.assertIn(" missed, score ", self.run_job("traces"))
        (self.folder / "recording/4200_results.pftrace").unlink()
        self.assertIn("the run has no perfetto trace", self.run_job("traces", "check"))
        self.assertIn("## vrule: failed", (self.folder / "summary.md").read_text())
        (self.folder / "checks.vrule").write_text("rule weak { some kernels }\n")
        self.run_job("traces", "plant faults")

    def test_the_library_job_without_a_gpu(self):
        self.start_project("docs/for-rocm-libraries.md", "rocm-library.yml")
        subprocess.run(["cmake", "--install", harness.BIN, "--prefix", self.folder / "prefix"], check=True,
                       stdout=subprocess.DEVNULL)
        self.env["CMAKE_PREFIX_PATH"] = str(self.folder / "prefix")
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(library LANGUAGES NONE)\n"
            "add_library(filter UNKNOWN IMPORTED)\n"
            "set_target_properties(filter PROPERTIES IMPORTED_LOCATION ${CMAKE_SOURCE_DIR}/filter.hsaco)\n"
            "include(checks.cmake)\n")
        shutil.copy(EXAMPLES / "no-gpu/old.hsaco", self.folder / "filter.hsaco")
        harness.vrun("learn", "filter.hsaco", "-o", "kernels.vrule", cwd=self.folder)
        self.assertIn("100% tests passed", self.run_job("kernels"))
        shutil.copy(EXAMPLES / "no-gpu/new.hsaco", self.folder / "filter.hsaco")
        self.assertRegex(self.run_job("kernels", "check the kernels"), r"(?s)FAIL no_spills.*filter\(")

    def test_the_library_job_with_a_gpu(self):
        self.start_project("docs/for-rocm-libraries.md", "rocm-library.yml")
        (self.folder / "CMakeLists.txt").write_text("project(library LANGUAGES NONE)\n")
        self.stand_in_for_rocprofv3("tools/rocprofv3")
        self.stand_in("build/benchmarks", "cat monday.log")
        self.assertIn("main.json", self.run_job("suite", "compare with main"))
        self.run_job("suite", event="push")
        self.stand_in("build/benchmarks", "sed 's/310 us/312 us/' monday.log")
        self.run_job("suite")
        self.stand_in("build/benchmarks", "cat tuesday.log")
        self.assertRegex(self.run_job("suite", "compare with main"), r"::error.*filter/1048576.*20%25 worse")
        self.stand_in("build/benchmarks", "cat monday.log")
        shutil.rmtree(self.folder / "recording")
        (self.folder / "recording").mkdir()
        shutil.copy(EXAMPLES / "recorded/stencil-faulty.sqlite.gz", self.folder / "recording")
        self.assertIn("cudaDeviceSynchronize", self.run_job("suite", "compare with main"))

    def play_back(self, name, slower_kernel=None):
        trace = json.loads(gzip.decompress((EXAMPLES / f"training/{name}.json.gz").read_bytes()))
        for event in trace["traceEvents"]:
            if slower_kernel and event.get("cat") == "kernel" and slower_kernel in event["name"]:
                event["dur"] *= 2
        (self.folder / "recording.json").write_text(json.dumps(trace))

    def start_pytorch_project(self, page):
        self.start_project(page, "pytorch.yml")
        (self.folder / "torch.py").write_text(TORCH)
        (self.folder / "train.py").write_text("def train_step(): pass\n")
        self.stand_in("tools/pip", "true")
        self.stand_in("tools/pytest", f"'{sys.executable}' -B -m pytest -p vrule.pytest_plugin \"$@\"")
        self.env.update(PYTHONPATH=str(harness.ROOT / "python"), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
        self.play_back("train-clean")
        self.succeed("pytest", "--vrule-update")

    def succeed(self, *command):
        result = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True,
                                timeout=harness.TIME_LIMIT, check=False)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_the_job_of_the_readme(self):
        self.start_pytorch_project("README.md")
        self.assertIn(" 1 passed ", self.run_job("pytest"))
        self.play_back("train-sync")
        self.assertRegex(self.run_job("pytest", "pytest"), r"(?s)FAIL no_sync_call.*in aten::item")

    def test_the_pytorch_job(self):
        self.start_pytorch_project("docs/for-pytorch.md")
        self.succeed(sys.executable, "-B", "record.py")
        self.assertEqual(harness.vrun("diff", "training.json", "trace.json", cwd=self.folder).returncode, 0)
        self.play_back("train-clean", slower_kernel="GeluBackward")
        self.assertRegex(self.run_job("pytest", "pytest"), r"(?s)REGRESSION.*aten::gelu_backward")
