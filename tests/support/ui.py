"""The real app in this process, driven by keys and read from its screen."""

import asyncio
import contextlib

from textual import events
from textual.keys import _character_to_key

from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.ui.app import LinkCodeApp
from linkcode_tui.ui.dialogs.choices import ChoiceDialog
from linkcode_tui.ui.launch import Launch
from tests.support.waiting import PATIENCE, eventually


def end_host(local):
    if local.host:
        local.host.terminate()
        local.host.join()


@contextlib.asynccontextmanager
async def opened(machine, size=(120, 32), agent=None, directory=None):
    local = LocalMachine(machine.paths)
    app = LinkCodeApp(Launch(local, str(directory or machine.project), agent))
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            ui = Ui(pilot)
            await ui.is_ready()
            yield ui
    finally:
        await asyncio.to_thread(end_host, local)


class WindowState:
    """What tests read of a window, wherever the app keeps it."""

    def __init__(self, app):
        self._app = app

    def __getattr__(self, name):
        context = self._app.assembled.context
        return getattr(context.view if name in ("current", "target") else context.mirrors, name)


class Ui:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app
        self.app.window = WindowState(self.app)

    @property
    def context(self):
        return self.app.assembled.context

    @property
    def thread(self):
        return self.context.view.current.thread

    @property
    def draft(self):
        return self.app.main.composer.text

    @property
    def has_dialog(self):
        return self.context.dialogs.is_open

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        """What the topmost screen shows, and the toasts, which wrap."""
        toasts = [toast.message for toast in self.app._notifications]
        return "\n".join([*self.lines, *toasts])

    async def until(self, condition):
        return await eventually(condition, lambda: self.text)

    async def is_ready(self):
        await self.until(lambda: self.app.assembled and self.context.drafts.is_loaded)

    async def shows(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def reaches(self, status):
        await self.until(lambda: self.thread.status == status)

    async def press(self, *keys):
        for key in keys:
            character = key if len(key) == 1 else None
            event = events.Key(_character_to_key(key) if character else key, character)
            await self.app.on_event(event)
        await asyncio.wait_for(self.app.keyboard.drained(), PATIENCE)

    async def type(self, text):
        await self.press(*text)

    async def paste(self, text):
        await self.app.on_event(events.Paste(text))
        await self.press()

    async def drag(self, start, end):
        for kind, offset in ((events.MouseDown, start), (events.MouseUp, end)):
            await self.app.on_event(kind(None, *offset, 0, 0, 1, False, False, False))

    async def send(self, text):
        before = self.thread.accepted_ids
        await self.paste(text)
        await self.press("enter")
        await self.until(lambda: self.thread.accepted_ids != before)

    async def turn(self, text):
        await self.send(text)
        await self.reaches("idle")

    async def pick(self, words):
        await self.until(lambda: self.has_dialog)
        await self.press(*words, "enter")

    async def run(self, command):
        await self.press("ctrl+k")
        await self.pick(command)

    async def select(self, label):
        await self.press("ctrl+l")
        await self.pick(label)

    async def switch_to(self, label):
        await self.select(label)
        await self.until(lambda: label.partition(": ")[2] in self.lines[-2])

    async def is_asked(self, *texts):
        """Wait until a prompt showing these takes answers."""

        def is_armed():
            screen = self.app.screen
            return isinstance(screen, ChoiceDialog) and screen.is_mounted and screen.choices.armed

        await self.until(lambda: is_armed() and all(text in self.text for text in texts))

    async def answer(self, number, *texts):
        await self.is_asked(*texts)
        await self.press(str(number), "enter")
