"""A host without a window, for tests that would only wait for one."""

import asyncio
import contextlib
import uuid

from linkcode_tui.client.workflows.paging import items_from
from linkcode_tui.host.server.local import LocalMachine
from tests.support.ui import end_host
from tests.support.waiting import PATIENCE


@contextlib.asynccontextmanager
async def hosted(machine):
    local = LocalMachine(machine.paths)
    try:
        channel = await local.connect(window=False)
        yield Client(channel.environment, str(machine.project))
    finally:
        await asyncio.to_thread(end_host, local)


class Client:
    def __init__(self, environment, directory):
        self.environment = environment
        self._directory = directory

    async def send(self, text, thread=None, agent=None):
        thread = thread or await self.environment.create_draft(self._directory, agent)
        await self.environment.send(thread.id, uuid.uuid4().hex, text)
        return thread

    async def until(self, thread, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition(thread := await self.environment.thread(thread.id)):
                await asyncio.sleep(0.02)
        return thread

    async def turn(self, text, thread=None, agent=None):
        return await self.until(await self.send(text, thread, agent), lambda it: not it.at_work)

    async def items(self, thread):
        return await items_from(self.environment, thread.id, 0)

    async def texts(self, thread):
        return [item.text for item in await self.items(thread)]
