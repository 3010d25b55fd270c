"""What is measured on every client. Each of these is given a window that has just started."""

import time

from tests.benchmarks.harness import NARROW, PAGE_UP, SIZE, Run, ms
from tests.benchmarks.terminal import now


def launch(run: Run) -> None:
    run.figures["first_key_ms"] = ms(run.first_key())


def idle(run: Run) -> None:
    run.warm_up()
    time.sleep(2)
    start, cpu = now(), run.term.cpu_seconds()
    time.sleep(10)
    run.figures["cpu_percent"] = round((run.term.cpu_seconds() - cpu) * 10, 2)
    run.figures["output_bps"] = len(run.term.output(start)) / 10


def burst(run: Run) -> None:
    run.warm_up()
    run.turn("stream 20000 0")


def stream(run: Run) -> None:
    run.warm_up()
    run.turn("stream 1000 100")


def typing(run: Run) -> None:
    """The same stream with typing, kept apart so that keys do not add to its CPU and bytes."""
    run.warm_up()
    run.send("stream 1000 100")
    time.sleep(0.3)
    run.echo(60)


def _show_items(run: Run, count: int) -> None:
    term = run.term
    run.warm_up()
    run.turn(f"history {count}")
    run.repaint("resize", [lambda: term.resize(NARROW), lambda: term.resize(SIZE)] * 2)
    term.type(run.profile.leave_composer)
    run.settle()
    # To the first change, because Toad animates its scrolling on purpose.
    run.repaint("page_up", [lambda: term.type(PAGE_UP)] * 5, until=min)


def short_history(run: Run) -> None:
    """Small enough for every client to finish."""
    _show_items(run, 200)


def history(run: Run) -> None:
    _show_items(run, 2_000)


SCENARIOS = launch, idle, burst, stream, typing, short_history, history
