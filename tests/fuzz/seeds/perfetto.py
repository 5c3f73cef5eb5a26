"""Traces of each writer, and packets of the kinds that no writer makes."""
from collections.abc import Iterator
from typing import Any

from seeds.runs import ROWS, case_traces, trace
from synth.perfetto import BEGIN, COUNTER, END, INSTANT, compressed, message, packet

CLOCKS = message(f1=[message(f1=6, f2=1000), message(f1=64, f2=100, f3=1, f4=10), message(f1=3, f2=7)])
OPENING = (packet(f10=2, f13=1, f42=1, f87=1, f6=CLOCKS, f59=message(f58=64, f11=message(f11=101)))
           + packet(f10=2, f60=message(f1=101, f5=100, f4=message(f1=7, f2=7, f5="main")))
           + packet(f10=2, f60=message(f1=100, f3=message(f1=7))))
WRITERS: list[dict[str, str]] = [{}, {"group": "queue"}, {"writer": "v3"}, {"annotations": "off"},
                                 {"compress": "zlib"}, {"compress": "zstd"}]


def event(kind: int, time: int, clock: int | None = 6, **fields: Any) -> bytes:
    return packet(f8=time, f58=clock, f10=2, f11=message(f9=kind, f23="f", f22="hip_api", **fields))


def seeds() -> Iterator[bytes]:
    yield from case_traces("perfetto")
    for options in WRITERS:
        yield trace("perfetto", "t.pftrace", ROWS + 'counters name="GPU Busy [3] (S)" value=1.5', **options)
    yield trace("perfetto", "merged.proto", "process pid=7\ncalls name=a\nprocess pid=8\ncalls name=b")
    yield trace("perfetto", "t.pftrace", "kernels name=k counter.SQ_WAVES=2.5", writer="v3")
    nested = message(f10="a", f11=message(f10="b", f12=[message(f4=-1), message(f2=1), message(f5=0.5)]))
    span = [message(f10="begin_ns", f3=1), message(f10="end_ns", f3=3)]
    for events in (
            event(BEGIN, 1, f4=[nested, message(f10="p", f7=255)])
            + event(END, 2, f4=message(f10="return", f3=4)),
            event(END, 4) + event(BEGIN, 1, f4=span) + event(BEGIN, 2, None)
            + event(INSTANT, 9, 3) + event(END, 3),
            event(COUNTER, 1, f11=9, f30=3) + event(COUNTER, 2, f11=9, f44=-1.5)
            + packet(f60=message(f1=9, f2="c", f8=message(f4=1024, f5=1))),
            packet(f35=message(f1=message(f18=0))) + b"\0"):
        yield OPENING + events
        yield compressed(OPENING + events, "zstd")
