"""On a machine that fails, a command does just what it does on a sound one, or says why not and exits 2.

tools/failing_machine.c fails one call after another. A seeded sample of them is tried, and with
VRULE_THOROUGH=1 up to 250 for each command and kind of failure.
"""
import fcntl
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass, field, replace
from pathlib import Path

import harness
import samples

SHIM = harness.BIN / "tests" / "libfailing_machine.so"
FAILS_MEMORY = b"__libc_malloc" in SHIM.read_bytes()
TRIES = 250 if os.environ.get("VRULE_THOROUGH") else 9 if FAILS_MEMORY else 3
KINDS = ("text", "json", "junit", "sarif", "github", "markdown", "html", "therock")
STALE = b"PASS stale\n1 passed, 0 failed\n"
GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1",
       **{f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER")
          for what, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))}}

# Each failing rule shows a figure, so that a lost row changes the output.
FILES = {
    "trace.vrule": """
        use "std/no-crash"
        rule sound { every kernels where name ~ /^\\w+/: duration >= 0ns and launch.start >= 0ns }
        rule faulty { expect sum(duration of kernels) + sum(duration of calls during markers) < 0ns }
        rule named { no calls where name ~ /(?i)launch|sync/ }""",
    "sql.vrule": 'rule faulty { no sql("SELECT name FROM sqlite_master ORDER BY name DESC") }',
    "results.vrule": """
        rule faulty { no tests where status != "passed" }
        rule slow { expect count(benchmarks) + count(profile) == 0 }
        rule words { no extract(log, /(?<n>\\d+) tests/) }
        rule table { expect count(read_csv("sizes.csv")) == 0 }
        rule members { expect count(read_json("*.json", "benchmarks[]")) == 0 }""",
    "sound.vrule": """
        rule quick { every kernels: duration < 1s
                     measure "total" = sum(duration of kernels) }
        test "a slow kernel is caught" { given kernels = [{name: "a", duration: 2s}]
                                         fails quick }""",
    "suite.vrule": """
        workload talk {
          matrix n in [1, 2]
          run ["sh", "-c", "seq 20000; echo bad ${n} | tee \\"$VRULE_OUTDIR/more.log\\""]
          rule quiet { no log where text ~ /bad/ }
          rule whole { expect count(output) == 20001 }
        }""",
    "legacy.json": samples.LEGACY_RULES,
    "untidy.vrule": "# Keep this.\nrule   untidy{expect 1==1}\n",
    "acme/vrule.json": '{"name": "acme", "version": "1.0.0"}',
    "acme/steady.vrule": "rule steady { expect count(kernels) == 0 }\n",
    "app/vrule.json": '{"name": "app", "version": "1.0.0", "dependencies": '
                      '{"acme": {"git": "../acme", "rev": "main"}}}',
    "app/main.vrule": 'use "acme"\n',
}


@dataclass
class Command:
    line: str
    exit_code: int
    reports: tuple = ()  # files that hold a stale pass beforehand
    products: tuple = ()  # files that must be as they were, or wholly new
    stdin: bytes = b""
    env: dict = field(default_factory=dict)
    is_costly: bool = False


def reporting(line, exit_code, *kinds, **more):
    options = "".join(f" --report {kind}:out/report.{kind}" for kind in kinds)
    return Command(line + options, exit_code, tuple(f"out/report.{kind}" for kind in kinds), **more)


COMMANDS = {
    **{name: Command(f"vrun trace.vrule {name} --log results/ctest.log -j 2", 1) for name in samples.FORMATS},
    "compressed": Command("vrun trace.vrule packed --log results/ctest.log -j 4", 1),
    "sql": Command("vrun sql.vrule rocpd", 1),
    "legacy": Command("vrun legacy.json rocpd", 1),
    "results": Command("vrun results.vrule results", 1),
    "passing reports": reporting("vrun sound.vpack chrome --baseline first.json", 0, *KINDS),
    "failing reports": reporting("vrun trace.vrule chrome --log results/ctest.log", 1, *KINDS[:-2]),
    "html": reporting("vrun trace.vrule chrome --log results/ctest.log", 1, "html"),
    "step summary": Command("vrun sound.vrule chrome --report github", 0,
                            env={"GITHUB_STEP_SUMMARY": "out/step.md"}),
    "stdin": Command("vrun std/no-crash --log -", 1, stdin=b"fine\n" * 30000 + b"Segmentation fault\n"),
    "spill": Command("vrun spill.vrule long.log -j 1", 1, env={"VRULE_SPILL_ALL": "1"}, is_costly=True),
    "query": Command("vrun query kernels perfetto", 0),
    "show": Command("vrun show nsys", 0),
    "list": Command("vrun --list std/kernels", 0),
    "learn": Command("vrun learn chrome -o out/learnt.vrule", 0, products=("out/learnt.vrule",)),
    "test": reporting("vrun test sound.vrule", 0, "junit"),
    "mutate": Command("vrun mutate sound.vrule chrome", 1, is_costly=True),
    "merge": reporting("vrun merge first.json second.json", 1, "json"),
    "run": reporting("vrun run suite.vrule -j 2", 1, "junit", is_costly=True),
    "command": Command("vrun std/no-crash -- cat crash.txt", 1),
    "dependency": Command("vrun locked/main.vrule chrome", 1),
    "compile": Command("vrulec trace.vrule suite.vrule -o out/a.vpack", 0, products=("out/a.vpack",)),
    "emit": Command("vrulec --emit bytecode trace.vrule", 0),
    "fmt": Command("vrulec fmt out/untidy.vrule", 0, products=("out/untidy.vrule",)),
    "import": Command("vrulec import legacy.json -o out/a.vrule", 0, products=("out/a.vrule",)),
    "get": Command("vrulec get out", 0, products=("out/vrule.lock",), is_costly=True),
}


def steady(data):
    """Without what differs from one run to the next, or is left out if it cannot be had."""
    if data.lower().startswith(b"<!doctype html"):  # Its timelines are only pictures.
        return re.search(rb"<title>.*?</title>", data)[0]
    data = re.sub(rb'"(os_name|cpu_model_name|cpu_cores)":.*', b"", data)
    data = re.sub(rb"vrule-\w{6}", b"vrule-X", data)
    before_time = rb'(time(stamp)?="|"(seconds|duration\w*|timestamp|\w+_time)":\s*"?)'
    return re.sub(before_time + rb"[-+\d.:TZe]+", rb"\1", data)


def verdicts(output):
    return re.findall(rb"^[A-Z]{4,} .*|^\d+ passed.*", output, re.MULTILINE)


class Failures(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        top = cls.top = Path(folder.name)
        files = {**{name: text.encode() for name, text in FILES.items()},
                 **{f"results/{name}": data for name, data in samples.results().items()},
                 "results/sizes.csv": b"size,ms\n1,2\n",
                 "crash.txt": b"fine\n" * 30000 + b"Segmentation fault\n",
                 "spill.vrule": b"rule late { no log where line == count(log) and text != \"\" }",
                 "long.log": (b"x" * 999 + b"\n") * 1000}
        for name in samples.FORMATS:
            for path, data in samples.trace(name).items():
                files[f"{name}/{path}"] = data
                # Its name is like no other, so only its contents can save it from being passed over.
                files.update({f"{name}/other-{path}".removesuffix(".json"): data
                              for path, data in samples.trace(name, 1).items()})
                if name != "rocprof_csv":
                    files[f"packed/{path}.gz"] = gzip.compress(data)
        files.update({f"packed/{path}.zst": samples.zstd(data)
                      for path, data in samples.trace("rocprof_csv").items()})
        samples.write(top, files)
        for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "first"]):
            subprocess.run(["git", *words], cwd=top / "acme", env=cls.environment(), check=True)
        shutil.copytree(top / "app", top / "locked")
        harness.vrulec("get", "locked", cwd=top, env=GIT).check_returncode()
        harness.vrulec("sound.vrule", "-o", "sound.vpack", cwd=top).check_returncode()
        harness.vrun("sound.vrule", "chrome", "--report", "json:first.json", cwd=top).check_returncode()
        harness.vrun("sql.vrule", "rocpd", "--report", "json:second.json", cwd=top)

    @classmethod
    def environment(cls, **more):
        own = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "GITHUB_"))}
        return {**own, **GIT, **more}

    def start_afresh(self, command):
        for name in ("out", "tmp"):
            shutil.rmtree(self.top / name, ignore_errors=True)
            (self.top / name).mkdir()
        samples.write(self.top, {
            **dict.fromkeys(command.reports, STALE), "counter": bytes(8),
            "out/untidy.vrule": FILES["untidy.vrule"].encode(),
            "out/vrule.json": FILES["app/vrule.json"].encode()})

    def contents(self, names):
        return {name: steady((self.top / name).read_bytes()) for name in names if (self.top / name).exists()}

    def launch(self, command, prefix=(), env=None, **streams):
        program, *words = command.line.split()
        # The pipe is filled beforehand. Otherwise the number of reads would depend on the machine's load.
        reading, writing = os.pipe()
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, len(command.stdin))
        with open(writing, "wb") as pipe:
            pipe.write(command.stdin)
        with open(reading, "rb") as stdin:
            return subprocess.run(
                [*prefix, harness.BIN / program, *words], cwd=self.top, stdin=stdin, check=False,
                env=self.environment(TMPDIR=str(self.top / "tmp"), **command.env, **(env or {})),
                timeout=harness.TIME_LIMIT,
                **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams})

    def attempt(self, command, kind, at, onwards=False):
        """The exit code, standard output and files; standard error; and the number of calls."""
        self.start_afresh(command)
        result = self.launch(command, env={
            "LD_PRELOAD": str(SHIM), "FAIL_KIND": kind, "FAIL_AT": str(at), "FAIL_COUNTER": "counter",
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            **({"FAIL_ONWARDS": "1"} if onwards else {})})
        files = self.contents((*command.reports, *command.products, *command.env.values()))
        calls = int.from_bytes((self.top / "counter").read_bytes(), "little")
        outcome = result.returncode, steady(result.stdout), files
        return outcome, result.stderr.decode(errors="replace"), calls

    def flaw(self, command, expected, outcome, errors, may_be_stale):
        if outcome == expected:
            return None
        exit_code, output, files = outcome
        # The causes of a failure come from a second reading. The verdict stands without them.
        if exit_code == expected[0] == 1 and b"causes unknown" in output:
            return None if verdicts(output) == verdicts(expected[1]) else f"other verdicts in {output[-400:]}"
        if exit_code != 2:
            changed = [name for name in expected[2] if files.get(name) != expected[2][name]]
            return f"exit code {exit_code}, but other results in {changed or output[-400:]} {errors[-300:]}"
        if "error: " not in errors:
            return f"no message: {errors}"
        self.start_afresh(command)
        before = self.contents(command.products)
        for name in command.products:
            if files.get(name) not in (before.get(name), expected[2][name]):
                return f"{name} is damaged: {errors}"
        for name in command.reports:
            passes = command.exit_code == 0 and files.get(name) == expected[2][name]
            if passes or (files.get(name) == STALE and not may_be_stale):
                return f"{name} is left with a pass: {errors}"
        return None

    def sweep(self, kind, limits=None):
        """Returns the names of the commands that the failure stopped at least once."""
        stopped = set()
        for name, command in COMMANDS.items():
            with self.subTest(name):
                expected, errors, calls = self.attempt(command, kind, 0)
                self.assertEqual(expected[0], command.exit_code, errors)
                # An earlier report cannot be removed until the command line has been read.
                misuse = replace(command, line=f"{command.line} --no-such-option")
                early = self.attempt(misuse, kind, 0)[2] if command.reports else 0
                rng = random.Random(name + kind)
                places = limits or range(1, calls + 1)
                flaws = {}
                tries = min(len(places), TRIES // (3 if command.is_costly else 1))
                # A small sample may hold only the late reads for the causes, which stop nothing.
                sure = [calls // 3] if kind == "read" else []
                for at in sorted({*rng.sample(places, tries), *sure}):
                    onwards = rng.random() < 0.25 or at in sure
                    outcome, errors, _ = self.attempt(command, kind, at, onwards)
                    stopped |= {name} if outcome[0] == 2 else set()
                    flaw = self.flaw(command, expected, outcome, errors, kind == "memory" and at <= early)
                    if flaw:
                        flaws.setdefault(flaw, f"call {at}{' onwards' * onwards} of {calls}")
                self.assertEqual([f"{place}: {flaw}" for flaw, place in flaws.items()][:4], [])
        return stopped

    @unittest.skipUnless(FAILS_MEMORY, "a sanitizer's allocator cannot be replaced")
    def test_memory_runs_out(self):
        self.assertEqual(self.sweep("memory"), set(COMMANDS))

    def test_threads_cannot_start(self):
        self.sweep("thread")

    def test_files_cannot_be_opened(self):
        self.assertIn("rocpd", self.sweep("open"))

    @unittest.skipUnless(FAILS_MEMORY, "a sanitizer needs descriptors of its own")
    def test_descriptors_run_out(self):
        self.assertIn("run", self.sweep("descriptors", range(4, 16, 1 if TRIES > 100 else 4)))

    def test_reads_fail(self):
        self.assertLessEqual({*samples.FORMATS, "stdin", "fmt", "merge"}, self.sweep("read"))

    def test_the_disk_fills(self):
        writers = {"passing reports", "step summary", "stdin", "spill", "run", "command", "learn", "compile",
                   "fmt", "import", "get", "compressed"}
        # Under a sanitizer a costly command gets one try, which may hit a write that it can do without.
        sampled = {name for name in writers if FAILS_MEMORY or not COMMANDS[name].is_costly}
        self.assertLessEqual(sampled, self.sweep("disk"))

    def test_a_write_is_cut_short(self):
        self.assertLessEqual({"passing reports", "stdin", "spill", "fmt"}, self.sweep("file_size", [20]))

    def test_standard_output_fails(self):
        lines = ["vrun --help", "vrun --version", "vrulec --help", "vrulec --version", "vrulec fmt --help",
                 "vrun run --help", "vrun run suite.vrule --list", "vrun run suite.vrule --dry-run",
                 "vrun learn chrome", "vrulec import legacy.json", "vrulec fmt --check untidy.vrule",
                 "vrun validate-rocpd --help",
                 "vrun validate-timemory -i results/wall_clock.json -m wall_clock",
                 *(f"vrun sound.vrule chrome --report {kind}" for kind in KINDS)]
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
            ways = {"closed pipe": {"stdout": pipe}, "full disk": {"stdout": full},
                    "closed": {"prefix": ("sh", "-c", 'exec "$@" >&-', "sh")}}
            for command in (*COMMANDS.values(), *(Command(line, 0) for line in lines)):
                self.start_afresh(command)
                if not self.launch(command).stdout:
                    continue
                for way, how in ways.items():
                    with self.subTest(command.line, way=way):
                        self.start_afresh(command)
                        result = self.launch(command, **how)
                        self.assertEqual(result.returncode, 2)
                        self.assertIn(b"cannot write standard output", result.stderr)
                        if "out/report.json" in command.reports:
                            report = json.loads((self.top / "out/report.json").read_bytes())
                            self.assertEqual(report["verdict"], "error")

    def test_no_file_takes_the_place_of_a_closed_stream(self):
        command = Command("vrun std/no-crash --log /dev/fd/5", 0, stdin=b"fine\n")
        self.start_afresh(command)
        for closed, exit_code in (("<&-", 0), ("<&- 2>&-", 0), ("<&- >&-", 2), (">&- 2>&-", 2)):
            result = self.launch(command, ("sh", "-c", f'exec "$@" 5<&0 {closed}', "sh"))
            self.assertEqual(result.returncode, exit_code, closed)

    def test_closed_input_is_no_empty_log(self):
        result = self.launch(Command("vrun std/no-crash --log -", 0), ("sh", "-c", 'exec "$@" <&-', "sh"))
        self.assertEqual(result.returncode, 2, result.stdout)
