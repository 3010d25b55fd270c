"""Turning agents' own conversations into threads.

List `environment.history(agent)` for each agent in the order of `nearest_first`. To import several,
call `import_each`, whose `on_next` is for showing progress, and report its failures.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.agents import HistoryEntry
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.thread.summary import Thread


class Imported(NamedTuple):
    threads: list[Thread]
    failures: list[tuple[HistoryEntry, LinkCodeError]]


def nearest_first(entries: Iterable[HistoryEntry], here: str) -> list[HistoryEntry]:
    """Those of the directory `here`, then the rest, each with the newest first."""
    return sorted(entries, key=lambda entry: (entry.directory != here, -entry.updated_at))


async def import_each(
    environment: Environment,
    entries: Iterable[HistoryEntry],
    on_next: Callable[[int, HistoryEntry], None],
) -> Imported:
    """One that fails does not stop the rest, but a lost host does. `on_next` counts from 1."""
    imported = Imported([], [])
    for number, entry in enumerate(entries, 1):
        on_next(number, entry)
        try:
            imported.threads.append(await environment.import_history(entry.agent, entry.history_id))
        except Disconnected:
            raise
        except LinkCodeError as error:
            imported.failures.append((entry, error))
    return imported
