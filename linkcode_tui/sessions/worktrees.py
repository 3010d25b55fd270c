"""The worktrees that LinkCode has made: making them ready, and removing them."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from linkcode_tui.agents.base import Variables
from linkcode_tui.git import worktrees
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import plural
from linkcode_tui.model.threads import Thread
from linkcode_tui.model.worktrees import Leftover, Worktree
from linkcode_tui.sessions.configuration import Configuration
from linkcode_tui.sessions.launcher import Launcher
from linkcode_tui.sessions.records import Records
from linkcode_tui.sessions.shell import Shells, shell_command
from linkcode_tui.sessions.state import ThreadState
from linkcode_tui.store.rows import readable

RETRY_HINT = "Your message is still queued: fix that, then choose Send now or send another."


class Worktrees:
    def __init__(self, records: Records, configuration: Configuration, launcher: Launcher) -> None:
        self._records = records
        self._configuration = configuration
        self._launcher = launcher
        self._making: set[asyncio.Task[None]] = set()
        # git cannot add two at once, and a name is free only until the next is made.
        self._changing = asyncio.Lock()
        self._setting_up: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def known(self) -> list[Worktree]:
        return readable(Worktree.model_validate_json, self._records.database.notes("worktree"))

    def containing(self, directory: str) -> Worktree | None:
        return next((it for it in self.known() if Path(directory).is_relative_to(it.path)), None)

    async def require_base(self, thread: Thread) -> None:
        await asyncio.to_thread(worktrees.usable_base, thread.workspace, thread.base_branch)

    async def prepare(self, state: ThreadState, shells: Shells, variables: Variables) -> None:
        """All that has to be done before the thread's first turn."""
        try:
            if state.thread.wants_worktree:  # a stop must not leave half of one
                self._making.add(making := asyncio.create_task(self._make(state, variables)))
                making.add_done_callback(self._making.discard)
                await asyncio.shield(making)
            if worktree := state.thread.worktree:
                async with self._setting_up[worktree.path]:
                    worktree = self.containing(worktree.path) or worktree
                    if not worktree.is_set_up:
                        worktree = await self._set_up(worktree, state, shells, variables)
                        self._register(worktree)
                state.update(worktree=worktree)
        except (LinkCodeError, OSError, ValueError) as error:  # ValueError: a bad pattern
            cause = error.message if isinstance(error, LinkCodeError) else str(error)
            message = f"The worktree is not ready. {cause.rstrip('.')}."
            raise LinkCodeError(message, RETRY_HINT) from error

    async def made(self) -> None:
        """Wait for those that are being made."""
        await asyncio.gather(*self._making, return_exceptions=True)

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
        losses = await asyncio.to_thread(worktrees.losses, worktree)
        users = {
            thread.id: thread.title or "a new task"
            for thread in self._records.threads.values()
            if thread.id != but_for and f"{thread.directory}/".startswith(f"{worktree.path}/")
        }
        return Leftover(worktree=worktree, losses=tuple(losses), threads=users)

    async def remove(self, path: str, accepted_losses: Sequence[str]) -> str:
        """Only if nothing would be lost that the user has not seen. Returns what was done."""
        async with self._changing:
            if (worktree := self.containing(path)) is None:
                hint = "`linkcode worktrees` lists them."
                raise LinkCodeError(f"{path} is not one of LinkCode's worktrees.", hint)
            found = await self.inspect(worktree)
            if found.threads:
                cause = f"it is used by {', '.join(found.threads.values())}."
                raise LinkCodeError(
                    f"Kept the worktree of {worktree.branch}: {cause}", "Close that first."
                )
            if unseen := [loss for loss in found.losses if loss not in accepted_losses]:
                more = f" and {plural(len(unseen) - 1, 'other thing')}" if unseen[1:] else ""
                raise LinkCodeError(
                    f"Kept the worktree of {worktree.branch}: it holds {unseen[0]}{more}.",
                    "See Clean up worktrees, or `linkcode worktrees`.",
                )
            is_base = any(other.base == worktree.branch for other in self.known())
            done = await asyncio.to_thread(worktrees.remove, worktree, keep_branch=is_base)
            self._records.database.save_note("worktree", worktree.path, "")
            return done

    def _register(self, worktree: Worktree) -> None:
        self._records.database.save_note("worktree", worktree.path, worktree.model_dump_json())

    async def _make(self, state: ThreadState, variables: Variables) -> None:
        async with self._changing:
            if not (thread := state.thread).wants_worktree:
                return
            worktree = await asyncio.to_thread(
                worktrees.planned,
                thread.workspace,
                self._configuration.paths.worktrees,
                thread.queue[0].text if thread.queue else thread.title,
                self._configuration.settings.branch_prefix,
                thread.base_branch,
            )
            self._register(worktree)  # first, so that a crash cannot leave one that nobody knows
            try:
                await asyncio.to_thread(worktrees.add, worktree, variables)
            except LinkCodeError as error:
                if not os.path.exists(Path(worktree.path, ".git")):
                    self._records.database.save_note("worktree", worktree.path, "")
                    raise
                state.add_notice("The worktree was made, but a git hook failed.", error.message)
            directory = await asyncio.to_thread(worktrees.directory_in, worktree)
            state.update(
                worktree=worktree, wants_worktree=False, directory=directory, branch=worktree.branch
            )
            self._records.try_to_save()

    async def _set_up(
        self, worktree: Worktree, state: ThreadState, shells: Shells, variables: Variables
    ) -> Worktree:
        thread = state.thread
        setup = await self._launcher.trust.setup_of(thread.workspace)
        patterns = setup.copy_files or ()
        copied = await asyncio.to_thread(worktrees.copy_in, worktree, thread.directory, patterns)
        if setup.setup and await self.run("Setup", setup.setup, thread, shells, variables):
            raise LinkCodeError("Its setup command failed.")
        if await asyncio.to_thread(worktrees.lacks_submodules, thread.directory):
            hint = "To fill them, put `git submodule update --init` in the workspace's setup."
            state.add_notice("Submodules are empty in a new worktree.", hint)
        return worktree.but(is_set_up=True, copied=copied)
