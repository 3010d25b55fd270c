"""Which account pays for Claude Code's turns.

Its own app uses an exported API key only once the user has approved it. Without a terminal it uses
any key that it finds, even over a subscription, so such a key is withheld from it here.
"""

import contextlib
import sys
from pathlib import Path

from linkcode_tui.agents.base import Variables, home_of
from linkcode_tui.agents.claude.trust import settings_files
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.wire.lines import Json, decode_line

KEY = "ANTHROPIC_API_KEY"
WITHHELD_KEY = "LINKCODE_WITHHELD_ANTHROPIC_API_KEY"

_PREFIX = "CLAUDE_CODE_SHELL_PREFIX"
# Claude Code takes blanks for no key, but puts them wherever a configuration names the variable.
_STAND_IN = " \t  \t\t   \t\t\t \t "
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
    others = {name: value for name, value in variables.items() if name != WITHHELD_KEY}
    key = variables.get(KEY, "")
    if key.strip() and not _may_use(key, variables, is_exported=True):
        others[WITHHELD_KEY] = others.pop(KEY)
    return others


def withholding(variables: Variables, directory: str, *, has_saved_key: bool = False) -> Json:
    """The `env` setting that keeps Claude Code from an unapproved key, if there is one. Blocks.

    It outranks the user's and the project's settings, which can each hold a key.
    """
    own_prefix = variables.get(_PREFIX, "")
    file, key = None, ""
    for candidate in settings_files(Path(directory), own_folder(variables)):
        if isinstance(env := json_in(candidate).get("env"), dict):
            own_prefix = env.get(_PREFIX, own_prefix)
            if KEY in env:
                file, key = candidate, str(env[KEY]).strip()
    if file is None:
        if WITHHELD_KEY not in variables or KEY in variables:  # A saved key has taken its place.
            return {}
    elif not key or _may_use(key, variables, is_exported=False):
        return {}
    elif has_saved_key:
        raise LinkCodeError(
            f"{file} holds a key declined in claude, which would replace the one in Settings.",
            f"Remove {KEY} from that file, and send again.",
        )
    return {
        KEY: _STAND_IN,
        "LINKCODE_STAND_IN": _STAND_IN,
        _PREFIX: str(Path(__file__).with_name("restore_key.sh")),
        "LINKCODE_KEY_FILE": str(file or ""),
        "LINKCODE_OWN_SHELL_PREFIX": own_prefix,
    }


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
