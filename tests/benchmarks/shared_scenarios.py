"""What is measured on every client."""

import time

from tests.benchmarks.harness import BACKSPACE, NARROW, PAGE_UP, SIZE, Run, ms
from tests.benchmarks.terminal import now

BURST_CHUNKS = 20_000
HISTORY_ITEMS = 2_000


def launch(run: Run) -> None:
    run.figures["first_key_ms"] = ms(run.first_key())


def idle(run: Run) -> None:
    run.warm_up()
    time.sleep(2)
    start, cpu = now(), run.term.cpu_seconds()
    time.sleep(10)
    run.figures["cpu_percent"] = round((run.term.cpu_seconds() - cpu) * 10, 2)
    run.figures["bytes_per_s"] = len(run.term.output(start)) / 10
    run.figures["rss_mib"] = round(run.term.rss_mib(), 1)
    run.echo(20)


def burst(run: Run) -> None:
    run.warm_up()
    run.turn(f"stream {BURST_CHUNKS} 0")


def stream(run: Run) -> None:
    run.warm_up()
    run.turn("stream 1000 100")


def typing(run: Run) -> None:
    """The same stream with typing, kept apart so that keys do not add to its CPU and bytes."""
    run.warm_up()
    type_during_stream(run)


def type_during_stream(run: Run) -> None:
    run.send("stream 1000 100")
    time.sleep(0.3)
    run.echo(60)


def history(run: Run) -> None:
    term = run.term
    run.warm_up()
    run.turn(f"history {HISTORY_ITEMS}")
    run.echo(20)
    term.type(BACKSPACE * 20)
    run.settle()
    run.repaint("resize", [lambda: term.resize(NARROW), lambda: term.resize(SIZE)] * 2)
    term.type(run.profile.leave_composer)
    run.settle()
    run.repaint("page_up", [lambda: term.type(PAGE_UP)] * 7)


SHARED = (launch, idle, burst, stream, typing, history)
