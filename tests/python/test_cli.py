"""What the command line does with terminals, closed pipes, odd bytes and packs from other releases."""
import json
import os
import pty
import struct
import subprocess
import unittest
import zlib

import harness


def with_other_bytecode_version(pack):
    at = 20
    for _ in range(struct.unpack_from("<I", pack, 16)[0]):
        at += 4
        for _ in ("name", "text"):
            at += 4 + struct.unpack_from("<I", pack, at)[0]
    body = pack[:at] + struct.pack("<I", 0xFFFF) + pack[at + 4:-4]
    return body + struct.pack("<I", zlib.crc32(body))


class CommandLine(harness.FolderTest):
    def setUp(self):
        super().setUp()
        self.dir = self.folder
        self.write("run.log", "started\n")

    def write(self, name, text):
        (self.dir / name).parent.mkdir(exist_ok=True)
        (self.dir / name).write_text(text)

    def vrun(self, *args):
        return harness.vrun(*args, cwd=self.dir)

    def check_into(self, stdout, *args, env=None):
        return subprocess.run([harness.BIN / "vrun", "-e", "some log", "run.log", *args], cwd=self.dir,
                              env=env, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)

    def is_coloured_on_a_terminal(self, *args, **env):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assertEqual(self.check_into(theirs, *args, env=env).returncode, 0)
        return b"\x1b[" in os.read(ours, 4096)

    def old_pack(self, root, edit=lambda pack: pack):
        self.assertEqual(harness.vrulec(root, "-o", "new.vpack", cwd=self.dir).returncode, 0)
        pack = edit((self.dir / "new.vpack").read_bytes())
        (self.dir / "old.vpack").write_bytes(with_other_bytecode_version(pack))

    def test_colour_needs_a_willing_terminal(self):
        self.assertTrue(self.is_coloured_on_a_terminal(TERM="xterm"))
        self.assertFalse(self.is_coloured_on_a_terminal(TERM="dumb"))
        self.assertFalse(self.is_coloured_on_a_terminal(TERM="xterm", NO_COLOR="1"))
        self.assertFalse(self.is_coloured_on_a_terminal("--color=never", TERM="xterm"))

    def test_a_closed_pipe_is_no_verdict(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        result = self.check_into(writer)
        self.assertEqual(result.returncode, 2)
        self.assertIn("cannot write standard output", result.stderr)

    def test_json_keeps_odd_text_and_wide_integers(self):
        self.write("odd.json", r'[{"text": "a\u0000b\t\"\\ \u00e9", "k\u0000": 1}]')
        query = '[first(text of read_json("*", "[]")), text(18446744073709551615)]'
        result = self.vrun("query", query, "odd.json", "--report", "json")
        self.assertEqual(json.loads(result.stdout)["results"][0]["value"][0], 'a\0b\t"\\ \xe9')
        query = "{top: 18446744073709551615, low: -9223372036854775807, sum: 0.1 + 0.2, took: 2s}"
        value = json.loads(self.vrun("query", query, "--report", "json").stdout)["results"][0]["value"]
        self.assertEqual(value, {"top": 2**64 - 1, "low": 1 - 2**63, "sum": 0.1 + 0.2, "took": 2 * 10**9})

    def test_json_is_utf8_whatever_the_path(self):
        name = os.fsdecode(b"bad\xff.log")
        self.write(name, "x\n")
        self.assertEqual(self.vrun("-e", "no log", name, "--report", "json:r.json").returncode, 1)
        report = json.loads((self.dir / "r.json").read_bytes().decode("utf-8"))
        self.assertEqual(report["rules"][0]["run"], "bad\ufffd.log")

    def test_a_pack_from_another_release_is_compiled_again_from_its_own_sources(self):
        self.write("team/main.vrule", 'use "lib"\nuse "../team/lib"\nuse "std/rocshmem" as shmem\n')
        self.write("team/lib.vrule", "rule carried { expect log ~ /started/ }\n")
        self.old_pack("team/main.vrule")
        self.write("lib.vrule", "rule carried { expect log ~ /stopped/ }\n")
        result = self.vrun("old.vpack", "run.log", "--rule", "carried")
        self.assertEqual((result.stdout, result.returncode), ("PASS carried\n1 passed, 0 failed\n", 0))
        harness.vrulec("old.vpack", "-o", "again.vpack", cwd=self.dir)
        self.assertEqual((self.dir / "again.vpack").read_bytes(), (self.dir / "new.vpack").read_bytes())

    def test_such_a_pack_cannot_use_a_file_on_disk(self):
        self.write("main.vrule", 'use "lib"\n')
        for name in ("lib", "out"):
            self.write(f"{name}.vrule", "rule r { expect log ~ /started/ }\n")
        self.old_pack("main.vrule", lambda pack: pack.replace(b'use "lib"', b'use "out"'))
        result = self.vrun("old.vpack", "run.log")
        self.assertEqual(result.returncode, 2)
        self.assertIn("old.vpack(main.vrule):1:", result.stderr)
        self.assertIn("does not carry out.vrule", result.stderr)


if __name__ == "__main__":
    unittest.main()
