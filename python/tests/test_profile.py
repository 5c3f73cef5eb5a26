"""Tests vrule.profile() with a stand-in for PyTorch, which writes a synthetic trace as PyTorch would."""
import contextlib
import json
import re
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import vrule


class Torch:
    """Offers the profiler's API, and some operators that leave their events in the trace."""

    def __init__(self):
        self.events, self.clock, self.is_cold, self.has_gpu = [], 1000, True, True
        self.cuda = SimpleNamespace(is_available=lambda: self.has_gpu, synchronize=self.synchronize)
        self.profiler = SimpleNamespace(profile=self.profile, record_function=self.record_function,
                                        ProfilerActivity=SimpleNamespace(CPU="cpu", CUDA="cuda"))

    @contextlib.contextmanager
    def event(self, category, name, **args):
        start = self.clock = self.clock + 1
        yield
        self.clock += 1
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": 70, "tid": 70, "ts": start,
                            "dur": self.clock - start, "args": args})

    def record_function(self, name):
        return self.event("user_annotation", name)

    def call(self, name):
        with self.event("cuda_runtime", name, correlation=self.clock):
            pass

    def synchronize(self):
        self.call("cudaDeviceSynchronize")

    def export_chrome_trace(self, path):
        Path(path).write_text(json.dumps({"traceEvents": self.events}))

    def profile(self, **_):
        torch = self

        class Profiler:
            export_chrome_trace = self.export_chrome_trace

            def __enter__(self):
                torch.events.clear()

            def __exit__(self, *_):
                if torch.has_gpu:
                    torch.synchronize()

        return Profiler()

    def operator(self, name="aten::mm", time=100):
        with self.event("cpu_op", name):
            if not self.has_gpu:
                return
            if self.is_cold:
                self.call("cudaFree")
                self.call("cudaMalloc")
                self.is_cold = False
            self.call("cudaLaunchKernel")
            self.events.append({"ph": "X", "cat": "kernel", "name": f"kernel of {name}", "pid": 0, "tid": 7,
                                "ts": self.clock, "dur": time, "args": self.events[-1]["args"]})
            self.clock += time

    def item(self):
        with self.event("cpu_op", "aten::item"):
            self.call("cudaStreamSynchronize")

    def optimize(self):
        with self.record_function("Optimizer.step#SGD.step"):
            self.operator("aten::add_")


@pytest.fixture(autouse=True)
def torch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("VRULE_UPDATE", raising=False)
    monkeypatch.setitem(sys.modules, "torch", Torch())
    return sys.modules["torch"]


def kernels_by_step(run):
    return run.query('list(count(kernels during s) for s in markers where name == "step")')


def record(work, **options):
    with vrule.profile(**options) as run:
        for turn in range(5):
            work(turn)
    return run


def test_a_plain_loop_passes_although_it_starts_cold(torch):
    with vrule.profile() as run:
        for _ in range(5):
            torch.operator()
    run.check("std/steady-state")
    run.expect("no calls where blocking")
    assert run.query("list(category of markers)") == ["warm-up", *["settling"] * 2, *["user_annotation"] * 2]


@pytest.mark.parametrize("late", [1, 4])
def test_a_wait_fails_and_names_its_operator(torch, late):
    run = record(lambda turn: (torch.operator(), turn == late and torch.item()))
    with pytest.raises(AssertionError, match=r"^no_sync_call: .*in aten::item.*\nFAIL no_sync_call"):
        run.check("std/steady-state")
    with pytest.raises(AssertionError, match=r"(?s)1 call matches.*in aten::item"):
        run.expect("no calls where blocking")


@pytest.mark.parametrize("turn, name", [(0, "cudaStreamSynchronize"), (0, "cudaFree"),
                                        (4, "cudaDeviceSynchronize")])
def test_expect_sees_the_users_waits_from_first_to_last(torch, turn, name):
    run = record(lambda now: (torch.operator(), now == turn and torch.call(name)))
    assert run.query("list(name of calls where blocking)") == [name]


def test_a_free_in_an_operator_counts_after_the_first_step(torch):
    run = record(lambda turn: (setattr(torch, "is_cold", turn == 1), torch.operator()))
    assert run.query("list(name of calls where blocking)") == ["cudaFree"]


@pytest.mark.parametrize("late, warmup, passes", [(2, None, True), (3, None, False), (3, 4, True),
                                                  (2, 2, False), (0, 0, False)])
def test_only_the_first_steps_may_allocate(torch, late, warmup, passes):
    torch.is_cold = False
    run = record(lambda turn: (torch.operator(), turn == late and torch.call("cudaMalloc")), warmup=warmup)
    assert bool(vrule.check("std/steady-state", run.trace)) == passes


def test_a_warm_up_of_every_step_fails(torch):
    with pytest.raises(AssertionError, match="no step is left"):
        record(lambda _: torch.operator(), warmup=5).check("std/steady-state")


@pytest.mark.parametrize("block, steps", [
    ("for _ in range(3): op()", [1, 1, 1]),
    ("op()\nfor _ in range(\n  3\n):\n  op()\n  op()\ntorch.item()", [2, 2, 2]),
    ("n = 0\nwhile (\n  n < 3\n):\n  op()\n  n += 1", [1, 1, 1]),
    ("for n in range(9):\n  op()\n  if n == 2:\n    break", [1, 1, 1]),
    ("for n in range(3):\n  op()\n  if n == 1:\n    continue\n  op()", [2, 1, 2]),
    ("with torch.record_function('all'):\n  for _ in range(2):\n    for _ in range(3):\n      op()", [3, 3]),
    ("for n in range(4):\n  op()\n  if n % 2:\n    torch.optimize()", [3, 3]),
    ("for _ in range(2):\n  torch.optimize()\n  torch.optimize()", [2, 2]),
    ("for _ in range(2):\n  op()\n  with torch.record_function('step'):\n    op()", [1, 1]),
    ("n = 0\nwhile True:\n  op()\n  n += 1\n  if n == 3:\n    break",
     [1, 1, 1] if sys.version_info >= (3, 10) else []),
    ("n = 0\nwhile n < 3:\n  n += 1\n  for _ in range(2):\n    op()", [2, 2, 2]),
    ("for _ in [n for n in range(3)]:\n  [op() for _ in range(2)]\nelse:\n  op()", [2, 2, 2]),
    ("for _ in (op() for _ in range(3)):\n  op()", [2, 2, 2]),
    ("for _ in range(2):\n  @staticmethod\n  def closure(): pass\n  op()", [1, 1]),
    ("for _ in range(2):\n  try:\n    op()\n    1 / 0\n  except Exception:\n    op()", [2, 2]),
    ("for n in range(4):\n  op()\n  if n % 2:\n    run.step()\nop()", [2, 2]),
    ("[(op(), torch.optimize()) for _ in range(3)]\ntorch.item()", [2, 2, 2]),
    ("for _ in range(2):\n  op()\n[(op(), torch.optimize()) for _ in range(4)]", [4, 2, 2, 2]),
])
def test_the_steps_are_found(torch, tmp_path, block, steps):
    script = tmp_path / "script.py"
    script.write_text("with vrule.profile() as run:\n" + re.sub("(?m)^", "  ", block) + "\n")
    names = {"vrule": vrule, "torch": torch, "op": torch.operator}
    exec(compile(script.read_text(), str(script), "exec"), names)
    assert kernels_by_step(names["run"]) == steps


def test_the_marks_are_found_late_in_a_file(torch):
    with vrule.profile() as run:
        for _ in range(600):
            torch.operator()
    # PyTorch writes the events of the backward pass first.
    torch.events.sort(key=lambda event: event["cat"] == "user_annotation")
    torch.export_chrome_trace(run.trace)
    assert kernels_by_step(run) == [1] * 600


def test_another_tracer_still_sees_every_line(torch):
    lines = []

    def tracer(frame, event, _):
        if event == "line" and frame.f_code in (record.__code__, work.__code__):
            lines.append(frame.f_lineno)
        return tracer

    def work(_):
        torch.operator()

    previous = sys.gettrace()
    sys.settrace(tracer)
    try:
        run = record(work)
        assert sys.gettrace() is tracer
    finally:
        sys.settrace(previous)
    assert lines.count(work.__code__.co_firstlineno + 1) == 5
    assert lines.count(record.__code__.co_firstlineno + 3) == 5
    assert kernels_by_step(run) == [1] * 5


def test_a_range_round_the_optimizer_does_not_hide_the_rest_of_the_turn(torch):
    def work(_):
        torch.operator()
        torch.item()
        with torch.record_function("step"), torch.record_function("Optimizer.step#Adam.step"):
            for _ in range(5):
                torch.operator("aten::add_")

    with pytest.raises(AssertionError, match="^no_sync_call"):
        record(work).check("std/steady-state")


@pytest.mark.parametrize("operators", [["MyFunction"], ["aten::mm", "aten::empty"]])
def test_a_real_free_in_an_operator_counts_even_in_the_first_step(torch, operators):
    with vrule.profile() as run, contextlib.ExitStack() as stack:
        torch.operator()
        for name in operators:
            stack.enter_context(torch.event("cpu_op", name))
        torch.call("cudaFree")
    assert run.query("list(name of calls where blocking)") == ["cudaFree"]


def test_turns_are_no_steps_once_a_debugger_has_stopped_the_tracing(torch):
    previous = sys.gettrace()
    run = record(lambda turn: (torch.operator(), turn == 3 and sys.settrace(None)))
    sys.settrace(previous)
    with pytest.raises(AssertionError, match=r"call run.step\(\)"):
        run.check("std/steady-state")


@pytest.mark.parametrize("is_traced", [False, True])
def test_a_loop_may_yield(torch, is_traced):
    def tracer(*_):
        return tracer

    def turns():
        with vrule.profile() as run:
            for _ in range(3):
                yield torch.operator()
        yield run

    previous = sys.gettrace()
    sys.settrace(tracer if is_traced else previous)
    try:
        *_, run = turns()
    finally:
        sys.settrace(previous)
    assert kernels_by_step(run) == [1, 1, 1]


def test_only_the_profilers_api_is_needed(torch):
    del torch.cuda
    record(lambda _: torch.operator()).check("std/steady-state")


def test_a_block_without_steps_says_what_to_add(torch):
    with vrule.profile() as run:
        torch.operator()
    run.expect("no calls where blocking")
    with pytest.raises(AssertionError, match=r"call run.step\(\)"):
        run.check("std/steady-state")


@pytest.mark.parametrize("has_gpu, cause", [(True, "ran no work on a GPU"), (False, "finds no CUDA")])
def test_nothing_passes_without_gpu_work(torch, monkeypatch, has_gpu, cause):
    torch.has_gpu = has_gpu
    monkeypatch.setenv("VRULE_UPDATE", "1")
    run = record(lambda _: has_gpu or torch.operator())
    for use, argument in (run.check, "std/no-crash"), (run.expect, "no kernels"), (run.diff, "a"):
        with pytest.raises(AssertionError, match=cause):
            use(argument)
    assert not Path("a").exists()


def test_nothing_passes_before_the_block_has_ended(torch):
    with pytest.raises(ZeroDivisionError), vrule.profile() as run:
        torch.operator()
        with pytest.raises(AssertionError, match="after the `with` block"):
            run.expect("some kernels")
        1 / 0
    with pytest.raises(AssertionError, match="nothing was recorded"):
        run.expect("some kernels")


def test_skipping_every_rule_fails(torch):
    with pytest.raises(AssertionError, match="Every rule was skipped"):
        record(lambda _: torch.operator()).check("std/steady-state", vrule.Option("--rule", "idle_gaps"))


def test_only_the_trace_of_a_failure_is_kept(torch, tmp_path):
    record(lambda _: torch.operator()).expect("some kernels")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(AssertionError) as failure:
        record(lambda _: torch.operator()).expect("no kernels")
    kept = str(failure.value).split("The trace is kept in ")[1]
    del failure
    assert vrule.query("count(kernels)", kept) == 5


def test_diff_holds_the_block_against_a_stored_report(torch, monkeypatch):
    def block(time):
        return record(lambda _: (torch.operator(), torch.operator("aten::gelu", time)))

    with pytest.raises(AssertionError, match="--vrule-update"):
        block(100).diff("stored/mlp.json")
    monkeypatch.setenv("VRULE_UPDATE", "1")
    block(100).diff("stored/mlp.json")
    with pytest.raises(vrule.Error, match="no such parameter"):
        block(200).diff("stored/mlp.json", misspelt=1)
    assert list(Path("stored").iterdir()) == [Path("stored/mlp.json")]
    monkeypatch.delenv("VRULE_UPDATE")
    block(101).diff("stored/mlp.json")
    with pytest.raises(AssertionError, match=r"(?s)REGRESSION.*aten::gelu.*the same work slower"):
        block(200).diff("stored/mlp.json")


def test_diff_leaves_out_the_warm_up(torch, monkeypatch):
    def block(time):
        return record(lambda turn: torch.operator(time=time if turn < 3 else 100), warmup=3)

    monkeypatch.setenv("VRULE_UPDATE", "1")
    block(100).diff("stored.json")
    monkeypatch.delenv("VRULE_UPDATE")
    assert "the median of 2 steps" in block(500).diff("stored.json").text
