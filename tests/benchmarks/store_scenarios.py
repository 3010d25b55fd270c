"""Many threads, messages and files."""

import asyncio
import statistics
import subprocess

from tests.benchmarks import shared_scenarios
from tests.benchmarks.harness import ENTER, ESCAPE, PALETTE, THREADS, Site, ms, sized
from tests.benchmarks.scripted_agent import Author
from tests.benchmarks.stores import command, connected, host, store
from tests.benchmarks.terminal import now


@sized(500, "threads")
def many_threads(site: Site, count: int) -> None:
    """A window on stored threads"""
    store(site, count)
    figures, newest = site.figures, count - 1
    with site.open() as run:
        shared_scenarios.launch(run)
        run.wait_for(f"No{newest}", started := run.term.started)
        figures["sidebar_filled_ms"] = ms(run.shown_at(f"No{newest}", started) - started)
        run.term.type(THREADS + "j" + ENTER + THREADS + "j")
        figures["switch_thread_ms"] = run.press(ENTER, f"Last of No{newest - 1} ")
        figures["open_palette_ms"] = run.press(PALETTE, "Type to filter")
        run.term.type("o12")
        figures["palette_key_ms"] = run.press("3", "> No123")
        run.press(ESCAPE, "Last of")
        run.term.type(THREADS)
        figures["pin_ms"] = run.press("p", "Pinned")
        run.term.type("/o12")
        figures["sidebar_filter_key_ms"] = run.press("3", "Filter: o123")


@sized(500, "threads")
def commands(site: Site, count: int) -> None:
    """Subcommands, with a host running"""

    async def pending_request() -> str:
        async with connected(site) as environment:
            return (await environment.thread("t2x")).requests[0].id

    def median(*words: str) -> float:
        return ms(statistics.median(command(site, *words) for _ in range(3)))

    store(site, count, is_searchable=True)
    figures = site.figures
    with host(site):
        figures["list_ms"] = median("list")
        figures["list_--json_ms"] = median("list", "--json")
        figures["show_ms"] = median("show", "t1x")
        figures["search_ms"] = median("search", "Last of No12")
        figures["thread_rename_ms"] = median("thread", "rename", "t1x", "Renamed")
        figures["run_ms"] = median("run", "stream 5 0", "--thread=t2x")
        figures["wait_ms"] = median("wait", "t2x")
        command(site, "run", "ask", "--thread=t2x", status=3)
        figures["answer_ms"] = ms(command(site, "answer", asyncio.run(pending_request()), "allow"))
        # It fails, since Claude Code is not signed in here.
        figures["doctor_ms"] = ms(command(site, "doctor", status=1))


def search(site: Site) -> None:
    """Search of 200,000 messages, on the host's socket"""

    async def keystrokes() -> list[float]:
        author, times = Author(site.seed + 1), []
        queries = *(author.words(2, 3) for _ in range(5)), "Last of long7.", "登录", "C++ -b"
        async with connected(site) as environment:
            for query in queries:
                for length in range(2, len(query) + 1):
                    started = now()
                    await environment.search(query[:length], 50)
                    times.append(now() - started)
        return times

    store(site, 0, is_searchable=True, **{f"long{n}": 1_000 for n in range(200)})
    with host(site):
        times = asyncio.run(keystrokes())
    site.figures["median_key_ms"] = ms(statistics.median(times))
    site.figures["worst_key_ms"] = ms(max(times))


def open_thread(site: Site) -> None:
    """Opening a stored thread"""
    store(site, 0, hundred=100, hundredthousand=100_000)
    with site.open() as run:
        run.first_key()
        for title, name in (("hundredthousand", "100,000_items_ms"), ("hundred", "100_items_ms")):
            run.term.type(THREADS + "j")
            site.figures[name] = run.press(ENTER, f"Last of {title}.")


def reattach(site: Site) -> None:
    """Launch to the first sight of a conversation"""

    def first_sight() -> float:
        with site.open([*site.plan.exe, str(site.project)]) as run:
            run.wait_for("Last of old.", run.term.started)
            return ms(run.shown_at("Last of old.", run.term.started) - run.term.started)

    store(site, 20, old=100)
    site.figures["becoming_the_host_ms"] = first_sight()
    with host(site):
        site.figures["joining_a_host_ms"] = first_sight()


@sized(10_000, "files")
def complete_file(site: Site, count: int) -> None:
    """File completion"""
    author = Author(site.seed)
    paths = {f"{author.name()}/{author.name()}/{author.name()}_{n}.py" for n in range(count)}
    empty_blob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    entries = "".join(
        f"100644 {empty_blob}\t{path}\n"
        for path in [*paths, "zz/" + "far_" * 15 + "/needle_one.py"]
    )
    for words in (["init", "-q"], ["update-index", "--index-info"]):
        subprocess.run(["git", *words], cwd=site.project, input=entries, text=True, check=True)
    with site.open() as run:
        run.first_key()
        site.figures["first_list_ms"] = run.press("@", ".py")
        site.figures["scattered_letters_ms"] = run.press("zzndlo", "zz/far_")


SCENARIOS = many_threads, commands, search, open_thread, reattach, complete_file
