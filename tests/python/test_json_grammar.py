"""The JSON scanner agrees with Python's parser on which of many slightly broken texts are JSON."""
import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

PIECES = [*'{}[]:,"\\ \n\t01.-+eu', '"k"', "true", "null", "\\u00e9", "\\\\", "\x00", "\x0c", " " * 70]
SCALARS = [0, 10, -7, 0.5, 1e300, 2**64, True, None, "", "a", 'q"\\', "\u00e9\n", "{[,:" * 20]
CASES = 3000


def random_value(rng, depth):
    shape = rng.randrange(3) if depth else 0
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(4) if shape else 0)]
    return [rng.choice(SCALARS), items, {f"k{i}": item for i, item in enumerate(items)}][shape]


def random_text(rng):
    text = " " * rng.randrange(64) + json.dumps(random_value(rng, 3), indent=rng.choice([None, 1]))
    for _ in range(rng.randrange(3)):
        at = rng.randint(len(text) - len(text.lstrip()), len(text))
        text = text[:at] + rng.choice([*PIECES, "", ""]) + text[at + rng.randrange(2):]
    # Without this a NUL could make the text look like UTF-16.
    return "    " + text


def is_json(text):
    try:
        json.loads(text)
    except json.JSONDecodeError:
        return False
    return True


class Grammar(unittest.TestCase):
    def test_verdicts_match_those_of_python(self):
        rng = random.Random(1)
        texts = [random_text(rng) for _ in range(CASES)]
        self.assertEqual({is_json(text) for text in texts}, {True, False})
        names = [str(number) for number in range(CASES)]
        with tempfile.TemporaryDirectory() as folder:
            for name, text in zip(names, texts):
                Path(folder, name).write_bytes(text.encode())
            for flag in "01":
                result = subprocess.run(
                    [harness.BIN / "tests/check_json", *names], cwd=folder, capture_output=True, text=True,
                    env={**os.environ, "VRULE_NO_SIMD": flag}, check=False)
                for text, verdict in zip(texts, result.stdout.splitlines(), strict=True):
                    self.assertEqual(verdict == "ok", is_json(text), f"{text!r}: {verdict}")
