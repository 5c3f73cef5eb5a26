#!/usr/bin/env python3
"""Runs vrun and each installed peer on the same checks, confirms that they agree, and prints the costs."""

import argparse
import csv
import gzip
import json
import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Callable

import inputs
import nsys_input
import peers
from measure import Contender, race

HERE = Path(__file__).resolve().parent
PYTORCH = (
    f"[count(kernels), count(kernels where duration > {peers.LONG_KERNEL_US}us), "
    'count(calls where name == "cudaLaunchKernel")]'
)
ARGUMENTS = '[count(calls where 0 < start < end), sum(int(args.size) of calls where name == "hipMalloc")]'
LAUNCHES = '[count(calls where 0 < start < end), count(calls where name == "hipLaunchKernel")]'
JQ = (
    '[.traceEvents[] | select(.cat == "kernel" or .cat == "cuda_runtime")]'
    ' | map(select(.cat == "kernel")) as $k'
    f" | [($k | length), ($k | map(select(.dur > {peers.LONG_KERNEL_US})) | length),"
    ' (map(select(.name == "cudaLaunchKernel")) | length)]'
)
DUCKDB = f"""SELECT [count(*) FILTER (e.cat = 'kernel'),
    count(*) FILTER (e.cat = 'kernel' AND e.dur > {peers.LONG_KERNEL_US}),
    count(*) FILTER (e.cat = 'cuda_runtime' AND e.name = 'cudaLaunchKernel')]
    FROM (SELECT unnest(traceEvents) AS e FROM read_json(getenv('TRACE'), maximum_object_size = 2000000000,
    columns = {{traceEvents: 'STRUCT(cat VARCHAR, name VARCHAR, dur DOUBLE)[]'}}))"""
PATTERNS = [
    "### ERROR ###",
    "unknown-hash=",
    "faulting memory reference",
    "non-zero exit code",
    "terminate called after",
    r"calling abort\.\. in ",
    "Exit code: [1-9]",
    "Segmentation fault",
    "(Address|Leak)Sanitizer",
    r"\[(error|fatal)\]",
    r"loss (nan|inf)\b",
    r"\bFAILED\b",
    r"Output.*-\d\d+\.proto",
    r"\|\d{4,}>>>",
    "(?i)out of memory",
    r"rank \d+ died",
    r"hipError\w+",
    "Script not found|Failed to execute",
    r"timed? ?out after \d+",
    r"0x[0-9a-f]{16}",
]


def verdict(output: str) -> str:
    return "pass" if " 0 failed" in output.splitlines()[-1] else "fail"


def names_an_operator(output: str) -> str:
    groups = json.loads(output)["results"][0]["value"]
    return "pass" if any(group["op.name"] for group in groups) else "fail"


def catches(kind: str) -> Callable[[str], str]:
    def answer(output: str) -> str:
        caught = {bool(fault["caught_by"]) for fault in json.loads(output)["faults"] if fault["kind"] == kind}
        return "pass" if caught == {True} else "fail"

    return answer


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.vrun = options.build / "vrun"
        self.work: Path = options.work or options.build / "bench"
        self.work.mkdir(parents=True, exist_ok=True)

    def make(self, name: str, count: int, write: Callable[[Path, int], None]) -> Path:
        count = max(1, round(count * self.options.scale))
        return inputs.cached(self.work / f"{count}-{name}", lambda path: write(path, count))

    def query(self, expression: str, path: Path, name: str = "vrun") -> Contender:
        return Contender(name, [self.vrun, "query", expression, path], size=path.stat().st_size)

    def check(self, name: str, rules: str, path: Path) -> Contender:
        pack = self.work / (name.replace(" ", "-").replace("/", "-") + ".vrule")
        pack.write_text(rules)
        return Contender(name, [self.vrun, pack, path], verdict)

    def python(self, peer: str, path: Path, name: str = "Python") -> Contender:
        return Contender(name, [sys.executable, HERE / "peers.py", peer, path], size=path.stat().st_size)

    def race(self, title: str, *contenders: Contender) -> None:
        race(title, list(contenders), self.options.repeats)

    def pytorch_trace(self) -> Path:
        if not self.options.pytorch:
            return self.make("pytorch.json", 250, inputs.write_pytorch)
        real: Path = self.options.pytorch
        if real.suffix != ".xz":
            return real

        def unpack(path: Path) -> None:
            with lzma.open(real) as packed, open(path, "wb") as out:
                shutil.copyfileobj(packed, out)

        return inputs.cached(self.work / real.stem, unpack)

    def simdjson_scan(self) -> Path:
        """Builds the program if it can. The caller must see whether it exists."""
        scan = self.work / "simdjson_scan"
        if shutil.which("c++") and not scan.exists():
            subprocess.run(
                [
                    "c++",
                    "-O3",
                    "-march=native",
                    "-std=c++17",
                    HERE / "simdjson_scan.cc",
                    "-o",
                    scan,
                    "-lsimdjson",
                ],
                capture_output=True,
            )
        return scan

    def simdjson_yardstick(self) -> list[Contender]:
        scan = self.simdjson_scan()
        if not scan.exists():
            print("not installed: simdjson", file=sys.stderr)
            return []
        trace = self.pytorch_trace()
        return [Contender("simdjson on the PyTorch trace", [scan, trace], None, size=trace.stat().st_size)]

    def json_peers(self, trace: Path) -> list[Contender]:
        scan = self.simdjson_scan()
        commands: dict[str, list[str | Path]] = {
            "simdjson": [scan, trace],
            "jq": ["jq", "-c", JQ, trace],
            "DuckDB": ["env", f"TRACE={trace}", "duckdb", "-noheader", "-list", "-c", DUCKDB],
        }
        absent = [
            name
            for name in commands
            if not (shutil.which(name.lower()) or name == "simdjson" and scan.exists())
        ]
        if absent:
            print(f"not installed: {', '.join(absent)}", file=sys.stderr)
        size = trace.stat().st_size
        return [
            Contender(name, command, size=size) for name, command in commands.items() if name not in absent
        ]

    def case_pytorch(self) -> None:
        trace = self.pytorch_trace()
        self.race(
            f"PyTorch trace, {trace.stat().st_size / 1e6:.0f} MB: kernel and call checks",
            self.query(PYTORCH, trace),
            self.python("pytorch", trace),
            *self.json_peers(trace),
        )

    def case_gzip(self) -> None:
        trace = self.pytorch_trace()

        def pack(path: Path) -> None:
            with open(trace, "rb") as plain, gzip.open(path, "wb", compresslevel=6) as out:
                shutil.copyfileobj(plain, out)

        packed = inputs.cached(self.work / f"{trace.name}.gz", pack)
        size = trace.stat().st_size
        # igzip, from Debian's package isal, has the inflater that vrun uses.
        if not shutil.which("igzip"):
            print("not installed: igzip", file=sys.stderr)
        inflaters = [
            Contender(f"{tool} -dc", ["sh", "-c", f'{tool} -dc "$0" >/dev/null', packed], None, size=size)
            for tool in ("igzip", "gzip")
            if shutil.which(tool)
        ]
        self.race(
            f"The same trace as .json.gz, {packed.stat().st_size / 1e6:.0f} MB",
            Contender("vrun", [self.vrun, "query", PYTORCH, packed], size=size),
            self.query(PYTORCH, trace, "vrun on the plain file"),
            *inflaters,
        )

    def case_packs(self) -> None:
        trace = self.pytorch_trace()
        self.race(
            "The same trace: standard packs",
            self.check("kernel and call checks", f"rule r {{ expect min({PYTORCH}) > 0 }}", trace),
            self.check("both packs", 'use "std/trace-hygiene"\nuse "std/steady-state"', trace),
        )

    def case_spill(self) -> None:
        half, whole = (self.make("launches.json", n, inputs.write_launches) for n in (1_400_000, 2_800_000))
        limited: list[str | Path] = [self.vrun, "--max-memory", "200MiB"]
        self.race(
            f"PyTorch trace, {whole.stat().st_size / 1e6:.0f} MB of launches and kernels: std/trace-hygiene",
            Contender("--max-memory 200MiB", [*limited, "std/trace-hygiene", whole], verdict),
            Contender("the same on half the trace", [*limited, "std/trace-hygiene", half], verdict),
            Contender("no limit", [self.vrun, "std/trace-hygiene", whole], verdict),
        )
        delays = (
            "[sum(start - launch.start of kernels) / 1ns, "
            "count(kernels where duration > median(duration of kernels))]"
        )
        self.race(
            "Half that trace: a join and a median",
            Contender("--max-memory 200MiB", [*limited, "query", delays, half]),
            self.python("launches", half),
        )

    def case_show(self) -> None:
        trace = self.pytorch_trace()
        by_operator: list[str | Path] = [self.vrun, "show", "--by", "op.name", "--report", "json", trace]
        self.race(
            "The same trace: GPU time by operator",
            self.check("kernel and call checks", f"rule r {{ expect min({PYTORCH}) > 0 }}", trace),
            Contender("vrun show --by op.name", by_operator, names_an_operator),
        )

    def case_diff(self) -> None:
        trace = self.pytorch_trace()

        def against_slower(percent: int, trend: str, status: int) -> Contender:
            slower = inputs.cached(
                self.work / f"{percent}-percent-slower-{trace.name}",
                lambda path: inputs.write_slower(path, trace, 1 + percent / 100),
            )
            return Contender(
                f"vrun diff, kernels {percent}% slower",
                [self.vrun, "diff", trace, slower],
                lambda output: "pass" if output.startswith(trend) else output,
                (status,),
            )

        self.race(
            "The same trace: compared with a copy that passes, and with one that fails",
            self.check("kernel and call checks", f"rule r {{ expect min({PYTORCH}) > 0 }}", trace),
            against_slower(1, "NO REGRESSION", 0),
            against_slower(30, "REGRESSION", 1),
        )

    def case_mutate(self) -> None:
        trace = self.pytorch_trace()
        self.race(
            "The same trace: planting faults",
            self.check("kernel and call checks", f"rule r {{ expect min({PYTORCH}) > 0 }}", trace),
            *(
                Contender(
                    f"vrun mutate {pack}",
                    [self.vrun, "mutate", pack, trace, "--min-score", "0", "--report", "json"],
                    catches(kind),
                )
                for pack, kind in (("std/trace-hygiene", "swap"), ("std/steady-state", "sync"))
            ),
        )

    def case_rules(self) -> None:
        forms = [
            "every kernels: 0 < duration < {n}s",
            'no calls where name == "cudaMissing{n}"',
            "no kernels where name ~ /fallback_{n}/",
            "every calls: end - start < {n}min",
            'expect count(calls where name == "cudaLaunchKernel" and duration < {n}s) > 0',
        ]
        rules = [f"rule r{n} {{ {forms[n % 5].format(n=n + 10)} }}\n" for n in range(200)]
        self.race(
            "The same trace: many rules",
            *(self.check(f"{n} rules", "".join(rules[:n]), self.pytorch_trace()) for n in (10, 200)),
        )

    def case_arguments(self) -> None:
        trace = self.make("rocprof.json", 1_000_000, inputs.write_rocprof_json)
        self.race(
            f"rocprofv3 JSON with arguments, {trace.stat().st_size / 1e6:.0f} MB",
            self.query(ARGUMENTS, trace),
            self.python("arguments", trace),
        )

    def case_growth(self) -> None:
        rules = 'rule r { every calls: 0 < start < end; every calls where name == "hipMalloc": args.size > 0}'
        self.race(
            "rocprofv3 JSON: ten times the input",
            *(
                self.check(name, rules, self.make("rocprof.json", calls, inputs.write_rocprof_json))
                for name, calls in (("a tenth", 100_000), ("the whole", 1_000_000))
            ),
        )

    def case_dispatches(self) -> None:
        trace = self.options.dispatches
        checks = (
            "[count(kernels), count(kernels where 0 < start < end), "
            "count(kernels where 0 < workgroup.x * workgroup.y * workgroup.z <= 1024)]"
        )
        if trace:
            self.race(
                "rocprofv3 JSON with kernels", self.query(checks, trace), self.python("dispatches", trace)
            )

    def case_rocpd(self) -> None:
        conditions = [f'name == "{name}"' for name in peers.COUNTED]
        conditions += ["start == 0", "end < start", 'category == "HIP_RUNTIME_API_EXT"']
        counts = "[" + ", ".join(f"count(calls where {condition})" for condition in conditions) + "]"
        argument = '[sum(int(args.size) of calls where name == "hipMalloc")]'
        for order in "ordered", "shuffled":
            trace = self.make(
                f"{order}.db", 1_000_000, lambda path, n: inputs.write_rocpd(path, n, order != "ordered")
            )
            self.race(
                f"rocpd, {order}: eight count checks",
                self.query(counts, trace),
                self.python("counts", trace, "a query for each check"),
            )
            self.race(
                f"rocpd, {order}: an argument check",
                self.query(argument, trace),
                self.python("argument", trace, "a query on the views"),
            )

    def case_nsys(self) -> None:
        trace = self.make("nsys.sqlite", 1_000_000, nsys_input.write)
        checks = (
            "[count(kernels), sum(duration of kernels) / 1ns, count(kernels where start < launch.start), "
            'count(kernels where launch.name == "cudaLaunchKernel")]'
        )
        self.race(
            f"Nsight Systems, {trace.stat().st_size / 1e6:.0f} MB: kernels with their launches",
            self.query(checks, trace),
            self.python("nsys", trace, "one query with a join"),
        )

    def case_perfetto(self) -> None:
        trace = self.make("trace.proto", 1_000_000, inputs.write_perfetto)
        self.race(
            f"Perfetto, {trace.stat().st_size / 1e6:.0f} MB",
            self.query(LAUNCHES, trace),
            *self.simdjson_yardstick(),
        )

    def case_csv(self) -> None:
        trace = self.make("csv", 10_000, inputs.write_csv_set) / "1_hip_api_trace.csv"
        self.race(
            f"rocprofv3 CSV, {trace.stat().st_size / 1e6:.0f} MB",
            self.query(LAUNCHES, trace),
            self.python("csv", trace),
            *self.simdjson_yardstick(),
        )

    def case_steps(self) -> None:
        rules = f"rule r {{ for s in markers {{ expect count(calls during s) == {inputs.CALLS_A_STEP} }} }}"
        self.race(
            "A loop over steps, with 100 calls in each",
            *(
                self.check(name, rules, self.make("csv", steps, inputs.write_csv_set))
                for name, steps in (("a tenth of the steps", 10_000), ("all the steps", 100_000))
            ),
        )

    def case_loops(self) -> None:
        each = inputs.KERNELS_A_STEP
        checks = {
            "kernels outside a step": "for s in markers "
            f"{{ expect count(kernels outside s) == count(kernels) - {each} }}",
            "a range of times": "for s in markers "
            f"{{ expect count(kernels where start >= s.start and start < s.end) == {each} }}",
            "a name in a set": "every kernels: name in names(kernels)",
        }
        for title, check in checks.items():
            self.race(
                f"Ten times the input: {title}",
                *(
                    self.check(
                        name, f"rule r {{ {check} }}", self.make("loop.json", steps, inputs.write_loop_trace)
                    )
                    for name, steps in (("a tenth of the steps", 1000), ("all the steps", 10_000))
                ),
            )

    def case_columns(self) -> None:
        # Each reads the last cell of the last row out of a report.
        last_cell: dict[str, Callable[[str], object]] = {
            "text": lambda output: output.split()[-1],
            "json": lambda output: list(json.loads(output)["results"][0]["value"][-1].values())[-1],
            "csv": lambda output: list(csv.reader(output.splitlines()))[-1][-1],
        }
        sources = {
            "CSV columns": ('read_csv("*")', "wide.csv", inputs.write_wide_csv),
            "JSON keys": ('read_json("*")', "wide.json", inputs.write_wide_json),
        }
        for title, (rows, name, write) in sources.items():
            for kind, answer in last_cell.items():
                query: list[str | Path] = [self.vrun, "query", "--report", kind, rows]
                self.race(
                    f"Ten times the {title}, printed as {kind}",
                    Contender("a tenth", [*query, self.make(name, 6000, write)], answer),
                    Contender("the whole", [*query, self.make(name, 60_000, write)], answer),
                )

    def case_log(self) -> None:
        log = self.make("run.log", 1000, inputs.write_log)
        searches = "[" + ", ".join(f"if log ~ /{pattern}/ then 1 else 0" for pattern in PATTERNS) + "]"
        loop = 'for p; do grep -qP -- "$p" "$0" && echo 1 || echo 0; done'
        grep = Contender(
            "grep -P for each pattern",
            ["env", "LC_ALL=C", "sh", "-c", loop, log, *PATTERNS],
            lambda output: [int(word) for word in output.split()],
        )
        self.race(f"A log of {log.stat().st_size / 1e6:.0f} MB, 20 patterns", self.query(searches, log), grep)

    def case_startup(self) -> None:
        trace = inputs.cached(self.work / "small.json", lambda path: inputs.write_pytorch(path, 1))
        empty = self.work / "no-tests"
        empty.mkdir(exist_ok=True)
        contenders = [self.check("std/trace-hygiene from source", 'use "std/trace-hygiene"', trace)]
        if shutil.which("pytest"):
            command: list[str | Path] = ["pytest", "-q", "-p", "no:cacheprovider", "--rootdir", empty, empty]
            contenders.append(Contender("an empty pytest run", command, lambda _: "pass", (5,)))
        self.race(f"A trace of {trace.stat().st_size / 1e6:.1f} MB, the whole process", *contenders)


def main() -> None:
    cases = [name.removeprefix("case_") for name in vars(Bench) if name.startswith("case_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"some of: {' '.join(cases)}")
    parser.add_argument(
        "--build", type=Path, default=Path(os.environ.get("VRULE_BIN", HERE.parent / "build"))
    )
    parser.add_argument(
        "--work", type=Path, help="where the inputs are kept, several GB; BUILD/bench by default"
    )
    parser.add_argument("--scale", type=float, default=1, help="the size of the inputs, as a factor")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--pytorch", type=Path, help="a real CUDA trace (.json or .json.xz) for the synthetic one"
    )
    parser.add_argument("--dispatches", type=Path, help="a real rocprofv3 JSON trace of kernels")
    options = parser.parse_args()
    if set(options.cases) - set(cases):
        parser.error(f"the cases are: {' '.join(cases)}")
    bench = Bench(options)
    for case in options.cases or cases:
        getattr(bench, f"case_{case}")()


if __name__ == "__main__":
    main()
