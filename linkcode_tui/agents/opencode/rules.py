"""Making OpenCode ask, without losing the user's own permission rules.

OpenCode runs commands unasked by default, and only `OPENCODE_PERMISSION` reaches subagents too.
A key there replaces the user's rules for that tool, so ours are wildcards that match the same
tools under other names. The last matching rule wins, so OpenCode now asks even where the user's
rules deny or allow. Those rules are still listed, and `verdict` applies them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json

OUR_RULES = {
    "bas?": "ask",
    "edi?": "ask",
    "webfetc?": "ask",
    "websearc?": "ask",
    "?*_?*": "ask",  # This matches the names of MCP tools.
    "plan_?*": "deny",  # The rule above would otherwise expose OpenCode's plan tools.
}
PLUGIN = Path(__file__).with_name("plugin.js")
# What plugin.js puts before a command line that might otherwise run unasked.
# It also adds a rule of this name, to prove that it has loaded.
MARKER = "true LinkCode"


def unmarked(command: str) -> str:
    return command.removeprefix(f"{MARKER}; ")


class Rule(NamedTuple):
    """One of OpenCode's permission rules: whether to allow, deny or ask about what matches."""

    permission: str
    pattern: str
    action: str


def configured_rules(permission: Json | str) -> Iterator[Rule]:
    by_tool = {"*": permission} if isinstance(permission, str) else permission
    for name, value in by_tool.items():
        by_pattern = {"*": value} if isinstance(value, str) else value
        for pattern, action in by_pattern.items():
            yield Rule(name, pattern, action)


def users_rules(settings: Json) -> list[Rule]:
    """The rules that the user wrote in the configuration, or for one agent in it.

    OpenCode turns `tools: {bash: true}` into an `allow`, though it says only that the tool exists.
    """
    enabled = (name for name, is_on in (settings.get("tools") or {}).items() if is_on)
    implied = {
        Rule("edit" if name in ("write", "patch") else name, "*", "allow") for name in enabled
    }
    return [it for it in configured_rules(settings.get("permission") or {}) if it not in implied]


def require_plugin(config: Json) -> None:
    """OpenCode goes on without a plugin that it cannot load."""
    if MARKER not in (config.get("permission") or {}):
        raise LinkCodeError(
            f"OpenCode did not load {PLUGIN}, without which it would run commands unasked.",
            "If that file is gone or damaged, reinstall LinkCode and restart it. Otherwise let"
            " OpenCode load plugins.",
        )


def _matches(wildcard: str, text: str) -> bool:
    pattern = re.escape(wildcard).replace(r"\*", ".*").replace(r"\?", ".")
    if wildcard.endswith(" *"):  # In OpenCode, `rm *` also covers a bare `rm`.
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
    if "deny" in actions:
        return "deny"
    return "allow" if actions == {"allow"} else "ask"
