"""Reviews, checkpoints and worktrees in large repositories."""

import asyncio
import statistics
import subprocess
import time

from tests.benchmarks.harness import Site, ms, sized
from tests.benchmarks.scripted_agent import Author
from tests.benchmarks.stores import command, connected, host
from tests.benchmarks.terminal import now

REVIEW, PAGE_DOWN = "\x12", "\x1b[6~"


def _commit(site: Site) -> None:
    settings = "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "gc.auto=0"
    settings += "-c", "core.bigFileThreshold=1"  # one pack, as in a clone, and not a file for each
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *settings, *words], cwd=site.project, env=site.env, check=True)


def _code(author: Author, lines: int) -> str:
    return "".join(f'x{n} = call("{author.words(1, 2)}")\n' for n in range(lines))


def _review(site: Site, lines: int, files: int) -> None:
    """Half of the lines are removed, and half added."""
    author, each = Author(site.seed), lines // files // 2
    for number in range(files):
        (site.project / f"{number:05}.py").write_text("FIRST\n" + _code(author, each))
    _commit(site)
    thread = subprocess.check_output(
        [*site.plan.exe, "run", "stream 5 0 1", "--agent=scripted", "--worktree", "--background"],
        cwd=site.project,
        env=site.env,
        text=True,
    ).strip()
    command(site, "wait", thread)
    for file in site.home.glob("linkcode/worktrees/*/*/*.py"):
        file.write_text("FIRST\n" + _code(author, each).replace("call", "made"))
    with site.open([*site.plan.exe, str(site.project)]) as run:
        run.wait_for("changed", run.term.started)
        site.figures["open_ms"] = run.press(REVIEW, "FIRST")
        site.figures["side_by_side_ms"] = run.press("s", "Unified")
        run.repaint("page_down", [lambda: run.term.type(PAGE_DOWN)])
        site.figures["diff_command_ms"] = ms(command(site, "diff", thread))


@sized(20_000, "lines")
def review(site: Site, lines: int) -> None:
    """Reviewing a diff of one file"""
    _review(site, lines, 1)


@sized(20_000, "lines")
def review_many_files(site: Site, lines: int) -> None:
    """Reviewing a diff with 100 lines in each file"""
    _review(site, lines, lines // 100)


@sized(20_000, "files", limit=100_000)
def checkpoints(site: Site, files: int) -> None:
    """What checkpoints add to a turn, when a file changes before it and during it"""

    async def turns(directory) -> tuple[float, float]:
        """The median seconds until the turn ends, and until its last checkpoint is taken."""
        ended, taken = [], []
        async with connected(site) as environment:
            thread = await environment.create_draft(str(directory), "scripted")
            for turn in range(7):
                (directory / f"before{turn}.py").write_text(str(turn))
                started = now()
                await environment.send(thread.id, str(turn), f"stream 5 0 {turn}")
                while (await environment.thread(thread.id)).at_work:
                    await environment.changes()
                    (directory / "during.py").write_text(str(now()))
                ended.append(now() - started)
                await environment.mark_read(thread.id, 0)
                taken.append(now() - started)
        return statistics.median(ended[1:]), statistics.median(taken[1:])

    for number in range(files):
        file = site.project / f"{number // 400}/{number // 20}/{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"x = {number}\n")
    time.sleep(1)  # git reads in full any file that is as new as its index
    _commit(site)
    with host(site):
        plain, _ = asyncio.run(turns(site.home))
        ended, taken = asyncio.run(turns(site.project))
    site.figures["added_ms"] = ms(ended - plain)
    site.figures["with_the_one_after_it_ms"] = ms(taken - plain)


SCENARIOS = review, review_many_files, checkpoints
