"""An ACP agent's modes, models and config options as our three settings."""

from collections.abc import Iterable
from dataclasses import dataclass

from linkcode_tui.agents.events import Configured
from linkcode_tui.model.errors import Rejected
from linkcode_tui.model.thread.selection import Catalog, Offer, Selection, Setting
from linkcode_tui.wire.lines import Json

_CATEGORIES: dict[str, Setting] = {"model": "model", "thought_level": "effort", "mode": "policy"}
# Mode ids in common use that mean one of our policies. Others keep their own id.
_POLICIES = {
    "default": "ask",
    "acceptEdits": "accept-edits",
    "autoEdit": "accept-edits",
    "bypassPermissions": "bypass",
    "yolo": "bypass",
}


@dataclass
class _Option:
    """One setting: the values that it offers, and the request that switches it."""

    method: str
    parameter: str
    fixed: Json
    offers: dict[str, Offer]
    """By the agent's own id."""
    current: str


class Options:
    """The models, efforts and policies that an ACP session offers, and those in force."""

    def __init__(self) -> None:
        self._options: dict[Setting, _Option] = {}

    def read(self, state: Json) -> None:
        """Take what a new or loaded session, a reply or an update says."""
        if modes := state.get("modes"):
            offers = _offers("policy", modes["availableModes"], "id")
            current = modes["currentModeId"]
            self._options["policy"] = _Option("session/set_mode", "modeId", {}, offers, current)
        if models := state.get("models"):
            offers = _offers("model", models["availableModels"], "modelId")
            current = models["currentModelId"]
            self._options["model"] = _Option("session/set_model", "modelId", {}, offers, current)
        for option in state.get("configOptions") or ():
            if (setting := _CATEGORIES.get(option.get("category"))) and "options" in option:
                groups = (entry.get("options", [entry]) for entry in option["options"])
                self._options[setting] = _Option(
                    "session/set_config_option",
                    "value",
                    {"configId": option["id"]},
                    _offers(setting, [entry for group in groups for entry in group], "value"),
                    option["currentValue"],
                )
        if (mode := state.get("currentModeId")) and "policy" in self._options:
            self._options["policy"].current = mode

    def switch_request(self, setting: Setting, value: str) -> tuple[str, Json]:
        if not (option := self._options.get(setting)):
            raise Rejected(f"This agent offers no choice of {setting}.", "Leave it unset.")
        for own_id, offer in option.offers.items():
            if offer.id == value:
                return option.method, {**option.fixed, option.parameter: own_id}
        offered = ", ".join(offer.id for offer in option.offers.values())
        raise Rejected(f"This agent has no {setting} {value}.", f"Choose from {offered}.")

    def switched(self, setting: Setting, parameters: Json, reply: Json) -> None:
        option = self._options[setting]
        option.current = parameters[option.parameter]
        self.read(reply)

    def configured(self) -> Configured:
        in_force: dict[str, str] = {}
        offers: dict[str, tuple[Offer, ...]] = {}
        for setting, option in self._options.items():
            current = option.offers.get(option.current)
            in_force[setting] = current.id if current else option.current
            offers[setting] = tuple(option.offers.values())
        return Configured(Selection(**in_force), Catalog(**offers))


def _offers(setting: Setting, entries: Iterable[Json], id_field: str) -> dict[str, Offer]:
    by_id = {entry[id_field]: entry for entry in entries}

    def our_id(own_id: str) -> str:
        policy = _POLICIES.get(own_id) if setting == "policy" else None
        return policy if policy and policy not in by_id else own_id

    return {
        own_id: Offer(
            id=our_id(own_id),
            label=entry.get("name") or own_id,
            description=entry.get("description") or "",
        )
        for own_id, entry in by_id.items()
    }
