"""Each limit of docs/limits.md: what users bring is read, and what passes a limit is refused by name."""
import gzip
import json
import os
import resource
import select
import shutil
import signal
import sqlite3
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

import samples
from harness import BIN, SANITIZED, TIME_LIMIT

THOROUGH = os.environ.get("VRULE_THOROUGH") == "1"
MIB = 1 << 20
CPU_CAP_S = 200 if SANITIZED else 60
MEMORY_CAP = 2048 * MIB


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))
    # A sanitizer reserves terabytes of addresses.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def numbers(count):
    return "[" + ", ".join(map(str, range(count))) + "]"


def chrome(names, args="{}"):
    events = (f'{{"ph": "X", "cat": "kernel", "name": "{name}", "pid": 0, "tid": 7, "ts": {i}, "dur": 1, '
              f'"args": {args}}}' for i, name in enumerate(names))
    return '{"traceEvents": [' + ",\n".join(events) + "]}"


def zstd_of_one_byte(byte, blocks, window_log=17):
    """A synthetic frame of run-length blocks, each 4 bytes that stand for 128 KiB."""
    block = struct.pack("<I", (128 << 10) << 3 | 2)[:3] + byte
    return b"\x28\xb5\x2f\xfd\x00" + bytes([(window_log - 10) << 3]) + block * blocks + b"\x01\x00\x00"


def field(number, payload):
    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)
    return varint(number << 3 | 2) + varint(len(payload)) + payload


class Limits(unittest.TestCase):
    def setUp(self):
        self.dir = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.dir)
        self.write("run.log", "done\n")

    def write(self, name, contents):
        (self.dir / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def start(self, *args, program="vrun"):
        return subprocess.run([BIN / program, *args], cwd=self.dir,
                              env={**os.environ, "TMPDIR": str(self.dir)},
                              capture_output=True, encoding="utf-8", errors="replace", timeout=TIME_LIMIT,
                              preexec_fn=cap, check=False)

    def check(self, pack, *inputs):
        return self.start(self.write("p.vrule", pack), *(inputs or ["run.log"]))

    def exits(self, result, code, words=""):
        said = result.stdout + result.stderr
        self.assertEqual(result.returncode, code, said[:600])
        self.assertTrue(words in said, said[:600])

    def refused(self, result, words):
        self.exits(result, 2, words)
        self.assertNotIn("PASS", result.stdout)


class Source(Limits):
    def test_thousands_of_rules(self):
        pack = "".join(f"rule r{i} {{ some log where line == {i + 1} }}\n" for i in range(2000))
        self.exits(self.check(pack, self.write("run.log", "x\n" * 1999)), 1, "1999 passed, 1 failed")

    def test_long_list(self):
        names = json.dumps([f"Suite.test_{i}" for i in range(20000)])
        pack = f"let skips = {names}\nrule r {{ no log where text in skips }}"
        self.exits(self.check(pack), 0)
        self.exits(self.check(pack, self.write("run.log", "Suite.test_19999\n")), 1, "1 line matches")

    def test_large_regex(self):
        def pack(count):
            names = json.dumps([f"Suite.t{i}" for i in range(count)])
            return f"rule r {{ no log where text ~ exactly({names}) }}"
        self.exits(self.check(pack(2000)), 0)
        result = self.check(pack(20000))
        self.exits(result, 1, "limit of 64 KiB once compiled")
        self.assertNotIn("t19999)$", result.stdout)

    def test_chain_of_or(self):
        def pack(terms):
            return "rule r { no log where " + " or ".join(f'text == "t{i}"' for i in range(terms)) + " }"
        self.exits(self.check(pack(990)), 0)
        self.exits(self.check(pack(990), self.write("run.log", "t989\n")), 1, "1 line matches")
        self.exits(self.start("fmt", "p.vrule", program="vrulec"), 0)
        self.refused(self.check(pack(1001)), "more than 1000 deep")

    def test_chain_of_else_if(self):
        def blocks(terms):
            return "rule r { let n = count(log)\n" + " else ".join(
                f'if n == {i} {{ some log where text == "t{i}" }}' for i in range(terms, 0, -1)) + " }"

        def values(terms):
            return "rule r { every log: (" + "".join(
                f"if line == {terms - i} then {terms - i} else " for i in range(terms)) + "0) == len(text) }"
        for pack, sound in ((blocks, "t1\n"), (values, "t\n")):
            self.exits(self.check(pack(500), self.write("sound.log", sound)), 0)
            self.exits(self.check(pack(500)), 1, "FAIL")
        self.refused(self.check(blocks(600)), "more than 511 deep")
        self.refused(self.check(values(600)), "more than 1024 computed values")

    def test_nesting(self):
        for opening, closing in (("(", ")"), ("abs(", ")"), ("-(", ")"), ("[", "][0]")):
            def pack(depth):
                return f"rule r {{ expect {opening * depth}count(log){closing * depth} == 1 }}"
            self.exits(self.check(pack(490)), 0)
            self.refused(self.check(pack(20000)), "more than 1000 deep")

    def test_nested_loops(self):
        def pack(depth):
            loops = "".join(f"for x{i} in [1] {{ " for i in range(depth))
            return "rule r { " + loops + "some log" + "}" * (depth + 1)
        self.exits(self.check(pack(16)), 0)
        self.refused(self.check(pack(17)), "the limit is 16")

    def test_chain_of_lets(self):
        def pack(length):
            lets = "".join(f"let a{i} = abs(a{i + 1})\n" for i in range(length))
            return f"rule r {{ expect a0 == 1 }}\n{lets}let a{length} = count(log)"
        self.exits(self.check(pack(700)), 0)
        self.refused(self.check(pack(3000)), "more than 1500 deep")

    def test_doubling_lets_and_defs(self):
        lets = "".join(f"let a{i + 1} = a{i} + a{i}\n" for i in range(60))
        for first in ('"ab"', "[1]", "count(log)"):
            self.refused(
                self.check(f'let a0 = {first}\n{lets}rule r {{ expect text(a60) == "" }}'), "limit is 200000")
        defs = "".join(f"def f{i + 1}(x) = f{i}(x) + f{i}(x)\n" for i in range(60))
        self.refused(
            self.check(f"def f0(x) = x\n{defs}rule r {{ expect count(log) == f60(0) }}"), "limit is 300000")

    def test_size(self):
        rule = "rule r { some log }\n#"
        self.exits(self.check(rule.ljust(16 * MIB, "x")), 0)
        self.refused(self.check(rule.ljust(16 * MIB + 1, "x")), "over 16 MiB")

    def test_use(self):
        for i in range(70):
            self.write(f"u{i}.vrule", f'use "u{i - 1}"' if i else "rule r { some log }")
        self.exits(self.start("u60.vrule", "run.log"), 0)
        self.refused(self.start("u69.vrule", "run.log"), "nested 64 deep")

    def test_matrix(self):
        def plan(size):
            pack = f'workload w {{ matrix a in {numbers(100)}, b in {numbers(size)}\nrun ["true"] }}'
            return self.start("run", "--dry-run", self.write("p.vrule", pack))
        self.exits(plan(100), 0, "w[a=99,b=99]")
        self.refused(plan(101), "at most 10000 cells")


class Inputs(Limits):
    def test_long_names(self):
        trace = self.write("t.json", chrome("k" * 100_000 + str(i) for i in range(200)))
        self.exits(self.start("query", "[len(names(kernels)), count(kernels where name ~ /k.*199$/)]", trace),
                   0, "[200, 1]")

    def test_long_line(self):
        def length(size):
            return self.start(
                "query", "max(len(text) of log)", self.write("l.log.gz", gzip.compress(b"x" * size, 1)))
        self.exits(length(64 * MIB), 0, str(64 * MIB))
        self.refused(length(65 * MIB), "64 MiB")

    def test_json_nesting(self):
        def query(text, depth):
            return self.start(
                "query", text, self.write("t.json", chrome("k", f'{{"a": {"[" * depth}{"]" * depth}}}')))
        self.exits(query("count(kernels)", 1000), 0, "1")
        self.refused(query("count(kernels)", 1030), "more than 1024 deep")

    def test_xml_nesting(self):
        def count(depth):
            report = "<testsuite>" * depth + '<testcase name="t"/>' + "</testsuite>" * depth
            return self.start("query", "count(tests)", self.write("junit.xml", report))
        self.exits(count(1000), 0, "1")
        self.refused(count(1030), "more than 1024 deep")

    def test_repetitive_log(self):
        log = self.write("l.log.gz", gzip.compress(b"." * 63 + b"\n" + b"\n" * (30 * MIB) + b"Segfault\n"))
        self.assertLess((self.dir / log).stat().st_size * 1000, 30 * MIB)
        self.exits(self.start("-e", "expect log !~ /Segfault/", log), 1, "the text matches")

    def test_zstd_ratio(self):
        def search(blocks):
            log = self.write("l.zst", samples.zstd(b"done") + zstd_of_one_byte(b"\n", blocks))
            return self.start("-e", "expect log !~ /x/", "--log", log)
        self.exits(search(8192 if THOROUGH else 256), 0)
        if not SANITIZED or THOROUGH:
            self.refused(search(1 << 15), "limit of 1 GiB and 5000 times its size; if it is sound, unpack it")

    def test_zstd_window(self):
        def search(window_log):
            log = self.write("l.zst", zstd_of_one_byte(b".", 1, window_log))
            return self.start("-e", "expect log !~ /x/", "--log", log)
        self.exits(search(27), 0)
        self.refused(search(28), "128 MiB")

    def test_perfetto_tracks_in_a_circle(self):
        def count(parent):
            track = field(1, b"\x50\x01" + field(60, b"\x08\x01\x28" + bytes([parent])))
            event = field(1, b"\x50\x01\x40\x01" + field(11, b"\x48\x03\x58\x01" + field(23, b"e")))
            return self.start("show", self.write("t.pftrace", track + event))
        self.exits(count(0), 0)
        self.refused(count(1), "1024 deep, or form a circle")

    def test_agents(self):
        def show(number):
            trace = chrome("k")[:-1] + f', "otherData": {{"Agent{number}.DeviceType": "GPU"}}}}'
            return self.start("show", self.write("t.json", trace))
        self.exits(show(255), 0)
        self.refused(show(256), "more than 256 agents")

    def test_perfetto_ratio(self):
        packet = field(1, field(50, zlib.compress(field(1, b"\x50\x01" + field(999, bytes(8 * MIB))))))
        trace = self.write("t.pftrace.gz", gzip.compress(packet * 1000))
        self.refused(self.start("query", "count(calls)", trace), "limit of 1 GiB and 5000 times its size")


class Work(Limits):
    LIMIT = "the work limit of 1000000000 steps"

    def test_loops_that_data_does_not_justify(self):
        header = f"let xs = {numbers(1000)}\nrule r {{ "
        self.exits(self.check(header + "for a in xs { for b in xs { expect a + b < 1998 } } }"), 1, "a = 999")
        loops = "for a in xs { for b in xs { for c in xs { for d in xs { %s } } } } }"
        bodies = ["expect a + b + c + d >= 0 and a in xs",
                  "no log where line == a * 1e9 + b * 1e6 + c * 1e3 + d",
                  'measure "m" = 1 with labels: {a: a, b: b, c: c, d: d}']
        for body in bodies + ["expect a + b + c + d >= 0"] * THOROUGH:
            with self.subTest(body):
                self.refused(self.check(header + loops % body), self.LIMIT)

    def test_comprehensions(self):
        total = "sum(sum(sum(sum(len(xs + [a, b, c, d]) for d in xs) for c in xs) for b in xs) for a in xs)"
        for check in (f"expect {total} > 0", f"every log: {total.replace('[a,', '[line, a,')} > 0"):
            self.refused(self.check(f"let xs = {numbers(1000)}\nrule r {{ {check} }}"), self.LIMIT)

    def test_the_error_names_the_rule_and_the_line(self):
        total = "sum(sum(sum(len(xs + [%s, a, b, c]) for c in xs) for b in xs) for a in xs)"
        checks = [f"expect {total % 'n'} > 0", f"expect {total % '1'} > n",
                  f"every log: {total % 'line'} > n",
                  f"some log where {total % 'line'} > n", f"every log: {total % 'prev.line'} > n"]
        for check in checks:
            pack = (f"let xs = {numbers(1000)}\nrule quick {{ some log }}\n"
                    f"rule slow {{\n  for n in [1] {{\n    some log\n    {check}\n  }}\n}}")
            with self.subTest(check):
                self.refused(self.check(pack, self.write("l.log", "x\ny\n")),
                             ".vrule:6: in rule slow: the pack passed " + self.LIMIT)

    def test_what_a_loop_does_not_change_is_computed_once(self):
        lets = f"let xs = {numbers(50_000)}\nlet lines = list(line of log)\n"
        checks = ["for x in lines { expect x <= max(y for y in lines) }",
                  "expect sum(x - mean(lines) for x in lines) == 0",
                  "expect sum(x - mean(xs) for x in xs) == 0",
                  "for k in [1, 2] { for x in lines { expect x <= max(y * k for y in lines) } }",
                  "every take(log, 2): min(x + sum(y * line for y in xs) for x in xs) > 0"]
        log = self.write("l.log", "x\n" * 50_000)
        for check in checks:
            with self.subTest(check):
                self.exits(self.check(f"{lets}rule r {{ {check} }}", log), 0)

    def test_doubling_values(self):
        for first, doubled in (('"ab"', "x + x"), ("[1]", "x + x"), ("1", "[x, x]"), ('"ab"', '"${x}${x}"')):
            lets = "".join(f"let a{i + 1} = list({doubled} for x in a{i})\n" for i in range(60))
            with self.subTest(doubled):
                self.refused(
                    self.check(f'let a0 = [{first}]\n{lets}rule r {{ expect text(a60) == "" }}'), self.LIMIT)

    def test_a_search_for_each_of_many_names(self):
        names = json.dumps([f"t{i}" for i in range(20000)])
        pack = f"rule r {{ for name in {names} {{ expect log !~ /^${{name}}$/m }} }}"
        self.exits(self.check(pack, self.write("l.log", "t19999\n")), 1, "the text matches")

    def test_rows_earn_work(self):
        pack = f"let xs = {numbers(100_000)}\nrule r {{ every log: line in xs }}"
        self.exits(self.check(pack, self.write("l.log", "x\n" * 10_500)), 0)

    def test_backtracking_that_no_one_match_shows(self):
        log = self.write("l.log", "".join(f"{'a' * 18}!{i}\n" for i in range(50_000)))
        for check in ("no log where text ~ /(a+)+\\d/", "expect log !~ /(a+)+\\d/"):
            result = self.start("-j1", "-e", f"expect log !~ /b/\n{check}", log)
            self.refused(result, "1000000000 steps")
            self.refused(result, "<inline>:2: in rule inline: ")

    def test_backtracking_within_reason(self):
        log = self.write("l.log", "a" * 16 + "! aa7\n")
        self.exits(self.start("query", "list(n of extract(log, /(a+)+(?<n>\\d)/))", log), 0, '["7"]')


class Sql(Limits):
    def query(self, sql):
        with sqlite3.connect(self.dir / "t.sqlite") as database:
            database.execute("CREATE TABLE IF NOT EXISTS StringIds (id INTEGER PRIMARY KEY, value TEXT)")
        database.close()
        return self.start("-e", f'some sql("""{sql}""")', "t.sqlite")

    def test_long_value(self):
        self.exits(self.query("SELECT length(randomblob(250000))"), 0)
        self.refused(self.query("SELECT length(randomblob(60000000))"), "longer than the limit")

    @unittest.skipUnless(THOROUGH, "it takes the limit's 10 s; tests/unit/test_sql_budget.c covers it")
    def test_few_costly_steps(self):
        sql = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
               "SELECT max(randomblob(200000)) FROM n")
        self.refused(self.query(sql), "limit of 10 s of processor time")


class Memory(Limits):
    GREEDY = "expect len(list(text of log)) > 0"
    CAUSE = "this needs more memory than --max-memory"

    def large_log(self):
        return self.write("l.log.gz", gzip.compress(b"x\n" * 3_000_000, 1))

    def test_reports_hold_the_error(self):
        self.write("r.json", "an earlier pass")
        result = self.start(
            "--max-memory", "64MiB", "-e", self.GREEDY, self.large_log(), "--report", "json:r.json")
        self.refused(result, self.CAUSE + " 64MiB")
        self.assertIn(self.CAUSE, json.loads((self.dir / "r.json").read_text())["error"])

    def test_even_the_shortest_run_is_held_to_it(self):
        self.write("p.vrule", "rule r { some log }")
        for args in (["p.vrule", "run.log"], ["query", "1"], ["show", "run.log"], ["test", "p.vrule"]):
            self.refused(self.start("--max-memory=1kB", *args), self.CAUSE)
        self.refused(self.start("--max-memory=1kB", "p.vrule", program="vrulec"), self.CAUSE)

    def test_bad_sizes(self):
        for size in ("512", "0B", "-1GB", "2s", "lots", ""):
            self.refused(self.start(f"--max-memory={size}", "query", "1"), "takes a size with its unit")

    @unittest.skipIf(SANITIZED, "the sanitizer's own memory counts")
    def test_threads_reserve_more_than_they_hold(self):
        (self.dir / "run").mkdir()
        for i in range(16):
            self.write(f"run/{i}.log", "x\n" * 50_000)
        self.exits(self.start("--max-memory=48MiB", "-j16", "query", "count(log)", "run"), 0, "800000")

    def test_commands_do_not_inherit_it(self):
        program = "print(len(b'x' * (400 << 20)))"
        self.exits(
            self.start("--max-memory=200MiB", "-e", "expect log ~ /419430400/",
                       "--", "python3", "-c", program), 0)

    def test_commands_are_not_left_behind(self):
        os.mkfifo(self.dir / "alive")
        reader = os.open(self.dir / "alive", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.write("wait.sh", "exec 3> alive; echo $$ >&3; touch began; exec sleep 1000\n")
        self.write("talk.sh", f"until [ -e began ]; do sleep 0.1; done; zcat {self.large_log()}\n")
        pack = ('workload waits { run ["sh", "wait.sh"] }\n'
                f'workload talks {{ run ["sh", "talk.sh"]\nrule r {{ {self.GREEDY} }} }}')
        self.exits(
            self.start("run", "-j2", "--max-memory=100MiB", self.write("p.vrule", pack)), 2, self.CAUSE)
        waiting = int(os.read(reader, 100))
        # The pipe ends only when the command has.
        if not select.select([reader], [], [], TIME_LIMIT / 10)[0]:
            os.kill(waiting, signal.SIGKILL)
            self.fail("the command was left running")


if __name__ == "__main__":
    unittest.main()
