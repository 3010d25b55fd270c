"""Which account pays for Claude Code's turns.

Its own app uses an exported API key only once the user has approved it. Without a terminal it uses
any key that it finds, even over a subscription, so such a key is withheld from it here.
"""

import contextlib
import sys
from pathlib import Path

from linkcode_tui.agents.base import Variables, home_of
from linkcode_tui.wire.lines import Json, decode_line

KEY = "ANTHROPIC_API_KEY"
WITHHELD_KEY = "LINKCODE_WITHHELD_ANTHROPIC_API_KEY"

# Claude Code remembers its answers by this many of a key's last characters.
_REMEMBERED_CHARACTERS = 20
_PROVIDERS = {"bedrock": "Amazon Bedrock", "vertex": "Google Vertex", "foundry": "Azure Foundry"}
_TOKENS = {"CLAUDE_CODE_OAUTH_TOKEN": "Claude subscription", "claude.ai": "Claude subscription"}


def own_folder(variables: Variables) -> Path:
    return Path(variables.get("CLAUDE_CONFIG_DIR") or home_of(variables) / ".claude")


def json_in(file: Path) -> Json:
    """Empty if the file is missing or damaged."""
    with contextlib.suppress(OSError):
        return decode_line(file.read_text("utf-8-sig", errors="replace")) or {}
    return {}


def without_unapproved_key(variables: Variables) -> dict[str, str]:
    """Blocks on the disk."""
    key = exported = variables.get(KEY, "")
    match json_in(own_folder(variables) / "settings.json"):
        case {"env": {"ANTHROPIC_API_KEY": str(configured)}}:
            key = configured
    others = {name: value for name, value in variables.items() if name != WITHHELD_KEY}
    if not key.strip() or _may_use(key, variables, is_exported=key == exported):
        return others
    others.pop(KEY, None)
    # The user's own programs may need the key, so the agent's commands get it back.
    return others | {
        WITHHELD_KEY: key,
        "LINKCODE_OWN_ENV_FILE": variables.get("LINKCODE_OWN_ENV_FILE")
        or variables.get("CLAUDE_ENV_FILE", ""),
        "CLAUDE_ENV_FILE": str(Path(__file__).with_name("restore_key.sh")),
    }


def is_key_withheld(variables: Variables) -> bool:
    """A key saved in LinkCode's Settings takes the place of one that was."""
    return WITHHELD_KEY in variables and KEY not in variables


def _may_use(key: str, variables: Variables, *, is_exported: bool) -> bool:
    """For a key that it has not asked about, Claude Code recommends the login, if there is one."""
    folder = Path(variables.get("CLAUDE_CONFIG_DIR") or home_of(variables))
    state = json_in(own_folder(variables) / ".config.json") or json_in(folder / ".claude.json")
    ending = key.strip()[-_REMEMBERED_CHARACTERS:]
    match state.get("customApiKeyResponses"):
        case {"approved": list(approved)} if ending in approved:
            return True
        case {"rejected": list(rejected)} if ending in rejected:
            return False
    has_login = (
        variables.get("CLAUDE_CODE_OAUTH_TOKEN")
        or state.get("primaryApiKey")
        or json_in(own_folder(variables) / ".credentials.json").get("claudeAiOauth")
        or (sys.platform == "darwin" and state.get("oauthAccount"))  # The keychain has the token.
    )
    return not (is_exported and has_login)


def label_of(account: Json) -> str | None:
    """From what Claude Code says of its account as it starts."""
    if (provider := account.get("apiProvider", "firstParty")) != "firstParty":
        return _PROVIDERS.get(provider, str(provider))
    if plan := account.get("subscriptionType"):
        return str(plan)
    if account.get("apiKeySource", "none") != "none":
        return "API key"
    source = account.get("tokenSource", "none")
    return None if source == "none" else _TOKENS.get(source, "API token")
