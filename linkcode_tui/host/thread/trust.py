"""What a folder would have LinkCode or an agent run, and whether the user has accepted it."""

import asyncio
from pathlib import Path

from linkcode_tui.agents.base import Variables
from linkcode_tui.agents.trust import read, report_of
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.model.agents import TrustReport
from linkcode_tui.model.errors import Untrusted
from linkcode_tui.model.settings import Setup
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.config_file import parse_setup
from linkcode_tui.store.database import Database

SETUP_FILE = ".linkcode.toml"
# No agent's name can start like this.
_SETUP = ":setup:"


class Trust:
    def __init__(self, configuration: Configuration, database: Database) -> None:
        self._configuration = configuration
        self._database = database

    async def missing(self, thread: Thread, variables: Variables) -> TrustReport | None:
        """The next thing that the user has to accept before this thread's agent may start."""
        if report := await self._of_agent(thread, thread.variables(variables)):
            return report
        if thread.needs_setup:
            return (await self._setup(thread.workspace))[1]
        return None

    def grant(self, thread: Thread, digest: str) -> None:
        is_setup = digest.startswith(_SETUP)
        key = _SETUP + thread.workspace if is_setup else f"{thread.agent}:{thread.directory}"
        self._database.save_note("trust", key, digest)

    async def setup_of(self, workspace: str) -> Setup:
        self._configuration.reload()
        setup, report = await self._setup(workspace)
        if report:
            raise Untrusted(f"{Path(workspace, SETUP_FILE)} has changed.", "Review it again.")
        return setup

    async def _of_agent(self, thread: Thread, variables: Variables) -> TrustReport | None:
        async def look(directory: str) -> tuple[TrustReport, bool]:
            report = await asyncio.to_thread(adapter.trust_report, directory, variables)
            trusted = self._database.note("trust", f"{thread.agent}:{directory}")
            return report, report.digest in ("", trusted)

        adapter = self._configuration.adapter(thread.agent)
        report, is_trusted = await look(thread.directory)
        if not is_trusted and thread.worktree:
            # It inherits trust only in files that the workspace has too.
            original, is_trusted = await look(thread.workspace)
            is_trusted = is_trusted and report.parts <= original.parts
        return None if is_trusted else report

    async def _setup(self, workspace: str) -> tuple[Setup, TrustReport | None]:
        """The user's own settings win over the repository's."""
        file = Path(workspace, SETUP_FILE)
        own = self._configuration.workspace_settings(workspace).model_dump(
            include=set(Setup.model_fields), exclude_none=True
        )
        text = await asyncio.to_thread(read, file)
        setup = parse_setup(file, text).but(**own)
        if setup == Setup(**own):
            return setup, None
        report = await asyncio.to_thread(report_of, Path(workspace), {file: text})
        report = report.but(digest=_SETUP + report.digest)
        is_trusted = self._database.note("trust", _SETUP + workspace) == report.digest
        return setup, None if is_trusted else report
