"""Filling a site's database, and reaching its host without a window."""

import contextlib
import functools
import subprocess
import time
from collections.abc import AsyncIterator
from pathlib import Path
from unittest import mock

from linkcode_tui.client.environment import Environment
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.conversation.items import Message
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.store import search
from linkcode_tui.store.database import Database
from linkcode_tui.store.paths import Paths
from tests.benchmarks.harness import Site
from tests.benchmarks.scripted_agent import Author
from tests.benchmarks.terminal import now


def store(site: Site, threads: int, is_searchable: bool = False, **long_threads: int) -> None:
    """Fill the database with short threads, and with named ones of the given lengths."""
    author = Author(site.seed)
    blocks = author.blocks()
    texts = [next(blocks) for _ in range(200)]
    lengths = {f"No{n} " + author.words(3, 6): 2 for n in range(threads)} | long_threads
    rows, items = [], {}
    for number, (title, length) in enumerate(lengths.items()):
        place, filing = Place(str(site.project)), Filing(number, time.time(), title=title)
        rows.append(ThreadRecord(f"t{number}x", Agent("scripted"), place, filing))
        for index in range(length):
            text = f"Last of {title}." if index == length - 1 else texts[index % len(texts)]
            items[f"t{number}x", index] = Message(kind="assistant", text=text)
    database = Database(Path(site.env["LINKCODE_HOME"], "linkcode.db"))
    # The texts repeat, so each is prepared for the index once. The index comes out the same.
    once_each = mock.patch.object(search, "_shaped", functools.cache(search._shaped))
    with contextlib.closing(database), once_each:
        said = [(thread, index, item.text) for (thread, index), item in items.items()]
        database.save(rows, items, searchable=said if is_searchable else ())


def command(site: Site, *arguments: str, status: int = 0) -> float:
    """How many seconds it took."""
    started = now()
    words = [*site.plan.exe, *arguments]
    done = subprocess.run(
        words, env=site.env, cwd=site.project, capture_output=True, timeout=site.plan.cap_s
    )
    assert done.returncode == status, done.stderr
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


@contextlib.asynccontextmanager
async def connected(site: Site) -> AsyncIterator[Environment]:
    """To a host that is running already, with the site's variables for its agents."""
    machine = LocalMachine(Paths.inside(Path(site.env["LINKCODE_HOME"])))
    channel = await machine.connect(window=False)
    try:
        await channel.environment.use_variables(site.env)
        yield channel.environment
    finally:
        await channel.close()
