import asyncio
import uuid

import pytest

from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.thread.selection import Selection
from tests.support.repositories import commit_files
from tests.support.ui import end_host
from tests.support.waiting import PATIENCE


@pytest.fixture
def shop(machine):
    commit_files(machine, a_txt="one\n", b_txt="one\n", _gitignore=".env\n*.log\n")
    return machine.project


class Host:
    """The operations that every client uses, on a host in this process."""

    def __init__(self, machine, environment):
        self.machine = machine
        self.environment = environment

    def __getattr__(self, name):
        return getattr(self.environment, name)

    async def draft(self, agent=None, *, worktree=False, base=None, directory=None):
        place, flags = str(directory or self.machine.project), Selection(policy="bypass")
        thread = await self.create_draft(place, agent, None, flags)
        if worktree:
            await self.choose_mode(thread.id, True, base)
        return thread.id

    async def until(self, thread_id, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition(thread := await self.thread(thread_id)):
                await self.changes()
        return thread

    async def say(self, thread_id, text):
        await self.send(thread_id, uuid.uuid4().hex, text)

    async def turn(self, thread_id, text):
        await self.say(thread_id, text)
        thread = await self.until(thread_id, lambda thread: not thread.at_work)
        await self.mark_read(thread_id, 0)
        return thread

    async def texts(self, thread_id):
        return [item.text for item in (await self.items(thread_id, 0, 1_000)).values()]

    async def changed(self, thread_id, scope="thread"):
        files = (await self.changeset(thread_id, scope)).files
        return [f"{file.letter} {file.label}" for file in files]

    async def rewind_to(self, thread_id, number, files="own", conversation=True):
        index = (await self.turns(thread_id))[number - 1].index
        preview = await self.preview_rewind(thread_id, index)
        await self.rewind(thread_id, index, files, conversation, preview.token)
        return preview


@pytest.fixture
async def host(machine, shop):
    machine.configure("generate_titles = false")
    local = LocalMachine(machine.paths)
    channel = await local.connect(window=False)
    yield Host(machine, channel.environment)
    await asyncio.to_thread(end_host, local)
