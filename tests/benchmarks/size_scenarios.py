"""One very large thing, and a very long session."""

import asyncio

from tests.benchmarks.harness import ENTER, NARROW, PAGE_UP, SIZE, Site, sized
from tests.benchmarks.scripted_agent import Author
from tests.benchmarks.stores import connected, store

MB = 1_000_000


def _stream_one_block(site: Site, prompt: str) -> None:
    with site.open() as run:
        term = run.term
        run.warm_up()
        run.turn(prompt)
        del run.figures["shown_s"], run.figures["output_kb"]  # the script's pace sets these
        run.repaint("page_up", [lambda: term.type(PAGE_UP)])
        run.repaint("resize", [lambda: term.resize(NARROW), lambda: term.resize(SIZE)])


@sized(5_000, "lines")
def code_block(site: Site, lines: int) -> None:
    """One code block, streamed in 3 s"""
    _stream_one_block(site, f"code {lines}")


@sized(1_000, "rows")
def table(site: Site, rows: int) -> None:
    """One table, streamed in 3 s"""
    _stream_one_block(site, f"table {rows}")


@sized(1, "MB", limit=3.9)  # a message holds at most four million characters
def paragraph(site: Site, megabytes: float) -> None:
    """One paragraph, streamed in 3 s"""
    _stream_one_block(site, f"paragraph {megabytes * MB:.0f}")


@sized(1, "MB")
def paste(site: Site, megabytes: int) -> None:
    """A paste, then typing after it"""
    text = Author(site.seed).long_paragraph(megabytes * MB) + " PASTED"
    for name, pasted in (("lines", text.replace(". ", ".\r")), ("one_line", text)):
        (site.project / name).mkdir()  # each directory keeps a draft of its own
        with site.open([*site.profile.command[:-1], str(site.project / name)]) as run:
            run.first_key()
            site.figures[f"{name}_shown_ms"] = run.press(f"\x1b[200~{pasted} \x1b[201~", "PASTED")
            run.settle()
            run.echo(10, f"{name}_echo")


@sized(100, "MB")
def command_output(site: Site, megabytes: int) -> None:
    """A `!` command that prints"""
    line = "a line of a long log"
    with site.open() as run:
        run.warm_up()
        run.term.type(f"!yes {line} | head -c {megabytes * MB}; echo; echo $((6 * 7))DONE")
        site.figures["shown_ms"] = run.press(ENTER, "42DONE")
        site.figures["memory_mib"] = round(run.term.rss_mib(), 1)


def many_turns(site: Site) -> None:
    """Memory over turns of 20 chunks each, in the open thread"""

    async def take_turns(run) -> None:
        async with connected(site) as environment:
            for turn in range(1, 2_001):
                await environment.send("t0x", str(turn), f"stream 20 0 {turn}")
                while (await environment.thread("t0x")).at_work:
                    await environment.changes()
                if turn in (200, 1_000, 1_500, 2_000):
                    site.figures[f"after_{turn:,}_mib"] = round(run.term.rss_mib(), 1)

    store(site, 1)
    with site.open([*site.plan.exe, str(site.project)]) as run:
        run.wait_for("Last of", run.term.started)
        asyncio.run(take_turns(run))
        run.wait_for("END2000X", run.term.started)


SCENARIOS = code_block, table, paragraph, paste, command_output, many_turns
