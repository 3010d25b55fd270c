"""Streaming beside other threads, to a second window, from another machine and over a slow link."""

import asyncio
import contextlib
import itertools
import os
import re
import time
from unittest import mock

from tests.benchmarks.harness import AGENT, PALETTE, Site, ms, sized
from tests.benchmarks.stores import connected, store
from tests.benchmarks.terminal import Link
from tests.support.machine import Machine
from tests.support.sshd import Sshd

SLOW_LINK = Link(bytes_per_s=256_000 / 8, round_trip_s=0.05)
_MARK = re.compile(r"MARK(\d+)X")


def _type_during_stream(run, rate: int) -> None:
    """For six seconds. The screen is as far behind as the oldest mark that it has yet to show."""
    end, sent = run.send(f"marked {6 * rate} {rate}")
    run.echo(38)
    times, newest, behind = run.finish(end), -1, 0.0
    for frame, following in itertools.pairwise(run.term.frames(sent)):
        newest = max([newest, *map(int, _MARK.findall("\n".join(frame.lines)))])
        if not frame.shows(end):
            behind = max(behind, following.at - times[newest + 1])
    run.figures["furthest_behind_ms"] = ms(behind)


@sized(100, "chunks a second")
def slow_link(site: Site, rate: int) -> None:
    """Typing during a stream, at 256 kbit/s with a 50 ms round trip"""
    with site.open(link=SLOW_LINK) as run:
        run.warm_up()
        _type_during_stream(run, rate)


@sized(100, "chunks a second")
def second_window(site: Site, rate: int) -> None:
    """Typing during a stream, in a second window"""
    with site.open() as first:
        first.warm_up()
        with site.open([*site.plan.exe, str(site.project)]) as second:
            second.wait_for("stream 5 0", second.term.started)
            _type_during_stream(second, rate)


def under_the_palette(site: Site) -> None:
    """Typing in the palette, over a stream"""
    with site.open() as run:
        run.warm_up()
        run.send("stream 400 100")
        run.wait_for("Type to filter", run.term.type(PALETTE))
        run.echo(24)
        site.figures["cpu_s"] = round(run.term.cpu_seconds() - run.cpu_at_send, 2)


@sized(20, "other threads")
def many_streams(site: Site, count: int) -> None:
    """Typing during a stream, while others each stream 100 chunks a second"""

    async def start_them() -> None:
        async with connected(site) as environment:
            threads = [f"t{number}x" for number in range(count)]
            await asyncio.gather(*map(environment.start, threads))
            await asyncio.gather(*(environment.send(t, t, "stream 2000 100") for t in threads))

    store(site, count)
    with site.open() as run:
        run.warm_up()
        asyncio.run(start_them())
        run.term.wait_idle = lambda timeout, quiet_s: (
            time.sleep(quiet_s) or True
        )  # it is never idle now
        _type_during_stream(run, 100)


@sized(100, "chunks a second")
def remote_stream(site: Site, rate: int) -> None:
    """Typing during a stream from a remote environment, over SSH on loopback"""
    near, far = Machine(site.home), Machine(site.home / "far")
    with mock.patch.dict(os.environ), contextlib.closing(near), contextlib.closing(far):
        far.variables["ENDINGS"] = site.env["ENDINGS"]
        far.configure(scripted=AGENT)
        far.cli("run", "stream 5 0 1", "--agent", "scripted")
        with contextlib.closing(Sshd(near, far)) as sshd:
            near.configure(sshd.config, scripted=AGENT)
            site.env.update(PATH=near.variables["PATH"], LINKCODE_HOME=str(near.paths.data))
            with site.open() as run:
                run.wait_for("devbox  shop", run.term.started)
                run.wait_for("END1X", run.term.type("\x14j\r"))
                run.finish(run.send("stream 5 0")[0])
                before = sshd.relay.bytes_down
                _type_during_stream(run, rate)
                site.figures["sent_over_ssh_kb"] = (sshd.relay.bytes_down - before) / 1000


SCENARIOS = slow_link, second_window, under_the_palette, many_streams, remote_stream
