"""Codex's model, effort and policy.

Unless the policy is Bypass, commands run in Codex's read-only sandbox, so that every change
reaches LinkCode as a request. That never loosens a sandbox which the user configured.
"""

from linkcode_tui.agents.codex.server import pages
from linkcode_tui.agents.events import Configured
from linkcode_tui.agents.gate import Gate
from linkcode_tui.model.errors import LinkCodeError, Rejected
from linkcode_tui.model.thread.selection import (
    Catalog,
    Offer,
    Selection,
    Setting,
    effort_levels,
    policies,
)
from linkcode_tui.wire.lines import Json
from linkcode_tui.wire.rpc import Peer, RpcError

POLICIES = policies(
    "ask",
    "accept-edits",
    "plan",
    "bypass",
    ask="Reads in a sandbox; asks before edits, or to leave it",
    plan="Read-only research and a plan; switch policy to go on",
)
_USUAL_EFFORTS = ("low", "medium", "high", "xhigh")


class Controls:
    """Switches a Codex thread's model, effort and policy, within the user's configuration."""

    def __init__(self, peer: Peer, gate: Gate) -> None:
        self._peer = peer
        self._gate = gate
        self.config: Json = {}
        self._models: dict[str, Json] = {}
        self._model = ""
        self._effort: str | None = None

    async def read_configuration(self, directory: str) -> None:
        """With a broken file Codex would go on with its defaults: another provider, no limits."""
        try:
            self.config = (await self._peer.call("config/read", {"cwd": directory}))["config"]
        except RpcError as error:
            message = f"Codex cannot read its configuration: {error}."
            raise LinkCodeError(message, "Fix that file and send again.") from error

    async def read_models(self) -> None:
        self._models = {
            found["model"]: found async for found in pages(self._peer, "model/list", {})
        }
        if self.config.get("model_provider") not in (None, "openai"):
            # The listing is OpenAI's whatever the provider, but may hold the configured model.
            self._models = {k: v for k, v in self._models.items() if k == self.config.get("model")}

    @property
    def _has_profile(self) -> bool:
        """A permission profile may forbid reads, which any sandbox of ours would allow."""
        return bool(self.config.get("default_permissions"))

    def opening(self) -> Json:
        """The approval settings with which a thread is started, resumed or forked."""
        if self._has_profile:
            asking = {"approvalPolicy": "untrusted"}
        else:
            asking = {"approvalPolicy": "on-request", "sandbox": "read-only"}
        return {**asking, "approvalsReviewer": "user"}

    def opened(self, reply: Json) -> None:
        self._model, self._effort = reply["model"], reply.get("reasoningEffort")

    def configured(self) -> Configured:
        known = self._models.get(self._model, {})
        levels = [found["reasoningEffort"] for found in known.get("supportedReasoningEfforts", ())]
        models = {self._model: Offer(id=self._model, label=self._model)} | {
            name: Offer(id=name, label=found["displayName"], description=found["description"])
            for name, found in self._models.items()
        }
        catalog = Catalog(
            model=tuple(models.values()),
            effort=effort_levels(levels or _USUAL_EFFORTS),
            policy=POLICIES,
        )
        effort = self._effort or known.get("defaultReasoningEffort")
        return Configured(
            Selection(model=self._model, effort=effort, policy=self._gate.policy), catalog
        )

    async def select(self, thread_id: str, setting: Setting, value: str) -> None:
        if setting != "model":
            self.configured().catalog.require(setting, value)
        model = value if setting == "model" else self._model
        effort = value if setting == "effort" else self._effort
        policy = value if setting == "policy" else self._gate.policy
        levels = self._models.get(model, {}).get("supportedReasoningEfforts")
        if levels and effort not in (level["reasoningEffort"] for level in levels):
            effort = effort and self._models[model]["defaultReasoningEffort"]
        mode = {"model": model, "reasoning_effort": effort, "developer_instructions": None}
        collaboration = {"mode": "plan" if policy == "plan" else "default", "settings": mode}
        change = {"threadId": thread_id, "collaborationMode": collaboration, **self._limits(policy)}
        await self._peer.call("thread/settings/update", change)
        self._model, self._effort, self._gate.policy = model, effort, policy

    async def apply_to_subagent(self, thread_id: str) -> None:
        """A subagent keeps the sandbox that it began with, and can be given more work."""
        change = {"threadId": thread_id, **self._limits(self._gate.policy)}
        await self._peer.call("thread/settings/update", change)

    def leaves_bypass(self, setting: Setting, value: str) -> bool:
        """Raises `Rejected` for a policy that could not be had anyway."""
        if setting != "policy":
            return False
        self.configured().catalog.require(setting, value)
        self._limits(value)
        return self._gate.policy == "bypass" and value != "bypass"

    def _limits(self, policy: str) -> Json:
        own = self.config.get("sandbox_mode")
        if policy == "accept-edits" and (own == "read-only" or self._has_profile):
            raise Rejected(
                "Your Codex configuration restricts edits, so they are not approved for you.",
                "Change sandbox_mode or default_permissions there.",
            )
        asking = "never" if policy == "bypass" else self.opening()["approvalPolicy"]
        if self._has_profile:
            return {"approvalPolicy": asking}
        sandbox: Json = {"type": "readOnly"}
        if policy == "bypass" and own == "workspace-write":
            options = self.config.get("sandbox_workspace_write") or {}
            sandbox = {
                "type": "workspaceWrite",
                "writableRoots": options.get("writable_roots") or [],
                "networkAccess": bool(options.get("network_access")),
                "excludeSlashTmp": bool(options.get("exclude_slash_tmp")),
                "excludeTmpdirEnvVar": bool(options.get("exclude_tmpdir_env_var")),
            }
        elif policy == "bypass" and own != "read-only":
            sandbox = {"type": "dangerFullAccess"}
        return {"approvalPolicy": asking, "sandboxPolicy": sandbox}
