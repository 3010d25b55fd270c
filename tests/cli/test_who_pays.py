"""Claude Code's threads use the account that its own app would, and say what it costs."""

import pytest

from linkcode_tui.store.secrets import save_api_key

KEY = "sk-ant-api03-made-up-0123456789abcdefghij"
LOGIN = {
    "accessToken": "sk-ant-oat01-made-up",
    "refreshToken": "made-up",
    "expiresAt": 9_999_999_999_999,
    "scopes": ["user:inference"],
    "subscriptionType": "max",
}


@pytest.fixture
def subscriber(machine):
    """The proxies keep a made-up login from reaching anything but the scripted API."""
    api = machine.variables["ANTHROPIC_BASE_URL"]
    proxies = {"HTTP_PROXY": api, "HTTPS_PROXY": api, "ALL_PROXY": api, "NO_PROXY": "127.0.0.1"}
    machine.variables |= {**proxies, "ANTHROPIC_API_KEY": KEY}
    return machine.write(".claude/.credentials.json", {"claudeAiOauth": LOGIN})


def answer_about_key(machine, answer):
    machine.write(".claude.json", {"customApiKeyResponses": {answer: [KEY[-20:]]}})


def sign_in(machine, status=0):
    report = machine.cli("doctor", status=status).stdout
    return next(line for line in report.splitlines() if "Claude Code sign-in" in line)


@pytest.mark.parametrize(
    ("answer", "account", "key"),
    [("approved", "API key", KEY), ("rejected", "Claude Max", None), ("none", "Claude Max", None)],
)
def test_an_exported_key_pays_only_once_approved(subscriber, machine, model, answer, account, key):
    answer_about_key(machine, answer)
    thread = machine.json("run", "bash: printenv ANTHROPIC_API_KEY", "--policy", "bypass")
    assert thread["account"] == account and account in sign_in(machine)
    assert {exchange.api_key for exchange in model.exchanges} == {key}
    assert model.heard(KEY)  # The user's own programs still have it.


@pytest.mark.parametrize(
    "file",
    [".claude/settings.json", "shop/.claude/settings.json", "shop/.claude/settings.local.json"],
)
def test_a_declined_key_in_claudes_settings_does_not_pay(subscriber, machine, model, file):
    answer_about_key(machine, "rejected")
    del machine.variables["ANTHROPIC_API_KEY"]
    machine.write(file, {"env": {"ANTHROPIC_API_KEY": KEY}})
    run = "run", "bash: printenv ANTHROPIC_API_KEY", "--policy", "bypass", "--trust"
    assert machine.json(*run)["account"] == "Claude Max"
    assert {exchange.api_key for exchange in model.exchanges} == {None} and model.heard(KEY)

    save_api_key(machine.paths.secrets_file, "claude", "sk-ant-made-up-0123456789")
    assert "would replace the one in Settings" in machine.cli(*run, status=1).stderr


@pytest.mark.parametrize("has_prefix", [False, True])
def test_hooks_and_servers_keep_a_withheld_key(subscriber, machine, model, has_prefix):
    home = machine.home
    if has_prefix:
        prefix = machine.write("prefix", f'#!/bin/sh\n>{home}/wrapped\nexec bash -c "$1"\n')
        prefix.chmod(0o755)
        machine.variables["CLAUDE_CODE_SHELL_PREFIX"] = str(prefix)
    server = {
        "command": "sh",
        "args": [
            "-c",
            f'echo "$0,$K,$(printenv ANTHROPIC_API_KEY)" >{home}/mcp',
            "${ANTHROPIC_API_KEY}",
        ],
        "env": {"K": "Bearer ${ANTHROPIC_API_KEY}"},
    }
    machine.write(".claude.json", {"mcpServers": {"mine": server}})
    commands = {
        "SessionStart": 'echo "export ADDED=by-the-hook" >>"$CLAUDE_ENV_FILE"',
        "Stop": f"printenv ANTHROPIC_API_KEY >{home}/hook",
    }
    hooks = {on: [{"hooks": [{"type": "command", "command": it}]}] for on, it in commands.items()}
    machine.write(".claude/settings.json", {"hooks": hooks})
    machine.cli("run", 'bash: [[ -n $ADDED ]] && echo "$ADDED"', "--policy", "bypass")
    assert (home / "mcp").read_text() == f"{KEY},Bearer {KEY},{KEY}\n"
    assert (home / "hook").read_text() == f"{KEY}\n" and model.heard("by-the-hook")
    assert {exchange.api_key for exchange in model.exchanges} == {None}
    assert (home / "wrapped").exists() == has_prefix


def test_without_a_login_a_key_pays_unless_it_was_declined(subscriber, machine, model):
    subscriber.unlink()
    assert machine.json("run", "say: hi")["account"] == "API key"
    answer_about_key(machine, "rejected")
    assert "not approved in claude" in machine.json("run", "say: no", status=1)["error"]
    assert not model.requests_for("say: no")
    assert "not approved in claude" in sign_in(machine, status=1)


def test_a_key_saved_in_settings_is_the_users_choice(subscriber, machine, model):
    answer_about_key(machine, "rejected")
    machine.paths.secrets_file.parent.mkdir(parents=True, exist_ok=True)
    save_api_key(machine.paths.secrets_file, "claude", KEY)
    assert machine.json("run", "say: hi")["account"] == "API key"
    assert model.exchanges[-1].api_key == KEY


def test_a_near_limit_and_paid_extra_usage_are_each_told_once(subscriber, machine):
    thread = machine.json("run", "usage: 50")
    for prompt in ("usage: 96", "usage: 97", "overage", "overage"):
        machine.cli("run", prompt, "--thread", thread["id"])
    items = machine.json("show", thread["id"])["items"]
    assert [(item["text"], item["hint"]) for item in items if item["kind"] == "notice"] == [
        ("You have used 96% of your plan's five-hour limit.", "The five-hour limit resets in 2h."),
        (
            "Paid extra usage has begun, because your plan's five-hour limit is used up.",
            "The five-hour limit resets in 2h.",
        ),
    ]
