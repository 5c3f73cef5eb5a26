"""`vrulec get` and compiling against its lock file, with git repositories that the tests make."""
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import vrulec, vrun
from test_cli import with_other_bytecode_version

GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1",
       **{f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER")
          for what, value in (("NAME", "test"), ("EMAIL", "test@example.invalid"))}}
TRACE = '{"traceEvents": [{"ph":"X", "cat":"kernel", "name":"gemm", "ts":1, "dur":5, "pid":1, "tid":1}]}'
STEADY = "param most = 1\nrule steady { expect count(kernels) <= most }\n"


def manifest(name, **dependencies):
    return json.dumps({"name": name, "version": "1.0.0", "dependencies": dependencies})


class Sharing(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name).resolve()
        self.app = self.top / "app"
        self.lock = self.app / "vrule.lock"
        self.write({"trace.json": TRACE, "tmp/.keep": ""})
        self.first = self.publish("acme", {"vrule.json": manifest("acme"), "steady.vrule": STEADY}, "v1")
        self.depend(acme={"git": "../acme", "rev": "v1"})
        self.write({"app/main.vrule": 'use "acme"\n'})

    def write(self, files, under=""):
        for name, text in files.items():
            path = self.top / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())

    def git(self, repository, *words):
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return subprocess.run(["git", "-C", self.top / repository, *words], env={**env, **GIT}, check=True,
                              capture_output=True, text=True).stdout.strip()

    def publish(self, repository, files, tag):
        self.write(files, repository)
        self.git(repository, "init", "-q", "-b", "main")
        self.git(repository, "add", "-A")
        self.git(repository, "commit", "-q", "-m", tag)
        self.git(repository, "tag", "-f", "-a", "-m", tag, tag)
        return self.git(repository, "rev-parse", "HEAD")

    def depend(self, **dependencies):
        self.write({"app/vrule.json": manifest("app", **dependencies)})

    def try_get(self, *words, env=None):
        env = {**GIT, "TMPDIR": str(self.top / "tmp"), **(env or {})}
        return vrulec("get", *words, cwd=self.app, env=env)

    def get(self, *words, env=None):
        result = self.try_get(*words, env=env)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return {pack["name"]: pack for pack in json.loads(self.lock.read_text())["packs"]}

    def refused(self, result, *phrases):
        self.assertEqual(result.returncode, 2, result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)

    def check(self, *words):
        """With no PATH, so that git cannot take part."""
        return vrun(".", "../trace.json", *words, cwd=self.app, env={"PATH": "/nonexistent"})

    def files(self):
        return {path: path.read_bytes() for path in self.app.rglob("*") if path.is_file()}

    def test_a_fetched_rule_passes_and_fails_offline(self):
        self.refused(self.check(), "there is no vrule.lock; run `vrulec get`")
        sums = {name: hashlib.sha256((self.top / "acme" / name).read_bytes()).hexdigest()
                for name in ("steady.vrule", "vrule.json")}
        self.assertEqual(self.get(), {"acme": {"name": "acme", "git": "../acme", "rev": "v1",
                                               "commit": self.first, "sha256": sums}})
        self.assertEqual((self.app / ".vrule/.gitignore").read_text(), "*\n")
        self.assertEqual(os.listdir(self.top / "tmp"), [".keep"])
        shutil.rmtree(self.top / "acme")
        self.get(env={"PATH": "/nonexistent"})
        self.assertEqual(self.check().returncode, 0)
        failed = self.check("-D", "most=0")
        self.assertEqual(failed.returncode, 1)
        self.assertIn(".vrule/packs/acme/steady.vrule:2", failed.stdout)

    def test_each_kind_of_revision_and_url(self):
        second = self.publish("acme", {"steady.vrule": STEADY + "\n"}, "v2")
        path = self.top / "acme"
        for url, rev, commit in ((str(path), "v1", self.first), (path.as_uri(), "main", second),
                                 (path.as_uri(), self.first, self.first),
                                 ("../acme", self.first[:8], self.first)):
            with self.subTest(url=url, rev=rev):
                self.depend(acme={"git": url, "rev": rev})
                self.assertEqual(self.get()["acme"]["commit"], commit)

    def test_a_moved_tag_changes_nothing_until_update(self):
        self.get()
        before = self.files()
        second = self.publish("acme", {"steady.vrule": STEADY.replace("= 1", "= 0")}, "v1")
        shutil.rmtree(self.app / ".vrule")
        self.refused(self.check(), "`acme` has not been fetched; run `vrulec get`")
        self.get()
        self.assertEqual(self.files(), before)
        self.assertEqual(self.get("--update")["acme"]["commit"], second)
        self.assertEqual(self.check().returncode, 1)

    def test_only_a_changed_entry_is_resolved_again(self):
        self.publish("base", {"base.vrule": "let a = 1\n"}, "v1")
        self.depend(acme={"git": "../acme", "rev": "main"}, base={"git": "../base", "rev": "v1"})
        self.get()
        self.publish("acme", {"more.vrule": "let b = 1\n"}, "v2")
        second = self.publish("base", {"base.vrule": "let a = 2\n"}, "v2")
        self.depend(acme={"git": "../acme", "rev": "main"}, base={"git": "../base", "rev": "v2"})
        self.refused(self.check(), "vrule.lock is out of date: `base`", "run `vrulec get`")
        self.assertEqual([pack["commit"] for pack in self.get().values()], [self.first, second])
        self.depend(acme={"git": "../acme", "rev": "main"})
        self.refused(self.check(), "`base` is no longer a dependency")
        self.get()
        self.assertFalse((self.app / ".vrule/packs/base").exists())

    def test_changed_content_is_refused_and_restored(self):
        self.get()
        before, pack = self.files(), self.app / ".vrule/packs/acme"
        for phrase, harm in (("steady.vrule has changed", lambda: (pack / "steady.vrule").write_text("")),
                             ("steady.vrule is missing", (pack / "steady.vrule").unlink),
                             ("extra.vrule was added", (pack / "extra.vrule").touch),
                             ("l.vrule is a link", lambda: (pack / "l.vrule").symlink_to("steady.vrule"))):
            with self.subTest(phrase):
                harm()
                self.refused(self.check(), phrase, "run `vrulec get`")
                self.get()
                self.assertEqual(self.files(), before)

    def test_a_commit_that_differs_from_its_sums(self):
        right = self.get()["acme"]["sha256"]["steady.vrule"]
        self.lock.write_text(self.lock.read_text().replace(right, "0" * 64))
        self.refused(self.try_get(), "differs from the sums in vrule.lock: steady.vrule has changed")

    def test_a_failed_get_changes_nothing(self):
        self.get()
        self.publish("acme", {"steady.vrule": STEADY + "\n"}, "v1")
        for entry, phrase in (({"git": "../nowhere", "rev": "v1"}, "does not appear to be a git repository"),
                              ({"git": "../acme", "rev": "v9"}, "couldn't find remote ref v9"),
                              ({"git": "../acme", "rev": "abcdef12"}, "it has no abcdef12"),
                              ({"git": "../acme", "rev": "v1", "path": "sub"}, "the folder `sub`")):
            with self.subTest(phrase):
                self.depend(acme={"git": "../acme", "rev": "v1"}, zeta=entry)
                before = self.files()
                self.refused(self.try_get("--update", env={"LC_ALL": "C"}), "cannot get `zeta`", phrase)
                self.assertEqual(self.files(), before)
                self.assertEqual(os.listdir(self.top / "tmp"), [".keep"])
        self.refused(self.try_get(env={"PATH": "/nonexistent"}), "git", "not found")

    def test_the_packs_come_back_if_the_lock_cannot_be_written(self):
        self.get()
        self.lock.unlink()
        self.lock.mkdir()
        before = self.files()
        self.publish("acme", {"steady.vrule": STEADY + "\n"}, "v1")
        self.refused(self.try_get("--update"), "cannot write vrule.lock")
        self.assertEqual(self.files(), before)

    def test_the_store_may_exist_but_not_as_a_link(self):
        (self.app / ".vrule").symlink_to("../tmp")
        self.refused(self.try_get(), ".vrule: it must be a directory, and not a link")
        (self.app / ".vrule").unlink()
        (self.app / ".vrule").mkdir()
        self.get()
        self.assertEqual(self.check().returncode, 0)

    def test_gets_at_the_same_time(self):
        with ThreadPoolExecutor(3) as pool:
            self.assertEqual([r.stderr for r in pool.map(self.try_get, ["--update"] * 3)], [""] * 3)
        self.assertEqual(self.check().returncode, 0)

    def diamond(self, rev):
        self.publish("base", {"base.vrule": "rule base { some kernels }\n"}, "v1")
        self.publish("base", {"README": "The same rules."}, "v2")
        self.publish("base", {"base.vrule": "rule base { some calls }\n"}, "v3")
        self.publish("acme", {"vrule.json": manifest("acme", base={"git": "../base", "rev": "v1"}),
                              "more.vrule": 'use "base"\n'}, "v1")
        self.publish("mono", {"left/vrule.json": manifest("left", base={"git": "../../base", "rev": rev},
                                                          util={"path": "../util"}),
                              "left/left.vrule": 'use "base"\nuse "util"\n'
                                                 'rule left { expect count(kernels) == one }\n',
                              "util/util.vrule": "let one = 1\n"}, "v1")
        self.depend(acme={"git": "../acme", "rev": "v1"},
                    left={"git": "../mono", "rev": "v1", "path": "left"})
        self.write({"app/main.vrule": 'use "acme"\nuse "left"\n'})

    def test_a_diamond(self):
        self.diamond("v2")
        self.assertEqual(list(self.get()), ["acme", "base", "left", "util"])
        self.assertNotIn(str(self.top), self.lock.read_text())
        result = self.check("--report", "json")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(sorted(rule["name"] for rule in json.loads(result.stdout)["rules"]),
                         ["base", "left", "steady"])
        self.write({"app/main.vrule": 'use "base"\n'})
        self.refused(self.check(), "`base` is a dependency of `acme`, but not of `app`")

    def test_one_name_for_two_contents(self):
        self.diamond("v3")
        self.refused(self.try_get(), "`base` names two different packs: ../base at v1 (app -> acme -> base) "
                                     "and ../base at v3 (app -> left -> base)")

    def test_a_compiled_pack_stands_alone(self):
        self.diamond("v1")
        self.get()
        shutil.copytree(self.app, self.top / "deep/er")
        vrulec(".", "-o", "../a.vpack", cwd=self.app)
        vrulec(self.top / "deep/er", "-o", "b.vpack", cwd=self.top)
        data = (self.top / "a.vpack").read_bytes()
        self.assertEqual(data, (self.top / "b.vpack").read_bytes())
        listing = vrun("--list", self.app).stdout
        shutil.rmtree(self.app)
        (self.top / "old.vpack").write_bytes(with_other_bytecode_version(data))
        for name in ("a.vpack", "old.vpack"):
            self.assertEqual(vrun("--list", name, cwd=self.top).stdout, listing)
            self.assertEqual(vrun(name, "trace.json", cwd=self.top).returncode, 0)
            self.assertEqual(vrun(name, "trace.json", "-D", "most=0", cwd=self.top).returncode, 1)
        vrulec("old.vpack", "-o", "new.vpack", cwd=self.top)
        self.assertEqual((self.top / "new.vpack").read_bytes(), data)

    def test_a_cycle(self):
        self.publish("acme", {"vrule.json": manifest("acme", base={"git": "../base", "rev": "v1"})}, "v1")
        self.publish("base", {"vrule.json": manifest("base", acme={"git": "../acme", "rev": "main"}),
                              "b.vrule": ""}, "v1")
        self.refused(self.try_get(), "cycle: app -> acme -> base -> acme")

    def test_paths_that_leave_a_fetched_pack(self):
        self.publish("acme", {"vrule.json": manifest("acme", out={"path": "../app"})}, "v1")
        self.refused(self.try_get(), "dependency `out`: `path` leaves the repository")
        self.publish("acme", {"vrule.json": manifest("acme"), "out.vrule": 'use "../../../main"\n'}, "v1")
        self.get()
        self.refused(self.check(), ".vrule/packs/acme/out.vrule:1:5", "leaves the pack `acme`")
        (self.top / "acme/link.vrule").symlink_to("../app/main.vrule")
        self.publish("acme", {}, "v1")
        self.refused(self.try_get("--update"), "link.vrule is a link")

    def test_the_users_git_settings_change_no_byte(self):
        text = "# $Id$\n" + STEADY
        self.publish("acme", {".gitattributes": "*.vrule ident eol=crlf filter=upper export-ignore\n",
                              "steady.vrule": text}, "v1")
        self.write({"hooks/reference-transaction": f"#!/bin/sh\ntouch {self.top}/hooked\n",
                    "config": f'[core]\nautocrlf = true\nhooksPath = {self.top}/hooks\n'
                              '[filter "upper"]\nsmudge = tr a-z A-Z\n'})
        (self.top / "hooks/reference-transaction").chmod(0o755)
        self.publish("mine", {"file": ""}, "v1")
        mine = sorted((self.top / "mine").rglob("*"))
        self.get(env={"GIT_CONFIG_GLOBAL": str(self.top / "config"), "GIT_DIR": str(self.top / "mine/.git"),
                      "GIT_WORK_TREE": str(self.top / "mine"), "TMPDIR": "../tmp",
                      "GIT_OBJECT_DIRECTORY": str(self.top / "mine/.git/objects")})
        self.assertEqual((self.app / ".vrule/packs/acme/steady.vrule").read_bytes(), text.encode())
        self.assertFalse((self.top / "hooked").exists())
        self.assertEqual(sorted((self.top / "mine").rglob("*")), mine)

    def test_a_json_rule_is_named_after_its_pack(self):
        table = {"name": "kernels", "required_columns": ["name"], "min_rows": 1}
        self.publish("acme", {"old.json": json.dumps({"required_tables": [table]}), "run.json": TRACE}, "v1")
        self.write({"app/main.vrule": 'use "acme/old.json"\n'})
        self.assertEqual(list(self.get()["acme"]["sha256"]), ["old.json", "steady.vrule", "vrule.json"])
        self.assertIn("\n  acme_old_1_kernels ", vrun("--list", self.app).stdout)

    def test_odd_names_stay_text(self):
        name = 'a "b" $(c); µ'
        self.publish(name, {f"{name}.vrule": STEADY}, "v1")
        self.depend(acme={"git": f"../{name}", "rev": "v1"})
        self.assertEqual(list(self.get()["acme"]["sha256"]), [f"{name}.vrule"])
        self.assertEqual(self.check().returncode, 0)

    def test_files_as_windows_saves_them(self):
        self.get()
        for path in (self.lock, self.app / "vrule.json"):
            text = path.read_text()
            path.write_bytes(text.encode("utf-16"))
            self.refused(self.check(), path.name, "save the file as UTF-8")
            path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
            self.assertEqual(self.check().returncode, 0)
