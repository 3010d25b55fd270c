"""What clients know about an agent."""

from linkcode_tui.model.base import Value
from linkcode_tui.model.selection import Catalog


class AgentInfo(Value):
    name: str
    label: str
    can_steer: bool = False
    can_sign_in: bool = False
    key_variable: str | None = None
    """The environment variable through which it takes an API key."""
    has_key: bool = False
    catalog: Catalog = Catalog()


class Finding(Value):
    """One piece of a folder's configuration that can run commands or redirect a key."""

    file: str
    text: str


class TrustReport(Value):
    findings: tuple[Finding, ...] = ()
    digest: str = ""
    """Identifies the configuration's content. Empty if there is nothing to trust."""


class Check(Value):
    """One line of `linkcode doctor`."""

    name: str
    ok: bool
    detail: str
    hint: str = ""
