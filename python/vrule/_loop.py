"""Follows the loop in a `with` block, so that its turns can be marked without the user's help."""
from __future__ import annotations

import ast
import linecache
import sys
from contextlib import contextmanager
from types import FrameType
from typing import Any, Callable, Iterator


def _outermost_loops(node: ast.AST) -> Iterator[ast.For | ast.While]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.For, ast.While)):
            yield child
        elif not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from _outermost_loops(child)


def find_loop(frame: FrameType) -> ast.For | ast.While | None:
    """Returns the loop in the `with` statement that the frame is entering, if that has exactly one."""
    try:
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    except SyntaxError:
        return None
    loops = [loop for node in ast.walk(tree)
             if isinstance(node, ast.With) and node.lineno <= frame.f_lineno < node.body[0].lineno
             for loop in _outermost_loops(node)]
    return loops[0] if len(loops) == 1 else None


@contextmanager
def mark_turns(frame: FrameType, loop: ast.For | ast.While, mark: Callable[[str], None]) -> Iterator[None]:
    """Leaves a mark when the loop begins, and at the end of each turn."""
    header, last = loop.lineno, loop.body[-1].end_lineno or 0
    first = min(node.lineno for node in [loop.body[0], *getattr(loop.body[0], "decorator_list", [])])
    # A debugger or a coverage tool may be tracing already, and it must go on seeing every event.
    other_on_call, other_on_line = sys.gettrace(), frame.f_trace
    has_begun = is_in_turn = False
    frame_id = id(frame)

    # Neither function refers to `frame`, since a cycle would keep the caller's tensors alive.
    def on_call(called: FrameType, event: str, argument: Any) -> Any:
        if not other_on_call:
            return None
        # The block's own frame comes here if it is a generator's or a coroutine's, and goes on.
        own = called.f_trace if id(called) == frame_id else None
        tracer = other_on_call(called, event, argument)
        sys.settrace(on_call)  # The tracer of coverage.py puts itself back whenever it is called.
        return own or tracer

    def on_line(running: FrameType, event: str, argument: Any) -> Any:
        nonlocal has_begun, is_in_turn
        if other_on_line:
            other_on_line(running, event, argument)
        if event == "line":
            line = running.f_lineno
            is_in_body = header < first <= line <= last
            # A loop on one line gives one event as it begins, and one after each turn.
            is_in_header = header <= line < first or line == header
            if (is_in_turn and not is_in_body) or (is_in_header and (not has_begun or header == first)):
                mark("vrule.turn")
            has_begun, is_in_turn = has_begun or is_in_header, is_in_body
        return running.f_trace

    frame.f_trace = on_line
    sys.settrace(on_call)
    try:
        yield
    finally:
        if frame.f_trace is not on_line or sys.gettrace() is not on_call:
            # Something else, such as breakpoint(), took over. Later turns would be in no step, and unchecked.
            mark("vrule.lost")
        elif is_in_turn:
            # In Python 3.9, a `break` can leave the block without another line event.
            mark("vrule.turn")
        if sys.gettrace() is on_call:
            sys.settrace(other_on_call)
        if frame.f_trace is on_line:
            frame.f_trace = other_on_line
