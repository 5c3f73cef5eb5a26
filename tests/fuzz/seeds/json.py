"""JSON of each format, and traces that are padded until they are read in parts."""
import json
import re
from collections.abc import Iterator

from seeds import project_files
from seeds.runs import case_traces, named_case_files, trace

CALLS = "".join(f"calls name=hipMalloc start={time} end={time + 1}\n" for time in range(9))


def block(*marks: str) -> bytes:
    """Returns a trace of a `with vrule.profile()` block, whose three turns each end with these marks."""
    turn = [("cpu_op", "aten::mm", 25), ("cuda_runtime", "cudaFree", 1), ("cuda_runtime", "cudaMalloc", 1),
            *(("user_annotation", name, 5) for name in marks)]
    events = [("user_annotation", "vrule.begin 1" if "step" in marks else "vrule.begin", 1), *turn * 3,
              ("user_annotation", "vrule.end", 1), ("cuda_runtime", "cudaDeviceSynchronize", 1)]
    return json.dumps({"traceEvents": [
        {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "ts": 10 * index, "dur": duration}
        for index, (category, name, duration) in enumerate(events)]}).encode()


def seeds() -> Iterator[bytes]:
    yield from named_case_files("*.json")
    yield from project_files("tests/fixtures/benchmarks/*.json", "examples/rocshmem-run/*.json")
    for trace_format in ("chrome", "rocprof_json"):
        yield from case_traces(trace_format)
        yield trace(trace_format, "t.json")
        yield trace(trace_format, "t.json", keys="reversed")
        yield re.sub(rb"}, ?{", b"},<pad><pad>{", trace(trace_format, "t.json", CALLS))
    yield block("vrule.turn")
    yield block("step", "vrule.step")
    yield block("Optimizer.step#SGD.step", "vrule.turn", "vrule.lost")
    yield rb'{"a": {"b": [{"c": [-0.5e+3, NaN, -Infinity]}, {"c": ["\ud83d\ude00\n\\\u00e9", true, null]}]}}'
    yield b'{"name": "a", "n": [1]}\n[{"name": null}]\n12\n'
    yield b"""[{"ph":"B","name":"a","pid":1,"tid":"main","ts":1.5},{"ph":"E","pid":1,"tid":"main","ts":"2"},
{"ph":"b","cat":"c","id":"0x1","name":"b","pid":1,"ts":3},{"ph":"e","cat":"c","id":"0x1","name":"b","pid":1,"ts":4},
{"ph":"C","name":"n","pid":1,"ts":5,"args":{"x":1,"y":2e3}},{"ph":"i","name":"i","pid":2,"ts":6},"""
