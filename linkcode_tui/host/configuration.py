"""The settings, API keys and agents in force, kept in step with their files."""

import asyncio
import importlib
import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from linkcode_tui.agents.base import Adapter, Variables
from linkcode_tui.agents.registry import adapters_for
from linkcode_tui.host.thread.store import ThreadStore
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.settings import Settings, WorkspaceSettings
from linkcode_tui.model.thread.selection import Catalog, Offer
from linkcode_tui.model.thread.summary import Thread
from linkcode_tui.store.config_file import load_settings, save_setting
from linkcode_tui.store.paths import Paths
from linkcode_tui.store.rows import readable
from linkcode_tui.store.secrets import load_api_keys, save_api_key
from linkcode_tui.wire.redaction import keep_secret

_OFFERS = TypeAdapter(tuple[Offer, ...])


class Configuration:
    def __init__(self, paths: Paths, store: ThreadStore) -> None:
        self.paths = paths
        self._store = store
        self.settings = Settings()
        self.api_keys: dict[str, str] = {}
        self.adapters = adapters_for(self.settings)
        self.error: LinkCodeError | None = None
        self.ever_loaded = False
        self.reload()

    def reload(self) -> None:
        """A broken file leaves the last good settings in force."""
        before = self.settings, self.api_keys, str(self.error)
        try:
            self.api_keys = load_api_keys(self.paths.secrets_file)
            keep_secret(*self.api_keys.values())
            settings = load_settings(self.paths.config_file)
        except LinkCodeError as error:
            self.error = error
        else:
            self.settings, self.adapters = settings, adapters_for(settings)
            self.error, self.ever_loaded = None, True
        if before != (self.settings, self.api_keys, str(self.error)):
            self._store.overview_changed()

    async def follow_edits(self, stop: asyncio.Event) -> None:
        watchfiles = await asyncio.to_thread(importlib.import_module, "watchfiles")
        files = {self.paths.config_file, self.paths.config_file.resolve()}
        # Editors replace the file, so its folder is what can be watched.
        changes = watchfiles.awatch(
            *{file.parent for file in files if file.parent.exists()},
            watch_filter=lambda _, changed: Path(changed) in files,
            recursive=False,
            step=200,
            debounce=400,
            rust_timeout=0,
            stop_event=stop,
        )
        self.reload()
        async for _ in changes:
            self.reload()

    def change(self, keys: Sequence[str], value: object) -> None:
        save_setting(self.paths.config_file, keys, value)
        self.reload()

    def change_api_key(self, agent: str, key: str | None) -> None:
        if not self.adapter(agent).info.takes_key:
            raise LinkCodeError(
                f"{agent} takes no API key from LinkCode.",
                f"Use its own sign-in, or set agents.{agent}.api_key_variable.",
            )
        save_api_key(self.paths.secrets_file, agent, key)
        self.reload()

    def adapter(self, name: str) -> Adapter:
        if self.error and not (self.ever_loaded and name in self.adapters):
            raise LinkCodeError(self.error.message, self.error.hint)
        if name not in self.adapters:
            raise LinkCodeError(
                f"There is no agent named {name}.",
                f"Choose from {', '.join(self.adapters)}, or add it to {self.paths.config_file}.",
            )
        return self.adapters[name]

    def label_of(self, agent: str) -> str:
        return self.adapters[agent].info.label if agent in self.adapters else agent

    def history_place(self, agent: str, variables: Variables) -> dict[str, str | None]:
        return self.adapters[agent].history_place(variables) if agent in self.adapters else {}

    def workspace_settings(self, directory: str) -> WorkspaceSettings:
        for typed, settings in self.settings.workspaces.items():
            if os.path.realpath(Path.home() / os.path.expanduser(typed)) == directory:
                return settings
        return WorkspaceSettings()

    def remember_catalog(self, agent: str, catalog: Catalog) -> None:
        """So that pickers can offer it while the agent is not running."""
        if (data := catalog.model_dump_json()) != self._store.database.note("catalog", agent):
            self._store.database.save_note("catalog", agent, data)
            self._store.overview_changed()

    def remember_commands(self, thread: Thread, commands: tuple[Offer, ...]) -> None:
        data = _OFFERS.dump_json(commands).decode()
        self._store.database.save_note("commands", f"{thread.agent}:{thread.directory}", data)

    def commands(self, thread: Thread) -> tuple[Offer, ...]:
        """As the agent last listed them in that directory."""
        data = self._store.database.note("commands", f"{thread.agent}:{thread.directory}")
        return next(iter(readable(_OFFERS.validate_json, [data or "[]"])), ())

    def agents(self) -> tuple[AgentInfo, ...]:
        def describe(info: AgentInfo) -> AgentInfo:
            data = self._store.database.note("catalog", info.name)
            remembered = readable(Catalog.model_validate_json, [data] if data else [])
            catalog = next(iter(remembered), info.catalog)
            return info.but(catalog=catalog, has_key=info.name in self.api_keys)

        return tuple(describe(adapter.info) for adapter in self.adapters.values())
