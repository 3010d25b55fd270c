"""Noticing when active threads in one repository have changed the same file."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Sequence

from linkcode_tui.git.diffing import fork_point
from linkcode_tui.git.objects import Objects
from linkcode_tui.host.thread.store import Observer, ThreadStore
from linkcode_tui.model.files.checkpoints import Step, changes_by_path
from linkcode_tui.model.files.review import Overlap
from linkcode_tui.model.thread.summary import Thread

NAMED_FILES = 10
NAMED_THREADS = 10


async def note_changed_files(
    store: ThreadStore, thread: Thread, steps: Sequence[Step], objects: Objects
) -> None:
    """Those that it touched, unless they are as they were, or as they are in its base."""
    top, thread_id = objects.location.top, thread.id
    history = changes_by_path([step for step in steps if step.checkout == top])
    start = {path: changes[0].old for path, changes in history.items()}
    if thread.worktree and (fork := await asyncio.to_thread(fork_point, top, thread.worktree.base)):
        start = dict.fromkeys(history) | await asyncio.to_thread(objects.entries_in, fork, history)
    latest = (changes[-1] for changes in history.values())
    files = sorted(it.name for it in latest if it.is_known and it.new != start[it.path])
    store.database.save_note("changed", thread_id, json.dumps(files))
    for observer in store.observers:
        observer.files_changed(thread_id)


class Overlaps(Observer):
    def __init__(self, store: ThreadStore) -> None:
        self._store = store
        self._files: dict[str, list[str]] = {}
        self._due: set[str] = set()
        self._active = {t.id: t.repository for t in store.threads.values() if _is_active(t)}

    def files_changed(self, thread_id: str) -> None:
        self._files.pop(thread_id, None)
        self._compare_soon(self._active.get(thread_id))

    def thread_changed(self, thread_id: str) -> None:
        thread, before = self._store.threads.get(thread_id), self._active.get(thread_id)
        repository = thread.repository if thread and _is_active(thread) else None
        if repository != before:
            self._active[thread_id] = repository
            self._compare_soon(before)
            self._compare_soon(repository if self._files_of(thread_id) else None)

    def _compare_soon(self, repository: str | None) -> None:
        if repository and repository not in self._due:
            self._due.add(repository)
            asyncio.get_running_loop().call_soon(self._compare, repository)

    def _files_of(self, thread_id: str) -> list[str]:
        if thread_id not in self._files:
            stored = self._store.database.note("changed", thread_id)
            self._files[thread_id] = json.loads(stored or "[]")
        return self._files[thread_id]

    def _compare(self, repository: str) -> None:
        self._due.discard(repository)
        threads = [t for t in self._store.threads.values() if t.repository == repository]
        writers: defaultdict[str, list[Thread]] = defaultdict(list)
        for thread in sorted(filter(_is_active, threads), key=lambda it: -it.created_at):
            for path in self._files_of(thread.id):
                writers[path].append(thread)
        for thread in threads:
            shared: defaultdict[str, list[str]] = defaultdict(list)
            for path in self._files_of(thread.id) if _is_active(thread) else ():
                for other in writers[path][: NAMED_THREADS + 1]:
                    if (other.race_id or other.id) != (thread.race_id or thread.id):
                        shared[other.id].append(path)
            overlaps = tuple(
                Overlap(thread_id=other_id, files=tuple(files[:NAMED_FILES]), count=len(files))
                for other_id, files in list(shared.items())[:NAMED_THREADS]
            )
            if overlaps != thread.overlaps:
                self._store.change(
                    thread.id, self._store.record(thread.id).place.overlapping(overlaps)
                )


def _is_active(thread: Thread) -> bool:
    return not thread.settled and thread.repository is not None
