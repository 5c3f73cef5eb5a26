"""`vrun PACK -- COMMAND`: process groups, signals, output and directories."""
import json
import os
import pty
import resource
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

import harness

ANY = "expect count(output) < 1000"
WORKER = "setsid sh -c 'echo $$ > worker; exec sleep 999'"


def trace(kernel):
    """A synthetic trace of one kernel."""
    return json.dumps({"traceEvents": [{"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "tid": 7,
                                        "ts": 1, "dur": 1, "args": {"device": 0, "stream": 7}}]})


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


class Commands(harness.FolderTest):
    def setUp(self):
        super().setUp()
        self.root = self.folder
        self.work, self.tmp = self.root / "work", self.root / "tmp"
        self.work.mkdir()
        self.tmp.mkdir()
        self.env = {"TMPDIR": str(self.tmp), "ROCPROF_OUTPUT_PATH": "", "ROCPROFSYS_OUTPUT_PATH": ""}

    def vrun(self, status, *args):
        result = harness.vrun(*args, cwd=self.work, env=self.env, input="typed\n")
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def shell(self, status, check, script, *options):
        return self.vrun(status, "-e", check, *options, "--", "sh", "-c", script)

    def start(self, script, *options, **more):
        process = subprocess.Popen([harness.BIN / "vrun", "-e", ANY, *options, "--", "sh", "-c", script],
                                   cwd=self.work, env={**os.environ, **self.env}, text=True,
                                   **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **more})
        self.addCleanup(process.kill)
        return process

    def pid_in(self, name):
        path = self.work / name
        for _ in range(3000):
            if path.exists() and path.read_text().endswith("\n"):
                break
            time.sleep(0.02)
        return int(path.read_text())

    def test_each_ending_has_its_own_message(self):
        for name, text, mode in [("data", "", 0o644), ("bare", "echo hi\n", 0o755),
                                 ("orphan", "#!/no/such/shell\n", 0o755)]:
            (self.work / name).write_text(text)
            (self.work / name).chmod(mode)
        for command, message in [(["no-such-program"], "no-such-program was not found on the PATH"),
                                 (["./absent"], "./absent was not found\n"),
                                 (["./data"], "./data cannot be executed: Permission denied"),
                                 (["./bare"], "./bare cannot be executed: it is neither a program"),
                                 (["./orphan"], "its interpreter or loader does not exist"),
                                 (["sh", "-c", "kill -KILL $$"], "sh was killed by SIGKILL"),
                                 (["sh", "-c", "kill -PIPE $$"], "sh was killed by SIGPIPE"),
                                 (["sh", "-c", "exit 127"], "sh exited with status 127")]:
            with self.subTest(command):
                said = self.vrun(1, "-e", ANY, "--", *command)
                self.assertIn(message, said)
                self.assertIn("PASS inline", said)

    def test_a_pack_that_skips_every_rule_does_not_exit_0(self):
        self.vrun(77, "std/kernels", "--rule", "scratch_budget", "--", "true")
        self.vrun(1, "std/kernels", "--", "true")

    def test_bad_usage_runs_nothing(self):
        for options in [["-e", "expect"], ["-e", ANY, "--timeout", "0"], ["-e", ANY, "--timeout", "4KiB"],
                        ["-e", ANY, "--timeout"], ["absent.vrule"]]:
            self.vrun(2, *options, "--", "touch", "ran")
        self.assertIn("no COMMAND", self.vrun(2, "-e", ANY, "--"))
        self.assertEqual(os.listdir(self.work) + os.listdir(self.tmp), [])

    def test_words_reach_the_command_as_they_are_and_input_is_empty(self):
        self.vrun(0, "-e", 'expect list(text of output) == ["$HOME; *", "--help", ""]',
                  "--", "printf", r"%s\n", "$HOME; *", "--help", "")
        self.vrun(0, "-e", "no output", "--", "cat")

    def test_a_time_limit_ends_all_that_the_command_started(self):
        own_group = f"{sys.executable} -c 'import os; os.setpgid(0, 0); os.execlp(\"sleep\", \"s\", \"999\")'"
        script = f"trap '' TERM; sleep 999 & echo $! > a; {own_group} & echo $! > b; printf stuck; wait"
        said = self.shell(1, "expect output ~ /stuck/", script, "--timeout", "2s")
        self.assertIn("sh timed out after 2 s; its output ends:\n    stuck\nPASS inline", said)
        self.assertFalse(is_alive(self.pid_in("a")) or is_alive(self.pid_in("b")))

    def test_a_straggler_that_holds_the_pipes_is_ended(self):
        said = self.shell(0, ANY, "sleep 999 & echo $! > a", "--report=json:r.json", "--report=html:r.html")
        self.assertFalse(is_alive(self.pid_in("a")))
        for report in [said, self.vrun(0, "merge", "r.json"), (self.work / "r.html").read_text()]:
            self.assertIn("vrun ended 1 leftover process of sh: sleep", report)
        self.assertNotIn("leftover", self.shell(0, ANY, "sleep 0 & wait"))

    def test_a_cell_tells_of_the_leftovers_of_its_commands_and_probes(self):
        (self.work / "s.vrule").write_text(
            'workload w { run ["sh", "-c", output_of(["sh", "-c", "sleep 999 & echo \'sleep 999 &\'"]) + '
            '" sleep 999 &"] }')
        said = self.vrun(0, "run", "s.vrule")
        self.assertIn("note: vrun ended 2 leftover processes of sh, such as sleep\n", said)
        self.assertIn("note: vrun ended 1 leftover process of sh: sleep\n", said)

    def test_a_time_limit_ends_a_worker_in_a_session_of_its_own(self):
        self.shell(1, ANY, f"{WORKER} & wait", "--timeout", "2s")
        self.assertFalse(is_alive(self.pid_in("worker")))

    def test_the_command_and_its_children_die_with_a_killed_vrun(self):
        for kill in [os.kill, os.killpg]:
            with self.subTest(kill.__name__):
                (self.work / "r.json").write_text("an earlier pass")
                # vrun tells its guard of the command just after starting it, and only then reads its output.
                # So the command first prints more than a pipe holds.
                process = self.start(f"seq 20000; trap '' TERM HUP; sleep 999 & echo $! > child; {WORKER} & "
                                     "echo $$ > leader; wait", "--report", "json:r.json", process_group=0)
                names = ["leader", "child", "worker"]
                family = [self.pid_in(name) for name in names]
                kill(process.pid, signal.SIGKILL)
                process.communicate()
                for _ in range(3000):
                    if not any(map(is_alive, family)):
                        break
                    time.sleep(0.02)
                self.assertEqual(list(filter(is_alive, family)), [])
                self.assertEqual(set(os.listdir(self.work)), set(names))
                for name in names:
                    (self.work / name).unlink()

    def test_a_daemon_that_holds_the_pipes_is_not_waited_for(self):
        self.shell(0, ANY, "setsid sh -c 'echo $$ > a; exec sleep 999' & until [ -s a ]; do sleep 0.1; done")
        os.kill(self.pid_in("a"), signal.SIGKILL)

    def test_a_signal_ends_the_group_and_the_report_is_written(self):
        for number in [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]:
            with self.subTest(number.name):
                process = self.start(f"sleep 999 & echo $! > {number.name}; wait", "--report", "json:r.json",
                                     preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
                child = self.pid_in(number.name)
                process.send_signal(number)
                self.assertIn(f"interrupted by {number.name}", process.communicate()[0])
                self.assertEqual(process.returncode, 1)
                self.assertFalse(is_alive(child))
                self.assertIn(number.name, json.dumps(json.loads((self.work / "r.json").read_text())))

    def test_the_status_is_seen_although_sigchld_was_ignored(self):
        process = self.start("exit 4", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertIn("exited with status 4", process.communicate()[0])

    def test_lines_stay_whole_and_know_their_stream(self):
        self.shell(0, 'expect list(text of output where stream == "stdout") == ["one two", "end"]\n'
                      'expect list(text of output where stream == "stderr") == ["warning", "last"]\n'
                      "expect count(log) == 4 and count(files) == 0",
                   "printf 'one '; echo warning > /dev/stderr; echo two; printf end; printf last >&2")
        self.shell(1, 'no output where stream == "stderr"', "echo warning >&2")

    def test_large_output_is_not_held_in_memory(self):
        check = ('expect count(output where stream == "stdout") == 2000000\n'
                 'expect count(output where stream == "stderr") == 50000')
        script = f"seq 50000 >&2 & yes {'x' * 49} | head -n 2000000; wait; grep VmHWM /proc/$PPID/status > m"
        self.shell(0, check, script)
        if "libasan" not in subprocess.getoutput(f"ldd '{harness.BIN}/vrun'"):
            self.assertLess(int((self.work / "m").read_text().split()[1]), 50_000)

    def test_a_very_long_line_is_one_line(self):
        self.shell(0, "expect list(len(text) of output) == [3000000]", "printf %3000000d 1")

    def test_output_that_cannot_be_kept_gives_no_verdict(self):
        process = self.start("yes", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
        self.assertIn("cannot keep the command's output", process.communicate()[0])
        self.assertEqual(process.returncode, 2)

    def test_a_failure_shows_the_last_lines_and_can_be_repeated(self):
        said = self.shell(1, ANY, "seq 100\n\techo \"it's\" >> \"$VRULE_OUTDIR/../../count\"; exit 1")
        self.assertIn("its output ends:\n    91\n", said)
        labelled = dict(line.split(": ", 1) for line in said.splitlines() if line[:4] in ("kept", "repe"))
        self.assertEqual(len((Path(labelled["kept"]) / "output.log").read_text().split()), 100)
        subprocess.run(["bash", "-c", labelled["repeat"]], cwd=self.work, env={**os.environ, **self.env},
                       capture_output=True)
        self.assertEqual((self.tmp / "count").read_text(), "it's\nit's\n")

    def test_outdir_starts_empty_and_the_profilers_are_sent_there(self):
        self.env["ROCPROFSYS_OUTPUT_PATH"] = "mine"
        self.shell(0, 'expect list(text of output) == ["mine"] and list(path of files) == ["a"]',
                   'ls -A "$VRULE_OUTDIR"; echo $ROCPROFSYS_OUTPUT_PATH; touch "$ROCPROF_OUTPUT_PATH/a"')
        self.assertEqual(os.listdir(self.tmp), [])

    def test_only_files_written_meanwhile_are_checked(self):
        self.env["TMPDIR"] = "."
        for name in ["old.log", "moved.log", "again.log"]:
            (self.work / name).write_text("old\n")
        self.shell(0, 'expect set(path of files) == ["again.log", "d/new.log", "out.log"] and log !~ /old/',
                   'mkdir d; echo new | tee d/new.log again.log "$VRULE_OUTDIR/out.log"; mv moved.log m.log')
        self.assertEqual(sorted(os.listdir(self.work)), ["again.log", "d", "m.log", "old.log"])
        self.assertIn("UNCHECKED", self.shell(1, "every kernels: duration > 0", "true"))

    def test_inputs_are_read_afterwards_and_once(self):
        (self.root / "old.log").write_text("old\n")
        self.shell(0, 'expect set(text of log) == ["new", "old"] and count(log) == 2',
                   "mkdir d; echo new > d/a.log", "d", "d/a.log", "--log", "../old.log", "--log", "d/a.log")
        self.assertIn("absent: No such file", self.shell(2, ANY, "true", "absent"))
        self.assertIn("absent: No such file", self.shell(1, ANY, "false", "absent"))

    def test_a_trace_that_the_command_did_not_write_is_not_its_output(self):
        (self.root / "out/.hidden").mkdir(parents=True)
        (self.root / "out/.hidden/t.json").write_text(trace("k"))
        for given in ["../out", "../out/.hidden/t.json"]:
            with self.subTest(given):
                self.assertIn("../out/.hidden/t.json: it is older than the command",
                              self.shell(2, "some kernels", "echo new > ../out/new.log", given))
                self.shell(0, "some kernels", f"echo '{trace('k')}' > ../out/.hidden/t.json", given)

    def test_a_log_that_the_command_did_not_write_is_not_its_output(self):
        (self.work / "bench.log").write_text("old\n")
        self.assertIn("bench.log: it is older than the command",
                      self.shell(2, "some log", "true", "bench.log"))
        self.shell(0, "some log", "true", "--log", "bench.log")
        self.shell(0, "some log", "echo new > bench.log", "bench.log")
        (self.work / "limits.csv").write_text("most\n1\n")
        self.shell(0, 'expect count(read_csv("limits.csv")) == 1 and log !~ /most/', "true", "limits.csv")

    def test_junit_and_sarif_tell_of_a_leftover_process(self):
        self.shell(0, ANY, "sleep 60 &", "--report", "junit:r.xml", "--report", "sarif:r.sarif")
        for name in ["r.xml", "r.sarif"]:
            self.assertIn("vrun ended 1 leftover process of sh", (self.work / name).read_text())

    def test_old_files_beside_a_new_trace_are_left_out(self):
        (self.work / "out").mkdir()
        for name, text in [("old.json", trace("old")), ("cut.json", trace("old")[:40]), ("old.log", "old\n"),
                           ("same.json", trace("new")), ("limits.csv", "most\n1\n")]:
            (self.work / "out" / name).write_text(text)
        check = ('expect list(name of kernels) == ["new"] and count(log) == 1\n'
                 'expect count(read_csv("limits.csv")) == 1')
        said = self.shell(0, check, "gzip -k out/same.json; echo done", "out")
        self.assertIn("note: not read, being older than the command: out/cut.json and 3 more\n", said)

    def test_removing_the_directory_follows_no_link(self):
        (self.root / "precious").mkdir()
        (self.root / "precious/data").write_text("kept")
        self.shell(0, ANY, f'cd "$VRULE_OUTDIR"; ln -s {self.root}/precious ../link; mkdir -p a/b; '
                           "touch a/b/c; chmod 555 a/b a")
        self.assertEqual(os.listdir(self.tmp), [])
        self.assertEqual((self.root / "precious/data").read_text(), "kept")

    def test_progress_shows_only_on_a_terminal(self):
        self.env["TERM"] = "xterm"
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        script = "until [ -e stop ]; do sleep 0.1; done"
        piped, shown = self.start(script), self.start(script, "--timeout", "60", stderr=terminal)
        self.assertIn(b"running sh", os.read(screen, 1000))
        (self.work / "stop").touch()
        self.assertEqual(piped.communicate()[0], shown.communicate()[0])


if __name__ == "__main__":
    unittest.main()
