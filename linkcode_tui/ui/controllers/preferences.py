"""Applying this machine's settings to the window as they change."""

import asyncio

from linkcode_tui.client.ssh import RemoteMachine
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.settings import EnvironmentSettings
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.keymap import Keymap
from linkcode_tui.ui.mirror import Link
from linkcode_tui.ui.theme import look_for
from linkcode_tui.ui.window import Feature, Window


class Preferences(Feature):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._remotes: dict[str, tuple[EnvironmentSettings, asyncio.Task[None]]] = {}

    def link_updated(self, link: Link, changes: Changes | None, before: dict[str, Thread]) -> None:
        window = self.window
        if link is window.local and changes and changes.overview:
            settings = window.settings
            colours = window.app.console.color_system
            window.app.use_look(look_for(settings.theme, settings.ascii_glyphs, colours))
            window.keymap = Keymap(settings.keys)
            self._connect(settings.environments)

    def _connect(self, wanted: dict[str, EnvironmentSettings]) -> None:
        window = self.window
        for name, (settings, task) in list(self._remotes.items()):
            if wanted.get(name) != settings:
                task.cancel()
                del self._remotes[name]
                dropped = window.links.pop(name)
                if window.current and window.current.link is dropped:
                    directory = window.app.launch.directory
                    window.start(window.new_draft(window.local, directory, None, keep_text=True))
        for name, settings in wanted.items():
            if name not in self._remotes:
                machine = RemoteMachine(name, settings, window.app.launch.machine.paths)
                link = window.links[name] = Link(name, machine, window.link_updated)
                self._remotes[name] = settings, window.start(link.keep_up())
