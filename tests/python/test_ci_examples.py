"""Installs vrule, and uses it as examples/ci does: from ctest, from pytest, and from CI files."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import yaml

import github_runner
import harness

PROJECT = r"""cmake_minimum_required(VERSION 3.18)
project(user LANGUAGES NONE)
enable_testing()
# Asking for an earlier release finds this one.
find_package(vrule 0.1 REQUIRED)
"""
TESTS = r"""add_test(NAME compiles COMMAND vrule::vrulec ${CMAKE_SOURCE_DIR}/p.vrule)
vrule_add_test(NAME passes PACK p.vrule INPUTS run.log WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
vrule_add_test(NAME fails PACK p.vrule INPUTS ${CMAKE_SOURCE_DIR}/run.log DEFINES word=down)
vrule_add_test(NAME skips PACK p.vrule INPUTS ${CMAKE_SOURCE_DIR}/run.log DEFINES gpu=false)
vrule_add_test(NAME no_input PACK p.vrule INPUTS gone.log)
vrule_add_test(NAME built_in PACK std/no-crash OPTIONS --log ${CMAKE_SOURCE_DIR}/run.log)
vrule_add_test(NAME odd_words PACK p.vrule DEFINES "word=<a;b><><c ]=] d><e>"
  COMMAND sh -c "printf '<%s>' \"$@\" \"$LAST\"" sh "a;b" "" "c ]=] d"
  PROPERTIES ENVIRONMENT "FIRST=1;LAST=e")
"""
PACK = """param word = "up"
param gpu = true
rule says { skip "no GPU" when not gpu; some log where text == word }
"""
SPILLING_SWEEP = """unsigned window[200], sum = 0;
#pragma unroll
for (unsigned k = 0; k < 200; k++) window[k] = from[(i + k) % CELLS];
for (unsigned round = 0; round < from[0]; round++)
#pragma unroll
  for (unsigned k = 0; k < 200; k++) sum = sum * window[k] + 1;
to[i] = sum;
"""


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.root = Path(folder.name)
        subprocess.run(["cmake", "--install", harness.BIN, "--prefix", cls.root / "first"], check=True,
                       stdout=subprocess.DEVNULL)
        cls.prefix = (cls.root / "first").rename(cls.root / "moved prefix")

    def setUp(self):
        self.folder = self.root / self.id()
        shutil.copytree(harness.ROOT / "examples/ci", self.folder)

    def shell(self, line, **variables):
        env = {**os.environ, "PATH": f"{self.prefix}/bin:{os.environ['PATH']}", "TMPDIR": str(self.folder),
               "SHARD_INDEX": "", "TOTAL_SHARDS": "", **variables}
        return subprocess.run(["bash", "-ec", line], cwd=self.folder, env=env, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, text=True, timeout=harness.TIME_LIMIT, check=False)

    def succeed(self, line, **variables):
        result = self.shell(line, **variables)
        self.assertEqual(result.returncode, 0, result.stdout)
        return result.stdout

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        (self.folder / name).write_text(text.replace(old, new))

    def break_the_solver(self):
        self.edit("solver.c", "root) / 2", "root) / 3")
        shutil.rmtree(self.folder / "build")

    def ctest(self):
        self.succeed("cmake -S . -B build && cmake --build build")
        return dict(re.findall(r"Test +#\d+: (\w+) [.* ]+(\w+)", self.shell("cd build && ctest").stdout))

    def test_ctest_passes_fails_and_skips(self):
        (self.folder / "CMakeLists.txt").write_text(PROJECT + TESTS)
        (self.folder / "p.vrule").write_text(PACK)
        (self.folder / "run.log").write_text("up\n")
        self.assertEqual(self.ctest(), {
            "compiles": "Passed", "passes": "Passed", "fails": "Failed", "skips": "Skipped",
            "no_input": "Failed", "built_in": "Passed", "odd_words": "Passed"})

    def test_a_mistaken_call_stops_cmake(self):
        for call, message in [("PACK p INPUTS a", "NAME is missing"),
                              ("NAME t INPUTS a", "give a PACK or a SUITE"),
                              ("NAME t PACK p", "needs INPUTS or a COMMAND"),
                              ("NAME t PACK p INPUT a", "unknown"),
                              ("NAME t PACK p INPUTS ${none}", "INPUTS has no value"),
                              ("NAME t SUITE s COMMAND c", "SUITE takes no")]:
            with self.subTest(call):
                (self.folder / "CMakeLists.txt").write_text(f"{PROJECT}vrule_add_test({call})\n")
                result = self.shell("cmake -S . -B build")
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(message, result.stdout)

    def test_the_cmake_example(self):
        self.assertEqual(self.ctest(), {"root_of_two": "Passed", "all_roots": "Passed"})
        self.break_the_solver()
        self.assertEqual(self.ctest(), {"root_of_two": "Failed", "all_roots": "Failed"})

    @unittest.skipUnless(shutil.which("hipcc"), "hipcc is not installed")
    def test_a_kernel_that_spills_fails_ctest(self):
        for name in ["examples/no-gpu", "kernels"]:
            shutil.copytree(harness.ROOT / name, self.folder / name)
        self.succeed("cmake -S examples/no-gpu -B build -DCMAKE_CXX_COMPILER=hipcc")
        line = "cmake --build build && cd build && ctest --output-on-failure"
        self.assertIn("100% tests passed", self.succeed(line))
        self.edit("kernels/stencil.hip", "  to[i] = smoothed(from, i);", SPILLING_SWEEP)
        result = self.shell(line)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"(?s)FAIL no_spills.*sweep")

    def test_the_pytest_example(self):
        line = ("mkdir -p build && cc solver.c -o build/solver && "
                f"PYTHONPATH='{harness.ROOT}/python' '{sys.executable}' -B -m pytest test_solver.py")
        self.assertIn(" 2 passed in ", self.succeed(line))
        self.break_the_solver()
        self.assertRegex(self.shell(line).stdout, r"(?s)FAIL converges.* 2 failed in ")

    def test_the_github_example(self):
        jobs = yaml.safe_load((self.folder / "github-actions.yml").read_text())["jobs"]
        lines = "\n".join(step["run"] for step in jobs["shard"]["steps"] if "run" in step)
        indexes = jobs["shard"]["strategy"]["matrix"]["shard"]
        shards = [{"SHARD_INDEX": str(index), "TOTAL_SHARDS": str(len(indexes))} for index in indexes]
        self.assertEqual(shards[0].keys(), jobs["shard"]["env"].keys())

        def merge_after(ran):
            for variables in ran:
                self.shell(lines, **variables)
            return github_runner.run_action(jobs["verdict"]["steps"][-1]["with"], self.folder)

        for ran, status, said in [(shards[:1], 2, "::error title=No verdict::shard 2 of 2 is missing"),
                                  (shards[1:], 0, "9 passed, 0 failed")]:
            result = merge_after(ran)
            self.assertIn(said, result.stdout)
            self.assertEqual(result.returncode, status)
        self.break_the_solver()
        result = merge_after(shards)
        self.assertEqual((result.returncode, result.stdout.count(",file=solver.vrule,line=7::")), (1, 3))
        self.assertIn("## vrule: failed", result.summary)

    def test_the_gitlab_example(self):
        jobs = yaml.safe_load((self.folder / "gitlab-ci.yml").read_text())
        count = jobs["shard"]["parallel"]
        shards = [{"CI_NODE_INDEX": str(index + 1), "CI_NODE_TOTAL": str(count)} for index in range(count)]
        for status, failures in [(0, "0"), (1, "3")]:
            for variables in shards:
                self.shell("\n".join(jobs["shard"]["script"]), **variables)
            result = self.shell("\n".join(jobs["verdict"]["script"]))
            self.assertEqual(result.returncode, status, result.stdout)
            junit = ElementTree.parse(self.folder / jobs["verdict"]["artifacts"]["reports"]["junit"])
            self.assertEqual((junit.getroot().get("tests"), junit.getroot().get("failures")), ("9", failures))
            if status == 0:
                self.break_the_solver()
