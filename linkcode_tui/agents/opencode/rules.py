"""Making OpenCode ask, without losing the user's own permission rules.

OpenCode runs commands unasked by default, and only `OPENCODE_PERMISSION` reaches subagents too.
A key there replaces the user's rules for that tool, so ours are wildcards that match the same
tools under other names. The last matching rule wins, so OpenCode now asks even where the user's
rules deny or allow. Those rules are still listed, and `verdict` applies them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from linkcode_tui.wire.lines import Json

# The third matches MCP tools, and the last keeps it from exposing OpenCode's own plan tools.
OUR_RULES = {"bas?": "ask", "edi?": "ask", "?*_?*": "ask", "plan_?*": "deny"}
# What plugin.js puts before a command line that might otherwise run unasked.
MARKER = "true LinkCode"


def unmarked(command: str) -> str:
    return command.removeprefix(f"{MARKER}; ")


class Rule(NamedTuple):
    permission: str
    pattern: str
    action: str


def configured_rules(permission: Json | str) -> Iterator[Rule]:
    for name, value in ({"*": permission} if isinstance(permission, str) else permission).items():
        for pattern, action in ({"*": value} if isinstance(value, str) else value).items():
            yield Rule(name, pattern, action)


def _matches(wildcard: str, text: str) -> bool:
    pattern = re.escape(wildcard).replace(r"\*", ".*").replace(r"\?", ".")
    if wildcard.endswith(" *"):  # `rm *` also covers a bare `rm`
        pattern = pattern.removesuffix(r"\ .*") + "( .*)?"
    return re.fullmatch(pattern, text, re.DOTALL) is not None


def verdict(
    rules: Sequence[Rule], users_own: Iterable[Rule], permission: str, patterns: Iterable[str]
) -> Literal["allow", "deny", "ask"]:
    """`rules` are all of the asking agent's. Of OpenCode's defaults only a denial counts."""
    own = set(users_own)

    def action(text: str) -> str:
        for rule in reversed(rules):
            applies = _matches(rule.permission, permission) and _matches(rule.pattern, text)
            if applies and rule.permission not in OUR_RULES:
                is_explicit = rule in own or rule.permission == "external_directory"
                return rule.action if is_explicit or rule.action == "deny" else "ask"
        return "ask"

    actions = set(map(action, patterns))
    return "deny" if "deny" in actions else "allow" if actions == {"allow"} else "ask"
