"""Installs vrule and moves it, then reads its man pages and completes its command lines in three shells."""
import os
import pty
import re
import select
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness
from source_words import WORDS

PACKS = {f"std/{path.stem}" for path in (harness.ROOT / "rules").glob("*.vrule")}
PREFIX = WORK = None


def setUpModule():
    global PREFIX, WORK
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    root = Path(folder.name)
    subprocess.run(["cmake", "--install", harness.BIN, "--prefix", root / "first"], check=True,
                   stdout=subprocess.DEVNULL)
    PREFIX = (root / "first").rename(root / "moved prefix")
    WORK = root / "work"
    (WORK / "outputs").mkdir(parents=True)
    for name in ("mine.vrule", "one.log", "quiet run.log"):
        (WORK / name).touch()


def help_of(program, *words):
    return getattr(harness, program)(*words, "--help").stdout


def options_in(text):
    return set(re.findall(r"^  (?:-h, )?(-[\w-]+)", text, re.M))


def commands_of(program):
    return set(re.findall(rf"^  {program} \[?([a-z][\w-]+)", help_of(program), re.M))


class Tree(unittest.TestCase):
    def test_the_programs_run_on_the_installed_example(self):
        result = subprocess.run(
            [PREFIX / "bin/vrun", "std/steady-state", "examples/training/train-sync.json.gz"],
            cwd=PREFIX / "share/doc/vrule", capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("cudaStreamSynchronize", result.stdout)

    def test_only_the_users_programs_are_installed_and_each_has_a_page(self):
        programs = {path.name for path in (PREFIX / "bin").iterdir()}
        self.assertEqual(programs - {"vrun-mpi"}, {"vrun", "vrulec"})
        self.assertEqual({path.stem for path in (PREFIX / "share/man/man1").iterdir()}, programs)

    def test_the_licence_and_the_manual_are_there(self):
        for name in ("LICENSE", "README.md", "docs/installing.md"):
            installed = PREFIX / "share/doc/vrule" / name
            self.assertEqual(installed.read_bytes(), (harness.ROOT / name).read_bytes())

    def test_the_editors_files_are_there(self):
        for editor, folder in (("vim", "share/vim/vimfiles"), (".", "share/vrule/editors")):
            source = harness.ROOT / "editors" / editor
            names = {path.relative_to(source) for path in source.rglob("*")}
            self.assertTrue(names)
            installed = PREFIX / folder
            self.assertEqual({path.relative_to(installed) for path in installed.rglob("*")}, names)


class ManPages(unittest.TestCase):
    def render(self, page):
        # Small images replace man with a notice, so this calls groff as `man --warnings=w` does.
        # These are the lines of a terminal with 80 columns.
        command = ["groff", "-kt", "-man", "-Tutf8", "-P-cbou", "-ww", "-rLL=78n", page]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
        self.assertEqual(result.stderr, "", page.name)
        return " ".join(result.stdout.split())

    def test_every_page_renders_without_a_warning_or_leftover_markup(self):
        pages = list(PREFIX.glob("share/man/*/*"))
        self.assertGreaterEqual(len(pages), 4)
        for page in pages:
            self.assertNotIn("\n.TS", page.read_text(encoding="utf-8"), "A table may not fit a terminal.")
            self.assertNotRegex(self.render(page), r"@[A-Z_]+@|```|\|---|\]\(\S+\.md| \(glob\)")

    def test_a_page_says_all_that_the_help_does(self):
        for program in ("vrun", "vrulec"):
            page = self.render(PREFIX / f"share/man/man1/{program}.1").lower()
            cells = [cell for line in help_of(program).splitlines() if line.startswith("  ")
                     for cell in re.split(r"  +", line.strip())]
            self.assertGreater(len(cells), 20)
            for cell in cells:
                self.assertIn(cell.lower(), page)

    def test_the_languages_page_has_every_word_of_the_language(self):
        shown = set(re.findall(r"[A-Za-z_]\w*", self.render(PREFIX / "share/man/man7/vrule.7")))
        for kind, words in WORDS.items():
            self.assertGreater(len(words), 4)
            self.assertEqual(words - shown, set(), kind)

    def test_the_programs_pages_have_every_environment_variable(self):
        sources = [path.read_text() for folder in ("base", "cli", "driver", "runtime", "authoring", "legacy")
                   for path in (harness.ROOT / folder).rglob("*.c")]
        names = set(re.findall(r'(?:(?<=getenv\()"|"(?=VRULE_|ROCPROF\w*_PATH))(\w+)"', "".join(sources)))
        self.assertIn("VRULE_SPILL_ALL", names)
        pages = " ".join(self.render(PREFIX / f"share/man/man1/{name}.1") for name in ("vrun", "vrulec"))
        self.assertEqual(names - set(re.findall(r"\w+", pages)) - {"PATH"}, set())

    def test_a_table_becomes_a_list(self):
        table = "| A | B | C | D |\n|---|---|---|---|\n| a | x \\| y | yes | yes |\n| | z | | no |\n"
        result = subprocess.run(["awk", "-f", harness.ROOT / "packaging/man/manual.awk"], input=table,
                                capture_output=True, text=True, check=True)
        self.assertEqual(result.stdout.split(), "a : B: x | y Yes: C, D a : B: z D: no".split())

    def test_code_from_the_manual_is_shown_as_written(self):
        page = self.render(PREFIX / "share/man/man7/vrule.7")
        manual = (harness.ROOT / "docs/language.md").read_text(encoding="utf-8")
        examples = re.findall(r"^```\w.*?\n(.*?)^```", manual, re.M | re.S)
        self.assertTrue(examples)
        for code in [*examples, "`Kernel Name`", r"\u{b5}", "xs[-1]", "!~", "2^63"]:
            self.assertIn(" ".join(code.split()), page)


def type_into(shell, keys, end):
    """Types into a shell on a terminal, and returns what it shows until `end` matches."""
    terminal, other_end = pty.openpty()
    env = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "HOME": str(WORK.parent), "TERM": "dumb",
           "INPUTRC": os.devnull, "COLUMNS": "500", "PS1": "ready> ", "SHARE": f"{PREFIX}/share"}
    with subprocess.Popen(shell, stdin=other_end, stdout=other_end, stderr=other_end, cwd=WORK, env=env,
                          start_new_session=True) as process:
        os.close(other_end)
        shown = ""
        try:
            # Until its line editor runs, the terminal itself would act on the keys.
            for awaited, then in (("ready> ", keys), (end, "")):
                while not re.search(awaited, shown):
                    if not select.select([terminal], [], [], harness.TIME_LIMIT)[0]:
                        raise AssertionError(f"{shell[0]} stopped after: {shown}")
                    shown += os.read(terminal, 65536).decode(errors="replace")
                os.write(terminal, then.encode())
        finally:
            process.kill()
            os.close(terminal)
    return shown


class Completion:
    """What must hold in every shell. `offers` gives the candidates for the last word of a line."""

    def test_subcommands(self):
        for program in ("vrun", "vrulec"):
            self.assertLessEqual(commands_of(program) | PACKS | {"mine.vrule"}, self.offers(f"{program} "))
        self.assertEqual(self.offers("vrun -j 2 --color never mu"), {"mutate"})
        self.assertEqual(self.offers("vrun mine.vrule m"), {"mine.vrule"})

    def test_each_subcommand_has_the_options_of_its_help(self):
        for program in ("vrun", "vrulec"):
            for command in commands_of(program):
                own_flags = command.startswith("validate-")
                wanted = {"--help"} if own_flags else options_in(help_of(program, command))
                self.assertEqual(self.offers(f"{program} {command} -"), wanted, command)
        self.assertEqual(self.offers("vrun mine.vrule -"), options_in(help_of("vrun", "check")))

    def test_values(self):
        self.assertEqual(self.offers("vrun --color a"), {"auto", "always"})
        self.assertEqual(self.offers("vrulec --emit "), {"sql", "bytecode"})
        self.assertEqual(self.offers("vrun --report j"), {"json", "junit"})
        self.assertEqual(self.offers("vrun --log o"), {"one.log", "outputs"})
        self.assertEqual(self.offers("vrun run s.vrule --out o"), {"outputs"})
        self.assertEqual(self.offers("vrun diff --pack mi"), {"mine.vrule"})
        self.assertEqual(self.offers("vrun --rule o"), set())

    def test_every_kind_of_report(self):
        kinds = re.search(r"^KIND is (.*)\.$", help_of("vrun"), re.M)[1]
        self.assertEqual(self.offers("vrun --report "), set(re.split(", | or ", kinds)))

    def test_packs_are_offered_only_where_a_pack_goes(self):
        self.assertEqual(self.offers("vrun test std/"), PACKS)
        for line in ("vrun show std/", "vrun mine.vrule std/", "vrun -e x std/", "vrulec fmt std/",
                     "vrun query o"):
            self.assertEqual(self.offers(line), set(), line)


class Edited(Completion):
    """A shell whose line can be read back after a Tab."""

    def test_a_tab_gives_the_right_line(self):
        for typed, wanted in {
            "vrun std/stea": "vrun std/steady-state",
            "vrun --color=n": "vrun --color=never",
            "vrun --color=never mu": "vrun --color=never mutate",
            "vrun --report json:on": "vrun --report json:one.log",
            "vrun --report=json:on": "vrun --report=json:one.log",
            "vrun --report json:a.json -D n=1 std/stea": "vrun --report json:a.json -D n=1 std/steady-state",
            "vrun show qui": r"vrun show quiet\ run.log",
            "vrun query 'a == b' on": "vrun query 'a == b' one.log",
            "vrun mine.vrule -- vrule": "vrun mine.vrule -- vrulec",
            "vrun outp": "vrun outputs/",
        }.items():
            self.assertEqual(self.line_after(typed + "\t").strip(), wanted)


class Bash(Edited, unittest.TestCase):
    def line_after(self, keys):
        load = 'for p in vrun vrulec; do . "$SHARE/bash-completion/completions/$p"; done; '
        show = r"""bind -x '"\C-t": echo "<<<$READLINE_LINE>>>"'"""
        shown = type_into(["bash", "--norc", "-i"], f"{load}{show}\n{keys}\x14", r"<<<vr.*>>>")
        return re.search(r"<<<(vr.*)>>>", shown)[1]

    def offers(self, line):
        # Meta-* inserts every candidate.
        words = self.line_after(line + "\x1b*").split()[line.count(" "):]
        return set(words) - {line.split(" ")[-1]}


class Zsh(Edited, unittest.TestCase):
    SETUP = """
        fpath=("$SHARE/zsh/site-functions" $fpath); autoload -U compinit; compinit -u -d ~/dump
        show() { print -r -- "<<<$BUFFER>>>" }; zle -N show; bindkey -e; bindkey '^T' show
        zle -C all complete-word _generic; bindkey '^O' all
        zstyle ':completion:all:*' completer _all_matches _complete; zstyle ':completion:all:*' insert true
        zstyle ':completion:*' verbose no
    """

    def line_after(self, keys):
        (WORK.parent / ".zshrc").write_text(self.SETUP)
        shown = type_into(["zsh", "-d", "-i"], f"{keys}\x14", r"<<<vr.*>>>")
        self.assertNotRegex(shown, r"_vr\w+:\d+:|_arguments:")
        return re.search(r"<<<(vr.*)>>>", shown)[1]

    def offers(self, line):
        words = self.line_after(line + "\x0f").split()[line.count(" "):]
        return {word.rstrip("/=:") for word in words if word != line.split(" ")[-1]}


class Fish(Completion, unittest.TestCase):
    def offers(self, line):
        script = 'set fish_complete_path $argv[1]; complete -C "$argv[2]"'
        result = subprocess.run(
            ["fish", "--no-config", "-c", script, PREFIX / "share/fish/vendor_completions.d",
             line], cwd=WORK, env={"PATH": f"{PREFIX}/bin:{os.environ['PATH']}", "HOME": str(WORK.parent)},
            capture_output=True, text=True, timeout=harness.TIME_LIMIT, check=False)
        self.assertEqual(result.stderr, "")
        # Fish also offers words that merely resemble the one typed.
        words = {offer.split("\t")[0].rstrip("/") for offer in result.stdout.splitlines()}
        return {word for word in words if word.startswith(line.split(" ")[-1])}

    def test_a_reports_file(self):
        self.assertEqual(self.offers("vrun --report json:on"), {"json:one.log"})
