"""Checks the solver from pytest. vrun is on PATH, and the solver has been built in build/."""
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def vrun(*words):
    """Passes, fails or skips the test as vrun does, with its report as the message."""
    result = subprocess.run(["vrun", *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            encoding="utf-8", errors="replace", check=False)
    if result.returncode == 77:
        pytest.skip(result.stdout)
    if result.returncode != 0:
        pytest.fail(result.stdout, pytrace=False)


@pytest.mark.parametrize("square", [2, 100])
def test_converges(square):
    vrun(HERE / "solver.vrule", "--", HERE / "build" / "solver", square)
