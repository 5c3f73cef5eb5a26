#!/usr/bin/env python3
"""Gathers a fuzz target's inputs: what seeds() of seeds/NAME.py yields, and the files of findings/NAME."""
import argparse
import hashlib
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))


def write_corpus(name: str, folder: Path) -> list[Path]:
    """Names each file by its SHA-1, as libFuzzer does, so that none is there twice."""
    seeds = set(importlib.import_module(f"seeds.{name}").seeds())
    if not seeds:
        sys.exit(f"seeds/{name}.py gives no seed")
    findings = {path.read_bytes() for path in (HERE / "findings" / name).glob("*")}
    files = {folder / hashlib.sha1(data).hexdigest(): data for data in seeds | findings}
    folder.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        path.write_bytes(data)
    return sorted(files)


def replay(name: str, program: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="vrule-corpus-") as folder:
        files = write_corpus(name, Path(folder))
        result = subprocess.run([program, *files], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                check=False)
        log = result.stderr.decode(errors="backslashreplace")
        count = sum(line.startswith("Executed ") for line in log.splitlines())
        if result.returncode or count != len(files):
            last = files[count].read_bytes()[:2000] if count < len(files) else b""
            sys.exit(f"{log[max(log.rfind('Running: '), 0):]}\n"
                     f"exit status {result.returncode} after {count} of {len(files)} inputs, at {last!r}")
    print(f"replayed {count} inputs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "replay"])
    parser.add_argument("name", help="the target, such as language")
    parser.add_argument("path", type=Path, help="the folder to write them in, or the program to give them to")
    arguments = parser.parse_args()
    if arguments.action == "write":
        write_corpus(arguments.name, arguments.path)
    else:
        replay(arguments.name, arguments.path.resolve())
