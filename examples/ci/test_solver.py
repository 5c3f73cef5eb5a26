"""Checks the solver from pytest. vrule's Python package is installed, and the solver is built in build/."""
from pathlib import Path

import pytest

import vrule

HERE = Path(__file__).parent


@pytest.mark.parametrize("square", [2, 100])
def test_converges(square):
    result = vrule.check(HERE / "solver.vrule", vrule.Command(HERE / "build" / "solver", square))
    assert result, result.text
