"""Runs actionlint on action.yml, and on the GitHub workflows of the examples and the manual.

actionlint checks a step's inputs only for an action in the same repository, and it never reads the steps of a
composite action. So the files are copied into a scratch repository, in a form that it does check.
"""
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]


def action_as_workflow() -> str:
    """A reusable workflow with the inputs, the outputs and the steps of the action."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {**it, "type": "string"} for name, it in action["inputs"].items()}
    outputs = {name: it["value"] for name, it in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action["runs"]["steps"]}
    return str(yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}))


def workflows() -> Iterator[tuple[str, str]]:
    """The name and the text of each workflow. A block of the manual that lists only steps is given a job."""
    yield "action.yml", action_as_workflow()
    texts = [(path.name, path.read_text()) for path in sorted(ROOT.glob("examples/**/*.yml"))]
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        blocks = re.findall(r"^```yaml.*?\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        texts += [(f"{page.name}-{number}.yml", block) for number, block in enumerate(blocks, 1)]
    for name, text in texts:
        text = re.sub(r"uses: \S+/vrule@\S+", "uses: ./", text)
        if re.search(r"^jobs:", text, re.MULTILINE):
            yield name, text
        elif re.match(r"- (uses|name|run|id):", text):
            job = {"runs-on": "self-hosted", "steps": yaml.safe_load(text)}
            yield name, yaml.safe_dump({"on": "push", "jobs": {"page": job}})


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, ".github/workflows")
        folder.mkdir(parents=True)
        Path(scratch, ".git").mkdir()
        shutil.copy(ROOT / "action.yml", scratch)
        for name, text in workflows():
            (folder / name).write_text(text)
        return subprocess.run(["actionlint"], cwd=scratch, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
