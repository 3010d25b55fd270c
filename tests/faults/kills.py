"""`kill -9` of the host or an agent at seeded moments.

python -m tests.faults.kills COUNT [FIRST_SEED]
"""

import asyncio
import contextlib
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import traceback
import uuid
from pathlib import Path

import psutil

from linkcode_tui.agents.descendants import TAG_VARIABLE
from linkcode_tui.client.channel import Channel, calls_over
from linkcode_tui.client.workflows.paging import items_from
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.thread.selection import Selection
from tests.support.agents import AGENTS
from tests.support.machine import LINKCODE, Machine
from tests.support.waiting import PATIENCE, eventually

MESSAGES = 4


class Story:
    """One thread's user, who remembers what LinkCode has promised."""

    def __init__(self, machine, agent, seed):
        self.machine, self.agent, self.seed = machine, agent, seed
        self.rng = random.Random(seed)
        self.accepted = []
        self.finished = []
        """The conversation as it was last seen at the end of a turn."""

    async def connect(self):
        if self.machine.host() is None:
            host = subprocess.Popen(
                [LINKCODE, "serve"], env=self.machine.variables, stderr=subprocess.PIPE
            )
            assert b"Serving" in (said := host.stderr.readline()), said
        streams = await LocalMachine(self.machine.paths).open_socket()
        self.channel = await Channel.open(*calls_over(*streams), window=False)
        self.host = self.channel.environment
        await self.host.use_variables(self.machine.variables)

    def prompt(self, number):
        name = f"{self.seed}-{number}"
        match self.rng.randrange(3):
            case 0:
                return f"say: {name}"
            case 1:
                return f"words: {20 + number}"
        # It leaves a child behind that is in no process group of the agent's.
        detach = "import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(999)"
        command = f"{sys.executable} -ISc '{detach}' >/dev/null 2>&1; touch {name}"
        self.machine.model.scenes[f"run {name}"] = [self.agent.run(command)]
        return f"run {name}"

    async def send(self, text):
        await self.host.send(self.id, uuid.uuid4().hex, text)
        self.accepted.append(text)

    async def work(self, plan, progress):
        """Each message either waits for the turn before it, or queues behind it."""
        for text, waits in plan:
            await self.send(text)
            progress.release()
            while waits and (thread := await self.host.thread(self.id)).at_work:
                for request in thread.requests:
                    await self.answer(request)
                await self.host.changes()
            if waits and thread.status == "idle":
                self.finished = await items_from(self.host, self.id, 0)

    async def answer(self, request):
        with contextlib.suppress(LinkCodeError):  # it expires with its agent
            await self.host.answer(request.id, Answer(decision="allow"))

    async def at_rest(self):
        while (thread := await self.host.thread(self.id)).at_work:
            await self.host.changes()
        return thread

    def tagged(self):
        found = []
        for process in self.machine.processes():
            with contextlib.suppress(psutil.Error):
                if process.environ().get(TAG_VARIABLE, "").endswith(self.id):
                    found.append(process)
        return found

    def agent_under(self, host):
        """Not the second Pi that writes a title."""
        children = {*self.tagged()} & {*host.children()}
        return min(children, key=lambda child: child.create_time(), default=None)

    async def kill(self, victim):
        await self.connect()
        directory = str(self.machine.project)
        self.id = (await self.host.create_draft(directory, self.agent.name, flags=Selection())).id
        plan = [
            (self.prompt(n), n == MESSAGES - 1 or self.rng.random() < 0.6) for n in range(MESSAGES)
        ]
        progress = asyncio.Semaphore(0)
        working = asyncio.create_task(self.work(plan, progress))
        for _ in range(self.rng.randint(1, MESSAGES)):
            await progress.acquire()
        await asyncio.sleep(1.5 * self.rng.random() ** 3)  # most often just after a message
        host = psutil.Process(self.channel.greeting.pid)
        if victim == "host":
            host.kill()
            with contextlib.suppress(Disconnected):
                await working
            await self.channel.close()
            await eventually(lambda: not self.machine.processes(), self.machine.processes)
            check_integrity(self.machine.paths.database)
            await self.connect()
        else:
            agent = await eventually(lambda: self.agent_under(host))
            working.cancel()
            agent.kill()
            while (await self.host.thread(self.id)).status != "stopped":
                # A message that was on its way has rightly started another.
                if (successor := self.agent_under(host)) not in (None, agent):
                    (agent := successor).kill()
                await asyncio.sleep(0.02)
            assert not self.tagged(), self.tagged()

    async def check(self):
        thread, items = await self.host.thread(self.id), await items_from(self.host, self.id, 0)
        assert (thread.status, thread.requests) == ("stopped", ())
        kept = [it.text for it in items if it.kind == "user"] + [it.text for it in thread.queue]
        # The last may have been stored but not yet acknowledged.
        assert sorted(self.accepted) in (sorted(kept), sorted(kept[:-1])), (self.accepted, kept)
        assert items[: len(self.finished)] == self.finished, (self.finished, items)
        assert all(item.status != "running" for item in items if item.kind == "tool"), items

        for message in thread.queue:
            await self.host.withdraw(self.id, message.id)
        await self.send("recall")
        thread, after = await self.at_rest(), await items_from(self.host, self.id, len(items))
        assert thread.error is None and after[-1].text.startswith("I recall"), (items, after)
        # An agent that is killed in its first moments has written no history.
        said = [item.kind for item in after if "no longer has this conversation" not in item.text]
        assert said == ["user", "assistant"], (items, after)
        await self.host.stop(self.id)
        assert not self.tagged(), self.tagged()


def check_integrity(database):
    """On a copy, so that the next host is the one to recover the log."""
    with tempfile.TemporaryDirectory() as folder:
        for file in database.parent.glob(f"{database.name}*"):
            shutil.copy(file, folder)
        with contextlib.closing(sqlite3.connect(Path(folder, database.name))) as copy:
            assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


async def survive(machine, agent, victim, seed):
    story = Story(machine, agent, seed)
    try:
        async with asyncio.timeout(3 * PATIENCE):
            await story.kill(victim)
            await story.check()
    finally:
        await story.channel.close()
    assert "Traceback" not in machine.log, machine.log


async def main(count, first=0):
    """Every agent in turn, all on one database."""
    failed = []
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Machine(Path(home))) as machine:
        agents = [kind(machine) for kind in AGENTS]
        for agent in agents:
            agent.set_up()
        for seed in range(first, first + count):
            agent = agents[seed % len(agents)]
            victim = ("host", "agent")[seed // len(agents) % 2]
            try:
                await survive(machine, agent, victim, seed)
            except Exception:
                traceback.print_exc()
                failed.append(seed)
                for process in machine.processes():
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                machine.paths.log_file.unlink(missing_ok=True)
            print(seed, agent.name, victim, "FAILED" if seed in failed else "ok", flush=True)
    print(f"{count - len(failed)} of {count} survived")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*map(int, sys.argv[1:]))))
