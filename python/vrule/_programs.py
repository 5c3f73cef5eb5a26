"""Finds the programs, and runs vrun."""
from __future__ import annotations

import json
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Sequence, TypeVar

from ._results import Error, Result

R = TypeVar("R", bound=Result)


def find(name: str) -> str:
    """Returns the path of vrun or vrulec. A wheel brings its own, and a checkout uses those on PATH."""
    # The wheel's prefix is three levels above site-packages, or the folder of `pip install --target`.
    site = Path(__file__).absolute().parent.parent
    own = [folder / "bin" for folder in [site, *site.parents][:4] if (folder / "libexec/vrule").is_dir()]
    path = shutil.which(str(own[0] / name) if own else name)
    if not path:
        raise Error(f"{name} is missing from {own[0]}" if own else f"{name} is not on PATH")
    return path


def run(kind: type[R], subcommand: str, words: Sequence[str], text: bool = True,
        cwd: Path | None = None) -> R:
    """Runs `vrun SUBCOMMAND WORDS...`, and raises Error unless it comes to a verdict."""
    with tempfile.TemporaryDirectory(prefix="vrule-") as folder:
        file = Path(folder, "report.json")
        # If no report goes to standard output, the text report does.
        options = ["--color", "never", "--report", f"json:{file}" if text else "json"]
        try:
            done = subprocess.run([find("vrun"), subcommand, *options, *words], stdin=subprocess.DEVNULL,
                                  capture_output=True, check=False, cwd=cwd)
        except OSError as error:
            raise Error(f"vrun could not start: {error}") from None
        complaint = done.stderr.decode(errors="replace").strip()
        shown = done.stdout.decode(errors="replace") if text else ""
        if done.returncode < 0:
            number = -done.returncode
            cause = f"vrun was killed by signal {number} ({signal.strsignal(number)})"
            raise Error(f"{cause}\n{complaint}".strip())
        if done.returncode not in (0, 1, 77):
            # `vrun run` still has a report then, which says where it kept the cell's files.
            raise Error(f"{complaint}\n{shown}".strip() or f"vrun exited with status {done.returncode}")
        try:
            report = json.loads(file.read_bytes() if text else done.stdout)
        except (OSError, ValueError):
            raise Error(f"vrun wrote no report\n{complaint}".strip()) from None
    return kind(done.returncode, (shown + complaint).strip(), report)
