"""Checking that this machine can run threads."""

import asyncio
import platform
import shutil

from linkcode_tui import __version__
from linkcode_tui.agents.base import Adapter, Variables
from linkcode_tui.host.configuration import Configuration
from linkcode_tui.host.thread.launcher import Launcher
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.agents import Check
from linkcode_tui.model.text import plural
from linkcode_tui.store.schema import find_damage


def _agent_checks(adapter: Adapter, variables: Variables, is_default: bool) -> list[Check]:
    found = adapter.installation(variables)
    check = Check(
        name=adapter.info.label, ok=not found.problem, detail=found.problem, hint=found.hint
    )
    if found.problem:
        is_wanted = is_default or found.path or adapter.settings.command
        return [check.but(is_optional=not is_wanted)]
    untested = "" if adapter.info.is_tested else " (untested preset)"
    detail = f"{found.version} at {found.path}".removeprefix(" at ") + untested
    sign_in = adapter.sign_in_check(variables)
    return [
        check.but(detail=detail),
        *([sign_in.but(is_optional=not is_default)] if sign_in else []),
    ]


async def diagnose(
    configuration: Configuration, store: ThreadStore, launcher: Launcher, variables: Variables
) -> list[Check]:
    paths = configuration.paths
    configuration.reload()
    settings = Check(name="Settings", ok=True, detail=str(paths.config_file))
    if error := configuration.error:
        settings = settings.but(ok=False, detail=error.message, hint=error.hint)
    threads = sum(not thread.is_draft for thread in store.threads.values())
    problem = await asyncio.to_thread(find_damage, paths.database) or store.storage_error
    stored = problem or f"{paths.database}, {plural(threads, 'thread')}"
    git = shutil.which("git", path=variables.get("PATH"))
    agents = await asyncio.gather(
        *(
            asyncio.to_thread(
                _agent_checks,
                adapter,
                launcher.variables_for(adapter, variables),
                name == configuration.settings.default_agent,
            )
            for name, adapter in configuration.adapters.items()
        )
    )
    return [
        Check(
            name="LinkCode", ok=True, detail=f"{__version__}, Python {platform.python_version()}"
        ),
        settings,
        Check(name="Data", ok=not problem, detail=stored),
        Check(name="Log", ok=True, detail=str(paths.log_file)),
        Check(name="git", ok=True, detail=git or "not found, so branches are not shown"),
        *(check for checks in agents for check in checks),
    ]
