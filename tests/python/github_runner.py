"""Runs the shell lines of action.yml as GitHub would. It knows only the expressions that the file uses."""
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import]

import harness

ACTION = yaml.safe_load((harness.ROOT / "action.yml").read_text())
# This is how the examples name the action.
NAME = "OWNER/vrule@v0.2.0"


@dataclass
class Outcome:
    returncode: int = 0
    stdout: str = ""
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    added_to_path: list[str] = field(default_factory=list)
    # The other actions that the steps use are only noted, each with its inputs.
    used: dict[str, dict[str, str]] = field(default_factory=dict)


def _expand(text: str, context: dict[str, str]) -> str:
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)


def _holds(condition: str, context: dict[str, str]) -> bool:
    def compare(comparison: str) -> bool:
        name, operator, literal = comparison.split()
        return (context.get(name, "") == literal.strip("'")) == {"==": True, "!=": False}[operator]

    return any(all(map(compare, terms.split("&&"))) for terms in condition.split("||"))


def _run_step(step: dict[str, Any], context: dict[str, str], folder: Path, env: dict[str, str],
              outcome: Outcome) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = {f"GITHUB_{name}": Path(scratch, name) for name in ("OUTPUT", "PATH", "STEP_SUMMARY")}
        for file in files.values():
            file.touch()
        env = {**env, **{name: str(file) for name, file in files.items()},
               **{name: _expand(value, context) for name, value in step["env"].items()},
               "PATH": ":".join([*outcome.added_to_path, env["PATH"]])}
        result = subprocess.run(["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                                cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                text=True, timeout=harness.TIME_LIMIT, check=False)
        outcome.returncode = result.returncode
        outcome.stdout += result.stdout
        outcome.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        outcome.added_to_path += files["GITHUB_PATH"].read_text().splitlines()
        for line in files["GITHUB_OUTPUT"].read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value


def run_action(inputs: dict[str, str], folder: Path, cached: bool = False, **variables: str) -> Outcome:
    """Runs the action in the workspace `folder`. `variables` add to its environment."""
    assert inputs.keys() <= ACTION["inputs"].keys(), inputs
    temp = folder / "runner temp"
    temp.mkdir(exist_ok=True)
    context = {f"inputs.{name}": inputs.get(name, it["default"]) for name, it in ACTION["inputs"].items()}
    context["runner.temp"] = str(temp)
    env = {**os.environ, "PATH": f"{harness.BIN}:{os.environ['PATH']}", "RUNNER_TEMP": str(temp),
           "RUNNER_ARCH": "X64", "GITHUB_ACTION_PATH": str(harness.ROOT), **variables}
    outcome = Outcome()
    for step in ACTION["runs"]["steps"]:
        if outcome.returncode != 0 or ("if" in step and not _holds(step["if"], context)):
            continue
        if "run" in step:
            _run_step(step, context, folder, env, outcome)
            continue
        outcome.used[step["uses"]] = {name: _expand(value, context) for name, value in step["with"].items()}
        if cached:
            context[f"steps.{step['id']}.outputs.cache-hit"] = "true"
    outcome.outputs = {name: _expand(it["value"], context) for name, it in ACTION["outputs"].items()}
    return outcome
