"""Checking that this machine can run threads."""

import asyncio
import platform
import shutil

from linkcode_tui import __version__
from linkcode_tui.agents.base import Variables
from linkcode_tui.model.agents import Check
from linkcode_tui.model.text import plural
from linkcode_tui.sessions.manager import Manager


async def diagnose(manager: Manager, variables: Variables) -> list[Check]:
    configuration, paths = manager.configuration, manager.configuration.paths
    configuration.reload()
    settings = Check(name="Settings", ok=True, detail=str(paths.config_file))
    if error := configuration.error:
        settings = settings.but(ok=False, detail=error.message, hint=error.hint)
    threads = sum(not thread.is_draft for thread in manager.records.threads.values())
    stored = manager.records.storage_error or f"{paths.database}, {plural(threads, 'thread')}"
    git = shutil.which("git", path=variables.get("PATH"))
    agents = await asyncio.gather(
        *(
            asyncio.to_thread(adapter.checks, manager.launcher.variables_for(adapter, variables))
            for adapter in configuration.adapters.values()
        )
    )
    return [
        Check(
            name="LinkCode", ok=True, detail=f"{__version__}, Python {platform.python_version()}"
        ),
        settings,
        Check(name="Data", ok=manager.records.storage_error is None, detail=stored),
        Check(name="Log", ok=True, detail=str(paths.log_file)),
        Check(name="git", ok=True, detail=git or "not found, so branches are not shown"),
        *(check for checks in agents for check in checks),
    ]
