"""Reads the words of the language from the tables in the C sources, for the tests of what lists them."""
import re

from harness import ROOT


def table(path: str, name: str, pattern: str) -> set[str]:
    """What the pattern finds in one array or X macro."""
    found = re.search(rf"\b{name}(\[\w*\] = \{{.*?\}};|\(X\).*?[^\\]\n)", (ROOT / path).read_text(), re.S)
    assert found, f"{path} has no table {name}"
    return set(re.findall(pattern, found[1]))


_STATEMENTS = table("grammar/tokens.c", "keywords", r'"(\w+)", \w+, HEAD\}')
_NAMES = "compiler/typecheck/names.c"
# Some names, such as `outer`, are in no table. `gap` and `value` are read as fields are.
_SPECIAL_NAMES = set(re.findall(r'vr_text_is\(node->name, "(\w+)"\)', (ROOT / _NAMES).read_text()))

WORDS = {
    "statements": _STATEMENTS,
    "keywords": table("grammar/tokens.c", "keywords", r'"(\w+)", (?!VR_T_LITERAL)') - _STATEMENTS,
    "functions": (table("compiler/typecheck/calls.c", "built_ins", r'\{"(\w+)\(')
                  | table("pack/functions.h", "VR_FUNCTIONS", r'\(\w+, "(\w+)"')),
    # `rows` is the table of `extract` and the like, which no rule can name.
    "tables": table("model/tables.c", "tables", r'"(\w+)", "') - {"rows"},
    "fields": table("model/tables.h", "VR_FIELDS", r'X\(\w+, "(\w+)'),
    "formats": table("model/tables.h", "VR_FORMATS", r'"(\w+)"'),
    "built_ins": table(_NAMES, "built_in_names", r'"(\w+)"') | _SPECIAL_NAMES - {"gap", "value"},
    "units": table("model/number.c", "units", r'"(\w+)"'),
}
