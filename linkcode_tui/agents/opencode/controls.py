"""OpenCode's agent, model and effort. It keeps none of them, so they go with each message.

Until the user picks, they are what `opencode run` would use.
"""

from linkcode_tui.agents import events
from linkcode_tui.agents.gate import Gate
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.selection import (
    Catalog,
    Offer,
    Selection,
    Setting,
    effort_levels,
    policies,
)
from linkcode_tui.wire.lines import Json

POLICIES = policies(
    "ask",
    "accept-edits",
    "plan",
    "bypass",
    plan="Reads and plans, without edits or commands; switch policy to go on",
)


class Controls:
    """Works out the agent, model and effort to send with the next message."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._models: dict[str, Json] = {}
        self._agents: dict[str, Json] = {}
        self._default_agent = ""
        self._default_model = ""
        self._picked = Selection()

    def learn(
        self, config: Json, providers: Json, agents: list[Json], session: Json, recent: list[str]
    ) -> None:
        self._models = {
            f"{provider['id']}/{name}": {
                key: model.get(key) for key in ("name", "limit", "variants")
            }
            for provider in providers["providers"]
            for name, model in provider["models"].items()
        }
        self._agents = {agent["name"]: agent for agent in agents}
        self._default_agent = _default_agent(config, agents)
        configured = config.get("provider") or providers["default"]
        usual = [f"{name}/{it}" for name, it in providers["default"].items() if name in configured]
        at_hand = next((name for name in (*recent, *usual) if name in self._models), "")
        # A model that was asked for by name is never replaced, even if it is missing.
        used = session.get("model")
        last = f"{used['providerID']}/{used['id']}" if used else None
        self._default_model = last or config.get("model") or at_hand

    @property
    def agent(self) -> str:
        is_planning = self._gate.policy == "plan" and "plan" in self._agents
        return "plan" if is_planning else self._default_agent

    @property
    def model(self) -> str:
        return self._picked.model or self._agents_model or self._default_model

    @property
    def effort(self) -> str | None:
        is_agents = self.model == self._agents_model
        wishes = self._picked.effort, is_agents and self._agents[self.agent].get("variant")
        return next((wish for wish in wishes if wish and wish in self._variants), None)

    @property
    def context_limit(self) -> int | None:
        return (self._models.get(self.model, {}).get("limit") or {}).get("context")

    @property
    def _agents_model(self) -> str | None:
        own = self._agents[self.agent].get("model")
        return f"{own['providerID']}/{own['modelID']}" if own else None

    @property
    def _variants(self) -> list[str]:
        return list(self._models.get(self.model, {}).get("variants") or ())

    def obstacle(self) -> events.TurnEnded | None:
        """Why no message can be sent."""
        if self.model in self._models:
            return None
        provider = self.model.partition("/")[0]
        if not provider:
            return events.failure("OpenCode", "it has no provider", 401)
        hint = f"Choose another model, correct OpenCode's configuration, or sign in to {provider}."
        # As after a failed sign-in, only a new process reads the mended configuration.
        return events.TurnEnded(
            "signed_out", f"OpenCode is set to use {self.model}, but has no such model.", hint
        )

    def select(self, setting: Setting, value: str) -> None:
        self.configured().catalog.require(setting, value)
        if setting == "policy":
            self._gate.policy = value
        else:
            self._picked = self._picked.but(**{setting: value})
        if self._picked.effort not in self._variants:
            self._picked = self._picked.but(effort=None)

    def configured(self) -> events.Configured:
        models = tuple(
            Offer(id=name, label=it["name"], description=name) for name, it in self._models.items()
        )
        return events.Configured(
            Selection(model=self.model or None, effort=self.effort, policy=self._gate.policy),
            Catalog(model=models, effort=effort_levels(self._variants), policy=POLICIES),
        )


def _default_agent(config: Json, agents: list[Json]) -> str:
    usable = [it["name"] for it in agents if it["mode"] != "subagent" and not it.get("hidden")]
    built_in = (name for name in ("build", "plan") if name in usable)
    name: str = config.get("default_agent") or next(built_in, None) or next(iter(usable), "build")
    if name not in usable:
        hint = "Correct default_agent in its configuration."
        raise LinkCodeError(f"OpenCode has no primary agent called {name}.", hint)
    return name
