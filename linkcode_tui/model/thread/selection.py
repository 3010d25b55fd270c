"""A thread's model, effort and approval policy, and how they pass to a new thread."""

from collections.abc import Iterable
from typing import Literal

from linkcode_tui.model.base import Value
from linkcode_tui.model.errors import Rejected

Setting = Literal["model", "effort", "policy"]


class Selection(Value):
    """None leaves the choice to the agent."""

    model: str | None = None
    effort: str | None = None
    policy: str | None = None

    def value_of(self, setting: Setting) -> str | None:
        return {"model": self.model, "effort": self.effort, "policy": self.policy}[setting]

    def with_value(self, setting: Setting, value: str | None) -> "Selection":
        return self.but(**{setting: value})

    def overridden_by(self, other: "Selection") -> "Selection":
        return self.but(**other.model_dump(exclude_none=True))


class Offer(Value):
    """One value that a setting can take."""

    id: str
    label: str
    description: str = ""


class Catalog(Value):
    """What an agent offers for each setting."""

    model: tuple[Offer, ...] = ()
    effort: tuple[Offer, ...] = ()
    policy: tuple[Offer, ...] = ()

    def offers(self, setting: Setting) -> tuple[Offer, ...]:
        offers: tuple[Offer, ...] = getattr(self, setting)
        return offers

    def require(self, setting: Setting, value: str) -> None:
        if value not in (offered := [offer.id for offer in self.offers(setting)]):
            hint = f"Choose from {', '.join(offered[:30])}." if offered else "Leave it unset."
            raise Rejected(f"There is no {setting} {value} for this agent or model.", hint)

    def label(self, setting: Setting, value: str) -> str:
        return next((offer.label for offer in self.offers(setting) if offer.id == value), value)


POLICIES = (
    Offer(id="ask", label="Ask permissions", description="Asks before edits and commands"),
    Offer(id="accept-edits", label="Accept edits", description="Approves edits, asks for the rest"),
    Offer(id="plan", label="Plan mode", description="Read-only research, then a plan to approve"),
    Offer(id="auto", label="Auto mode", description="A classifier approves routine actions"),
    Offer(id="bypass", label="Bypass permissions", description="No prompts"),
)


def policies(*ids: str, **descriptions: str) -> tuple[Offer, ...]:
    """Some of the policies, with other words where an agent differs."""
    chosen = [offer for offer in POLICIES if offer.id in ids]
    return tuple(o.but(description=descriptions.get(o.id, o.description)) for o in chosen)


def effort_levels(levels: Iterable[str]) -> tuple[Offer, ...]:
    return tuple(Offer(id=it, label="xHigh" if it == "xhigh" else it.title()) for it in levels)


STRICT_POLICIES = ("ask", "plan")
# Bypass is absent, and so are an agent's own modes, which may mean the same.
_PORTABLE_POLICIES = ("ask", "accept-edits", "plan", "auto")


class Pick(Value):
    """A selection and where the user made it."""

    selection: Selection
    agent: str
    directory: str


def carry_over(
    previous: Pick | None,
    *,
    agent: str,
    directory: str,
    workspace_model: str | None,
    from_cli: bool,
) -> Selection:
    """The selection that a new thread starts with."""
    if previous is None:
        return Selection(model=workspace_model)
    carried = previous.selection
    if previous.agent != agent:
        carried = Selection(policy=carried.policy)
    same_place = (previous.agent, previous.directory) == (agent, directory)
    if carried.policy not in _PORTABLE_POLICIES and (from_cli or not same_place):
        carried = carried.but(policy=None)
    return carried.but(model=workspace_model or carried.model)
