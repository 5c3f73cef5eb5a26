"""What users wrote or stored with each release still opens whole, and means the same.

Each folder of tests/compat is what one release made of synthetic inputs. It is never changed or made again.
"""
import hashlib
import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from harness import ROOT, vrulec, vrun

# The digest of each release's folder. A new release adds a line; no line is ever edited.
RELEASES = {
    "0.1": "129d153d3a9ff8626388a5ad14f879721e4f1d9b1d9784a129aac23d7d822c32",
    "0.2": "40ffdf4b2feb1efd29e3ebbdb26061f637ed0aa357aded78ce9e013540708441",
}
# The keys whose wording may change, and those that differ between machines and runs.
FREE_KEYS = {"summary", "reason", "turn", "kept", "repeat", "began", "duration", "suite"}
FREE_DIFF_KEYS = {"summary", "reason", "detail", "basis", "notes"}


def digest(folder):
    whole = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        whole.update(name.encode() + b"\0" + hashlib.sha256((folder / name).read_bytes()).digest())
    return whole.hexdigest()


def losses(old, new, free=frozenset(), at="report"):
    """The places where `new` lacks or changes something of `old`. It may have further keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{at}.{key} is gone"
            elif key == "line" and str(old.get("file")).startswith("std/"):
                continue  # The built-in packs are edited from one release to the next.
            elif key not in free or isinstance(value, dict):
                yield from losses(value, new[key], free, f"{at}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from losses(*pair, free, f"{at}[{index}]")
    elif old != new:
        yield f"{at} was {old!r}, and is {new!r}"


def with_foreign_bytecode(pack):
    """The .vpack with another bytecode version, and bytes after it that no release could run."""

    def word(at):
        return struct.unpack_from("<I", pack, at)[0]

    at = 20
    for _ in range(word(16)):
        at += 8 + word(at + 4)
        at += 4 + word(at)
    body = bytearray(pack[:at] + struct.pack("<II", word(at) + 1000, word(at + 4)) + b"\xff" * 64)
    struct.pack_into("<I", body, 12, len(body) + 4)
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


class Release:
    """What holds for the folder of every release."""

    # The folder's name, and the format and the values of the measures that the rule `scores` stored.
    release = scored_format = scores = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(
            shutil.copytree(ROOT / "tests/compat" / self.release, Path(scratch.name) / "release")
        )

    def report(self, *args):
        result = vrun(*args, "--report", "json", cwd=self.folder, env={"COMPAT_WORD": "gemm"})
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return json.loads(result.stdout)

    def check(self, pack, *more):
        return self.report(pack, "run", "-D", "ranks=2", *more)

    def assert_keeps(self, stored, report, free=FREE_KEYS):
        self.assertEqual([], list(losses(json.loads((self.folder / stored).read_bytes()), report, free)))

    def get(self):
        """Makes the repository that the lock file names, moves its tag on, and fetches."""
        who = {"NAME": "upstream", "EMAIL": "upstream@example.com", "DATE": "2026-01-01T00:00:00Z"}
        env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
        env.update(PATH=os.environ["PATH"], GIT_CONFIG_NOSYSTEM="1")
        for words in (
            ["init"],
            ["add", "."],
            ["commit", "-m", "Add the rules"],
            ["rm", "shapes.vrule"],
            ["commit", "-m", "Remove the rules"],
            ["tag", "v1"],
        ):
            subprocess.run(
                ["git", *words], cwd=self.folder / "upstream", env=env, check=True, capture_output=True
            )
        result = vrulec("get", "pack", cwd=self.folder)
        self.assertEqual(0, result.returncode, result.stderr)

    def test_the_files_are_as_released(self):
        self.assertEqual(RELEASES[self.release], digest(self.folder))

    def test_the_lock_file_fetches_its_commit_and_the_sources_give_the_stored_report(self):
        locked = json.loads((self.folder / "pack/vrule.lock").read_bytes())["packs"]
        self.get()
        self.assertEqual(
            [], list(losses(locked, json.loads((self.folder / "pack/vrule.lock").read_bytes())["packs"]))
        )
        self.assert_keeps("report.json", self.check("pack"))

    def test_the_sources_pass_their_own_tests(self):
        self.get()
        self.assertEqual(
            ["pass", "pass"], [rule["verdict"] for rule in self.report("test", "pack")["rules"][:2]]
        )

    def test_the_compiled_pack_gives_the_stored_report(self):
        self.assert_keeps("report.json", self.check("everything.vpack"), FREE_KEYS | {"file"})

    def test_a_pack_with_other_bytecode_is_compiled_again_from_the_sources_in_it(self):
        (self.folder / "other.vpack").write_bytes(
            with_foreign_bytecode((self.folder / "everything.vpack").read_bytes())
        )
        for name in ("pack", "local", "upstream"):
            shutil.rmtree(self.folder / name)
        self.assert_keeps("report.json", self.check("other.vpack"), FREE_KEYS | {"file"})

    def test_the_report_opens_whole(self):
        self.assert_keeps("report.json", self.report("merge", "report.json"), free=frozenset())

    def test_the_report_is_a_baseline_that_passes_and_fails(self):
        def verdicts():
            report = self.check("everything.vpack", "--rule", "scores", "--baseline", "report.json")
            return [
                (it["baseline"], it["verdict"])
                for it in report["rules"][0]["measures"]
                if it["format"] == self.scored_format
            ]

        self.assertEqual(list(zip(self.scores, ["pass", "pass", "pass"])), verdicts())
        (self.folder / "run/rates.csv").write_text("op,Rate GB/s\ncopy,94\nfill,250.5\n")
        self.assertEqual(list(zip(self.scores, ["fail", "pass", "pass"])), verdicts())

    def test_the_suite_gives_the_stored_reports_of_its_shards(self):
        self.get()
        for shard in (1, 2):
            self.assert_keeps(
                f"shard-{shard}.json", self.report("run", "pack/parts/suite.vrule", f"--shard={shard}/2")
            )

    def test_the_reports_of_shards_merge_and_are_a_baseline(self):
        self.get()
        merged = self.report("merge", "shard-1.json", "shard-2.json")
        self.assertEqual((8, 2), (merged["summary"]["pass"], len(merged["cells"])))
        report = self.report("run", "pack/parts/suite.vrule", "--shard=2/2", "--baseline", "shard-2.json")
        self.assertEqual([100], [it["baseline"] for rule in report["rules"] for it in rule["measures"]])


class Release01(Release, unittest.TestCase):
    release, scored_format, scores = "0.1", "rocpd", [100, 250.5, 80]


class Release02(Release, unittest.TestCase):
    release, scored_format, scores = "0.2", None, [100, 250.5, 30]

    def test_the_test_tools_tables_give_the_stored_report(self):
        report = self.report("everything.vpack", "tool", "-D", "ranks=2", "--tag=tool")
        self.assert_keeps("tool.json", report, FREE_KEYS | {"file"})

    def test_queries_give_the_stored_answers(self):
        query = "top({name: g.name, bytes: count(g) * 1KiB, time: busy(g)} for g in kernels by name)"
        self.assert_keeps("query.json", self.report("query", query, "old"))
        self.assert_keeps("show.json", self.report("show", "--by=op.name", "old"))

    def test_runs_give_the_stored_diffs(self):
        self.assert_keeps("diff.json", self.report("diff", "old", "new"), FREE_DIFF_KEYS)
        builds = self.report("diff", "run/fill.hsaco", "spills.hsaco")
        self.assert_keeps("code-diff.json", builds, FREE_DIFF_KEYS)

    def test_stored_reports_are_the_old_side_of_a_diff_that_passes_and_fails(self):
        for stored, same, worse, diff in [("regression.json", "old", "new", "diff.json"),
                                          ("code.json", "run/fill.hsaco", "spills.hsaco", "code-diff.json")]:
            with self.subTest(stored):
                self.assertEqual("pass", self.report("diff", stored, same)["verdict"])
                self.assert_keeps(diff, self.report("diff", stored, worse), FREE_DIFF_KEYS | {"runs"})

    def test_the_report_of_mutate_keeps_its_keys(self):
        # A later release may choose other faults, so the values are not compared.
        stored = json.loads((self.folder / "mutation.json").read_bytes())
        report = self.report("mutate", "std/steady-state", "old")
        self.assertEqual(stored["vrule_mutation"], report["vrule_mutation"])
        for old, new in [(stored, report), (stored["summary"], report["summary"]),
                         (stored["faults"][0], report["faults"][0])]:
            self.assertLessEqual(old.keys(), new.keys())


class Comparison(unittest.TestCase):
    def test_every_release_has_a_digest(self):
        self.assertEqual(
            sorted(RELEASES), sorted(path.name for path in (ROOT / "tests/compat").glob("[0-9]*"))
        )

    def test_only_additions_and_free_wording_are_no_loss(self):
        old = {"rules": [{"verdict": "fail", "summary": "old words"}]}
        self.assertEqual(
            [], list(losses(old, {"rules": [{"verdict": "fail", "summary": "", "new": 1}]}, FREE_KEYS))
        )
        for rules in ([], [{"verdict": "fail"}], [{"verdict": "pass", "summary": "old words"}]):
            self.assertEqual(1, len(list(losses(old, {"rules": rules}, FREE_KEYS))))
