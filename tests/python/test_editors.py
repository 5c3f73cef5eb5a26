"""The editors' syntax files, run by Vim and by Oniguruma, which is the engine of TextMate grammars."""
import ctypes
import ctypes.util
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, vrulec
from source_words import WORDS

VSCODE = ROOT / "editors/vscode"
VIM = ROOT / "editors/vim"
GRAMMAR = json.loads((VSCODE / "syntaxes/vrule.tmLanguage.json").read_text())
ONIGURUMA = ctypes.util.find_library("onig")

# «kind|text» says how the text must be shown.
SAMPLE = r'''«comment|# a "comment" with /slashes/ and rule»
«statement|param» limit = «number|1.5ms» «comment|# beside»
«statement|let» all = [«number|0x4f», «number|1_000», «number|2.5e-3», «number|5%», «number|4KiB»,
  «plain|x86»]
«statement|let» share = a «operator|/» «plain|b» «operator|/» (c)«operator|/»«number|2» «operator|/» d
«statement|let» ratio = x.«plain|by» «operator|/» «plain|y» «operator|/» «number|5%» «operator|/»
  x.«plain|calls»
«statement|let» signs = [«regex|/### "a/», «regex|/[/#]x[[:alpha:]/]/i», «regex|/a»«escape|\/»«regex|b/»,
  «plain|z»]
«statement|let» pick = «keyword|if» «boolean|true» «keyword|then» «regex|/a b/» «keyword|else» «regex|/c/»
«statement|let» hole = «text|"a # »${«function|len»({k: «text|"}"»}) + «number|1»}«text| b"» +
  «text|"»«escape|\"\$»«text|{c}"»
«statement|let» query = «function|sql»(«text|"""SELECT "a" # ${b} \»
«text|rule 'x' """"», «plain|after»)
«statement|let» keys = {«plain|test»: «built_in|nproc», «plain|until»: «plain|`odd # / "column`»,
  «plain|run»: «plain|count»}
«statement|let» home =
  «function|env»(«text|"HOME"»)
«statement|rule» r { «statement|expect» «table|log» «operator|!~» «regex|/^»${«plain|name»}«regex|$/m» }
«statement|rule» s «text|"title"» {
  «statement|every» «table|rocpd».calls
    «keyword|where» «plain|test» «keyword|not» «keyword|in» «plain|tags»: a
    «keyword|and» «keyword|has» b «keyword|allow empty»
  «keyword|for» k «keyword|in» «table|kernels» «keyword|by» «plain|stream» { «statement|no» k }
}
'''
MARK = re.compile(r"«(\w+)\|(.*?)»")
SOURCE = MARK.sub(r"\2", SAMPLE)

VIM_KINDS = {
    "vruleComment": "comment", "vruleStatement": "statement", "vruleKeyword": "keyword",
    "vruleOperator": "operator", "vruleRegex": "regex", "vruleRegexClass": "regex", "vruleText": "text",
    "vruleRaw": "text", "vruleEscape": "escape", "vruleRegexEscape": "escape", "vruleFunction": "function",
    "vruleTable": "table", "vruleBoolean": "boolean", "vruleBuiltIn": "built_in", "vruleNumber": "number",
}
SCOPE_KINDS = {
    "comment": "comment", "keyword.other.statement": "statement", "keyword.control": "keyword",
    "constant.numeric": "number", "keyword.other.unit": "number", "keyword.operator": "operator",
    "string.regexp": "regex", "string.quoted": "text", "constant.character": "escape",
    "support.function": "function", "support.type": "table", "constant.language": "boolean",
    "variable.language": "built_in",
}


class Region(ctypes.Structure):
    _fields_ = [("allocated", ctypes.c_int), ("count", ctypes.c_int),
                ("starts", ctypes.POINTER(ctypes.c_int)), ("ends", ctypes.POINTER(ctypes.c_int)),
                ("history", ctypes.c_void_p)]


class TextMate:
    """As much of a TextMate tokenizer as the grammar uses, for ASCII text."""

    def __init__(self):
        self.library = ctypes.CDLL(ONIGURUMA)
        self.encoding = ctypes.byref(ctypes.c_char.in_dll(self.library, "OnigEncodingUTF8"))
        self.syntax = ctypes.c_void_p.in_dll(self.library, "OnigDefaultSyntax")
        self.library.onig_initialize((ctypes.c_void_p * 1)(ctypes.cast(self.encoding, ctypes.c_void_p)), 1)

    def search(self, pattern, line, start):
        """The spans of the first match and its groups, or None."""
        regex, region = ctypes.c_void_p(), Region()
        source, text = (ctypes.create_string_buffer(one.encode()) for one in (pattern, line))
        if self.library.onig_new(ctypes.byref(regex), source, ctypes.byref(source, len(pattern)), 0,
                                 self.encoding, self.syntax, None):
            raise AssertionError(f"Oniguruma refuses {pattern}")
        end = ctypes.byref(text, len(line))
        found = self.library.onig_search(regex, text, end, ctypes.byref(text, start), end,
                                         ctypes.byref(region), 0)
        spans = [(region.starts[i], region.ends[i]) for i in range(region.count)] if found >= 0 else None
        self.library.onig_region_free(ctypes.byref(region), 0)
        self.library.onig_free(regex)
        return spans

    def rules(self, holder):
        for rule in holder.get("patterns", []):
            rule = GRAMMAR["repository"][rule["include"][1:]] if "include" in rule else rule
            yield from [rule] if "match" in rule or "begin" in rule else self.rules(rule)

    def scopes(self, line, stack):
        """The innermost scope of each character. The stack holds each open rule with its scope."""
        scopes, at = [], 0
        while True:
            inner, scope = stack[-1]
            tries = [(inner, "end")] * ("end" in inner) + [(r, "match" if "match" in r else "begin")
                                                           for r in self.rules(inner)]
            found = [(spans, rule, key) for rule, key in tries if (spans := self.search(rule[key], line, at))]
            if not found:
                return scopes + [scope] * (len(line) - at)
            spans, rule, key = min(found, key=lambda one: one[0][0][0])
            start, end = spans[0]
            scopes += [scope] * (start - at) + [rule.get("name", scope)] * (end - start)
            for group, capture in rule.get("captures" if key == "match" else f"{key}Captures", {}).items():
                first, last = spans[int(group)]
                scopes[first:last] = [capture["name"]] * (last - first)
            if key == "begin":
                stack.append((rule, rule.get("name", scope)))
            elif key == "end":
                stack.pop()
            at = end


def in_vim(source, expression):
    """Opens the source as a pack, and gives the expression's value."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.vrule").write_text(source)
        Path(folder, "run.vim").write_text(
            f"let &runtimepath = {json.dumps(str(VIM))} . ',' . $VIMRUNTIME\nfiletype plugin on\nsyntax on\n"
            f"edit a.vrule\ncall writefile([json_encode({expression})], 'out.json')\nquitall!\n")
        subprocess.run(["vim", "-N", "-n", "-es", "-u", "NONE", "-i", "NONE", "-S", "run.vim"], cwd=folder,
                       stdin=subprocess.DEVNULL, timeout=60, check=True)
        return json.loads(Path(folder, "out.json").read_text())


class Highlighting(unittest.TestCase):
    def check(self, kinds):
        for marked, shown in zip(SAMPLE.splitlines(), kinds, strict=True):
            for mark in MARK.finditer(marked):
                start = len(MARK.sub(r"\2", marked[:mark.start()]))
                with self.subTest(line=MARK.sub(r"\2", marked), text=mark[2]):
                    self.assertEqual(set(shown[start:start + len(mark[2])]), {mark[1]})

    def test_the_sample_has_sound_syntax(self):
        self.assertEqual(vrulec("fmt", "-", input=SOURCE).stderr, "")

    @unittest.skipUnless(shutil.which("vim"), "needs Vim")
    def test_vim(self):
        groups = in_vim(SOURCE, "map(range(1, line('$')), {_, l -> map(range(1, len(getline(l))), "
                                "{_, c -> synIDattr(synID(l, c, 1), 'name')})})")
        self.check([[VIM_KINDS.get(group, "plain") for group in line] for line in groups])

    @unittest.skipUnless(shutil.which("vim"), "needs Vim")
    def test_vim_knows_the_file_type(self):
        self.assertEqual(in_vim(SOURCE, "[&filetype, &commentstring, &shiftwidth]"), ["vrule", "# %s", 2])

    @unittest.skipUnless(ONIGURUMA, "needs Oniguruma")
    def test_textmate(self):
        tokenizer, stack = TextMate(), [(GRAMMAR, "")]
        self.check([[next((kind for prefix, kind in SCOPE_KINDS.items() if scope.startswith(prefix)), "plain")
                     for scope in tokenizer.scopes(line, stack)] for line in SOURCE.splitlines()])
        self.assertEqual(len(stack), 1)

    def test_the_extension_names_its_files(self):
        parts = json.loads((VSCODE / "package.json").read_text())["contributes"]
        language, grammar = parts["languages"][0], parts["grammars"][0]
        self.assertEqual((language["extensions"], language["id"]), ([".vrule"], grammar["language"]))
        rules, settings = (json.loads((VSCODE / path).read_text())
                           for path in (grammar["path"], language["configuration"]))
        self.assertEqual(rules["scopeName"], grammar["scopeName"])
        self.assertEqual(settings["comments"]["lineComment"], "#")


class WordLists(unittest.TestCase):
    def test_they_are_the_compilers(self):
        rules = {"statements": "statement", "keywords": "keyword", "functions": "function", "tables": "table",
                 "formats": "format", "built_ins": "built-in", "units": "number"}
        vim = (VIM / "syntax/vrule.vim").read_text()
        for vim_list, rule in rules.items():
            with self.subTest(vim_list):
                words = sorted(WORDS[vim_list])
                self.assertGreater(len(words), 4)
                listed = re.search(rf"s:{vim_list} = \[.*?\]", vim, re.S)[0]
                self.assertEqual(sorted(re.findall(r"'(\w+)'", listed)), words)
                choices = re.search(r"\((\w+(?:\|\w+)+)\)", GRAMMAR["repository"][rule]["match"])[1]
                self.assertEqual(sorted(choices.split("|")), words)

    def test_the_extension_has_the_programs_version(self):
        version = json.loads((VSCODE / "package.json").read_text())["version"]
        self.assertEqual(vrulec("--version").stdout, f"vrulec {version}\n")
