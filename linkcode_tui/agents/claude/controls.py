"""Switching Claude Code's model, effort and policy, and reading back what took effect."""

import os
from collections.abc import Callable

from linkcode_tui.agents.base import NeedsRestart
from linkcode_tui.agents.claude.catalog import catalog_with
from linkcode_tui.agents.claude.client import Client
from linkcode_tui.agents.events import Configured, Event
from linkcode_tui.agents.gate import Gate
from linkcode_tui.model.errors import LinkCodeError, Rejected
from linkcode_tui.model.thread.selection import Selection, Setting
from linkcode_tui.wire.lines import Json

# Claude Code's own acceptEdits also runs `rm` unasked. So Accept edits is its default mode,
# which obeys the user's rules for commands, with routine edits approved in `permissions.py`.
_MODES = {
    "ask": "default",
    "accept-edits": "default",
    "plan": "plan",
    "auto": "auto",
    "bypass": "bypassPermissions",
}


class Controls:
    """Switches Claude Code's model, effort and policy, and reports what took effect."""

    def __init__(self, client: Client, report: Callable[[Event], None], gate: Gate) -> None:
        self._client = client
        self._report = report
        self._catalog = catalog_with()
        self._applied: Json = {}
        self.settings: Json = {}
        """Claude Code's own, as they were last read back."""
        self._mode = "default"
        self._chosen_effort: str | None = None
        self.accepts_edits = False
        self._gate = gate

    @property
    def policy(self) -> str:
        if self._mode in ("default", "manual"):
            return "accept-edits" if self.accepts_edits else "ask"
        return next((policy for policy, mode in _MODES.items() if mode == self._mode), self._mode)

    @property
    def _effort(self) -> str | None:
        return "ultracode" if self._applied.get("ultracode") else self._applied.get("effort")

    async def open(self, server_info: Json) -> None:
        self._catalog = catalog_with(server_info.get("models", ()))
        self._mode = server_info.get("current_permission_mode", "default")
        if self._mode == "acceptEdits":
            await self._set_policy("accept-edits")
        await self.refresh()

    async def refresh(self) -> None:
        await self._read_back()
        self._announce()

    def mode_changed(self, mode: str) -> None:
        """Claude Code also changes mode by itself, such as on entering and leaving a plan."""
        self._mode = mode
        self._announce()

    async def select(self, setting: Setting, value: str) -> None:
        if setting != "model":
            self._catalog.require(setting, value)
        switch = {"model": self._set_model, "effort": self._set_effort, "policy": self._set_policy}
        try:
            await switch[setting](value)
        except (LinkCodeError, NeedsRestart):
            raise
        except Exception as refusal:
            label = self._catalog.label(setting, value)
            raise Rejected(f"Claude Code refused {label}: {_reason(refusal)}.") from refusal
        self._announce()

    def _announce(self) -> None:
        self._gate.policy = self.policy
        model = self._applied.get("model")
        in_force = Selection(model=model, effort=self._effort, policy=self.policy)
        self._report(Configured(in_force, self._catalog))

    async def _read_back(self) -> None:
        reply = await self._client.control("get_settings")
        self._applied, self.settings = reply.get("applied", {}), reply.get("effective", {})

    async def _set_policy(self, policy: str) -> None:
        reply = await self._client.control("set_permission_mode", mode=_MODES[policy])
        self._mode = reply.get("mode", _MODES[policy])
        self.accepts_edits = policy == "accept-edits"

    async def _set_model(self, model: str) -> None:
        await self._client.set_model(model)
        await self._read_back()
        if self._chosen_effort not in (None, self._effort):
            # Let go of a level that this model lacks, or it would come back unannounced.
            self._chosen_effort = self._effort
            await self._apply_effort(self._effort)

    async def _apply_effort(self, effort: str | None) -> None:
        await self._client.control("apply_flag_settings", settings={"effortLevel": effort})
        await self._read_back()

    async def _set_effort(self, effort: str) -> None:
        before = self._effort
        # Claude Code never refuses a level, so only reading it back shows whether it took.
        await self._apply_effort(effort)
        if self._effort == effort:
            self._chosen_effort = effort
            return
        await self._apply_effort(self._chosen_effort)
        model = self._catalog.label("model", self._applied.get("model", ""))
        if effort == "ultracode" and not self._applied.get("ultracodeAvailable"):
            raise Rejected(
                f"Ultracode needs dynamic workflows, which are off or unavailable for {model}.",
                "Turn them on in Claude Code's settings, or choose another model.",
            )
        if before is not None and "max" in (before, effort):
            raise NeedsRestart
        raise Rejected(
            f"Claude Code did not take {self._catalog.label('effort', effort)} effort for {model}.",
            "Choose another level or model.",
        )


def _reason(refusal: Exception) -> str:
    if "was not launched with --dangerously" in str(refusal) and os.geteuid() == 0:
        return "it does not allow this as root"
    return str(refusal).rstrip(".")
