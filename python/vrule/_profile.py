"""Records a block with PyTorch's profiler, and checks the trace.

The block leaves marks in the trace, from which vrun finds the steps and tells the user's calls from the
profiler's. runtime/readers/chrome/block.h lists them.
"""
from __future__ import annotations

import importlib
import os
import pathlib
import shutil
import sys
import tempfile
import warnings
import weakref
from contextlib import ExitStack
from typing import Any, NoReturn, TypeVar

from . import _commands
from ._arguments import Input, Option, Path, as_utf8
from ._loop import find_loop, mark_turns
from ._results import CheckResult, Error, Result, failure_message

R = TypeVar("R", bound=Result)


class Run:
    """A recorded block. Its checks raise AssertionError with vrule's report, and then keep the trace."""

    def __init__(self, warmup: int | None, options: dict[str, bool]) -> None:
        self._warmup = warmup
        self._options = options
        self._recording: ExitStack | None = None
        self._trace: pathlib.Path | None = None
        self._has_gpu_work = False

    def __enter__(self) -> Run:
        if self._recording or self._trace:
            raise RuntimeError("a run records one block; call vrule.profile() again for another")
        self._torch = torch = importlib.import_module("torch")
        cuda = getattr(torch, "cuda", None)
        self._has_device = not cuda or cuda.is_available()
        activities = [torch.profiler.ProfilerActivity.CPU]
        if self._has_device:
            activities.append(torch.profiler.ProfilerActivity.CUDA)
        if cuda and self._has_device:
            cuda.synchronize()  # Work that was launched before the block is no part of it.
        caller = sys._getframe(1)
        loop = find_loop(caller)
        self._profiler = torch.profiler.profile(activities=activities, **self._options)
        with ExitStack() as stack, warnings.catch_warnings():
            # This warning is about profilers that have a schedule.
            warnings.filterwarnings("ignore", ".*Profiler clears events")
            stack.enter_context(self._profiler)
            stack.callback(self._mark, "vrule.end")
            if loop:
                stack.enter_context(mark_turns(caller, loop, self._mark))
            self._mark("vrule.begin" if self._warmup is None else f"vrule.begin {self._warmup}")
            self._recording = stack.pop_all()
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        recording, self._recording = self._recording, None
        if recording:
            recording.close()
        if not raised:
            folder = tempfile.mkdtemp(prefix="vrule-")
            self._remove_trace = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self._trace = pathlib.Path(folder, "trace.json")
            self._profiler.export_chrome_trace(str(self._trace))
        del self._profiler

    def _mark(self, name: str) -> None:
        with self._torch.profiler.record_function(name):
            pass

    def step(self) -> None:
        """Marks the end of a step, for a block whose steps vrule does not find by itself."""
        if not self._recording:
            raise RuntimeError("run.step() belongs inside the `with vrule.profile()` block")
        self._mark("vrule.step")

    @property
    def trace(self) -> pathlib.Path:
        """The trace's file. It is removed with this object, unless a check has failed."""
        if self._recording:
            raise AssertionError("the block is still being recorded; check the run after the `with` block")
        if not self._trace:
            raise AssertionError("nothing was recorded, since no `with vrule.profile()` block ran to its end")
        return self._trace

    def check(self, pack: Input, /, *options: Option, **params: object) -> CheckResult:
        """Fails unless the trace passes the pack."""
        __tracebackhide__ = True
        self._require_gpu_work()
        return self._require(_commands.check(pack, self.trace, *options, **params))

    def expect(self, statements: str) -> CheckResult:
        """Fails unless the statements of a rule hold, such as "no calls where blocking"."""
        __tracebackhide__ = True
        return self.check(Option("-e", as_utf8(statements)))

    def query(self, expression: str) -> Any:
        """Returns the expression's value in the trace."""
        __tracebackhide__ = True
        self._require_gpu_work()
        return _commands.query(expression, self.trace)

    def diff(self, stored: Path, /, **params: object) -> Result:
        """Fails if the block is slower than the stored report. With --vrule-update, it writes that report."""
        __tracebackhide__ = True
        self._require_gpu_work()
        file = pathlib.Path(stored)
        params.setdefault("warmup", self._warmup or 0)
        if os.environ.get("VRULE_UPDATE") == "1":
            return self._store(file, params)
        if not file.exists():
            self._fail(f"there is no stored report {file}; to write it, run pytest with --vrule-update, "
                       "or set VRULE_UPDATE=1 outside pytest")
        try:
            return self._require(_commands.diff(file, self.trace, **params))
        except Error as error:
            cause = str(error)
        self._fail(f"{cause}\nIf the block was changed on purpose, run pytest with --vrule-update.")

    def _store(self, file: pathlib.Path, params: dict[str, object]) -> Result:
        __tracebackhide__ = True
        target = file.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        # Only a whole report of a passing check takes the stored one's place, and it does so in one move.
        with tempfile.TemporaryDirectory(prefix=".vrule-", dir=target.parent) as folder:
            report = pathlib.Path(folder, "report.json")
            result = self.check("std/regression", Option("--report", f"json:{report}"), **params)
            report.replace(target)
        print(f"vrule: wrote {file}, and compared nothing, because VRULE_UPDATE is 1", file=sys.stderr)
        return result

    def _require_gpu_work(self) -> None:
        """Most rules hold for a block that did nothing, so such a block must not reach them."""
        __tracebackhide__ = True
        if self._has_gpu_work:
            return
        self._has_gpu_work = _commands.query("recorded(gpu) and count(gpu) > 0", self.trace)
        if not self._has_gpu_work:
            self._fail("the block ran no work on a GPU, so there is nothing to check; " + (
                "put the model and its inputs on the GPU, and the loop inside the block"
                if self._has_device else "PyTorch finds no CUDA or ROCm device"))

    def _require(self, result: R) -> R:
        __tracebackhide__ = True
        if result.verdict == "skip":
            self._fail(f"{result}\nEvery rule was skipped, so nothing was checked.")
        if not result:
            message = failure_message(result)
            if "no marker is a step" in message:
                message += "\nPut one loop directly in the block, or call run.step() after each step."
            self._fail(message)
        return result

    def _fail(self, message: str) -> NoReturn:
        __tracebackhide__ = True
        self._remove_trace.detach()
        raise AssertionError(f"{message}\nThe trace is kept in {self.trace}")


def profile(*, warmup: int | None = None, with_stack: bool = True, record_shapes: bool = True,
            profile_memory: bool = False) -> Run:
    """Records a `with` block. `warmup` is how many steps warm up; the rest go to PyTorch's profiler."""
    if warmup is not None and (type(warmup) is not int or warmup < 0):
        raise ValueError(f"warmup must be a number of steps, not {warmup!r}")
    options = {"with_stack": with_stack, "record_shapes": record_shapes, "profile_memory": profile_memory}
    return Run(warmup, options)
