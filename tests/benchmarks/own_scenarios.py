"""What only LinkCode can be asked: a large store, a running host, other threads and SSH."""

import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import threading
import time
import uuid
from pathlib import Path
from unittest import mock

from linkcode_tui.demo.model_api import text
from linkcode_tui.environments.local import LocalMachine
from linkcode_tui.model.items import Message
from linkcode_tui.model.threads import Thread
from linkcode_tui.store.database import Database
from linkcode_tui.store.paths import Paths
from tests.benchmarks import shared_scenarios
from tests.benchmarks.harness import AGENT, ENTER, Site, ms
from tests.benchmarks.scripted_agent import Author
from tests.benchmarks.terminal import now
from tests.support.agents import Claude
from tests.support.machine import Machine
from tests.support.sshd import Sshd


def store(site: Site, threads: int, is_searchable: bool = False, **long_threads: int) -> None:
    """Fill the database with short threads, and with named ones of the given lengths."""
    author = Author(site.seed)
    blocks = author.blocks()
    texts = [next(blocks) + next(blocks) for _ in range(200)]
    lengths = {f"No{n} " + author.words(3, 6): 2 for n in range(threads)} | long_threads
    rows, items = [], {}
    for number, (title, length) in enumerate(lengths.items()):
        place = {"agent": "scripted", "directory": str(site.project)}
        rows.append(
            Thread(id=f"t{number}", title=title, created_at=number, active_at=time.time(), **place)
        )
        for index in range(length):
            text = f"Last of {title}." if index == length - 1 else texts[index % len(texts)]
            items[f"t{number}", index] = Message(kind="assistant", text=text)
    with contextlib.closing(Database(Path(site.env["LINKCODE_HOME"], "linkcode.db"))) as database:
        said = [(thread, index, item.text) for (thread, index), item in items.items()]
        database.save(rows, items, searchable=said if is_searchable else ())


def command(site: Site, *arguments: str) -> float:
    started = now()
    words = [*site.plan.exe, *arguments]
    subprocess.run(words, env=site.env, cwd=site.project, check=True, capture_output=True)
    return now() - started


@contextlib.contextmanager
def host(site: Site):
    with subprocess.Popen(
        [*site.plan.exe, "serve"], env=site.env, stderr=subprocess.PIPE
    ) as server:
        server.stderr.readline()
        try:
            yield
        finally:
            server.terminate()


def launch_with_5000_threads(site: Site) -> None:
    store(site, 5_000)
    with site.open() as run:
        shared_scenarios.launch(run)
        run.wait_for("No4999", run.term.started)
        site.figures["sidebar_ms"] = ms(run.shown_at("No4999", run.term.started) - run.term.started)
        run.term.type("\x14j")
        for name, before, key, sign in (
            ("pin", "", "p", "Pinned"),
            ("filter", "/o12", "3", "No1239"),
        ):
            run.term.type(before)
            run.settle()
            at = run.term.type(key)
            site.figures[f"{name}_ms"] = ms(run.shown_at(sign, at) - at)


def search(site: Site) -> None:
    """200,000 messages. Each prefix of each query is timed from the host's own socket."""

    async def keystrokes() -> list[float]:
        machine = LocalMachine(Paths.inside(Path(site.env["LINKCODE_HOME"])))
        channel, times = await machine.connect(window=False), []
        author = Author(site.seed + 1)
        for query in (*(author.words(2, 3) for _ in range(5)), "Last of long7.", "登录", "C++ -b"):
            for length in range(2, len(query) + 1):
                started = now()
                await channel.environment.search(query[:length], 50)
                times.append(now() - started)
        await channel.close()
        return sorted(times)

    store(site, 0, is_searchable=True, **{f"long{n}": 1_000 for n in range(200)})
    with host(site):
        times = asyncio.run(keystrokes())
        site.figures["cli_ms"] = ms(command(site, "search", "Last of long7."))
    site.figures["median_ms"], site.figures["worst_ms"] = (
        ms(statistics.median(times)),
        ms(times[-1]),
    )


def open_thread(site: Site) -> None:
    store(site, 0, hundred=100, hundredthousand=100_000)
    with site.open() as run:
        run.first_key()
        site.figures.clear()
        for title in ("hundredthousand", "hundred"):
            run.term.type("\x14j")
            run.settle()
            at = run.term.type(ENTER)
            site.figures[f"{title}_items_ms"] = ms(run.shown_at(f"Last of {title}.", at) - at)


def reattach(site: Site) -> None:
    """To the first sight of a conversation: by becoming the host, then by joining one."""

    def first_sight() -> float:
        with site.open([*site.plan.exe, str(site.project)]) as run:
            run.wait_for("Last of old.", run.term.started)
            return ms(run.shown_at("Last of old.", run.term.started) - run.term.started)

    store(site, 20, old=100)
    site.figures["launch_ms"] = first_sight()
    with host(site):
        site.figures["attach_ms"] = first_sight()


def list_threads(site: Site) -> None:
    for count in (50, 5_000):
        store(site, count)
        with host(site):
            times = [command(site, "list") for _ in range(5)]
        site.figures[f"{count}_threads_ms"] = ms(statistics.median(times))


def typing_beside_20_streams(site: Site) -> None:
    with site.open() as run:
        run.warm_up()
        for _ in range(20):
            command(site, "run", "stream 3000 100", "--agent", "scripted", "--background")
        run.settle = lambda: None  # it is never idle now
        shared_scenarios.type_during_stream(run)


def remote_stream(site: Site) -> None:
    """The 10 s stream from another machine: bytes on the SSH link, and how late its end shows."""
    near, far = Machine(site.home), Machine(site.home / "far")
    with mock.patch.dict(os.environ), contextlib.closing(near), contextlib.closing(far):
        far.configure(scripted=AGENT)
        far.cli("run", "stream 5 0 1", "--agent", "scripted")
        with contextlib.closing(Sshd(near, far)) as sshd:
            near.configure(sshd.config, scripted=AGENT)
            site.env.update(PATH=near.variables["PATH"], LINKCODE_HOME=str(near.paths.data))
            with site.open() as run:
                run.wait_for("devbox  shop", run.term.started)
                run.wait_for("END1X", run.term.type("\x14j\r"))
                run.wait_for(*run.send("stream 5 0"))
                before = sshd.relay.bytes_down
                run.turn("stream 1000 100")
                site.figures["link_bytes"] = sshd.relay.bytes_down - before
                site.figures["delay_ms"] = ms(site.figures["shown_s"] - 9.99)


def import_history(site: Site) -> None:
    """Copies of a transcript that Claude Code wrote: 2,000 of them, then one repeated to 50 MB."""
    with contextlib.closing(Machine(site.home)) as machine:
        machine.write("shop/a.txt", Author(site.seed).prose() * 20)
        claude = Claude(machine)
        machine.model.scenes["work"] = [claude.run("cat a.txt"), text(Author(site.seed).prose())]
        claude.take_turn_outside("work")
    [original] = site.home.glob(".claude/projects/*/*.jsonl")
    content = original.read_text()
    for _ in range(2_000):
        original.with_stem(str(uuid.uuid4())).write_text(content)
    listing = round(command(site, "import", "--list", "--agent=claude"), 2)

    # Only what is said is repeated, which is the most work for each byte.
    rows = [
        row for row in map(json.loads, content.splitlines()) if row["type"] in ("user", "assistant")
    ]
    with original.with_stem("large").open("w") as large:
        parent = None
        while large.tell() < 50e6:
            for row in rows:
                row = row | {"parentUuid": parent, "uuid": (parent := str(uuid.uuid4()))}
                large.write(json.dumps(row) + "\n")
    with site.open() as run:
        run.warm_up()
        before, elapsed = run.term.rss_mib(), []
        importing = threading.Thread(
            target=lambda: elapsed.append(command(site, "import", "large", "--agent=claude"))
        )
        importing.start()
        run.echo(15)
        importing.join()
        site.figures["list_2000_s"] = listing
        site.figures["import_50mb_s"] = round(elapsed[0], 2)
        site.figures["added_rss_mib"] = round(run.term.rss_mib() - before, 1)


def complete_file(site: Site) -> None:
    """From the last key of a query to its match, in a repository of 100,000 files."""
    author = Author(site.seed)
    paths = {f"{author.name()}/{author.name()}/{author.name()}_{n}.py" for n in range(100_000)}
    empty_blob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    entries = "".join(
        f"100644 {empty_blob}\t{path}\n"
        for path in [*paths, "zz/" + "far_" * 15 + "/needle_one.py"]
    )
    for words in (["init", "-q"], ["update-index", "--index-info"]):
        subprocess.run(["git", *words], cwd=site.project, input=entries, text=True, check=True)
    with site.open() as run:
        run.warm_up()
        for name, keys, sign in (("open", "@", ".py"), ("scattered", "zzndlo", "zz/far_")):
            at = run.term.type(keys)
            site.figures[f"{name}_ms"] = ms(run.shown_at(sign, at) - at)
            run.settle()


OWN = (
    import_history,
    complete_file,
    launch_with_5000_threads,
    search,
    open_thread,
    reattach,
    list_threads,
    typing_beside_20_streams,
    remote_stream,
)
