"""Pull requests, and their addresses."""

import re
from typing import Literal, NamedTuple

from linkcode_tui.model.base import Value
from linkcode_tui.model.errors import LinkCodeError

_URL = re.compile(
    r"https://([a-z0-9][a-z0-9.-]*)/([\w.-]+)/([\w.-]+)/pull/(\d{1,9})\b", re.I | re.A
)


class Address(NamedTuple):
    host: str
    owner: str
    name: str
    number: int

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.owner}/{self.name}/pull/{self.number}"


class PullRequest(Value):
    url: str
    number: int
    state: Literal["open", "draft", "merged", "closed"] | None = None
    """None until a lookup has succeeded."""
    checks: Literal["passing", "failing", "pending"] | None = None
    ended_at: float | None = None
    is_linked: bool = False
    """Chosen by the user or the agent, and not found through the branch."""


def addresses_in(text: str) -> list[Address]:
    found = (
        Address(host.lower(), owner, name, int(n)) for host, owner, name, n in _URL.findall(text)
    )
    return list(dict.fromkeys(found))


def address_of(url: str) -> Address:
    if not _URL.match(url.strip()):
        hint = "It looks like https://github.com/OWNER/REPOSITORY/pull/123."
        raise LinkCodeError(f"{url} is not a pull request's address.", hint)
    return addresses_in(url)[0]
