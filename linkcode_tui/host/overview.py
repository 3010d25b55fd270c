"""What every client is told of the host as a whole."""

from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.host.workspaces import Workspaces
from linkcode_tui.model.feed import Overview


class Announcements:
    """Things that the user is to be told once, in whichever window comes first."""

    def __init__(self, store: ThreadStore) -> None:
        self._store = store
        self.current: str | None = None

    def announce_once(self, text: str) -> None:
        if text != self.current and not self._store.database.note("announced", text):
            self.current = text
            self._store.overview_changed()

    def announced(self, text: str) -> None:
        self._store.database.save_note("announced", text, "yes")
        self.current = None
        self._store.overview_changed()


def overview_of(
    configuration: Configuration,
    workspaces: Workspaces,
    store: ThreadStore,
    announcements: Announcements,
) -> Overview:
    return Overview(
        workspaces=workspaces.by_recent_use(),
        agents=configuration.agents(),
        settings=configuration.settings,
        config_file=str(configuration.paths.config_file),
        config_error=str(configuration.error) if configuration.error else None,
        storage_error=store.storage_error,
        announcement=announcements.current,
    )
