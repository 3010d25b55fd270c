"""Applying this machine's settings to the window as they change."""

from collections.abc import Callable

from linkcode_tui.client.mirror import Mirror, Mirrors
from linkcode_tui.client.ssh import RemoteMachine
from linkcode_tui.model.feed import Changes
from linkcode_tui.model.settings import EnvironmentSettings
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.ui.controllers.base import Controller
from linkcode_tui.ui.startup import Launch
from linkcode_tui.ui.state.feedback import Feedback
from linkcode_tui.ui.state.keymap import Keymap
from linkcode_tui.ui.state.view import View


class Preferences(Controller):
    """Applies the theme and the keys, and connects to the environments that are listed."""

    def __init__(
        self,
        launch: Launch,
        mirrors: Mirrors,
        view: View,
        keymap: Keymap,
        feedback: Feedback,
        use_theme: Callable[[str, bool], None],
    ) -> None:
        self._launch = launch
        self._mirrors = mirrors
        self._view = view
        self._keymap = keymap
        self._feedback = feedback
        self._use_theme = use_theme
        self._remotes: dict[str, EnvironmentSettings] = {}

    def mirror_updated(
        self, mirror: Mirror, changes: Changes | None, before: dict[str, Thread]
    ) -> None:
        if mirror is self._mirrors.local and changes and changes.overview:
            settings = self._mirrors.settings
            self._use_theme(settings.theme, settings.ascii_glyphs)
            self._keymap.override(settings.keys)
            self._connect(settings.environments)

    def _connect(self, wanted: dict[str, EnvironmentSettings]) -> None:
        for name, settings in list(self._remotes.items()):
            if wanted.get(name) != settings:
                self._disconnect(name)
        for name, settings in wanted.items():
            if name not in self._remotes:
                self._remotes[name] = settings
                self._mirrors.add(name, RemoteMachine(name, settings, self._launch.machine.paths))

    def _disconnect(self, name: str) -> None:
        del self._remotes[name]
        self._mirrors.remove(name)
        if self._view.current and self._view.current.mirror.name == name:
            local, directory = self._mirrors.local, self._launch.directory
            self._feedback.start(self._view.open_new_task(local, directory, None, keep_text=True))
