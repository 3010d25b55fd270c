"""The worktrees that LinkCode has made: making them ready, and removing them."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import worktrees
from linkcode_tui.git.location import repository_of
from linkcode_tui.git.user import as_user
from linkcode_tui.host.changes.checkouts import Checkouts
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.shell import Shells, shell_command
from linkcode_tui.host.thread.state import ThreadState
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import Cancelled
from linkcode_tui.model.files.worktrees import Leftover, Worktree
from linkcode_tui.model.text import plural
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.rows import readable
from linkcode_tui.wire.jobs import Cancellation, past_cancelling

RETRY_HINT = "Your message is still queued: fix that, then choose Send now or send another."


class ManagedWorktrees:
    def __init__(
        self,
        store: ThreadStore,
        configuration: Configuration,
        launcher: Launcher,
        checkouts: Checkouts,
    ) -> None:
        self._store = store
        self._configuration = configuration
        self._launcher = launcher
        self._checkouts = checkouts
        self._making: dict[str, asyncio.Task[None]] = {}
        self._setting_up: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def known(self) -> list[Worktree]:
        return readable(Worktree.model_validate_json, self._store.database.notes("worktree"))

    def containing(self, directory: str) -> Worktree | None:
        return next((it for it in self.known() if Path(directory).is_relative_to(it.path)), None)

    async def require_base(self, thread: Thread) -> None:
        await asyncio.to_thread(worktrees.usable_base, thread.workspace, thread.base_branch)

    async def bases_for(self, thread: Thread) -> list[str]:
        await asyncio.to_thread(worktrees.usable_base, thread.workspace, None)
        return await asyncio.to_thread(worktrees.branches, thread.workspace)

    async def prepare(self, state: ThreadState, shells: Shells, variables: Variables) -> None:
        """All that has to be done before the thread's first turn."""
        try:
            # This is shielded, since a stop must not leave half a worktree.
            if state.thread.wants_worktree:
                if (making := self._making.get(thread_id := state.thread.id)) is None:
                    making = asyncio.create_task(self._make(state, variables))
                    self._making[thread_id] = making
                    making.add_done_callback(lambda _: self._making.pop(thread_id))
                await asyncio.shield(making)
            if worktree := state.thread.worktree:
                async with self._setting_up[worktree.path]:
                    worktree = self.containing(worktree.path) or worktree
                    if not worktree.is_set_up:
                        worktree = await self._set_up(worktree, state, shells, variables)
                        self._register(worktree)
                state.change(state.record.place.in_worktree(worktree, state.thread.directory))
        except (LinkCodeError, OSError, ValueError) as error:  # ValueError: a bad pattern
            cause = error.message if isinstance(error, LinkCodeError) else str(error)
            message = f"The worktree is not ready. {cause.rstrip('.')}."
            raise LinkCodeError(message, RETRY_HINT) from error

    async def made(self, thread_id: str | None = None) -> None:
        """Wait for this thread's, or for all that are being made."""
        making = (task for owner, task in self._making.items() if thread_id in (None, owner))
        await asyncio.gather(*making, return_exceptions=True)

    async def run(
        self, name: str, command: str, thread: Thread, shells: Shells, variables: Variables
    ) -> int:
        """One of the workspace's commands, shown in the conversation. Gives its exit status."""
        words = shell_command("/bin/sh", command)
        variables = {**variables, "LINKCODE_WORKSPACE": thread.workspace}
        process = await self._launcher.spawn(words, thread.directory, variables)
        try:
            return await asyncio.shield(shells.follow(process, command, name))
        finally:
            await process.end()

    async def inspect(self, worktree: Worktree, but_for: str | None = None) -> Leftover:
        now, losses = time.time(), await asyncio.to_thread(worktrees.losses, worktree)
        users = {
            it.id: it.title or "a new task" for it in self._users_of(worktree) if it.id != but_for
        }
        return Leftover(worktree=worktree, losses=tuple(losses), threads=users, inspected_at=now)

    def is_alone(self, thread: Thread) -> bool:
        """Whether it has a worktree in which no other thread has begun."""
        if thread.worktree is None:
            return False
        return all(it.is_draft for it in self._users_of(thread.worktree) if it.id != thread.id)

    async def remove(
        self, path: str, accepted_losses: Sequence[str], inspected_at: float = 0
    ) -> str:
        """Only if nothing would be lost that the user has not seen. Returns what was done."""
        if (worktree := self.containing(path)) is None:
            hint = "`linkcode worktrees` lists them."
            raise LinkCodeError(f"{path} is not one of LinkCode's worktrees.", hint)
        async with contextlib.AsyncExitStack() as held:
            checkout = await self._checkouts.find(worktree.path)
            try:
                if checkout and checkout.top == worktree.path:
                    await held.enter_async_context(self._checkouts.changing(checkout.location))
                repository = await asyncio.to_thread(worktrees.repository_for, worktree)
                await held.enter_async_context(self._checkouts.changing_worktrees(repository or ""))
                await self._require_nothing_unseen(worktree, accepted_losses, inspected_at)
            except LinkCodeError as error:
                cause = f"Kept the worktree of {worktree.branch}: {error.message}"
                raise LinkCodeError(cause, error.hint) from error
            return await past_cancelling(self._remove(worktree, repository))

    def _users_of(self, worktree: Worktree) -> list[Thread]:
        threads = self._store.threads.values()
        return [it for it in threads if f"{it.directory}/".startswith(f"{worktree.path}/")]

    async def _require_nothing_unseen(
        self, worktree: Worktree, accepted_losses: Sequence[str], inspected_at: float
    ) -> None:
        hint, found = (
            "See Clean up worktrees, or `linkcode worktrees`.",
            await self.inspect(worktree),
        )
        if found.threads:
            raise LinkCodeError(
                f"it is used by {', '.join(found.threads.values())}.", "Close that first."
            )
        if unseen := [loss for loss in found.losses if loss not in accepted_losses]:
            more = f" and {plural(len(unseen) - 1, 'other thing')}" if unseen[1:] else ""
            raise LinkCodeError(f"it holds {unseen[0]}{more}.", hint)
        if found.losses and inspected_at:
            newer = await asyncio.to_thread(worktrees.changed_since, worktree, inspected_at)
            if newer:
                raise LinkCodeError(f"{newer} has changed since you looked.", hint)

    async def _remove(self, worktree: Worktree, repository: str | None) -> str:
        is_base = any(other.base == worktree.branch for other in self.known())
        try:
            done = await asyncio.to_thread(
                worktrees.remove, worktree, repository, keep_branch=is_base
            )
        except OSError as error:
            raise LinkCodeError(f"Cannot remove {worktree.path}: {error}.") from error
        self._store.database.save_note("worktree", worktree.path, "")
        await self._checkouts.forget_files({worktree.path})
        return done

    def _register(self, worktree: Worktree) -> None:
        self._store.database.save_note("worktree", worktree.path, worktree.model_dump_json())

    async def _make(self, state: ThreadState, variables: Variables) -> None:
        thread = state.thread
        repository = await asyncio.to_thread(repository_of, thread.workspace)
        # git cannot add two at once, and a name is free only until the next is made.
        async with self._checkouts.changing_worktrees(repository):
            worktree = await asyncio.to_thread(
                worktrees.planned,
                thread.workspace,
                self._configuration.paths.worktrees,
                thread.queue[0].text if thread.queue else thread.title,
                self._configuration.settings.branch_prefix,
                thread.base_branch,
            )
            # It is registered first, so that a crash cannot leave an unknown worktree.
            self._register(worktree)
            try:
                await as_user(variables, partial(worktrees.add, worktree))
            except LinkCodeError:
                self._store.database.save_note("worktree", worktree.path, "")
                with contextlib.suppress(OSError):
                    Path(worktree.path).rmdir()
                raise
        try:
            await as_user(variables, partial(worktrees.fill, worktree))
        except LinkCodeError:
            async with self._checkouts.changing_worktrees(repository):
                await self._remove(worktree, repository)
            raise
        directory = await asyncio.to_thread(worktrees.directory_in, worktree)
        state.change(state.record.place.in_worktree(worktree, directory).on_branch(worktree.branch))
        self._store.try_to_save()

    async def _set_up(
        self, worktree: Worktree, state: ThreadState, shells: Shells, variables: Variables
    ) -> Worktree:
        thread = state.thread
        try:
            await as_user(variables, partial(worktrees.run_checkout_hook, worktree))
        except Cancelled:
            pass
        except LinkCodeError as error:
            state.add_notice("The worktree was made, but a git hook failed.", error.message)
        if Cancellation().is_set():  # The thread was stopped meanwhile.
            raise asyncio.CancelledError
        setup = await self._launcher.trust.setup_of(thread.workspace)
        patterns = setup.copy_files or ()
        copied = await asyncio.to_thread(worktrees.copy_in, worktree, thread.directory, patterns)
        if setup.setup and await self.run("Setup", setup.setup, thread, shells, variables):
            raise LinkCodeError("Its setup command failed.")
        if await asyncio.to_thread(worktrees.lacks_submodules, thread.directory):
            hint = "To fill them, put `git submodule update --init` in the workspace's setup."
            state.add_notice("Submodules are empty in a new worktree.", hint)
        return worktree.but(is_set_up=True, copied=copied)
